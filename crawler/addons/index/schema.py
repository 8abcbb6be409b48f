"""How to open an index, and where it keeps each key of a record. `migration.py` has the tables."""

import os
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from crawler.addons.index.migration import APPLICATION_ID, FORMAT_VERSION, format_of, view_as_upgraded
from crawler.config.dialect import option
from crawler.core.database import real_cause
from crawler.core.errors import CrawlError
from crawler.items import Page

# The one reason in `skipped` that is no `Skip`: the crawl was stopped while the URL was waiting.
UNFINISHED = "unfinished"

# The record's keys that are columns of `pages`. Those that are no column at all go into `more`.
PAGE_KEYS = (
    *("url", "status", "error", "depth", "referrer", "redirects", "fetched_at", "elapsed_ms", "content_type", "size"),
    *("title", "description", "language", "canonical", "noindex", "content_hash", "duplicate_of", "similar_to"),
    *("change", "file", "rendered", "changed_fields"),
)
MORE_KEYS = tuple(field.name for field in fields(Page) if field.name not in {*PAGE_KEYS, "links", "article"})
_JSON_KEYS = ("redirects", "links", "article", "changed_fields")

_HEADER = struct.Struct(">16s44xi4xi")  # SQLite's magic string, user version and application id.
_MAGIC = b"SQLite format 3\0"


def is_database(path: Path) -> bool:
    """Whether the file is SQLite's, ours or not."""
    return bool(_header(path)[0] == _MAGIC)


def connect(path: Path, *, writable: bool = False) -> sqlite3.Connection:
    """Rows come as `sqlite3.Row`. Raises CrawlError unless the file is an index that this release can use."""
    # SQLite would recover or checkpoint a stranger's database just by opening it.
    magic, version, application = _header(path)
    if magic != _MAGIC or application != APPLICATION_ID:
        raise CrawlError(f"{path} is not an index of this crawler; a crawl with {option('index', 'new.db')} makes one")
    _check_version(path, version)
    real = path.resolve()
    # Readers share a file beside the index, which a read-only folder has no room for.
    is_frozen = not (writable or os.access(real.parent, os.W_OK) or Path(f"{real}-wal").exists())
    with reading(path):
        # `as_uri` would make a host of a network share's server, which SQLite refuses.
        uri = f"file:{quote(bytes(real))}?{'immutable=1' if is_frozen else 'mode=rw'}"
        connection = sqlite3.connect(uri, timeout=30, isolation_level=None, check_same_thread=False, uri=True)
        connection.row_factory = sqlite3.Row
        connection.execute(f"PRAGMA query_only = {not writable}")
        _check_version(path, format_of(connection))
    return connection


def record_of(row: sqlite3.Row) -> dict[str, Any]:
    """A row of `records`, with the record's keys as a feed has them beside the index's own."""
    values = dict(row)
    values |= {key: msgspec.json.decode(values[key]) for key in _JSON_KEYS if values[key]}
    values |= {key: bool(values[key]) for key in ("noindex", "rendered") if values[key] is not None}
    more: dict[str, Any] = msgspec.json.decode(values.pop("more") or "{}")
    return values | more


@contextmanager
def open_index(path: Path) -> Iterator[sqlite3.Connection]:
    """One unchanging view of an index, which a crawl may be writing. Damage, too, raises CrawlError."""
    with closing(connect(path)) as connection, reading(path):
        connection.execute("BEGIN")
        view_as_upgraded(connection)
        yield connection


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise CrawlError(f"cannot read {path}: {real_cause(error, None)}") from None


def _header(path: Path) -> tuple[Any, ...]:
    try:
        if path.exists() and not path.is_file():
            raise CrawlError(f"{path} is not a file")
        with path.open("rb") as file:
            return _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
    except OSError as error:
        raise CrawlError(f"cannot read {path}: {error.strerror}") from None


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise CrawlError(f"{path} is in index format {version}, from a newer release; this one reads {FORMAT_VERSION}")
