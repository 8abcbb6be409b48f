"""What a crawl asks of its index. Each is a look-up by key, so quick that it runs on the event loop."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from crawler.addons.index.changes import Known
from crawler.addons.index.schema import connect
from crawler.addons.index.versions import Version
from crawler.core.errors import CrawlError
from crawler.core.reasons import TRAP_REASONS
from crawler.core.urls import identity
from crawler.extract.parsed import Parsed
from crawler.items import Article

_BATCH = 1_000
_LOOK_ALIKES = 3  # For each text.
_PAGES_REMEMBERED = 1_024  # Several parts ask about each page while it is in hand.


class Contents(NamedTuple):
    parsed: Parsed | None
    links: list[str]
    article: Article | None
    text: str  # As it is searched.
    more: dict[str, Any]


def parse_of(stored: bytes) -> Parsed | None:
    """None if it is another release's."""
    try:
        return msgspec.msgpack.decode(stored, type=Parsed)
    except msgspec.DecodeError:
        return None


def _decoded(row: sqlite3.Row) -> tuple[Parsed | None, list[str], Article | None]:
    links = msgspec.json.decode(row["links"])
    article = msgspec.json.decode(row["article"], type=Article) if row["article"] else None
    if parsed := parse_of(row["parse"]):
        parsed.links, parsed.article = links, article
    return parsed, links, article


class Reader:
    def __init__(self, path: Path | None, on_failure: Callable[[str], CrawlError]) -> None:
        """A new index has no file yet: with no path, every look-up finds nothing."""
        self._path = path
        self._on_failure = on_failure
        self._connection = connect(path) if path else None
        self.known = lru_cache(_PAGES_REMEMBERED)(self._known)

    def forget(self) -> None:
        """Call it once a write has ended."""
        self.known.cache_clear()

    def crawl_number(self, token: str) -> int | None:
        number: int | None = self._value("SELECT id FROM crawls WHERE token = ?", token)
        return number

    def last_crawl_number(self) -> int:
        return self._value("SELECT max(id) FROM crawls") or 0

    def has_sampled(self) -> bool:
        """Whether the last crawl to close fetched only some of a set of like URLs."""
        select = f"SELECT 1 FROM skipped WHERE reason IN ({', '.join('?' * len(TRAP_REASONS))}) LIMIT 1"
        return bool(self._value(select, *map(str, TRAP_REASONS)))

    def _known(self, url: str) -> Known | None:
        rows = self._rows("SELECT * FROM pages WHERE identity = ?", identity(url)) if self._connection else None
        return msgspec.convert(dict(rows[0]), Known) if rows else None

    def has_content(self, url: str) -> bool:
        """Whether the URL was last seen to give a page of its own, which may be indexed."""
        known = self.known(url)
        return bool(known and known.is_listed and not known.duplicate_of)

    def parsed(self, known: Known) -> Parsed | None:
        """The page as it was last parsed, but for its plain text."""
        rows = self._rows("SELECT parse, links, article FROM contents WHERE page = ?", known.id)
        return _decoded(rows[0])[0] if rows else None

    def contents(self, known: Known) -> Contents:
        for row in self._rows("SELECT * FROM contents WHERE page = ?", known.id):
            return Contents(*_decoded(row), row["text"], msgspec.json.decode(row["more"] or "{}"))
        return Contents(None, [], None, "", {})

    def earlier_versions(self, url: str) -> list[tuple[int, Version]]:
        """Oldest first, each with the number of the crawl that replaced it."""
        select = "SELECT crawl, before FROM changes WHERE identity = ? AND before NOTNULL ORDER BY crawl"
        return [(crawl, Version.unpacked(before)) for crawl, before in self._rows(select, identity(url))]

    def redirect(self, url: str) -> tuple[str, str] | None:
        """The next hop and the end of the chain."""
        rows = self._rows("SELECT location, target FROM redirects WHERE url = ?", identity(url))
        return tuple(rows[0]) if rows else None

    def modified_at(self, url: str) -> str | None:
        moment: str | None = self._value("SELECT modified_at FROM lastmods WHERE url = ?", identity(url))
        return moment

    def look_alikes(self, copy_hash: str, bands: Sequence[int], before_crawl: int) -> list[str]:
        """A few older pages that have this text, or may have nearly this text."""
        alike = self._rows(f"SELECT copy_hash FROM bands WHERE key IN ({', '.join('?' * len(bands))})", *bands)
        select = "SELECT url FROM pages WHERE copy_hash = ? AND first_crawl < ? AND NOT noindex LIMIT ?"
        hashes = dict.fromkeys([copy_hash, *(row[0] for row in alike)])
        return [url for each in hashes for (url,) in self._rows(select, each, before_crawl, _LOOK_ALIKES)]

    def pages_to_check(self, crawl: int) -> Iterator[list[sqlite3.Row]]:
        """In batches: the pages that worked, and those of this crawl, which a crash may have taken from its job."""
        select = f"""
            SELECT pages.id, identity, depth, referrer, seeds FROM pages JOIN crawls ON crawls.id = crawl
            WHERE pages.id > ? AND (error ISNULL OR crawl = ?) ORDER BY pages.id LIMIT {_BATCH}
        """
        last = 0
        while rows := self._rows(select, last, crawl):
            last = rows[-1]["id"]
            yield rows

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _value(self, sql: str, *values: object) -> Any:
        rows = self._rows(sql, *values)
        return rows[0][0] if rows else None

    def _rows(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall() if self._connection else []
        except sqlite3.DatabaseError as error:
            raise self._on_failure(f"cannot read {self._path}: {error}") from error
