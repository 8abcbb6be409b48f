"""Find the content of a plainly built page from its landmarks and names, with no walk of the tree."""

from functools import lru_cache
from itertools import islice

from crawler.extract.article.cleanup import HIDDEN, MAIN, is_attached
from crawler.extract.article.words import name_words, squeeze
from crawler.extract.html import Document, Element

_MOST_PLAIN_CLASSES = 8
_MOST_PLAIN_SCRIPTS = 5
_MOST_ELEMENTS_FOR_MODEL = 25_000
_LONGEST_TEXT_FOR_MODEL = 3_000_000

_FROM_THE_WEB = 'script[src*="//"], script[src^="/"], link[rel=stylesheet][href*="//"], meta[property^="og:"]'
_LAYOUT_WITHOUT_NAMES = "font, center, td table"
_CONTAINERS = ("div", "section", "aside", "header", "ul", "ol", "p", "table", "td", "form", "time")
_NAMED_CONTENT = "article, #content, #main, #main-content, .content, .main, .post, .article"
_BUTTONS = "button:not([role=tab], [aria-expanded])"
_FURNITURE = frozenset({
    "nav", "navbar", "navigation", "navheader", "navfooter", "topnav", "sidenav", "menu", "menubar", "mainmenu",
    "submenu", "breadcrumb", "breadcrumbs", "pagination", "pager", "sidebar", "footer", "foot", "cookie", "cookies",
    "consent", "share", "sharing", "social", "newsletter", "subscribe", "related", "comments", "ad", "ads", "advert",
    "advertisement", "promo", "popup", "modal", "skip", "clock", "csrf", "token",
})  # fmt: skip
_MASTHEAD = frozenset({"header", "siteheader", "pageheader", "mainheader", "masthead", "banner", "topbar"})
_CONTENT = frozenset({"price", "footnote", "footnotes", "note", "topic", "admonition"})
_STATES = frozenset({"has", "with", "no", "is", "tag", "category"})
_LONG_TEXT = 300


def is_self_contained(document: Document) -> bool:
    """True of manuals and hand-written pages, which have no scripts, or only their own and a main landmark."""
    if document.select_one(_FROM_THE_WEB):
        return False
    return not document.select_one("script") or document.select_one(MAIN) is not None


def is_plain(body: Element, scripts: int) -> bool:
    """Templates that bring clutter also bring many class names or scripts. A huge page is not worth a walk."""
    classes = set()
    for element in body.iter_elements(_CONTAINERS):
        classes.add(element.attr("class"))
        if len(classes) > _MOST_PLAIN_CLASSES:
            break
    few_scripts = scripts <= _MOST_PLAIN_SCRIPTS or body.select_one(f"{MAIN}, article")
    if len(classes) <= _MOST_PLAIN_CLASSES and few_scripts and not body.select_one(_LAYOUT_WITHOUT_NAMES):
        return True
    if len(body.text) > _LONGEST_TEXT_FOR_MODEL:
        return True
    return next(islice(body.iter_elements(), _MOST_ELEMENTS_FOR_MODEL, None), None) is not None


def find_content(body: Element) -> Element:
    mains = [main for main in body.select(MAIN) if main.attr("hidden") is None and main.text.strip()]
    root = mains[0] if mains else body
    root.remove(f"{HIDDEN}, {_BUTTONS}")
    _remove_furniture(root)
    if mains:
        return root
    root = _named_content(body) or body
    _remove_unnamed_menus(root)
    return root


