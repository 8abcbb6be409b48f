"""Take the sign out of a link by which a heading or an entry points to itself."""

from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Element
from crawler.extract.tree import HEADINGS

_SIGNS = frozenset({"¶", "#", "§", "🔗", "⚓", "⚓︎", "∞", "◆", "\u200b"})
_NAMES = (
    "headerlink", "header-anchor", "hash-link", "anchorjs-link", "permalink", "heading-anchor", "anchor-link",
    "permalink-widget",
)  # fmt: skip
_NAMED = tuple(f".{name}:not(:empty)" for name in _NAMES)
_WORDS = frozenset({"link", "permalink", "anchor", "permanent link", "link to heading", "link to this section"})


def empty_permalinks(markup: Markup) -> None:
    """The links stay, since they show that a section is part of a manual."""
    for link, text in markup.short_links.items():
        if text in _SIGNS:
            if link.matches(f'[href^="#"], :is({HEADINGS}, dt) *'):
                link.clear()
        elif (len(text) <= 2 or text.lower() in _WORDS) and _is_own_sign(link, text):
            link.clear()
    named = markup.selector_for(_NAMED)
    for link in markup.select(named) if named else ():
        text = link.text.strip()
        is_sign = text.lower() in _WORDS or (0 < len(text) <= 2 and not text[0].isdecimal())
        if is_sign and _is_beside_text(link):
            link.clear()


def _is_own_sign(link: Element, text: str) -> bool:
    """Whether it links to its own heading. In a heading about the operator `+` or the function `link`, that stays."""
    is_name = len(text) <= 2 and (text.isascii() or text[0].isalnum())
    heading = None if is_name else link.closest(HEADINGS)
    name = heading.attr("id") if heading else None
    return bool(name and link.attr("href") == f"#{name}" and text.lower() not in name.lower() and _is_beside_text(link))


def _is_beside_text(link: Element) -> bool:
    """Whether it stands in a heading or a term that has other text."""
    heading = link.closest(f"{HEADINGS}, dt")
    return heading is not None and heading.text.strip() != link.text.strip()
