"""The file of a job: its tables, statements that stop the crawl if they fail, and the notes."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from crawler.core.database import Format, open_exclusively, real_cause
from crawler.core.errors import CrawlError
from crawler.frontier.backends.sqlite.migration import upgrade
from crawler.frontier.entry import State

APPLICATION_ID = int.from_bytes(b"SCjb")
FORMAT_VERSION = 2

_SCHEMA = f"""
CREATE TABLE urls (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, level INTEGER NOT NULL, referrer TEXT,
    kind INTEGER NOT NULL, rule INTEGER NOT NULL, barren_trail INTEGER NOT NULL, skip TEXT,
    priority INTEGER NOT NULL, request BLOB,
    host TEXT NOT NULL, rank INTEGER NOT NULL, state INTEGER NOT NULL, leads BLOB
);
CREATE INDEX queue ON urls (host, rank) WHERE state = {State.WAITING};
CREATE INDEX unsettled ON urls (level) WHERE state <= {State.LEASED};
CREATE TABLE notes (key INTEGER PRIMARY KEY, value TEXT NOT NULL);
"""
_FORMAT = Format("job", APPLICATION_ID, FORMAT_VERSION, _SCHEMA, upgrade)
_CACHE_KIB = 24 * 1024


class Database:
    def __init__(self, path: Path | None, on_failure: Callable[[str], CrawlError]) -> None:
        self._path = path
        self._on_failure = on_failure
        self.connection = open_exclusively(path, _FORMAT)
        self.connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._failure(error) from error

    def run_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> int:
        """Returns how many rows were changed."""
        try:
            return self.connection.executemany(sql, rows).rowcount if rows else 0
        except sqlite3.DatabaseError as error:
            raise self._failure(error) from error

    def look_up(self, table: str, columns: str, keys: Sequence[str | int]) -> list[Any]:
        """The key and the columns of each row that has one of these keys."""
        select = f"SELECT {table}.key, {columns} FROM json_each(?) AS wanted JOIN {table} ON {table}.key = wanted.value"
        return self.run(select, [msgspec.json.encode(keys).decode()]) if keys else []

    def _failure(self, error: sqlite3.DatabaseError) -> CrawlError:
        # SQLite may have rolled back, and would commit each later statement on its own.
        self.connection.close()
        return self._on_failure(f"cannot write {self._path or 'the frontier'}: {real_cause(error, self._path)}")


class SqliteNotes:
    """They are committed with the frontier."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, keys: Sequence[int]) -> list[str | None]:
        found = dict(self._database.look_up("notes", "notes.value", keys))
        return [found.get(key) for key in keys]

    async def get(self, keys: Sequence[int]) -> list[str | None]:
        return self.read(keys)

    def put(self, key: int, value: str) -> None:
        self._database.run("REPLACE INTO notes VALUES (?, ?)", (key, value))

    async def first(self, keys: Sequence[int], value: str) -> list[str | None]:
        # Most keys are new, and then one statement does it.
        rows = [(key, value) for key in keys]
        if len(keys) == 1 and self._database.run_many("INSERT OR IGNORE INTO notes VALUES (?, ?)", rows):
            return [None]
        held = self.read(keys)
        new = [row for row, old in zip(rows, held, strict=True) if old is None]
        self._database.run_many("INSERT OR IGNORE INTO notes VALUES (?, ?)", new)
        return held

    async def add(self, key: int, amount: int) -> int:
        [held] = await self.first([key], str(amount))
        if held is not None:
            self.put(key, str(int(held) + amount))
        return int(held or 0) + amount
