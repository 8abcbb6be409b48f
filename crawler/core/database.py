"""SQLite files that one crawl at a time writes, each marked with its kind and its format's version."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from crawler.core.errors import CrawlError
from crawler.core.files import TemporaryFolderError
from crawler.core.system import IS_WINDOWS

_ROOM_TO_SPARE = 64 * 2**20  # With this much free, it is not the file's own disk that is full.


class Format(NamedTuple):
    name: str
    application_id: int
    version: int
    schema: str
    upgrade: Callable[[sqlite3.Connection], None] | None = None  # From any earlier version.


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
    connection = sqlite3.connect("", isolation_level=None, factory=_Scratch)
    connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; {schema} BEGIN;")
    return connection


class _Scratch(sqlite3.Connection):
    """Its users write outputs, so a lack of space reaches them as the OSError of any other file."""

    def execute(self, *arguments: Any) -> sqlite3.Cursor:
        with _naming_temporary_folder():
            return super().execute(*arguments)

    def executemany(self, *arguments: Any) -> sqlite3.Cursor:
        with _naming_temporary_folder():
            return super().executemany(*arguments)

    def executescript(self, script: str) -> sqlite3.Cursor:
        with _naming_temporary_folder():
            return super().executescript(script)


@contextmanager
def _naming_temporary_folder() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise real_cause(error, None) from None


def real_cause(error: Exception, written: Path | None) -> Exception:
    """SQLite sorts in temporary files, and does not say which disk failed. `written` is its own file, if it has one."""
    code = getattr(error, "sqlite_errorcode", None)
    is_full = code == sqlite3.SQLITE_FULL
    if written is None:
        is_temporary = is_full or code == sqlite3.SQLITE_IOERR_WRITE
    else:
        is_temporary = is_full and shutil.disk_usage(written.absolute().parent).free > _ROOM_TO_SPARE
    return TemporaryFolderError(_temporary_folder(), error, is_full=is_full) if is_temporary else error


def _temporary_folder() -> str:
    """SQLite's own order, which is not Python's."""
    if IS_WINDOWS:
        return os.environ.get("TMP", "of the system")
    folders = os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp"
    return next((folder for folder in folders if folder and os.access(folder, os.W_OK | os.X_OK)), ".")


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
    elif version < kind.version and kind.upgrade:
        connection.execute("BEGIN")
        kind.upgrade(connection)
        connection.execute(f"PRAGMA user_version = {kind.version}")
        connection.execute("COMMIT")
