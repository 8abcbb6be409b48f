"""An article's text as the sections that its headings open, for chunks and for the links of search hits."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote

from crawler.items import Heading
from crawler.output.markdown import FENCED, without_markup

_FENCE_OR_HEADING = re.compile(rf"\n(?:{FENCED}|(?P<marks>#{{1,6}}) +(?P<words>[^\n]+))", re.MULTILINE)
_UNSEEN = re.compile(r"[\0-\x1f\u200b]+")
_NO_LETTER = re.compile(r"[\W_]+")


class Place(NamedTuple):
    """A heading's line in a text."""

    start: int
    end: int
    heading: Heading


class Section(NamedTuple):
    path: list[Heading]  # Empty before the first heading.
    headings: str  # As they are written.
    body: str


def sections_of(text: str, outline: Sequence[Heading], *, is_markdown: bool) -> list[Section]:
    """A heading with no text of its own joins the next section, or at the end of the article the last."""
    places = (markdown_places(text, outline) if is_markdown else []) or plain_places(text, outline)
    starts = [*(place.start for place in places), len(text)]
    sections = [Section([], "", text[: starts[0]])] if text[: starts[0]].strip() else []
    path: list[Heading] = []
    start = starts[0]
    for place, end in zip(places, starts[1:], strict=True):
        path = [*(outer for outer in path if outer["level"] < place.heading["level"]), place.heading]
        if text[place.end : end].strip() or (end == len(text) and not sections):
            sections.append(Section(path, text[start : place.end], text[place.end : end]))
            start = end
    if sections:
        sections[-1] = sections[-1]._replace(body=sections[-1].body + text[start:])
    return sections


def markdown_places(text: str, outline: Sequence[Heading]) -> list[Place]:
    """A pipeline may have edited the text, so its headings are matched with the record's by their words."""
    places = []
    for match in _FENCE_OR_HEADING.finditer(f"\n{text}"):
        if words := match["words"]:
            heading = Heading(level=len(match["marks"]), text=without_markup(words), anchor=None)
            places.append(Place(match.start(), match.end() - 1, heading))
    known = _matches([place.heading["text"] for place in places], outline, letters_of)
    return [place._replace(heading=known.get(number, place.heading)) for number, place in enumerate(places)]


def plain_places(text: str, outline: Sequence[Heading]) -> list[Place]:
    """In plain text, a heading stands between empty lines."""
    longest = 4 * max((len(heading["text"]) for heading in outline), default=0)
    blocks = text.split("\n\n") if outline else []
    starts = list(accumulate((len(block) + 2 for block in blocks), initial=0))
    lines = [block if len(block) <= longest else "" for block in blocks]
    known = _matches(lines, outline, _visible)
    return [Place(starts[number], starts[number + 1] - 2, known[number]) for number in sorted(known)]


def cut_plainly(text: str, start: int, end: int, most: int) -> Iterator[tuple[int, int]]:
    """A stretch of text as spans. They end between paragraphs, lines or words, where that wastes under half of one."""
    while end - start > most:
        cuts = (text.rfind(gap, start + most // 2, start + most) for gap in ("\n\n", "\n", " "))
        yield start, (start := next((cut for cut in cuts if cut > 0), start + most))
    yield start, end


def nearest_anchor(path: list[Heading]) -> str | None:
    """A section with no anchor is best found from the one that it is part of."""
    return next((heading["anchor"] for heading in reversed(path) if heading["anchor"]), None)


def section_url(url: str, anchor: str | None) -> str:
    if not anchor:
        return url
    page = url.partition("#")[0] if anchor.startswith("/") else url  # Such an anchor is a whole hash route.
    return page + "#" + quote(anchor, safe="!$&'()*+,/:;=?@")


def _matches(lines: list[str], outline: Sequence[Heading], key: Callable[[str], str]) -> dict[int, Heading]:
    """The heading that each line is, in order. From the end, since a table of contents repeats them at the start."""
    numbers = defaultdict(list)
    for number, line in enumerate(lines):
        numbers[key(line)].append(number)
    known, following = {}, len(lines)
    for heading in reversed(outline):
        alike = numbers.get(key(heading["text"]), [])
        if position := bisect_left(alike, following):
            following = alike[position - 1]
            known[following] = heading
    return known


def _visible(words: str) -> str:
    joined = "".join(words.split())
    return joined if joined.isprintable() else _UNSEEN.sub("", joined)


def letters_of(words: str) -> str:
    """What two spellings of one heading have in common."""
    return _NO_LETTER.sub("", words) or words.strip()
