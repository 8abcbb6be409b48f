"""A link check's results in an index, as two tables of its own. docs/formats.md describes them for users."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from crawler.addons.linkcheck.results import Problem, Totals

_REPLACE_TABLES = """
BEGIN IMMEDIATE;
DROP TABLE IF EXISTS link_check;
DROP TABLE IF EXISTS link_problems;
CREATE TABLE link_check (crawl INTEGER NOT NULL REFERENCES crawls, totals TEXT NOT NULL);
CREATE TABLE link_problems (
    source TEXT NOT NULL, target TEXT NOT NULL, text TEXT NOT NULL, element TEXT NOT NULL, status INTEGER,
    problem TEXT NOT NULL, severity TEXT NOT NULL, known INTEGER NOT NULL, line INTEGER
);
"""


class LinkCheck(NamedTuple):
    crawl: int  # Its id in `crawls`. If that has later ones, the site may have changed since.
    totals: Totals
    problems: Iterator[Problem]  # Errors first, and those of one target together. Sources and targets are URLs.


def read_link_check(index: sqlite3.Connection) -> LinkCheck | None:
    """The last link check that was run with this index, if any was."""
    if not index.execute("SELECT 1 FROM sqlite_master WHERE name = 'link_check'").fetchone():
        return None
    crawl, totals = index.execute("SELECT crawl, totals FROM link_check").fetchone()
    rows = index.execute("SELECT * FROM link_problems ORDER BY rowid")
    names = [column[0] for column in rows.description]
    problems = (msgspec.convert(dict(zip(names, row, strict=True)), Problem, strict=False) for row in rows)
    return LinkCheck(crawl, msgspec.json.decode(totals, type=Totals), problems)


def write_link_check(index: sqlite3.Connection, totals: Totals, problems: Iterable[Problem]) -> None:
    """As the results of the index's last crawl. They replace earlier ones, whole or not at all."""
    with index:
        index.executescript(_REPLACE_TABLES)
        index.executemany("INSERT INTO link_problems VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", map(astuple, problems))
        index.execute("INSERT INTO link_check SELECT max(id), ? FROM crawls", (msgspec.json.encode(totals).decode(),))
