"""Tell the page's headline from the headings that name its site or section, by the body and `<title>` alone."""

import re
from itertools import islice
from string import digits
from typing import NamedTuple

from crawler.extract.article.words import is_mostly_links, key_of, length_of, names_of, prose_length
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS, MAIN, elements_in, first_element

SEPARATOR = re.compile(r"( (?:[-–—·•»«›‹>/~:⋆*←→]|::|--|//|>>) |\s*[|｜]+\s*|: |(?<=[\u3000-\uffef])[_-])")
SECTION_NUMBER = re.compile(r"\s*\d\d?\.(?:\d\d?\.?)*\s+")
CONTENT = f"{MAIN}, article"

# As in "Page (Site)", "[Site] Page" and "Page, Site". Sentences have these too, so a heading must confirm the split.
_WEAK_SEPARATOR = re.compile(r" \((?=.*\)$)|\] |, (?=[^,]*$)")
HOME_PAGE = re.compile(r"(?:https?://[^/]+/?|/|(?:\.\./)*\.\./?)(?:index\.\w+)?")
_LOGO = re.compile(r"logo|site-?(?:title|name)|blog-?(?:title|name)|menu-title|brand", re.IGNORECASE)
_BANNER = "header, [role=banner], #header, .header, #banner, #masthead"
_MENU = "nav:not(.breadcrumb, .breadcrumbs), header ul, #header ul"
_MOST_HEADINGS, _MOST_PARTS, _LONGEST_HEADING = 30, 8, 1000
LINK_AWAY = "a[href]:not([href^='#'])"
_MOST_WORDS_IN_A_NAME = 6
# The most prose between a site's name and the headline. The second holds if the name is the last part of `<title>`.
_LONGEST_MOTTO, _LONGEST_BLURB = 120, 400
_FEWEST_MENU_LINKS = 3
_LEAST_MATCH, _LEAST_MATCH_OF_H1 = 0.8, 0.5


class Headlines(NamedTuple):
    own: Element | None = None
    """The heading that shows the page's own part of `<title>`."""
    site_keys: frozenset[str] = frozenset()
    """The headings, and the parts of `<title>`, that name the site or a section of it."""

    def names_site(self, heading: Element) -> bool:
        return is_logo(heading) or (bool(self.site_keys) and key_of(heading.text) in self.site_keys)


NO_HEADLINES = Headlines()


class _Heading(NamedTuple):
    element: Element
    key: str
    parts: set[str]
    """Those of `<title>` that it shows."""


def find_headlines(body: Element, title: str) -> Headlines:
    """In `<title>` the site's name may come first or last. In the body it comes first, above the headline."""
    pieces = SEPARATOR.split(title)[: 2 * _MOST_PARTS : 2]
    pieces = pieces if len(pieces) > 1 else _WEAK_SEPARATOR.split(title, maxsplit=1)
    parts = list(filter(None, map(key_of, pieces)))
    own: _Heading | None = None
    sites: set[str] = set()
    for element in islice(body.iter_elements(HEADING_TAGS), _MOST_HEADINGS if parts else 0):
        key = key_of(element.text[:_LONGEST_HEADING])
        heading = _Heading(element, key, _parts_shown(key, element.tag, parts))
        if heading.parts and _shows_site(heading, parts, body, is_first=not own):
            sites |= {key, *heading.parts}
        elif own and key not in sites and _may_be_banner(own, parts) and _is_banner_above(own, heading, parts, title):
            sites |= {own.key, *own.parts}
            own = heading
        elif heading.parts - sites and (not own or (heading.parts >= own.parts and element.tag < own.element.tag)):
            own = heading
        if own and own.element.tag == "h1" and not _may_be_banner(own, parts):
            break
    if not (own and own.parts) or not (sites or parts[0] in own.parts or own.element.tag == "h1"):
        return Headlines(None, frozenset(sites))  # A lower heading with the last part may head a box about the site.
    return Headlines(own.element, frozenset(sites - own.parts))


