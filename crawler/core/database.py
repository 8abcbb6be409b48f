"""SQLite files that one crawl at a time writes, each marked with its kind and its format's version."""

import sqlite3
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
        # With no name, SQLite keeps what its cache cannot hold in a file that is gone when we are.
        connection = sqlite3.connect(path or "", timeout=0, isolation_level=None)
        _prepare(connection, path, kind)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise CrawlError(f"{path} is in use by another crawl") from None
        raise CrawlError(f"cannot use {path}: {error}") from None
    return connection


def scratch_database(schema: str) -> sqlite3.Connection:
    """For what would otherwise grow in memory. Its file is gone when it is closed, or when we are."""
    connection = sqlite3.connect("", isolation_level=None)
    connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; {schema} BEGIN;")
    return connection


def _prepare(connection: sqlite3.Connection, path: Path | None, kind: Format) -> None:
    # The lock lasts as long as the process, and so keeps a second crawl out.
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
