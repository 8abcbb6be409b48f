"""Words and lines with their places, in points from the page's lower left corner."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from crawler.extract.html import Element, Node, Text

HYPHEN = "\x02"  # Ends a word that was hyphenated at a line's end.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_LEADER = re.compile(r"(?: ?[.·]){5,} ?")


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    content_id: int = -1  # By which the file's tags refer to it.
    url: str | None = None
    follows_rule: bool = False  # An upright line is drawn just to its left.


@dataclass(slots=True)
class Line:
    words: list[Word]  # In reading order.
    page: int
    bottom: float
    top: float
    size: float = 0
    is_bold: bool = False
    is_fixed_pitch: bool = False
    is_right_to_left: bool = False

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])

    @property
    def left(self) -> float:
        return min([word.left for word in self.words])

    @property
    def right(self) -> float:
        return max([word.right for word in self.words])

    @property
    def start(self) -> float:
        """Where reading begins. It grows with the indentation, in either direction."""
        return -self.right if self.is_right_to_left else self.left

    @property
    def end(self) -> float:
        return -self.left if self.is_right_to_left else self.right

    @property
    def has_leader(self) -> bool:
        """A row of dots, as in a table of contents."""
        return _LEADER.search(self.text) is not None

    def only(self, words: list[Word]) -> "Line":
        return replace(self, words=words)


def running_text(lines: Iterable[Line]) -> list[Node]:
    """The lines as one run of text, with its links."""
    pieces: list[tuple[str | None, str]] = []
    for line in lines:
        for place, word in enumerate(line.words):
            if pieces:
                url, before = pieces[-1]
                if place or not (before.endswith(HYPHEN) or _UNSPACED.match(before[-1] + word.text[0])):
                    pieces.append((url if url == word.url else None, " "))
                elif before.endswith(HYPHEN) and not word.text[0].islower():  # As in `Jean-Luc`.
                    pieces.append((url, "-"))
            pieces.append((word.url, word.text))
    nodes: list[Node] = []
    for url, run in groupby(pieces, lambda piece: piece[0]):
        text = Text(_LEADER.sub(" … ", "".join([piece[1] for piece in run]).replace(HYPHEN, "")))
        nodes.append(Element("a", {"href": url}, children=[text]) if url else text)
    return nodes
