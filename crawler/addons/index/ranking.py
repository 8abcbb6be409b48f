"""Finds the best pages for a query, however many match, and scores few that cannot be among them."""

import math
import sqlite3
from itertools import accumulate

from crawler.addons.index.queries import Query

TITLE_WEIGHT = 10
IN_TITLE, IN_PAGE, IN_PART = 2, 1, 0  # The whole part of a score: where the page has all the words.
FEW_PAGES = 5_000  # Scoring costs over a microsecond a page.

_MOST_PER_TERM = 2.2  # In FTS5's BM25, a term adds less than this many times its weight.
# The plus keeps SQLite from starting a new search for each row of the condition.
_BEST = f"""
SELECT rowid, -bm25(search, {TITLE_WEIGHT}) AS score FROM search(:scored)
WHERE {{}} ORDER BY score DESC, rowid LIMIT :limit
"""
_TITLED = "+rowid IN (SELECT rowid FROM search_titles(:among))"
_MATCHING = "+rowid IN (SELECT rowid FROM search(:among))"


class Ranking:
    def __init__(self, index: sqlite3.Connection, query: Query) -> None:
        self._index = index
        self._words = query.words
        [self._total] = index.execute("SELECT count(*) FROM search_docsize").fetchone()
        self._counts = {word: self._count(word) for word in query.words}
        # A phrase of words that very many pages have is slow to find.
        pairs = [pair for pair, words in query.pairs.items() if max(map(self._counts.__getitem__, words)) < FEW_PAGES]
        self._counts |= {term: self._count(term) for term in [*pairs, *query.parts]}
        self._terms = sorted((term for term, count in self._counts.items() if count), key=self._counts.__getitem__)

    def best(self, limit: int) -> dict[int, float]:
        """Pages by their scores, the best first.

        A score's fraction weighs BM25 against the most that the words could earn here, so that the scores of two
        indexes can be compared.
        """
        scores: dict[int, float] = {}
        most = sum(map(self._most_from, self._words))
        groups = {IN_TITLE: self._with_all_in_title, IN_PAGE: self._with_all, IN_PART: self._with_any}
        for group, find in groups.items():
            if len(scores) < limit and self._terms and (group == IN_PART or all(map(self._counts.get, self._words))):
                for page, score in find(limit + len(scores)):
                    if len(scores) < limit:
                        scores.setdefault(page, group + score / (score + most))
        return scores

    def _with_all_in_title(self, limit: int) -> list[tuple[int, float]]:
        among = " ".join(self._words)
        is_any = self._index.execute("SELECT 1 FROM search_titles(?) LIMIT 1", [among]).fetchone()
        return self._top(self._scored(), limit, _TITLED, among) if is_any else []

    def _with_all(self, limit: int) -> list[tuple[int, float]]:
        if len(self._terms) == len(self._words):
            return self._top(self._scored(), limit)
        return self._top(self._scored(), limit, _MATCHING, " ".join(self._words))

    def _scored(self) -> str:
        """With no hints to count, SQLite need not visit the pages that lack a word."""
        return (" " if len(self._terms) == len(self._words) else " OR ").join(self._terms)

    def _with_any(self, limit: int) -> list[tuple[int, float]]:
        """First the pages with the rarest terms. Those with only commoner ones are scored if they could still win."""
        if len(self._terms) == 1 and self._terms == self._words:
            return []
        scored = " OR ".join(self._terms)
        cheap = max(sum(total <= FEW_PAGES for total in accumulate(map(self._counts.__getitem__, self._terms))), 1)
        while cheap < len(self._terms):
            best = self._top(scored, limit, _MATCHING, " OR ".join(self._terms[:cheap]))
            to_beat = best[-1][1] if len(best) == limit else 0
            needed = sum(most > to_beat for most in accumulate(map(self._most_from, reversed(self._terms))))
            if needed <= cheap:
                return best
            cheap = needed if to_beat else cheap + 1
        return self._top(scored, limit)

    def _top(self, scored: str, limit: int, condition: str = "true", among: str = "") -> list[tuple[int, float]]:
        rows = self._index.execute(_BEST.format(condition), {"scored": scored, "among": among, "limit": limit})
        return [(page, score) for page, score in rows]

    def _count(self, term: str) -> int:
        """Counting stops at half the pages, where a term's weight is at its least."""
        select = "SELECT count(*) FROM (SELECT 1 FROM search(?) LIMIT ?)"
        return int(self._index.execute(select, (term, self._total // 2 + 1)).fetchone()[0])

    def _weight(self, term: str) -> float:
        """Its inverse document frequency, as FTS5 has it."""
        count = self._counts[term]
        return max(math.log((self._total - count + 0.5) / (count + 0.5)), 1e-6)

    def _most_from(self, term: str) -> float:
        return _MOST_PER_TERM * self._weight(term)
