"""Where a page shows its author and date: marked elements, and the short lines around the headline."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from crawler.extract.article.words import names_of, squeeze
from crawler.extract.html import Element, Node, Text

# How far to look: so many nodes, and so many lines of prose.
_NEAR, _FAR = (48, 3), (600, 20)
_ABOUT_OTHER_PAGES = re.compile(
    r"(?<!has-)(?<!with-)(?:comment(?!ary|s-open)|kommentar|related|sidebar|recommend|popular|recent)",
    re.IGNORECASE,
)
_LONGEST_LABEL = 80
_DATE_LIKE = re.compile(r"\d\d[\d./]\d")
_MOST_MARKED = 60


class Byline:
    def __init__(self, body: Element, heading: Element | None, *, near: bool) -> None:
        """`near` is for plain pages, which have no share buttons or pictures between headline and byline."""
        self._reach, self._most_prose = _NEAR if near else _FAR
        self._body = body
        self._heading = heading
        self._around_heading: dict[Node, int] = {
            node: level for level, node in enumerate(heading.ancestors if heading else [body], 1)
        }

    def after(self) -> Iterator[str]:
        nodes = self._heading.following if self._heading else self._body.descendants
        return self._lines(islice(nodes, self._reach))

    def before(self) -> Iterator[str]:
        """Backwards from the heading."""
        return self._lines(islice(self._heading.preceding, self._reach // 6) if self._heading else ())

    def marked(self, selector: str) -> Iterator[Element]:
        """The elements that match and speak of this page, those nearest to the heading in the tree first."""
        found = self._body.select(selector)[:_MOST_MARKED]
        return (element for element in sorted(found, key=self._distance) if self._is_own(element))

    def _distance(self, element: Element) -> int:
        return next(filter(None, map(self._around_heading.get, element.ancestors)))

    def _is_own(self, element: Element | Text) -> bool:
        if element in self._around_heading:
            return False
        for node in chain([element] if isinstance(element, Element) else [], element.ancestors):
            if node in self._around_heading or not isinstance(node, Element):
                break
            if node.tag == "nav" or _ABOUT_OTHER_PAGES.search(names_of(node)):
                return False
            if node.tag in ("aside", "footer") and node.closest("article, main") not in self._around_heading:
                return False
        return True

    def _lines(self, nodes: Iterable[Node]) -> Iterator[str]:
        """Up to where the article is well under way, less the dates that belong to something else."""
        prose = 0
        for node in nodes:
            if type(node) is Text and (text := node.data.strip()):
                prose += len(text) > _LONGEST_LABEL
                if prose > self._most_prose:
                    return
                if not (_DATE_LIKE.search(text, 0, _LONGEST_LABEL) and self._is_data(node)):
                    yield squeeze(text[: 2 * _LONGEST_LABEL])

    def _is_data(self, text: Text) -> bool:
        holder = text.closest("pre, code, td:not(:only-child)")
        return (holder is not None and holder not in self._around_heading) or not self._is_own(text)
