"""Where a page shows its author and date: marked elements, and the short lines around the headline."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from crawler.extract.article.words import names_of, squeeze
from crawler.extract.html import Element, Node, Text

_NEAR, _FAR = 40, 400
_ABOUT_OTHER_PAGES = re.compile(
    r"(?<!has-)(?<!with-)(?:comment(?!ary|s-open)|kommentar|related|sidebar|teaser|recommend|popular|recent)",
    re.IGNORECASE,
)
_LONGEST_LABEL = 80
_MOST_PROSE_LINES = 12
_DIGIT = re.compile(r"\d")
_MOST_MARKED = 60


class Byline:
    def __init__(self, body: Element, heading: Element | None, *, near: bool) -> None:
        """`near` is for plain pages, which have no share buttons or pictures between headline and byline."""
        reach = _NEAR if near else _FAR
        self._body = body
        self._around_heading = {node: level for level, node in enumerate(heading.ancestors if heading else [body], 1)}
        after = heading.following if heading else body.descendants
        self.after = list(_lines(islice(after, reach)))
        self.before = list(_lines(islice(heading.preceding, reach // 4))) if heading else []

    def marked(self, selector: str) -> Iterator[Element]:
        """The elements that match and speak of this page, those nearest to the heading in the tree first."""
        found = self._body.select(selector)[:_MOST_MARKED]
        return (element for element in sorted(found, key=self._distance) if self._is_own(element))

    def _distance(self, element: Element) -> int:
        return next(filter(None, map(self._around_heading.get, element.ancestors)))

    def _is_own(self, element: Element) -> bool:
        if element in self._around_heading:
            return False
        for node in chain([element], element.ancestors):
            if node in self._around_heading or not isinstance(node, Element):
                break
            if node.tag in ("aside", "nav") or _ABOUT_OTHER_PAGES.search(names_of(node)):
                return False
            if node.tag == "footer" and not node.closest("article, main"):
                return False
        return True


def _lines(nodes: Iterable[Node]) -> Iterator[str]:
    """Up to where the article is well under way. Code is skipped: its dates and names are examples."""
    prose = 0
    for node in nodes:
        if type(node) is Text and (text := node.data.strip()):
            if len(text) > _LONGEST_LABEL:
                prose += 1
                if prose > _MOST_PROSE_LINES:
                    return
            if not (_DIGIT.search(text, 0, _LONGEST_LABEL) and node.closest("pre, code, td + td")):
                yield squeeze(text[: 2 * _LONGEST_LABEL])
