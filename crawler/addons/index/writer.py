"""Writes to the index, in a thread of its own.

After each statement the thread must wait for the GIL again, and FTS5 writes a segment.
So a batch is a few statements of many rows each.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from crawler.addons.index.article_files import remove_stale_files
from crawler.addons.index.migration import upgrade
from crawler.addons.index.repairs import mend_duplicates
from crawler.addons.index.schema import connect
from crawler.addons.index.text import headings_of, to_searchable
from crawler.addons.index.versions import Version
from crawler.core.files import write_atomically
from crawler.core.languages import is_wanted_language
from crawler.extract.parsed import Parsed

Row = Sequence[Any]

_MOST_VALUES = 30_000
_AMONG = "(SELECT value FROM json_each(?))"
_IS_SEARCHABLE = "(error ISNULL AND NOT noindex AND duplicate_of ISNULL AND is_wanted_language(language))"
_SYNC_SEARCH = f"""
UPDATE contents SET searchable = NOT searchable
WHERE page IN (SELECT id FROM pages JOIN contents ON page = id WHERE searchable != {_IS_SEARCHABLE} {{}})
"""
_PUT_CONTENTS = f"""
INSERT INTO contents SELECT id, {_IS_SEARCHABLE}, column2, column3, column4, column5, column6, column7, column8, column9
FROM ({{}}) CROSS JOIN pages ON identity = column1 WHERE true
ON CONFLICT DO UPDATE SET (searchable, parse, links, article, title, text, more, flaws, headings) = (
    excluded.searchable, excluded.parse, excluded.links, excluded.article, excluded.title, excluded.text, excluded.more,
    excluded.flaws, excluded.headings)
"""
_PUT_FAILURES = """
UPDATE pages SET (crawl, failed_status, failed_error) = (column2, column3, column4),
    change = iif(change = 'gone', change, NULL)
FROM ({}) WHERE identity = column1
"""
# A lastmod that differs from the stored one counts as a change now, whatever date it gives.
_PUT_LASTMODS = """
INSERT INTO lastmods {} ON CONFLICT DO UPDATE
SET lastmod = excluded.lastmod, modified_at = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE lastmod != excluded.lastmod
"""
# After a crash a page may be looked at twice in one crawl. Its earlier version is the one that the first look found.
_PUT_EVENTS = """
INSERT INTO changes {} ON CONFLICT DO UPDATE SET (change, moved_to, cause) = (excluded.change, excluded.moved_to,
    excluded.cause), before = coalesce(before, excluded.before),
    changed_fields = coalesce(changed_fields, excluded.changed_fields)
