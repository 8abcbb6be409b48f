"""Where a page shows its author and date: marked elements, and the short lines around the headline."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice, takewhile, tee

from crawler.extract.article.words import names_of, squeeze
from crawler.extract.html import Element, Node, Text

# How far after the heading to look: at most this many nodes, and this many lines of prose.
_NEAR, _FAR = (48, 3), (600, 20)
_ABOUT_OTHER_PAGES = re.compile(r"comment(?!ary|s-open)|kommentar|related|sidebar|recommend|popular|recent")
_LONGEST_LABEL, _LONGEST_LINE = 80, 160
_DATE_LIKE = re.compile(r"\d\d[\d./]\d")
_MOST_MARKED = 60
_LINES_AFTER, _LINES_BEFORE = 14, 5


class Byline:
    def __init__(self, body: Element, heading: Element | None, classes: set[str], *, near: bool) -> None:
        """`near` is for plain pages, which have no share buttons or pictures between headline and byline."""
        self._body = body
        self._heading = heading
        self.classes = classes
        self._class_text = ""
        self._beside: list[str] | None = None
        self._place = _HeadingPlace(heading.ancestors if heading else [body])
        reach, most_prose = _NEAR if near else _FAR
        self._after = self._place.lines(islice(heading.following if heading else body.descendants, reach), most_prose)
        self._before = self._place.lines(islice(heading.preceding if heading else (), reach // 6), most_prose)

    def after(self) -> Iterator[str]:
        self._after, lines = tee(self._after)  # Several searches read the lines, which are computed only once.
        return lines

    def before(self) -> Iterator[str]:
        """Backwards from the heading."""
        self._before, lines = tee(self._before)
        return lines

    def beside(self) -> list[str]:
        """The few lines on either side of the heading, short of the first paragraph."""
        if self._beside is None:
            sides = (islice(self.after(), _LINES_AFTER), islice(self.before(), _LINES_BEFORE)) if self._heading else ()
            self._beside = [line for side in sides for line in takewhile(lambda text: len(text) < _LONGEST_LINE, side)]
        return self._beside

    def marked(self, selector: str, names: Iterable[str], fits: Callable[[Element], bool]) -> Iterator[Element]:
        """The elements that match `selector`, or have one of `names` in a class, nearest to the heading first."""
        self._class_text = self._class_text or " ".join(self.classes).lower()
        # Each name in a selector slows the search, so only those that the page has are asked for.
        selector = ", ".join([selector, *(f"[class*={name} i]" for name in names if name in self._class_text)])
        seen: set[Element] = set()
        # Most bylines are close to the heading, so the rest of the page need seldom be searched.
        close = next(islice(self._place.around_heading, 1, None), self._body)  # The heading's grandparent.
        for area in [close, self._body] if self._body in close.ancestors else [self._body]:
            found = (element for element in area.select(selector)[: 10 * _MOST_MARKED] if element not in seen)
            fitting = list(islice(filter(fits, found), _MOST_MARKED))
            seen.update(fitting)
            yield from filter(self._place.is_own, sorted(fitting, key=self._place.distance))

    def first_poster(self) -> Element | None:
        """The name over a thread's first post. One in the page's header is the reader's own."""
        found = self._body.select_one(".username") if self._heading and "username" in self.classes else None
        is_poster = found and self._place.is_own(found) and not found.closest("body > header, #header, #page-header")
        return found if is_poster else None


class _HeadingPlace:
    """The heading's ancestors. Inside `Byline`, `lines` would form a reference cycle that keeps the tree in memory."""

    def __init__(self, around_heading: Iterable[Node]) -> None:
        self.around_heading: dict[Node, int] = dict(zip(around_heading, count(1)))
        # Whether an element is in a part about this page, for those that have been looked at.
        self._own: dict[Node, bool] = dict.fromkeys(self.around_heading, True)

    def distance(self, element: Element) -> int:
        return next(filter(None, map(self.around_heading.get, element.ancestors)))

    def is_own(self, node: Node) -> bool:
        """Whether it is about this page, and not in a menu, a comment or a teaser."""
        if node in self.around_heading:
            return False
        unknown = []
        element = node if type(node) is Element else node.parent
        while type(element) is Element and element not in self._own:
            unknown.append(element)
            element = element.parent
        is_own = element is None or self._own.get(element, True)
        for element in reversed(unknown):
            is_own = self._own[element] = is_own and not self._is_about_other_pages(element)
        return is_own

    def _is_about_other_pages(self, element: Element) -> bool:
        tag = element.tag
        if tag == "nav" or (tag in ("aside", "footer") and element.closest("article, main") not in self.around_heading):
            return True
        names = names_of(element).lower()
        for word in _ABOUT_OTHER_PAGES.finditer(names):
            if not names.endswith(("has-", "with-"), 0, word.start()):
                return True
        return False

    def lines(self, nodes: Iterable[Node], most_prose: int) -> Iterator[str]:
        """The nodes' texts, up to `most_prose` long ones, without dates in code, tables or parts about other pages."""
        prose = 0
        for node in nodes:
            if type(node) is Text and (text := node.data.strip()):
                prose += len(text) > _LONGEST_LABEL
                if prose > most_prose:
                    return
                if not (_DATE_LIKE.search(text, 0, _LONGEST_LABEL) and self._is_data(node)):
                    yield squeeze(text[:_LONGEST_LINE])

    def _is_data(self, text: Text) -> bool:
        holder = text.closest("pre, code, td:not(:only-child)")
        return (holder is not None and holder not in self.around_heading) or not self.is_own(text)
