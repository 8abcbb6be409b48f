"""The article's headings, each with the anchor by which a URL can point to it."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from crawler.core.control_characters import has_controls
from crawler.extract.article.words import one_line, shows_text
from crawler.extract.html import Element, Node
from crawler.extract.tree import HEADING_TAGS
from crawler.items import Heading

_MOST_WRAPPERS, _MOST_SIBLINGS, _LONGEST_TEXT = 4, 8, 500
_NAMED = "[id], a[name]"
_LAYOUT_ID = re.compile(r"(?:[\W_]*(?:app|body|container|content|docs?|main|page|root|wrap(?:per)?))+", re.IGNORECASE)


def find_anchors(body: Element) -> dict[Element, str]:
    return _anchors((heading, heading) for heading in body.iter_elements(HEADING_TAGS))


def list_headings(root: Element, anchors: dict[Element, str]) -> list[Heading]:
    return _outline(root.iter_elements(HEADING_TAGS), anchors)


def list_kept_headings(content: Element, headings: list[Element], uncut: Element) -> list[Heading]:
    """Choosing the content may cut an anchor off from its heading, so anchors are read in a copy of the body.

    `headings` are all that the body had when `uncut` was copied from it.
    """
    kept = dict.fromkeys(content.iter_elements(HEADING_TAGS))
    count = max((number for number, heading in enumerate(headings, 1) if heading in kept), default=0)
    return _outline(kept, _anchors(zip(headings[:count], uncut.iter_elements(HEADING_TAGS), strict=False)))


def _outline(headings: Iterable[Element], anchors: dict[Element, str]) -> list[Heading]:
    return [
        {"level": int(heading.tag[1]), "text": text, "anchor": anchors.get(heading)}
        for heading in headings
        if (text := one_line(heading.text)) and len(text) <= _LONGEST_TEXT
    ]


def _anchors(originals: Iterable[tuple[Element, Element]]) -> dict[Element, str]:
    """Each pair is a heading, and the same heading in a tree from which nothing has been cut."""
    owners: dict[str, Element] = {}  # A browser goes to the first element with a name.
    for heading, original in originals:
        if (anchor := _anchor(original)) and (anchor.isprintable() or not has_controls(anchor)):
            owners.setdefault(anchor, heading)
    return {heading: anchor for anchor, heading in owners.items()}


def _anchor(heading: Element) -> str | None:
    link = heading.select_one('a[href^="#"]')
    permalink = unquote((link.attr("href") or "")[1:]) if link else ""
    if permalink.startswith("/") and "?id=" in permalink:  # An app with hash routes, such as Docsify.
        return permalink
    nearest = None
    for name in filter(None, map(_name, _places(heading))):
        if not permalink or name == permalink:
            return name
        nearest = nearest or name
    return nearest


def _places(heading: Element) -> Iterator[Element]:
    """The elements that a browser shows at the same spot as the heading, the nearest first."""
    yield heading
    yield from heading.select(_NAMED)
    node = heading
    for _ in range(_MOST_WRAPPERS):
        before, is_first = _empty_run(node.previous_siblings)
        parent = node.parent if is_first else None
        if type(parent) is Element and parent.tag == "section":
            yield parent
        yield from before
        if node is heading:  # An empty anchor further on belongs to the next heading; a permalink does not.
            yield from [link for link in _empty_run(node.next_siblings)[0] if link.matches('a[href^="#"]')]
        if type(parent) is not Element or parent.tag in ("body", "main"):
            return
        if (id_ := parent.attr("id")) and _LAYOUT_ID.fullmatch(id_):
            return
        yield parent
        node = parent


def _empty_run(siblings: Iterable[Node]) -> tuple[list[Element], bool]:
    """The elements before the first text, and whether there is no text at all."""
    empty: list[Element] = []
    for number, node in enumerate(siblings, 1):
        if number == _MOST_SIBLINGS or shows_text(node):
            return empty, False
        if type(node) is Element:
            empty += [node, *node.select("a[id], a[name]")]
    return empty, True


def _name(element: Element) -> str | None:
    return element.attr("id") or (element.attr("name") if element.tag == "a" else None)
