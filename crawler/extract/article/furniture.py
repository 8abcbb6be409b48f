"""Remove menus, adverts and the like from the content, by their names and by what they hold."""

import re
from collections import defaultdict
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import islice

from crawler.extract.article.cleanup import is_attached
from crawler.extract.article.headlines import is_logo
from crawler.extract.article.normalize.markup import HIDDEN, PLAIN_FORM
from crawler.extract.article.words import is_mostly_links, length_of, name_words, names_of, prose_length
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS, HEADINGS, MAIN

CONTAINERS = ("div", "section", "aside", "header", "ul", "ol", "p", "table", "td", "form", "time")
LONG_TEXT = 300

_BUTTONS = "button:not([role=tab], [aria-expanded])"
_FRAME_PARTS = frozenset({
    "nav", "navbar", "navigation", "navheader", "navfooter", "topnav", "sidenav", "docnav", "menu", "menubar",
    "mainmenu", "submenu", "breadcrumb", "breadcrumbs", "pagination", "pager", "nextpost", "prevpost", "sidebar",
    "footer", "foot", "related", "relatedposts", "yarpp", "comments", "skip", "clock", "csrf", "token", "feedback",
    "helpful", "tags", "prevnext",
})  # fmt: skip
_PROMOTIONS = frozenset({
    "cookie", "cookies", "consent", "share", "sharing", "shareblock", "sharedaddy", "shariff", "addtoany", "social",
    "newsletter", "subscribe", "ad", "ads", "advert", "advertisement", "adsbygoogle", "anzeige", "promo", "popup",
    "modal",
})  # fmt: skip
_POST_PARTS = frozenset({
    "author", "autor", "bio", "byline", "meta", "postmeta", "respond", "ratings", "commentlist", "noprint", "toolbar",
})  # fmt: skip
_POST_NOTICES = frozenset({"licensebox", "postcopyright"})
_MASTHEAD = frozenset({"header", "siteheader", "pageheader", "mainheader", "masthead", "banner", "topbar"})
_CONTENT = frozenset({"price", "footnote", "footnotes", "note", "topic", "admonition", "highlight", "language"})
_PARTS_OF_A_TEXT = frozenset({"chapter", "section", "subsection", "subsubsection", "sect"})
_ASKS_READERS = frozenset({"comments", "respond", "cookie", "cookies", "consent"})
_MODIFIERS = frozenset({"has", "with", "no", "is", "tag", "category"})  # `has-sidebar` is no sidebar.
_CONTENTS_TABLE = re.compile(r"(?:^| )(?:toc|table of contents|on this page)(?: |$)")
_SENTENCE_END = re.compile(r"[.!?:](?:\s|$)|[。！？।]")
_ASKS_FOR_A_VOTE = re.compile(
    r"\W*(?:(?:was|is) this \w* ?(?:helpful|useful)|did (?:you find )?this \w* ?help\w*)(?: to you| you)?\?",
    re.IGNORECASE,
)
_LONGEST_VOTE = 200
_SHORTEST_TEXT, _LONGEST_MOTTO = 50, 80
_NEIGHBOURS, _LONGEST_NAMES = 30, 200
_TEXT_BLOCKS = frozenset({"p", "pre", *HEADING_TAGS})


class Role(Enum):
    """What an element's names suggest."""

    FRAME_PART = auto()  # a part of the page's frame, such as a sidebar
    PROMOTION = auto()  # an advert, or a box that wants a click
    POST_PART = auto()  # what a blog sets around a post, such as the author's portrait
    MASTHEAD = auto()
    CONTENTS_TABLE = auto()


def remove_furniture(root: Element, headline: Element | None = None, *, is_all_text: bool = False) -> None:
    """With `is_all_text` the root is known to hold only content, so a class name alone removes nothing."""
    suspects = [
        (element, role)
        for element in root.iter_elements(CONTAINERS)
        if (role := _role_of(element.tag, element.attr("class"), (id_ := element.attr("id")) and _short_id(id_)))
    ]
    if suspects:
        text = _MainText(root, headline, [element for element, _ in suspects])
        # Only the first header can be the site's; later ones head the page's own parts.
        masthead = next((element for element, role in suspects if role is Role.MASTHEAD), None)
        is_the_sites = masthead and root.tag == "body" and not masthead.closest(f"{MAIN}, article, section")
        if masthead and is_the_sites and (not is_all_text or _acts_as_furniture(masthead, Role.MASTHEAD)):
            _remove_masthead(masthead, text)
        for element, role in suspects:
            is_exempt = role is Role.MASTHEAD or (is_all_text and role is Role.POST_PART)
            if not is_exempt and is_attached(element) and _is_furniture(element, role, text, is_all_text=is_all_text):
                element.decompose()
    _remove_vote(root)
    root.remove(f"{HIDDEN}, {_BUTTONS}")