WHERE (change, excluded.change) NOT IN (
    VALUES ('new', 'changed'), ('new', 'broken'), ('new', 'restored'), ('changed', 'broken'), ('changed', 'restored')
)
"""
_FORGET_VERSIONS = f"""
UPDATE changes SET before = NULL WHERE rowid IN (
    SELECT number FROM (
        SELECT rowid AS number, row_number() OVER (PARTITION BY identity ORDER BY crawl DESC) AS age
        FROM changes WHERE identity IN {_AMONG} AND before NOTNULL
    ) WHERE age > ?
)
"""


class Event(NamedTuple):
    """A row of `changes`, but for its crawl and the earlier version."""

    url: str
    at: str
    change: str
    changed_fields: str | None = None
    moved_to: str | None = None
    cause: str | None = None


@dataclass
class Batch:
    """What one transaction writes. Pages go by their identity."""

    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    contents: dict[str, tuple[Parsed, str]] = field(default_factory=dict)  # With `more`.
    events: dict[str, Event] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    article_files: list[Row] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)
    bands: list[Row] = field(default_factory=list)
    redirects: list[Row] = field(default_factory=list)
    lastmods: list[Row] = field(default_factory=list)
    listed: list[Row] = field(default_factory=list)
    listed_hreflang: list[Row] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)
    characters: int = 0


class Writer:
    def __init__(self, path: Path, crawl: Mapping[str, Any], most_versions: int = 0, *, durably: bool) -> None:
        """`crawl` is this crawl's row of `crawls`. Nothing is touched before the first write."""
        self._path = path
        self._crawl = crawl
        self._most_versions = most_versions
        self._durably = durably

    def write(self, batch: Batch) -> None:
        with self._transaction() as database:
            self._put_events(batch.events)
            if batch.removed:
                removed = [as_json(batch.removed)]
                database.execute(
                    f"DELETE FROM contents WHERE page IN (SELECT id FROM pages WHERE identity IN {_AMONG})", removed
                )
                database.execute(f"DELETE FROM pages WHERE identity IN {_AMONG}", removed)
            self._put("REPLACE INTO redirects {}", batch.redirects)
            if batch.pages:
                self._put_pages(batch)
            self._put(_PUT_FAILURES, batch.failures)
            self._put("REPLACE INTO bands {}", batch.bands)
            self._put(_PUT_LASTMODS, batch.lastmods)
            self._put("REPLACE INTO article_files {}", batch.article_files)
            self._put("REPLACE INTO listed {}", batch.listed)
            self._put("REPLACE INTO listed_hreflang {}", batch.listed_hreflang)
            self._put("REPLACE INTO skipped {}", batch.skipped)

    def forget_skipped(self) -> None:
        self._database.execute("DELETE FROM skipped")

    def finish(self, finished_at: str, reason: str, gaps: str) -> None:
        with self._transaction() as database:
            if self._crawl["id"] > 1:
                mend_duplicates(database, self._crawl["id"])
                database.execute(_SYNC_SEARCH.format(""))
            update = "UPDATE crawls SET finished_at = ?, finish_reason = ?, gaps = ? WHERE id = ?"
            database.execute(update, (finished_at, reason, gaps, self._crawl["id"]))

    def remove_stale_files(self, folder: Path) -> None:
        with self._transaction() as database:
            remove_stale_files(database, folder)

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        if not exists(self._path):  # It appears whole, so a crash leaves no file that the next run would refuse.
            with closing(sqlite3.connect(":memory:")) as empty:
                upgrade(empty)
                write_atomically(self._path, empty.serialize())
        database = connect(self._path, writable=True)
        database.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA synchronous = {'FULL' if self._durably else 'NORMAL'}; "
            "PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 2048; PRAGMA temp_store = FILE"
        )
        wanted = msgspec.json.decode(self._crawl["options"]).get("language")
        database.create_function("is_wanted_language", 1, lambda stated: is_wanted_language(stated, wanted))
        upgrade(database)
        database.execute(
            "INSERT INTO crawls (id, token, started_at, seeds, options) VALUES (:id, :token, :started_at, :seeds, "
            ":options) ON CONFLICT DO UPDATE SET options = :options, finished_at = NULL, finish_reason = NULL",
            self._crawl,
        )
        return database

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    def _put_events(self, events: Mapping[str, Event]) -> None:
        """Before the pages are written, while the index has their earlier versions."""
        earlier = {}
        if keys := [key for key, event in events.items() if event.change in {"changed", "gone", "moved"}]:
            select = f"SELECT * FROM pages JOIN contents ON page = id WHERE identity IN {_AMONG}"
            rows = self._database.execute(select, [as_json(keys)])
            earlier = {row["identity"]: Version.of_row(row).packed() for row in rows}
        crawl = self._crawl["id"]
        self._put(_PUT_EVENTS, [(key, event.url, crawl, *event[1:], earlier.get(key)) for key, event in events.items()])
        if keys:
            self._database.execute(_FORGET_VERSIONS, [as_json(keys), self._most_versions])

    def _put_pages(self, batch: Batch) -> None:
        columns = list(next(iter(batch.pages.values())))
        updates = ", ".join(f"{column} = excluded.{column}" for column in columns if column != "first_crawl")
        self._put(
            f"INSERT INTO pages (identity, {', '.join(columns)}) {{}} ON CONFLICT DO UPDATE SET {updates}",
            [(key, *row.values()) for key, row in batch.pages.items()],
        )
        self._put(_PUT_CONTENTS, [_contents_row(key, *contents) for key, contents in batch.contents.items()])
        keys = [as_json(list(batch.pages))]
        self._database.execute(_SYNC_SEARCH.format(f"AND identity IN {_AMONG}"), keys)
        self._database.execute(f"DELETE FROM redirects WHERE url IN {_AMONG}", keys)

    def _put(self, statement: str, rows: Sequence[Row]) -> None:
        """Run a statement with the rows in place of its `{}`."""
        width = len(rows[0]) if rows else 1
        for start in range(0, len(rows), _MOST_VALUES // width):
            part = rows[start : start + _MOST_VALUES // width]
            values = ",".join([f"({','.join('?' * width)})"] * len(part))
            self._database.execute(statement.format(f"VALUES {values}"), list(chain.from_iterable(part)))


def exists(path: Path) -> bool:
    """An empty file, such as `mktemp` makes, is a place for an index."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def _contents_row(key: str, parsed: Parsed, more: str) -> Row:
    rest = msgspec.structs.replace(parsed, links=[], article=None, text="", gap=None)
    article = parsed.article and as_json(parsed.article)
    title = parsed.title or (parsed.article and parsed.article.title) or ""
    text = to_searchable(parsed.text)
    return (
        key,
        msgspec.msgpack.encode(rest),
        as_json(parsed.links),
        article,
        to_searchable(title),
        text,
        more,
        parsed.flaws and as_json(parsed.flaws),
        headings_of(text, (heading["text"] for heading in parsed.outline)),
    )


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
