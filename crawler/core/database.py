"""SQLite files that one crawl at a time writes, each marked with its kind and its format's version."""

import sqlite3
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from crawler.core.errors import CrawlError


class Format(NamedTuple):
    name: str
    application_id: int
    version: int
    schema: str


def open_exclusively(path: Path | None, kind: Format) -> sqlite3.Connection:
    """Open or create the file. Raises CrawlError if it is foreign, newer, damaged or in use."""
    try:
        with ExitStack() as on_refusal:  # Or the lock would last as long as the caller keeps the error.
            # With no name, SQLite keeps what its cache cannot hold in a temporary file.
            connection = sqlite3.connect(path or "", timeout=0, isolation_level=None)
            on_refusal.callback(connection.close)
            _prepare(connection, path, kind)
            on_refusal.pop_all()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise CrawlError(f"{path} is in use by another crawl") from None
        raise CrawlError(f"cannot use {path}: {error}") from None
    return connection


def scratch_database(schema: str) -> sqlite3.Connection:
    """For what would otherwise grow in memory. Its temporary file goes when it is closed, or the process ends."""
    connection = sqlite3.connect("", isolation_level=None)
    connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; {schema} BEGIN;")
    return connection


def _prepare(connection: sqlite3.Connection, path: Path | None, kind: Format) -> None:
    # The lock lasts as long as the connection, and so keeps a second crawl out.
    connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != kind.application_id:
        raise CrawlError(f"{path} is not a {kind.name} of this crawler")
    if version > kind.version:
        raise CrawlError(
            f"{path} is in {kind.name} format {version}, from a newer release; this one reads {kind.version}"
        )
    marks = f"PRAGMA application_id = {kind.application_id}; PRAGMA user_version = {kind.version};"
    connection.executescript(f"PRAGMA journal_mode = {'WAL' if path else 'OFF'}; PRAGMA synchronous = NORMAL;")
    if not tables:
        connection.executescript(f"BEGIN; {kind.schema} {marks} COMMIT;")
