"""Remove what is never content: navigation, footers, dialogs and text that is only for screen readers."""

from collections.abc import Container

from crawler.extract.article.normalize.markup import HIDDEN
from crawler.extract.html import Element
from crawler.extract.tree import MAIN

_FOR_SCREEN_READERS = (
    "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "show-for-sr",
    "assistive-text", "element-invisible", "is-sr-only",
)  # fmt: skip
_LANDMARKS = "nav, footer, dialog, [role]"
_LANDMARK_ROLES = frozenset({"navigation", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog"})


def remove_landmarks(body: Element, classes: set[str]) -> None:
    """Remove what the page itself marks as navigation or footer."""
    for element in body.select(_LANDMARKS):
        if element.tag in ("nav", "footer", "dialog") or element.attr("role") in _LANDMARK_ROLES:
            credits_quote = element.tag == "footer" and element.closest("blockquote")
            if not credits_quote and is_attached(element) and not _swallowed_the_page(element):
                element.decompose()
    remove_out_of_sight(body, classes)


def remove_out_of_sight(root: Element, classes: Container[str] = _FOR_SCREEN_READERS) -> None:
    """Passing the page's `classes` saves searching for those that it lacks."""
    named = (f".{name}" for name in _FOR_SCREEN_READERS if name in classes)
    root.remove(", ".join([f":is(span, p):is({HIDDEN}), [role=tooltip]", *named]))


def is_attached(element: Element) -> bool:
    """False if the element, or one around it, has been removed from the page."""
    return element.closest("body") is not None


def _swallowed_the_page(landmark: Element) -> bool:
    """A missing end tag leaves the rest of the page inside a menu."""
    if landmark.select_one(f"{MAIN}, article h1"):
        return True
    return landmark.tag == "nav" and bool(landmark.select_one("h1") and landmark.select_one(":scope > p"))
