"""All that a link check learns, in a temporary database, so that memory does not grow with the site."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum

import msgspec
from msgspec.structs import astuple

from crawler.addons.linkcheck.findings import Answer
from crawler.addons.linkcheck.results import Problem
from crawler.core.database import Format, open_exclusively
from crawler.extract.inventory import Use, unpack_anchors, unpack_uses

_SCHEMA = """
CREATE TABLE answers (url TEXT NOT NULL UNIQUE, weight INTEGER NOT NULL, answer BLOB NOT NULL, anchors BLOB);
CREATE TABLE sources (url TEXT NOT NULL UNIQUE, is_page INTEGER NOT NULL, uses BLOB NOT NULL);
CREATE TABLE problems (rank INTEGER, source, target, text, element, status, problem, severity, known, line);
-- Pages that lack an anchor, which their scripts may add.
CREATE TABLE to_render (url TEXT PRIMARY KEY, scripts TEXT NOT NULL, is_tried INTEGER DEFAULT 0, has_gained INTEGER);
"""
_PUT = """
INSERT INTO answers VALUES (?, ?, ?, ?) ON CONFLICT (url) DO UPDATE
SET weight = excluded.weight, answer = excluded.answer, anchors = excluded.anchors WHERE excluded.weight > weight
"""
_DUE_FOR_RENDERING = """
SELECT url FROM (
    SELECT url, is_tried, row_number() OVER (alike ORDER BY rowid) AS number, max(has_gained) OVER alike AS has_gained
    FROM to_render WINDOW alike AS (PARTITION BY scripts)
) WHERE NOT is_tried AND (number <= ? OR has_gained) LIMIT 5000
"""
_ERROR, _WARNING, _KNOWN, _UNCHECKED = range(4)  # The order in which problems are listed.
_PROBLEMS = f"""
SELECT source, target, text, element, status, problem, severity, known, line FROM problems
ORDER BY rank, iif(rank = {_UNCHECKED}, problem, ''), target, problem, source
"""
_ANSWER = msgspec.msgpack.Decoder(Answer)


class Weight(IntEnum):
    """Of two answers for one URL, the one with the higher weight is kept, or else the first."""

    UNASKED = 0
    REDIRECT = 1
    CHECK = 2
    PAGE = 3
    RENDERED = 4


class Ledger:
    def __init__(self) -> None:
        self._database: sqlite3.Connection = open_exclusively(None, Format("link check", 0, 1, _SCHEMA))
        self._run = self._database.execute
        self._run("PRAGMA cache_size = -8192")
        self._run("BEGIN")  # It is never committed, since the database is temporary.
        self.changes = 0  # Grows with every answer and source that is new.

    def put(self, url: str, weight: Weight, answer: Answer, anchors: bytes | None = None) -> None:
        self.changes += self._run(_PUT, (url, int(weight), msgspec.msgpack.encode(answer), anchors)).rowcount

    def answer(self, url: str) -> Answer | None:
        row = self._run("SELECT answer FROM answers WHERE url = ?", (url,)).fetchone()
        return _ANSWER.decode(row[0]) if row else None

    def anchors(self, url: str) -> frozenset[str] | None:
        """None for what is no page, or was not read whole."""
        row = self._run("SELECT anchors FROM answers WHERE url = ?", (url,)).fetchone()
        return unpack_anchors(row[0]) if row and row[0] else None

    def count_asked(self) -> int:
        return int(self._run("SELECT count(*) FROM answers WHERE weight > ?", (int(Weight.REDIRECT),)).fetchone()[0])

    def put_source(self, url: str, uses: bytes, *, is_page: bool) -> None:
        self.changes += self._run("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", (url, is_page, uses)).rowcount

    def sources(self) -> Iterator[tuple[str, bool, list[Use]]]:
        for url, is_page, uses in self._run("SELECT * FROM sources"):
            yield url, bool(is_page), unpack_uses(uses)

    def replace_problems(self, problems: Iterable[Problem]) -> None:
        self._run("DELETE FROM problems")
        rows = ((_rank(problem), *astuple(problem)) for problem in problems)
        self._database.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def problems(self) -> Iterator[Problem]:
        """The worst first, and those of one target together."""
        for source, target, text, element, status, problem, severity, known, line in self._run(_PROBLEMS):
            yield Problem(source, target, text, element, status, problem, severity, bool(known), line)

    def count_problems(self) -> int:
        return int(self._run("SELECT count(*) FROM problems").fetchone()[0])

    def add_page_to_render(self, url: str, scripts: str) -> None:
        self._run("INSERT OR IGNORE INTO to_render (url, scripts) VALUES (?, ?)", (url, scripts))

    def take_pages_to_render(self, sample: int) -> list[str]:
        """A sample of the pages that share their scripts, and all of them once those scripts have added an id."""
        rows = self._run(_DUE_FOR_RENDERING, (sample,)).fetchall()
        self._database.executemany("UPDATE to_render SET is_tried = 1 WHERE url = ?", rows)
        return [url for (url,) in rows]

    def note_rendering(self, url: str, *, has_gained: bool) -> None:
        self._run("UPDATE to_render SET has_gained = ? WHERE url = ?", (has_gained, url))

    def close(self) -> None:
        self._database.close()


def _rank(problem: Problem) -> int:
    if problem.severity == "error":
        return _ERROR
    return _KNOWN if problem.known else _UNCHECKED if problem.is_unchecked else _WARNING
