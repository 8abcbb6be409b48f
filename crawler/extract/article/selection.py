"""The user's own choice of content: `select` and `drop`."""

from typing import NamedTuple

from crawler.extract.article.blocks import BLOCK_TAGS
from crawler.extract.html import Document, Element, parse


class Selection(NamedTuple):
    select: str | None = None
    drop: str | None = None


def check_selector(selector: str) -> str:
    """Raises ValueError unless it is a CSS selector that names elements."""
    if "::text" in selector or "::attr(" in selector:
        raise ValueError(f"{selector!r} must name elements: leave out ::text and ::attr()")
    try:
        parse("<p>").select(selector)
    except (ValueError, RecursionError) as error:
        hint = "; XPath is not read" if selector.lstrip().startswith(("/", "./")) else ""
        cause = str(error).rpartition('": ')[2]
        raise ValueError(f"{selector!r} is not a CSS selector: {cause}{hint}") from None
    return selector


def apply_selection(selection: Selection, document: Document, body: Element) -> bool:
    """Cut the body down to the user's choice. True if `select` matched."""
    # Both are matched before anything goes, so that each sees the page that the user saw.
    dropped = document.select(selection.drop) if selection.drop else []
    matches = document.select(selection.select) if selection.select else []
    chosen = {match for match in matches if match.tag == "html" or match.closest("body")}
    if selection.select and chosen and chosen.isdisjoint([body, *body.ancestors]):
        document.prune(selection.select)
        for element in chosen:
            if element.tag not in BLOCK_TAGS and chosen.isdisjoint(element.ancestors):
                element.wrap(Element("div"))  # Or two matches would run together as one word.
    for element in dropped:
        if element.tag in ("html", "body"):
            body.clear()
        else:
            element.extract()
    return bool(chosen)
