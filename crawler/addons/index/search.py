"""Ranked full-text search of an index."""

import re
import sqlite3
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from crawler.addons.index.text import MATCH_END, MATCH_START, to_readable, to_searchable

TITLE_WEIGHT = 10
# Scoring costs over a microsecond a page, and words that are in more pages than this say little about any of them.
RANKED_PAGES = 10_000

_TERM = re.compile(r'"([^"]*)"|([^\s"]+)')
_MATCH = re.compile(f"{MATCH_START}([^{MATCH_END}]*){MATCH_END}")
_SNIPPET_LENGTH, _LEAD = 200, 50
_MATCHES_WEIGHED = 200

_RANK = f"""
WITH scored AS MATERIALIZED (
    SELECT rowid AS page, -bm25({{table}}, {TITLE_WEIGHT}) AS score FROM {{table}}(:query) LIMIT :ranked
)
SELECT page, score, (SELECT count(*) FROM scored) FROM scored ORDER BY score DESC, page LIMIT :limit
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
    best = index.execute(_RANK.format(table="search"), values).fetchall()
    scores = {page: score for page, score, _ in best}
    if best and best[0][2] == values["ranked"]:  # Some matches went unscored, so those in the title go first.
        in_title = index.execute(_RANK.format(table="search_titles"), values)
        scores |= {page: best[0][1] + score for page, score, _ in in_title}
    hits = []
    for page, score in sorted(scores.items(), key=lambda pair: -pair[1])[:limit]:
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
