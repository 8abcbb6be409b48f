"""Find buttons and tabs that load more content by script. A browser can press them."""

import re
from enum import Flag, auto
from itertools import chain

from crawler.extract.button_links import page_of_fragment
from crawler.extract.empty_places import MARGINS, MEDIA, is_widget
from crawler.extract.html import Document, Element
from crawler.extract.parsed import LOAD_MORE

# Three searches are quicker than one, since a document has an index for selectors that name one tag.
_CONTROLS = ("button", "a[href='#']", "[role=link], [role=tablist], [hx-get], [data-hx-get], turbo-frame[src]")
_LINK = "a[href]:not([href^='#'])"
_LONGEST_LABEL = 40
_LOAD_MORE = re.compile(LOAD_MORE, re.IGNORECASE)
_UNFOLDS = re.compile(r"(?:show|see|view) more\W*|mehr anzeigen|voir plus|ver más", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[a-zA-Z][\w-]*", re.ASCII)
_SLIDES = re.compile(r"slide|slick|swiper|carousel|dots|rating|calendar|datepicker", re.IGNORECASE)


class HeldBack(Flag):
    MORE = auto()  # "Load more", or cards that are not links. With a login these are not pressed.
    PARTS = auto()  # Numbered buttons, or elements that name a part to load.
    TABS = auto()  # Tabs whose panels are not in the page.


def find_held_back(document: Document) -> HeldBack:
    found = HeldBack(0)
    for control in chain.from_iterable(map(document.select, _CONTROLS)):
        kind = _kind_of(control)
        if kind and not (is_widget(control) or control.closest(f"{MARGINS}, [role=dialog]")):
            found |= kind
    return found


def _kind_of(control: Element) -> HeldBack | None:
    attributes = control.attrs
    if "hx-get" in attributes or "data-hx-get" in attributes or control.tag == "turbo-frame":
        is_link = page_of_fragment(control) or control.matches(_LINK)
        return None if is_link or control.tag in {"input", "select", "form"} else HeldBack.PARTS
    role = control.attr("role")
    if role == "tablist":
        return HeldBack.TABS if _lacks_panels(control) else None
    if role == "link" and control.tag != "a":
        is_card = control.select_one("h2, h3, h4, td, p") and not control.select_one("a[href]")
        return HeldBack.MORE if is_card else None
    label = control.text.strip()
    if label == "2":
        return HeldBack.PARTS if _is_in_pager(control) else None
    # A bare "show more" mostly unfolds text that is in the page already.
    loads_more = len(label) <= _LONGEST_LABEL and _LOAD_MORE.match(label) and not _UNFOLDS.fullmatch(label)
    return HeldBack.MORE if loads_more else None


def _is_in_pager(two: Element) -> bool:
    item = two.parent if two.matches("li > *") else two
    row = item.parent if isinstance(item, Element) else None
    if not isinstance(row, Element) or _SLIDES.search(f"{row.attr('class')} {two.attr('class')}"):
        return False
    return "1" in row.stripped_strings


def _lacks_panels(row: Element) -> bool:
    """Several tabs that are no links, and one panel with anything in it."""
    tabs = [tab for tab in row.select("[role=tab]") if tab.text.strip() and not tab.matches(f"{_LINK}, :has({_LINK})")]
    for box in row.ancestors if len(tabs) > 1 else ():
        if isinstance(box, Element) and (panels := box.select("[role=tabpanel]")):
            filled = [panel for panel in panels if panel.text.strip() or panel.select_one(MEDIA)]
            return len(filled) == 1 and not any(_filters(tab, filled[0]) for tab in tabs)
    return False


def _filters(tab: Element, panel: Element) -> bool:
    """Such a tab only picks out the rows that have its id as a class, as in Javadoc's tables."""
    name = tab.attr("id") or ""
    return _PLAIN_NAME.fullmatch(name) is not None and panel.select_one(f".{name}") is not None
