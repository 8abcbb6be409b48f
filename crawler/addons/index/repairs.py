"""Corrects `duplicate_of` and `similar_to` of the pages that a crawl did not reach, once their original has changed."""

import sqlite3
from itertools import groupby

from crawler.core.urls import identity
from crawler.duplicates.choice import Candidate, Seniority, choose_original

_COPIES = """
SELECT id, url, canonical, noindex, duplicate_of, crawl, fetched_at, recipe, copy_hash FROM pages WHERE copy_hash IN (
    SELECT copy_hash FROM pages WHERE copy_hash NOTNULL GROUP BY 1 HAVING count(*) > 1 OR count(duplicate_of)
) ORDER BY copy_hash
"""
_FORGET_LIKENESSES = (
    "UPDATE pages SET similar_to = NULL WHERE similar_to NOTNULL"
    " AND similar_to NOT IN (SELECT url FROM pages WHERE copy_hash NOTNULL)",
    "DELETE FROM bands WHERE NOT EXISTS (SELECT 1 FROM pages WHERE pages.copy_hash = bands.copy_hash)",
)


def mend_duplicates(database: sqlite3.Connection, crawl: int) -> None:
    updates = []
    for _, group in groupby(database.execute(_COPIES), key=lambda row: row["copy_hash"]):
        rows = [row for row in group if not _awaits_new_reading(database, row)]
        candidates = [_candidate(row, crawl) for row in rows if not row["noindex"]]
        original = choose_original(candidates).url if candidates else None
        for row in rows:
            duplicate_of = None if original == row["url"] else original
            if duplicate_of != row["duplicate_of"] and (row["duplicate_of"] or not row["noindex"]):
                updates.append((duplicate_of, row["id"]))
    database.executemany("UPDATE pages SET duplicate_of = ?, similar_to = NULL WHERE id = ?", updates)
    for statement in _FORGET_LIKENESSES:
        database.execute(statement)


def _candidate(row: sqlite3.Row, crawl: int) -> Candidate:
    seniority = Seniority.CONFIRMED if row["crawl"] == crawl else Seniority.STORED
    return Candidate(row["url"], row["canonical"], Seniority.NONE if row["duplicate_of"] else seniority)


def _awaits_new_reading(database: sqlite3.Connection, row: sqlite3.Row) -> bool:
    """Whether its original is unchanged, and has another hash only because a newer extractor has read it."""
    select = "SELECT 1 FROM pages WHERE identity = ? AND copy_hash != ? AND recipe != ? AND changed_at <= ?"
    original = row["duplicate_of"] and identity(row["duplicate_of"])
    values = original, row["copy_hash"], row["recipe"], row["fetched_at"]
    return bool(original and database.execute(select, values).fetchone())