def _remove_furniture(root: Element) -> None:
    furniture, mastheads = [], []
    for element in root.iter_elements(_CONTAINERS):
        kind = _kind(element.tag, element.attr("class"), element.attr("id"))
        if kind == "furniture":
            furniture.append(element)
        elif kind == "masthead":
            mastheads.append(element)
    total = len(root.text) if furniture or mastheads else 0
    # Only the first header can be the site's; later ones head the page's own parts.
    if mastheads and not mastheads[0].closest(f"{MAIN}, article, section") and not _holds_the_page(mastheads[0], total):
        _remove_masthead(mastheads[0], root)
    for element in furniture:
        if not is_attached(element) or element.closest("pre") or _links_to_itself(element):
            continue
        has_the_headline = element.select_one("h1") and _count(root, "h1") == 1
        if not has_the_headline and not _holds_the_page(element, total):
            element.decompose()


def _remove_masthead(masthead: Element, root: Element) -> None:
    """Its heading stays if the page has no other of that rank, unless it is a link, as a site's name is."""
    heading = masthead.select_one("h1, h2")
    if heading and not heading.select_one("a") and _count(root, heading.tag) == 1:
        masthead.insert_before(heading)
    masthead.decompose()


@lru_cache(maxsize=4096)
def _kind(tag: str, classes: str | None, id_: str | None) -> str | None:
    names = [name_words(name) for name in (classes or "")[:200].split()]
    # Longer ids are made from headings and say what a section is about, not what it is.
    if id_ and not id_.isupper() and len(id_words := name_words(id_[:200])) <= 2:
        names.append(id_words)
    words = {word for name in names if _STATES.isdisjoint(name[:1]) for word in name}
    if not _CONTENT.isdisjoint(words):
        return None
    if tag == "aside" or not _FURNITURE.isdisjoint(words):
        return "furniture"
    return "masthead" if tag == "header" or any("".join(name) in _MASTHEAD for name in names) else None


def _count(root: Element, tag: str) -> int:
    """None, one, or two for more."""
    return len(root.find_all(tag, limit=2))


def _links_to_itself(element: Element) -> bool:
    """As a manual's section does, though it be about cookies or comments."""
    anchor = f"#{element.attr('id')}"
    heading = element.select_one("h1, h2, h3, h4, h5, h6")
    return heading is not None and any(link.attr("href") == anchor for link in heading.iter_elements("a"))


def _holds_the_page(element: Element, total: int) -> bool:
    """Its name then describes the layout, as in `sidebar-left`, or the subject."""
    if element.tag == "aside" or len(element.text) < 0.9 * total:
        return False
    return _length(element) - _link_length(element) > _LONG_TEXT


def _named_content(body: Element) -> Element | None:
    """The one element that is named as the content and has the headline or most of the text."""
    candidates = body.select("article") or body.select(_NAMED_CONTENT)
    if not candidates:
        return None
    outer, last = candidates[0], candidates[-1]
    if outer != last and outer not in last.ancestors:
        return None
    headline = outer.select_one("h1")
    if headline and _length(outer) > _length(headline):
        return outer
    if 2 * _length(outer) < _length(body) - _link_length(body):
        return None
    if headline := body.select_one("h1"):
        outer.insert(0, headline)
    return outer


def _remove_unnamed_menus(root: Element) -> None:
    """Remove runs of links before the first heading, and those after a container that holds the text."""
    node = root.select_one("h1") or root.select_one("h2, h3")
    while node is not None and node != root and isinstance(parent := node.parent, Element):
        siblings = [peer for peer in node.previous_siblings if isinstance(peer, Element)]
        if node.tag in ("div", "td", "tr", "table") and node.select_one("p"):
            later = [peer for peer in node.next_siblings if isinstance(peer, Element) and not _is_like(peer, node)]
            if later and _length(node) > _LONG_TEXT:
                siblings += later
        for sibling in siblings:
            if 0 < 0.6 * _length(sibling) <= _link_length(sibling):
                sibling.decompose()
        node = parent


def _is_like(one: Element, other: Element) -> bool:
    return one.attr("class") is not None and one.attr("class") == other.attr("class")


def _length(element: Element) -> int:
    return len(squeeze(element.text))


def _link_length(element: Element) -> int:
    return sum(map(_length, element.iter_elements("a", include_self=True)))