def is_plain_text(element: Element) -> bool:
    """Neither named as furniture nor mostly links."""
    role = _role_of(element.tag, element.attr("class"), _short_id(element.attr("id") or ""))
    return role in (None, Role.MASTHEAD) and not is_mostly_links(element)


class _MainText:
    """Finds the boxes that hold the headline or most of the text. These stay, whatever their names suggest."""

    def __init__(self, root: Element, headline: Element | None, suspects: list[Element]) -> None:
        self.root = root
        if headline is None and len(first_level := root.find_all("h1", limit=2)) == 1:
            headline = first_level[0]
        self.headline = headline
        self._holders = set(headline.ancestors) if headline else set()
        # Boxes of one class, such as the small ads on a page of them, hold their text together.
        alike: defaultdict[str | Element, list[Element]] = defaultdict(list)
        for element in suspects:
            if element.tag != "aside":
                alike[element.attr("class") or element].append(element)
        self._bulk = {element for boxes in alike.values() if self._hold_most_text(boxes) for element in boxes}

    @cached_property
    def _prose(self) -> int:
        return prose_length(self.root)

    def _hold_most_text(self, boxes: list[Element]) -> bool:
        if sum(len(box.text) for box in boxes) <= LONG_TEXT:
            return False
        prose = sum(map(prose_length, boxes))
        is_afterword = self._prose - prose > _SHORTEST_TEXT and _is_about_other_text(boxes[0])
        return prose > LONG_TEXT and 2 * prose > self._prose and not is_afterword

    def has_headline(self, element: Element) -> bool:
        return element in self._holders

    def has_most_text(self, element: Element) -> bool:
        return element in self._bulk


def _short_id(id_: str) -> str | None:
    """The id's words, if it has at most two. Longer ids are made from headings, and name a subject, not a role."""
    words = [] if id_.isupper() else name_words(id_[:_LONGEST_NAMES])
    return " ".join(words) if len(words) <= 2 else None


@lru_cache(maxsize=4096)
def _role_of(tag: str, classes: str | None, id_words: str | None) -> Role | None:
    names = [
        name_words(name) for name in (classes or "")[:_LONGEST_NAMES].split() if "[" not in name and ":" not in name
    ]
    names.append((id_words or "").split())
    words = [word for name in names if _MODIFIERS.isdisjoint(name[:1]) for word in name]
    if not _CONTENT.isdisjoint(words):
        return None
    if not _PROMOTIONS.isdisjoint(words):
        return Role.PROMOTION
    if tag == "aside" or not _FRAME_PARTS.isdisjoint(words):
        return Role.FRAME_PART
    if not _POST_PARTS.isdisjoint(words) or not _POST_NOTICES.isdisjoint(map("".join, names)):
        return Role.POST_PART
    if _CONTENTS_TABLE.search(" ".join(words)):
        return Role.CONTENTS_TABLE
    return Role.MASTHEAD if tag == "header" or any("".join(name) in _MASTHEAD for name in names) else None


def _is_furniture(element: Element, role: Role, main_text: _MainText, *, is_all_text: bool) -> bool:
    if main_text.has_headline(element) or main_text.has_most_text(element):
        return False
    if element.closest("pre") or element.attr(PLAIN_FORM):
        return False
    if role is Role.CONTENTS_TABLE:
        return _repeats_the_headings(element, main_text.root)
    if _is_a_section(element):
        return False
    return not (is_all_text or _is_amid_text(element)) or _acts_as_furniture(element, role)