def _shows_site(heading: _Heading, parts: list[str], body: Element, *, is_first: bool) -> bool:
    """Whether it names the site or a section: it is a logo, stands over the menu, or shows the middle of `<title>`."""
    element = heading.element
    shows_middle = heading.parts.isdisjoint((parts[0], parts[-1]))
    is_section = shows_middle and element.tag != "h1" and not element.closest(CONTENT)
    return is_short(element.text) and (is_section or is_logo(element) or (is_first and _heads_a_menu(element, body)))


def is_short(name: str) -> bool:
    """Short enough for a site's name."""
    return len(name.split()) <= _MOST_WORDS_IN_A_NAME


def _parts_shown(heading: str, tag: str, parts: list[str]) -> set[str]:
    """The parts of `<title>` that match the heading, give or take a number or a version. An `h1` may differ more."""
    least_share = _LEAST_MATCH_OF_H1 if tag == "h1" else _LEAST_MATCH
    inside = {part for part in parts if part in heading}
    if inside and sum(map(len, inside)) >= least_share * len(heading.lstrip(digits)):
        return inside
    return {part for part in parts if heading in part and len(heading) >= least_share * len(part)}


def _may_be_banner(heading: _Heading, parts: list[str]) -> bool:
    element = heading.element
    return 0 < len(heading.parts) < len(parts) and is_short(element.text) and not element.select_one("a[href^='#']")


def _is_banner_above(earlier: _Heading, later: _Heading, parts: list[str], title: str) -> bool:
    """Whether the later heading is the headline, and not a subtitle, a section's heading or a box beside the text."""
    first, second = earlier.element, later.element
    if later.parts:
        is_subtitle = first.parent == second.parent and (
            (": " in title and not (parts[0] in earlier.parts and between(first, second))) or second.closest(_BANNER)
        )
        is_rival = later.parts.isdisjoint(earlier.parts) and not (
            second.tag > first.tag and (is_subtitle or first.closest(CONTENT))
        )
    else:  # The later one is not in `<title>`, so more must speak against the earlier.
        is_rival = bool(later.key) and first.tag == second.tag == "h1" and not first.closest(CONTENT)
        is_rival = is_rival and (parts[-1] in earlier.parts or first.select_one(LINK_AWAY) is not None)
    if not is_rival or second.closest("nav, aside, footer"):
        return False
    prose = sum(prose_length(part) for part in between(first, second) if not is_mostly_links(part))
    return prose <= (_LONGEST_BLURB if later.parts and parts[-1] in earlier.parts else _LONGEST_MOTTO)


def _heads_a_menu(heading: Element, body: Element) -> bool:
    banner = heading.closest(_BANNER)
    if banner is None or heading.closest(CONTENT) or prose_length(banner) > length_of(heading) + _LONGEST_MOTTO:
        return False
    if body.select_one(_BANNER) not in (banner, *banner.ancestors):  # Later headers are those of the page's parts.
        return False
    after = [*banner.select("h1, h2, nav, ul"), *islice(elements_in(banner.next_siblings), 1)]
    return heading in after and any(map(_is_menu, after[after.index(heading) + 1 :]))


def _is_menu(element: Element) -> bool:
    return element.matches(_MENU) and len(element.select(LINK_AWAY)) >= _FEWEST_MENU_LINKS and is_mostly_links(element)


def between(first: Element, last: Element) -> list[Element]:
    """The outermost elements that lie wholly after the one and before the other."""
    holders = set(last.ancestors)
    found: list[Element] = []
    node: Element | None = first
    while node is not None and node != last:
        if node in holders:
            node = next(child for child in node if isinstance(child, Element))
        elif later := first_element(node.next_siblings):
            node = later
        else:
            node = node.parent if isinstance(node.parent, Element) and node.parent not in holders else None
            continue
        if node != last and node not in holders:
            found.append(node)
    return found if node else []


def is_logo(heading: Element) -> bool:
    link = heading.select_one("a") or heading.closest("a")
    return bool((link and HOME_PAGE.fullmatch(link.attr("href") or "")) or _LOGO.search(names_of(heading)))
