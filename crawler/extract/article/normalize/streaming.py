"""React streams late parts of a page in hidden segments, which a script then moves into place."""

import re

from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Comment, Element

# `B` opens a boundary that shows a fallback meanwhile; `P` is a bare placeholder. Segment `S` has the same number.
_PLACE = re.compile(r"(.*)([BP])(:[0-9a-f]+)")


def place_segments(markup: Markup) -> None:
    for place in list(markup.with_tag("template", '[id*=":"]')):
        named = _PLACE.fullmatch(place.attr("id") or "")
        segment = markup.ids.get(f"{named[1]}S{named[3]}") if named else None
        if named and segment and segment.closest("[hidden]") and place.parent and segment not in place.ancestors:
            if named[2] == "B":
                _remove_fallback(place)
            place.replace_with(*segment.children)


def _remove_fallback(place: Element) -> None:
    """It runs to the comment that closes the boundary, and may hold boundaries of its own."""
    depth = 0
    while (node := place.next_sibling) is not None:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
            if depth < 0:
                return
        node.extract()
