"""Ranked full-text search of an index."""

import re
import sqlite3
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from crawler.index.text import MATCH_END, MATCH_START, to_readable, to_searchable

TITLE_WEIGHT = 10
# Scoring costs a microsecond a page. Words that are in more pages than this say little about any of them,
# so of the later pages only those that have them in the title are scored.
RANKED_PAGES = 10_000

_TERM = re.compile(r'"([^"]*)"|([^\s"]+)')
_MATCH = re.compile(f"{MATCH_START}([^{MATCH_END}]*){MATCH_END}")
_SNIPPET_LENGTH, _LEAD = 200, 50
_MATCHES_WEIGHED = 200

_LAST_RANKED = "SELECT rowid FROM search WHERE search MATCH :query LIMIT 1 OFFSET :ranked"
_IN_TITLE = "SELECT rowid FROM search WHERE search MATCH 'title: (' || :query || ')' AND rowid > :last LIMIT :ranked"
_RANK = f"""
SELECT rowid, -bm25(search, {TITLE_WEIGHT}, 1) AS score FROM search WHERE search MATCH :query {{}}
ORDER BY score DESC, rowid LIMIT :limit
"""
_DESCRIBE = f"""
SELECT url, pages.title, highlight(search, 1, '{MATCH_START}', '{MATCH_END}')
FROM search JOIN pages ON id = search.rowid WHERE search MATCH ? AND search.rowid = ?
"""


class Hit(NamedTuple):
    url: str
    title: str | None
    score: float
    snippet: str  # Each match lies between MATCH_START and MATCH_END.

    def highlighted(self, before: str, after: str, escape: Callable[[str], str] = str) -> str:
        parts = map(escape, _MATCH.split(self.snippet))
        return "".join(f"{before}{part}{after}" if number % 2 else part for number, part in enumerate(parts))


def search(index: sqlite3.Connection, text: str, limit: int) -> list[Hit]:
    """The best pages that hold every word of the text. Words in double quotes must stand together."""
    query = fts_query(text)
    if not query:
        return []
    values = {"query": query, "limit": limit, "ranked": max(RANKED_PAGES, limit)}
    narrowing = ""
    if last := index.execute(_LAST_RANKED, values).fetchone():
        values["last"] = last[0]
        narrowing = f"AND (+rowid <= :last OR +rowid IN ({_IN_TITLE}))"
    hits = []
    for page, score in index.execute(_RANK.format(narrowing), values).fetchall():
        url, title, marked = index.execute(_DESCRIBE, (query, page)).fetchone()
        hits.append(Hit(url, title, score, _snippet(marked)))
    return hits


def fts_query(text: str) -> str:
    """Every term is quoted, so nothing in the text is FTS5's syntax."""
    searchable = to_searchable(text.encode(errors="replace").decode())
    terms = dict.fromkeys(phrase or word for phrase, word in _TERM.findall(searchable))
    return " ".join(f'"{term}"' for term in terms)


def _snippet(marked: str) -> str:
    """SQLite's own `snippet` takes time quadratic in a page's matches."""
    start = max(_best_place(marked) - _LEAD, 0)
    end = start + _SNIPPET_LENGTH
    passage = marked[start:end]
    # Whole words, unless the script has no spaces.
    if start:
        passage = "…" + re.sub(rf"^[^\s{MATCH_START}]{{0,20}}\s+", "", passage)
    if end < len(marked):
        passage = re.sub(rf"\s+[^\s{MATCH_END}]{{0,20}}$", "", passage) + "…"
    if marked.count(MATCH_START, 0, start) > marked.count(MATCH_END, 0, start):
        passage = MATCH_START + passage
    if passage.count(MATCH_START) > passage.count(MATCH_END):
        passage += MATCH_END
    return " ".join(to_readable(passage).split())


def _best_place(marked: str) -> int:
    """Where the first stretch with the most different matches begins."""
    matches = [(match.start(), match[1].lower()) for match in islice(_MATCH.finditer(marked), _MATCHES_WEIGHED)]
    variety = {}
    for number, (start, _) in enumerate(matches):
        variety[start] = len({word for at, word in matches[number : number + 20] if at < start + 2 * _LEAD})
    return max(variety, key=variety.__getitem__, default=0)
