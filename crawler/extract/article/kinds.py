"""Tell an article from a listing, a product and a forum thread, by weighing the page's clues."""

import gzip
import re
from array import array
from functools import cache
from importlib.resources import files
from math import fsum, log2
from struct import Struct
from urllib.parse import urlsplit

import msgspec

from crawler.extract.article.declared import Declared, types_of
from crawler.extract.article.normalize.markup import by_tag
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS

KINDS = ("article", "listing", "product", "forum")
FILE_NAME = "kinds.json.gz"

Clues = dict[str, set[str]]
Weights = dict[str, dict[str, tuple[float, ...]]]
"""By group and clue, a weight for each kind."""

_ROW = Struct(f"{len(KINDS)}d")
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() or byte > 127 else 32 for byte in range(256))
_WORD = re.compile(r"[^\W\d_]+|\d")
_CURRENCY_SIGNS = "$€£¥₹₽"
_OPENING, _LONG_LINE, _SHORT_LINE = 600, 150, 50  # In characters.
_FORUM_WORDS = frozenset(
    word + ending for word in ("forum", "thread", "topic", "discussion", "answer", "message") for ending in ("", "s")
)
_LEAD_OF_A_FORUM = 1.1
# Clues from `_shape`. "lines 0" means four lines or more, "prose 0" some long lines, and "links 3" half links.
# The other signs of a listing mean at least three linked headings, articles or prices.
_MANY_LINES, _SOME_PROSE = "lines 0", "prose 0"
_MOSTLY_LINKS = "links 3"
_SIGNS_OF_A_LISTING = (_MOSTLY_LINKS, "teasers 1", "articles 1", "prices 1")


class Scorer:
    def __init__(self, weights: Weights) -> None:
        # A page has hundreds of clues, and their weights are far quicker to gather as bytes than as tuples.
        self._rows = {group: {clue: _ROW.pack(*row) for clue, row in rows.items()} for group, rows in weights.items()}

    def scores(self, clues: Clues) -> list[float]:
        """One for each of `KINDS`."""
        scores = [0.0] * len(KINDS)
        for group, rows in self._rows.items():
            if found := clues.get(group):
                table, factor = array("d", b"".join(filter(None, map(rows.get, found)))), scale(found)
                for kind in range(len(KINDS)):
                    scores[kind] += fsum(table[kind :: len(KINDS)]) * factor
        return scores


def find_kind(clues: Clues, weights: Weights | None = None, *, is_whole: bool, has_byline: bool = False) -> str:
    """`is_whole` says that a rule found the content, so the model has not cut its links and prices.

    `has_byline` says that the content is one blog post, with an author and a date.
    """
    kinds, shape = list(KINDS), clues["shape"]
    if has_byline or _MANY_LINES not in shape or (is_whole and shape.isdisjoint(_SIGNS_OF_A_LISTING)):
        kinds.remove("listing")
    if is_whole and "price" not in clues["structure"] and "Product" not in clues["declared"]:
        kinds.remove("product")
    if _MOSTLY_LINKS in shape or _SOME_PROSE not in shape:
        kinds.remove("forum")
    if len(kinds) == 1:
        return kinds[0]
    scores = dict(zip(KINDS, _scorer(weights).scores(clues), strict=True))
    best, *others = sorted(kinds, key=scores.__getitem__, reverse=True)
    is_dated = "date" in clues["structure"] and not is_whole
    return best if best != "forum" or is_dated or is_forum_markup(clues, weights) else others[0]


def is_forum_markup(clues: Clues, weights: Weights | None = None) -> bool:
    """Whether the class names alone show a forum."""
    if _FORUM_WORDS.isdisjoint(clues["classes"]):
        return False
    *others, forum = _scorer(weights).scores({group: clues[group] for group in ("classes", "body")})
    return "forum" in clues["body"] or forum > max(others) + _LEAD_OF_A_FORUM


def scale(group: set[str]) -> float:
    """So that a group with many clues does not outvote the others."""
    return float((len(group) + 4) ** -0.5)


def markup_clues(body: Element, classes: set[str]) -> Clues:
    """The clues that are known before the content is found, and so can help to find it."""
    return {"classes": _words(" ".join(classes)), "body": _words(body.attr("class") or "")}


def page_clues(url: str, declared: Declared, root: Element, plain: str) -> Clues:
    """`root` is the content, and `plain` its text."""
    address = urlsplit(url)
    parts = [part for part in address.path.lower().split("/") if part]
    place = {*_WORD.findall(" ".join(parts[:-1])), *(f"last {word}" for word in _WORD.findall("".join(parts[-1:])))}
    place |= {f"depth {len(parts)}", f"host {address.netloc.partition('.')[0]}"}
    place |= {f"slug {_size(''.join(parts[-1:]).count('-'))}", *(f"?{word}" for word in _WORD.findall(address.query))}
    said = {kind for thing in declared.things for kind in types_of(thing)}
    said |= {f"og {kind.lower()}" for kind in declared.meta("og:type")} | set(declared.tags)
    text = _words(f"{declared.title} {plain[:_OPENING]}")
    return {"url": place, "declared": said, "text": text, "shape": _shape(root, plain)}


def _shape(root: Element, plain: str) -> set[str]:
    """Each measure gives a clue for every size that it reaches, so that near sizes have most clues in common."""
    length = len(plain) + 1
    lines = list(map(len, filter(None, plain.split("\n")))) or [0]
    parts = by_tag(root, (*HEADING_TAGS, "a", "img", "article"))
    headings = [heading for tag in HEADING_TAGS for heading in parts[tag]]
    prices = sum(map(plain.count, _CURRENCY_SIGNS))
    measures = {
        "length": length / 200,
        "lines": len(lines) / 4,
        "line": length / len(lines) / 8,
        "prose": 16 * sum(line for line in lines if line > _LONG_LINE) / length,
        "short": 16 * sum(line for line in lines if line < _SHORT_LINE) / length,
        "links": 32 * sum(len(link.text.strip()) for link in parts["a"]) / length,
        "headings": 4000 * len(headings) / length,
        "teasers": sum(1 for heading in headings if any(link.text for link in heading.iter_elements("a"))),
        "pictures": 4000 * len(parts["img"]) / length,
        "prices": prices,
        "price density": 4000 * prices / length,
        "articles": len(parts["article"]),
    }
    return {"any"}.union(*(_sizes_up_to(name, min(_size(value), 8)) for name, value in measures.items()))


@cache
def _sizes_up_to(measure: str, size: int) -> list[str]:
    return [f"{measure} {smaller}" for smaller in range(size)]


def _size(value: float) -> int:
    return int(log2(value + 1))


def _words(text: str) -> set[str]:
    return set(text.encode(errors="ignore").lower().translate(_LETTERS_ONLY).decode().split())


def _scorer(weights: Weights | None) -> Scorer:
    return Scorer(weights) if weights else _packaged_scorer()


@cache
def _packaged_scorer() -> Scorer:
    packed = files(__package__).joinpath(FILE_NAME).read_bytes()
    return Scorer(msgspec.json.decode(gzip.decompress(packed), type=Weights))
