"""Scores pages by their passages. A long page gains nothing by words that stand far apart in it."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain, pairwise, product
from operator import add

from crawler.addons.index.candidates import COPY_WORTH, Candidates, UrlFilter
from crawler.addons.index.passages import MATCH, MatchedPage, Passage, read_pages
from crawler.addons.index.queries import Query
from crawler.addons.index.text import TOKENIZER

IN_TITLE, IN_PAGE, IN_PART = 2, 1, 0  # A score's integer part: where the page has all the words.

_TITLE_WEIGHT, _HEADING_WEIGHT, _OUTER_HEADING_WEIGHT = 8, 4, 2  # Against once in the text.
_SATURATION, _LENGTH_EFFECT, _USUAL_LENGTH = 1.2, 0.5, 1_000  # BM25's k1, b and average length.
_NEXT_PASSAGE_WORTH, _PASSAGES_COUNTED = 0.8, 8
_NAMING_WORTH = 8  # Of a heading that is the query itself, counted in passages that match fully.
_DEFINITION_WORTH = 4  # Times as much for a name from code, spelt exactly.
_PAIR_WORTH = 0.15
_LONG_TITLE = 20
_WORD = re.compile(r"[^\W\d_]+")
_LIST_WORTH = 0.3
_COMPILATION_WORTH, _COMPILATION_LENGTH = 0.3, 3
_ENDING = 200  # The last characters of a passage, by which it is recognised on another page.


@dataclass
class Ranked:
    page: MatchedPage
    passages: list[tuple[float, Passage]]  # With their scores, the best first. Never empty.
    group: int
    fraction: float = 0  # Weighed against the most that the words could earn, so that two indexes' can be compared.

    @property
    def score(self) -> float:
        return self.group + self.fraction * (COPY_WORTH if self.page.candidate.similar_to else 1)


def rank(index: sqlite3.Connection, query: Query, limit: int, keeps: UrlFilter | None) -> list[Ranked]:
    """The best `limit` pages and some more, in no order."""
    candidates = Candidates(index, query, keeps)
    weights = candidates.weights()
    titled, defining = candidates.by_title(limit), candidates.by_name()
    others = candidates.by_content(limit) if len(titled) < limit else []
    pages = read_pages(index, dict.fromkeys([*titled, *defining, *others]), weights)
    if query.name and defining:  # The page on time zones is not what TIME_ZONE asks for.
        titled = [page.candidate for page in pages if page.candidate in titled and query.name in (page.title or "")]
    scorer = _Scorer(query, weights, pages)
    pages.sort(key=lambda page: len(page.text))
    return [scorer.rank(page, is_titled=page.candidate in titled) for page in pages]


class _Scorer:
    def __init__(self, query: Query, weights: dict[str, float], pages: list[MatchedPage]) -> None:
        self._query = query
        self._weights = weights
        self._pair_weights = {pair: _PAIR_WORTH * min(weights[word] for word in pair) for pair in pairwise(query.words)}
        self._most = sum(weights[word] for word in query.words)
        matches = {match for page in pages for match in chain(page.matches, MATCH.findall(page.marked_title))}
        self._terms = _terms_in(matches, weights)
        self._shortest_page: dict[str, int] = {}  # The length of the first page that had each passage.

    def rank(self, page: MatchedPage, *, is_titled: bool) -> Ranked:
        """Call it for the shortest pages first."""
        in_title = self._count(MATCH.findall(page.marked_title))
        passages = list(page.passages())
        matching = [each for each in passages if page.matches_in(each.start, each.end)] or passages[:1]
        shares = [self._own_share(page, each) for each in matching]
        scores = [share * self._bm25(page, each, in_title) for share, each in zip(shares, matching, strict=True)]
        namings = [share * self._naming(page, each) for share, each in zip(shares, matching, strict=True)]
        total = sum(
            score * _NEXT_PASSAGE_WORTH**place for place, score in enumerate(nlargest(_PASSAGES_COUNTED, scores))
        )
        total = (total + max(namings)) * (_LIST_WORTH if page.is_list and not is_titled else 1)
        if is_titled:  # The fewer other words a title has, the surer that it is the one looked for.
            others = len(_WORD.findall(MATCH.sub(" ", page.marked_title)))
            total += _NAMING_WORTH * self._most * max(_LONG_TITLE - others, 0)
        has_all = self._query.is_keywords and {*self._count(page.matches), *in_title} >= {*self._query.words}
        scored = sorted(zip(map(add, scores, namings), matching, strict=True), key=lambda pair: -pair[0])
        group = IN_TITLE if is_titled else IN_PAGE if has_all else IN_PART
        return Ranked(page, scored, group, total / (total + self._most))

    def _bm25(self, page: MatchedPage, passage: Passage, in_title: Counter[str]) -> float:
        counts = self._count(page.matches_in(passage.start, passage.end))
        pairs = self._pairs_worth(page, passage) if len(counts) > 1 else 0
        for term in in_title:
            counts[term] += _TITLE_WEIGHT
        for place in passage.path:
            for term in self._count(page.matches_in(place.start, place.end)):
                counts[term] += _HEADING_WEIGHT if place is passage.path[-1] else _OUTER_HEADING_WEIGHT
        half_at = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * (passage.end - passage.start) / _USUAL_LENGTH)
        return pairs + sum(self._weights[term] * count / (count + half_at) for term, count in counts.items())

    def _pairs_worth(self, page: MatchedPage, passage: Passage) -> float:
        """What it earns by words that follow each other as they do in the query."""
        neighbours = page.neighbours_in(passage.start, passage.end)
        pairs = {pair for first, second in neighbours for pair in product(self._terms[first], self._terms[second])}
        return sum(self._pair_weights.get(pair, 0) for pair in pairs)

    def _naming(self, page: MatchedPage, passage: Passage) -> float:
        """What it earns by a heading that has all the words, and little else."""
        if not passage.path:
            return 0
        start, end, _ = passage.path[-1]
        matches = page.matches_in(start, end)
        if not matches or not self._count(matches).keys() >= {*self._query.words}:
            return 0
        words = page.text[start:end].split()
        if self._query.name in words:
            share = _DEFINITION_WORTH / len(words)
        else:
            share = min(sum(map(len, matches)) / (end - start), 1)
        is_bare = not page.text[end : passage.end].strip()  # As an item of a list is.
        return _NAMING_WORTH * self._most * share * (_LIST_WORTH if is_bare and start else 1)

    def _own_share(self, page: MatchedPage, passage: Passage) -> float:
        """A passage counts less if a far shorter page has it too, so a chapter beats the manual's all-in-one page."""
        ending = page.text[passage.start : passage.end].strip()[-_ENDING:]
        shortest = self._shortest_page.setdefault(ending, len(page.text))
        return _COMPILATION_WORTH if len(ending) == _ENDING and len(page.text) > _COMPILATION_LENGTH * shortest else 1

    def _count(self, matches: list[str]) -> Counter[str]:
        return Counter(chain.from_iterable(map(self._terms.__getitem__, matches)))


def _terms_in(matches: Iterable[str], terms: Iterable[str]) -> dict[str, list[str]]:
    """Which terms each match holds. Only SQLite knows a word's stem."""
    found: dict[str, list[str]] = {match: [] for match in matches}
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f"CREATE VIRTUAL TABLE matches USING fts5(text, {TOKENIZER})")
        scratch.executemany("INSERT INTO matches VALUES (?)", zip(found))
        for term in terms:
            for (match,) in scratch.execute("SELECT text FROM matches(?)", [term]):
                found[match].append(term)
    return found
