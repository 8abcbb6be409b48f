"""Picks the few pages whose sections are worth reading, however many match."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from crawler.addons.index.queries import Query

UrlFilter = Callable[[str], object]  # True for a URL that is wanted.

FEW_PAGES = 5_000  # Scoring costs over a microsecond a page.
COPY_WORTH = 0.9  # A near copy must match clearly better than its original to stand for it.

_BY_TEXT, _BY_HEADINGS = 25, 8
_COPIES_EXPECTED, _WIDENING = 5, 10  # Rows asked for each page wanted; and the factor if copies use them up.
_TITLE_WEIGHT = 10
_BEST = "SELECT rowid, -bm25({table}, {weight}) AS score FROM {table}(?) ORDER BY score DESC, rowid LIMIT ?"
_DEFINING = (
    "SELECT rowid FROM search_headings(?) WHERE instr(' ' || replace(headings, char(10), ' ') || ' ', ?) LIMIT ?"
)
_NAMES = "SELECT id, url, similar_to FROM pages WHERE id IN (SELECT value FROM json_each(?))"


class Candidate(NamedTuple):
    page: int
    url: str
    similar_to: str | None


class Candidates:
    def __init__(self, index: sqlite3.Connection, query: Query, keeps: UrlFilter | None) -> None:
        self._keeps = keeps
        self._index = index
        self._query = query
        # The highest id stands in for the number of pages, since counting would take as long as the search.
        [self._total] = index.execute("SELECT coalesce(max(id), 0) FROM search_docsize").fetchone()
        self._counts = {term: self._count(term) for term in [*query.words, *query.parts]}

    def weights(self) -> dict[str, float]:
        """Each term's inverse document frequency. One that no page has gets the highest of the others, no more."""
        weights = {term: math.log((self._total + 1) / (count + 0.5)) for term, count in self._counts.items() if count}
        return dict.fromkeys(self._counts, max(weights.values(), default=1)) | weights

    def by_title(self, limit: int) -> list[Candidate]:
        """Pages with every word in their title, the shortest titles first."""
        found = self._best("search_titles", " ".join(self._query.typed), limit)
        if not found and self._query.words != self._query.typed:
            return self._best("search_titles", " ".join(self._query.words), limit)
        return found

    def by_name(self) -> list[Candidate]:
        """If the query is a name from code, the pages that have it in a heading or define it, spelt exactly."""
        if not self._query.name:
            return []
        rows = self._index.execute(_DEFINING, (self._query.words[0], f" {self._query.name} ", _BY_TEXT))
        return self._named([page for (page,) in rows])

    def by_content(self, limit: int) -> list[Candidate]:
        """The best as whole pages, and the best by their headings: a long page may have one section on the words."""
        terms = sorted((term for term, count in self._counts.items() if count), key=self._counts.__getitem__)
        found: list[Candidate] = []
        for expression in self._searches(terms):
            best = self._best("search", expression, max(limit, _BY_TEXT))
            found += best + self._best("search_headings", expression, _BY_HEADINGS)
            if len(best) >= limit:
                break
        return found

    def _searches(self, terms: list[str]) -> Iterator[str]:
        """FTS5 expressions, the narrowest first, since each match costs time to score. `terms` has the rarest first."""
        rare = sum(total <= FEW_PAGES for total in accumulate(map(self._counts.__getitem__, terms)))
        if len(self._query.words) > 1 and (self._query.is_keywords or not rare):
            yield " ".join(self._query.words)
        telling = [term for term in terms if 2 * self._counts[term] <= self._total]
        for count in range(max(rare, 1), len(terms) + 1):
            needed = " OR ".join(terms[:count])
            yield f"({needed}) AND ({' OR '.join(telling)})" if count < len(telling) else needed

    def _best(self, table: str, expression: str, limit: int) -> list[Candidate]:
        """By BM25, with one of each set of near copies."""
        asked = limit * _COPIES_EXPECTED
        while True:
            select = _BEST.format(table=table, weight=_TITLE_WEIGHT if table == "search" else 1)
            scores = dict(self._index.execute(select, (expression, asked)).fetchall())
            pages = self._named(list(scores))
            pages.sort(key=lambda each: (-scores[each.page] * (COPY_WORTH if each.similar_to else 1), each.page))
            pages = without_near_copies(pages)
            if len(pages) >= limit or len(scores) < asked:
                return pages[:limit]
            asked *= _WIDENING

    def _named(self, pages: list[int]) -> list[Candidate]:
        rows = self._index.execute(_NAMES, [json.dumps(pages)])
        return [Candidate(*row) for row in rows if not self._keeps or self._keeps(row["url"])]

    def _count(self, term: str) -> int:
        """Counting stops at half of a large index, where a term's weight is slight."""
        select = "SELECT count(*) FROM (SELECT 1 FROM search(?) LIMIT ?)"
        return int(self._index.execute(select, (term, max(self._total // 2 + 1, FEW_PAGES))).fetchone()[0])


def without_near_copies(pages: list[Candidate]) -> list[Candidate]:
    """The first of each set."""
    kept, seen = [], set[str]()
    for page in pages:
        names = {page.url, page.similar_to or page.url}
        if seen.isdisjoint(names):
            kept.append(page)
        seen |= names
    return kept
