"""Ranked full-text search of an index."""

import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import islice
from os import PathLike
from typing import TYPE_CHECKING

from crawler.addons.index.candidates import UrlFilter, without_near_copies
from crawler.addons.index.passages import MATCH
from crawler.addons.index.queries import parse_query
from crawler.addons.index.ranking import IN_TITLE, Ranked, rank
from crawler.addons.index.text import MATCH_END, MATCH_START, to_readable
from crawler.core.errors import CrawlError
from crawler.core.install import install_command
from crawler.output.sections import cut_plainly, nearest_anchor, section_url

if TYPE_CHECKING:
    from crawler.addons.index.semantic import Model

_PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
_SNIPPET_LENGTH, _LEAD = 200, 50
_MATCHES_WEIGHED, _MATCHES_IN_A_STRETCH = 200, 20
_MOST_HITS = 10**9
_SHORTEST_TEXT = 600


@dataclass(frozen=True)
class Hit:
    url: str  # With the anchor of the section that matches best.
    title: str | None
    score: float
    snippet: str  # Each match stands between two pairs of asterisks.
    text: str  # The passage that matches best.
    _marked: str = field(repr=False)

    def highlighted(self, before: str, after: str, escape: Callable[[str], str] = str) -> str:
        """The snippet, with other marks around its matches."""
        return _highlighted(self._marked, before, after, escape)


def search(
    index: sqlite3.Connection, text: str, limit: int, model: "Model | None" = None, keeps: UrlFilter | None = None
) -> list[Hit]:
    """The best pages, with one of each set of near copies. With a model, their passages are ordered by meaning."""
    if keeps and not any(keeps(url) for [url] in index.execute("SELECT url FROM pages")):
        return []  # Or every match would be scored in the search for one that is kept.
    query, limit = parse_query(text), min(limit, _MOST_HITS)
    ranked = rank(index, query, limit, keeps) if query.words else []
    if model and not query.name:  # A name from code is matched by its spelling alone.
        model.reorder(text, ranked)
    ranked.sort(key=lambda each: (-each.score, each.page.candidate.page))
    by_candidate = {each.page.candidate: each for each in ranked}
    return [_hit(by_candidate[candidate]) for candidate in without_near_copies(list(by_candidate))[:limit]]


def load_model(name: str | PathLike[str]) -> "Model":
    if not all(map(find_spec, _PACKAGES)):
        raise CrawlError(f"semantic search needs an extra: {install_command('semantic', ' '.join(_PACKAGES))}")
    from crawler.addons.index.semantic import model_named

    return model_named(str(name))


def _hit(ranked: Ranked) -> Hit:
    page = ranked.page
    start, end, path = (0, 0, ()) if ranked.group == IN_TITLE else ranked.passages[0][1]
    # The heading that opens the page needs no anchor.
    url = section_url(page.candidate.url, nearest_anchor([place.heading for place in path if place.start]))
    if end - start < _SHORTEST_TEXT:  # Such as a heading whose text is under the next.
        _, end = next(cut_plainly(page.text, start, len(page.text), 2 * _SHORTEST_TEXT))
    snippet = _snippet(page.marked(start, end))
    text = to_readable(page.text[start:end]).strip()
    return Hit(url, page.title, ranked.score, _highlighted(snippet, "**", "**"), text, snippet)


def _highlighted(marked: str, before: str, after: str, escape: Callable[[str], str] = str) -> str:
    parts = map(escape, MATCH.split(marked))
    return "".join(f"{before}{part}{after}" if number % 2 else part for number, part in enumerate(parts))


def _snippet(marked: str) -> str:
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
    matches = [(match.start(), match[1].lower()) for match in islice(MATCH.finditer(marked), _MATCHES_WEIGHED)]
    variety = {}
    for number, (start, _) in enumerate(matches):
        stretch = matches[number : number + _MATCHES_IN_A_STRETCH]
        variety[start] = len({word for at, word in stretch if at < start + 2 * _LEAD})
    return max(variety, key=variety.__getitem__, default=0)
