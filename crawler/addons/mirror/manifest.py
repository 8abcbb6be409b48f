"""What a mirror remembers between runs: each URL's file, who holds each name, and where each file's links are."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import msgspec

from crawler.addons.mirror.linking import Links, unpack_urls
from crawler.addons.mirror.updates import Origin
from crawler.core.database import Format, open_exclusively
from crawler.core.file_names import folded
from crawler.core.urls import origin_of
from crawler.extract.template import FailedAsset

APPLICATION_ID = int.from_bytes(b"SCmi")
FORMAT_VERSION = 1

_SCHEMA = """
CREATE TABLE names (folded TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE urls (url TEXT PRIMARY KEY, file TEXT, moved_to TEXT) WITHOUT ROWID;
CREATE TABLE links (file TEXT NOT NULL UNIQUE, targets_hash TEXT NOT NULL, urls BLOB NOT NULL, layout BLOB NOT NULL);
CREATE TABLE failures (url TEXT PRIMARY KEY, referrer TEXT, status INTEGER, error TEXT NOT NULL);
"""
# Release 0.1.0 ignores these, so they need no new format. `doubts` holds the `PendingOverwrites`.
_LATER_TABLES = """
CREATE TABLE IF NOT EXISTS origins (url TEXT NOT NULL UNIQUE, origin BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS doubts (url TEXT NOT NULL UNIQUE, doubt BLOB NOT NULL);
"""
_MOST_HOPS = 64
_BATCH = 200


class Manifest:
    """Everything since the last `commit` is one transaction. Its methods raise sqlite3.Error."""

    def __init__(self, path: Path | None) -> None:
        self._database = open_exclusively(path, Format("mirror", APPLICATION_ID, FORMAT_VERSION, _SCHEMA))
        self._run = self._database.execute
        self._database.executescript(f"BEGIN; {_LATER_TABLES}")
        # Most URLs that are looked up lie on other sites, which this shows without a query.
        self._sites = {origin_of(url) for (url,) in self._run("SELECT url FROM urls")}
        # A claim's answer never changes, and each file asks again for all its folders.
        self.claim = lru_cache(maxsize=4096)(self._claim)

    def _claim(self, path: str, owner: str) -> bool:
        name = folded(path)
        if self._run("INSERT OR IGNORE INTO names VALUES (?, ?)", (name, owner)).rowcount:
            return True
        return bool(self._run("SELECT owner = ? FROM names WHERE folded = ?", (owner, name)).fetchone()[0])

    def saved(self, url: str, file: str, origin: Origin) -> None:
        self._sites.add(origin_of(url))
        self._run("REPLACE INTO urls VALUES (?, ?, NULL)", (url, file))
        self._run("REPLACE INTO origins VALUES (?, ?)", (url, msgspec.msgpack.encode(origin)))
        self._run("DELETE FROM doubts WHERE url = ?", (url,))

    def file(self, url: str) -> str | None:
        """What the URL itself gave, wherever it leads now."""
        row = self._run("SELECT file FROM urls WHERE url = ?", (url,)).fetchone()
        return row[0] if row else None

    def origin(self, url: str) -> Origin | None:
        row = self._run("SELECT origin FROM origins WHERE url = ?", (url,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=Origin) if row else None

    def set_aside(self, url: str, overwrite: bytes) -> None:
        self._run("REPLACE INTO doubts VALUES (?, ?)", (url, overwrite))

    def pending(self) -> Iterator[tuple[str, bytes]]:
        select, last = "SELECT rowid, * FROM doubts WHERE rowid > ? ORDER BY rowid LIMIT 1", 0
        while row := self._run(select, (last,)).fetchone():
            last = row[0]
            yield row[1:]

    def forget_pending(self) -> None:
        self._run("DELETE FROM doubts")

    def links_of(self, file: str) -> list[str]:
        row = self._run("SELECT urls FROM links WHERE file = ?", (file,)).fetchone()
        return unpack_urls(row[0]) if row else []

    def moved(self, url: str, target: str) -> None:
        self._sites.add(origin_of(url))
        self._run("INSERT INTO urls VALUES (?1, NULL, ?2) ON CONFLICT DO UPDATE SET moved_to = ?2", (url, target))

    def forget_move(self, url: str) -> bool:
        """Whether there was one."""
        return bool(self._run("UPDATE urls SET moved_to = NULL WHERE url = ? AND moved_to NOTNULL", (url,)).rowcount)

    def target(self, url: str) -> str:
        """The last saved file along the URL's redirects, then a tab and their fragment if any; or nothing."""
        target = fragment = ""
        for _ in range(_MOST_HOPS) if origin_of(url) in self._sites else ():
            file, moved_to = self._run("SELECT file, moved_to FROM urls WHERE url = ?", (url,)).fetchone() or ("", "")
            if file:
                target = f"{file}\t{fragment}" if fragment else file
            if moved_to:
                url = moved_to
            elif not file and "#" in url:  # Only an app's routes are kept with their fragments.
                url, _, fragment = url.partition("#")
            else:
                break
        return target

    def linked(self, file: str, targets_hash: str, links: Links) -> None:
        self._run("REPLACE INTO links VALUES (?, ?, ?, ?)", (file, targets_hash, *links))

    def relinked(self, file: str, targets_hash: str) -> None:
        self._run("UPDATE links SET targets_hash = ? WHERE file = ?", (targets_hash, file))

    def linked_files(self) -> Iterator[tuple[str, str, Links]]:
        select, last = f"SELECT rowid, * FROM links WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}", 0
        while rows := self._run(select, (last,)).fetchall():
            last = rows[-1][0]
            yield from ((file, targets_hash, Links(*links)) for _, file, targets_hash, *links in rows)

    def count_files(self) -> int:
        return int(self._run("SELECT count(file) FROM urls").fetchone()[0])

    def failed(self, asset: FailedAsset) -> None:
        self._run("REPLACE INTO failures VALUES (?, ?, ?, ?)", asset)

    def failures(self) -> Iterator[FailedAsset]:
        return map(FailedAsset._make, self._run("SELECT * FROM failures ORDER BY url"))

    def forget_failures(self) -> None:
        self._run("DELETE FROM failures")

    def commit(self) -> None:
        self._run("COMMIT")
        self._run("BEGIN")

    def close(self) -> None:
        self._database.close()
