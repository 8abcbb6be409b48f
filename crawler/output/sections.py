"""An article's text as the sections that its headings open, for chunks and for the links of search hits."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from html import unescape
from typing import NamedTuple
from urllib.parse import quote

from crawler.items import Heading

# A whole fenced block. One that is never closed runs to the end.
FENCED = r"(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)[^\n]*+(?:\n(?!(?P=fence)[`~]*+ *+$)[^\n]*+)*+(?:\n[^\n]*+)?"

_FENCE_OR_HEADING = re.compile(rf"\n(?:{FENCED}|(?P<marks>#{{1,6}}) +(?P<words>[^\n]+))", re.MULTILINE)
_TARGET = r"\]\((?:<[^<>\n]*+>|(?:\\.|[^()\\]|\([^()]*+\))*+)\)"
_INLINE_MARKUP = re.compile(rf"\\([!-~])|!\[[^\[\]]*+{_TARGET}|{_TARGET}|</?(?:em|strong|su[bp]|del|br)>|[\[*`]")
_NO_LETTER = re.compile(r"[\W_]+")


class Place(NamedTuple):
    """A heading's line in a text."""

    start: int
    end: int
    heading: Heading


def markdown_places(text: str, known: Sequence[Heading]) -> list[Place]:
    """`known` are the record's headings. A pipeline may have edited the text, so they are matched by their words."""
    take = _matcher(known)
    places = []
    for match in _FENCE_OR_HEADING.finditer(f"\n{text}"):
        if words := match["words"]:
            words = unescape(_INLINE_MARKUP.sub(lambda markup: markup[1] or "", words)).strip()
            heading = take(words) or {"level": len(match["marks"]), "text": words, "anchor": None}
            places.append(Place(match.start(), match.end() - 1, heading))
    return places


def plain_places(text: str, known: Sequence[Heading], spelling: Callable[[str], str] = str) -> Iterator[Place]:
    """In plain text, a heading is a line of its own between empty ones, which the entries of a list are not."""
    take, start = _matcher(known, spelling), 0
    longest = 4 * max((len(heading["text"]) for heading in known), default=0)
    for block in text.split("\n\n") if known else ():
        if len(block) <= longest and (heading := take(block)):
            yield Place(start, start + len(block), heading)
        start += len(block) + 2


def section_url(url: str, anchor: str | None) -> str:
    if not anchor:
        return url
    page = url.partition("#")[0] if anchor.startswith("/") else url  # Such an anchor is a whole hash route.
    return page + "#" + quote(anchor, safe="!$&'()*+,/:;=?@")


def _matcher(known: Sequence[Heading], spelling: Callable[[str], str] = str) -> Callable[[str], Heading | None]:
    """The function gives the next heading with these words, after the last one that it gave."""
    numbers = defaultdict(list)
    for number, heading in enumerate(known):
        numbers[_key(spelling(heading["text"]))].append(number)
    upcoming = 0

    def take(words: str) -> Heading | None:
        nonlocal upcoming
        alike = numbers.get(_key(words), [])
        if (position := bisect_left(alike, upcoming)) == len(alike):
            return None
        upcoming = alike[position] + 1
        return known[alike[position]]

    return take


def _key(words: str) -> str:
    return _NO_LETTER.sub("", words) or words.strip()