def _is_about_other_text(box: Element) -> bool:
    """Readers' comments, a cookie banner and a legal notice may well be longer than the text beside them."""
    if "©" in box.text[:LONG_TEXT] or box.select_one(".comment") or len(box.find_all("time", limit=2)) > 1:
        return True
    return not _ASKS_READERS.isdisjoint(name_words(names_of(box))) and box.select_one("form, button, time") is not None


def _repeats_the_headings(table: Element, root: Element) -> bool:
    """A table of contents that leads to other pages, as a book's does, is content."""
    links = table.select("a[href]")
    if not links or any(not (link.attr("href") or "").startswith("#") for link in links):
        return False
    return is_mostly_links(table) and 2 * len(table.text) < len(root.text)


def _is_a_section(element: Element) -> bool:
    """Whether it is a section of a manual, whose id may be `cookies` or `comments` because that is its subject."""
    id_ = element.attr("id")
    heading = element.select_one(HEADINGS) if id_ else None
    if heading is None:
        return False
    if any(link.attr("href") == f"#{id_}" for link in heading.iter_elements("a")):
        return True
    if _role_of(element.tag, element.attr("class"), None) or element.select_one("form, time, [class*=comment]"):
        return False
    is_part = element.tag == "section" or not _PARTS_OF_A_TEXT.isdisjoint(name_words(element.attr("class") or ""))
    return is_part and set(name_words(id_ or "")) <= set(name_words(heading.text)) and not is_mostly_links(element)


def _is_amid_text(element: Element) -> bool:
    """Whether it stands among paragraphs or in a table of data, and not in the page's layout."""
    if element.tag == "td" or element.parent is None:
        table = element.closest("table")
        return table is not None and any(row.select_one("th") for row in islice(table.iter_elements("tr"), 2))
    before = any(map(_is_text, islice(element.previous_siblings, _NEIGHBOURS)))
    after = any(map(_is_text, islice(element.next_siblings, _NEIGHBOURS)))
    if isinstance(element.parent, Element) and element.parent.tag == "body":
        return before and after
    return before or after or element.closest("section section, li, dd") is not None


def _is_text(node: object) -> bool:
    return isinstance(node, Element) and (node.tag in _TEXT_BLOCKS or node.attr("class") in ("para", "paragraph"))


def _acts_as_furniture(element: Element, role: Role) -> bool:
    """Amid the text a name is not enough: books call their boxes `sidebar`."""
    if element.tag == "form" or element.select_one("form, .comment, [class*=related-post]"):
        return True
    if element.select_one("pre, table th, dl"):
        return False
    if is_mostly_links(element) or element.select_one("button"):
        return True
    if length_of(element) > LONG_TEXT:
        return False
    if role is Role.PROMOTION or "©" in element.text:
        return True
    is_picture = element.select_one("figure, img:not(a img)")
    return not (is_picture or element.tag == "td" or _SENTENCE_END.search(element.text))


def _remove_masthead(masthead: Element, main_text: _MainText) -> None:
    """Remove the site's header. Its heading stays if it is the page's only one of that level, and is no link."""
    heading = main_text.headline if main_text.has_headline(masthead) else None
    if main_text.has_most_text(masthead) or (heading and _opens_the_text(masthead, heading)):
        return
    if heading is None and (first := masthead.select_one("h1, h2")) and not main_text.headline:
        heading = first if len(main_text.root.find_all(first.tag, limit=2)) == 1 else None
    if heading and not heading.select_one("a:not([href^='#'])"):
        masthead.insert_before(heading)
    masthead.decompose()


def _opens_the_text(masthead: Element, headline: Element) -> bool:
    """Whether the header has an introduction to the text. A site's header has at most a motto and a menu."""
    return not is_logo(headline) and sum(map(prose_length, masthead.iter_elements("p"))) > _LONGEST_MOTTO


def _remove_vote(root: Element) -> None:
    """Remove "Was this page helpful?" with its buttons, whatever the box is called."""
    ending = root.text[-10 * _LONGEST_VOTE :]
    if "?" not in ending or ("help" not in ending and "useful" not in ending):
        return
    for element in root.iter_elements((*CONTAINERS, *HEADING_TAGS)):
        text = element.text
        if _ASKS_FOR_A_VOTE.match(text) and length_of(element) <= _LONGEST_VOTE and text in ending:
            element.decompose()
            return
