"""The article's title, without the site's name."""

from itertools import islice, takewhile
from typing import NamedTuple

from crawler.extract.article.declared import Declared, names_site, tidy
from crawler.extract.article.headlines import (
    CONTENT,
    HOME_PAGE,
    LINK_AWAY,
    SECTION_NUMBER,
    SEPARATOR,
    Headlines,
    is_logo,
    is_short,
)
from crawler.extract.article.words import NOT_ALPHANUMERIC, key_of
from crawler.extract.html import Element
from crawler.extract.tree import HEADINGS

_MOST_HEADINGS, _FIRST_LINKS = 10, 10
# How much of a stated title a heading must match. A lower heading needs more, and a title with the site's name less.
_MATCH_OF_H1, _MATCH_OF_LOWER, _MATCH_OF_UNCUT = 0.3, 0.5, 0.25
_SOME_SHARED_WORDS, _MANY_SHARED_WORDS = 0.25, 0.4
_STEM = 5  # letters that the forms of a word share


class _Heading(NamedTuple):
    text: str
    key: str
    element: Element


def find_title(
    body: Element, declared: Declared, headlines: Headlines, posts: set[Element]
) -> tuple[str | None, Element | None]:
    """The title, and the heading that shows it, if there is one. `posts` are those that the page only lists."""
    works = declared.names([work.get("headline") for work in declared.works[:1]])
    stated = [*islice(declared.meta("og:title", "twitter:title"), 2), *works[:1], declared.title]
    first_level = _headings(body, "h1", posts)
    logos = {heading.key for heading in first_level if is_logo(heading.element)}
    sites = declared.site_keys | headlines.site_keys | logos
    claims = [_without_site(claim, sites) for claim in dict.fromkeys(stated) if claim]
    claims.sort(key=lambda claim: key_of(claim) in sites)
    first_level = [heading for heading in first_level if heading.key not in sites] or ([] if claims else first_level)
    if claims and len(first_level) > 1 and all(SECTION_NUMBER.match(heading.text) for heading in first_level[:3]):
        return claims[0], first_level[0].element  # They head sections, and none is the headline.

    # The best evidence is a heading that matches a title stated in the head.
    heading = _best_match(first_level, claims, _MATCH_OF_H1)
    own = headlines.own if headlines.own and posts.isdisjoint(headlines.own.ancestors) else None
    if not heading and own and (key := key_of(own.text)) not in sites:
        is_certain = own.tag == "h1" or headlines.site_keys
        if is_certain or (key == key_of(declared.title) and not _reworded(first_level, claims, _MANY_SHARED_WORDS)):
            heading = _Heading(_text_of(own), key, own)
    heading = heading or _reworded(first_level, claims, _SOME_SHARED_WORDS)
    if not heading:
        lower = [heading for tag in ("h2", "h3") for heading in _headings(body, tag, posts) if heading.key not in sites]
        heading = _best_match(lower, claims, _MATCH_OF_LOWER) or _best_match(
            first_level + lower, stated, _MATCH_OF_UNCUT
        )
        heading = heading or _before_brackets(body, declared.title) or _extended(lower[:1], claims, sites)
        if not heading and (not claims or (len(first_level) == 1 and _is_headline(first_level[0]))):
            heading = next(iter(first_level + lower), None)
        if not heading and claims and key_of(claims[0]) in sites and is_short(claims[0]) and not declared.is_home:
            heading = _only_one(first_level + lower)  # All of the site's pages have its name for a title.
    if heading and _may_name_the_site(heading, declared, sites):
        return declared.title, heading.element
    if heading:
        return _without_label(heading, stated + claims), heading.element
    if len(parts := SEPARATOR.split(declared.title)) == 3 and _links_home(body, parts[0]):
        claims = [_without_site(claim, sites | {key_of(parts[0])}) for claim in stated if claim]
    title = declared.title if _is_cut_in_doubt(body, declared.title, claims, sites) else next(iter(claims), None)
    return title, first_level[0].element if first_level else None


def _may_name_the_site(heading: _Heading, declared: Declared, sites: set[str]) -> bool:
    """Whether the heading is only the start of `<title>`, and the rest may be the part that names this page."""
    whole = key_of(declared.title)
    rest = whole.removeprefix(heading.key)
    if rest in ("", whole) or not is_short(declared.title) or any(site in rest for site in sites):
        return False
    if heading.element.closest(CONTENT):
        return False
    if not SEPARATOR.search(declared.title):
        return heading.element.tag == "h1" and "(" not in declared.title
    if ": " in declared.title and heading.element.select_one(LINK_AWAY):
        return True
    stems = [word[:_STEM] for word in NOT_ALPHANUMERIC.split(declared.file_name.casefold()) if len(word) > 2]
    return bool(stems) and rest.startswith(stems[-1]) and not any(stem in heading.key for stem in stems)


def _links_home(body: Element, name: str) -> bool:
    links = islice(body.iter_elements("a"), _FIRST_LINKS)
    return any(key_of(link.text) == key_of(name) and HOME_PAGE.fullmatch(link.attr("href") or "") for link in links)


def _extended(headings: list[_Heading], claims: list[str], sites: set[str]) -> _Heading | None:
    """A heading that adds to a stated title, as "Lesson 4 - Colours" does to "Lesson 4"."""
    keys = set(map(key_of, claims)) - sites
    return next((one for one in headings if key_of(SEPARATOR.split(one.text)[0].partition(" (")[0]) in keys), None)


def _is_cut_in_doubt(body: Element, title: str, claims: list[str], sites: set[str]) -> bool:
    """The last part of `<title>` may be the page's own, if the page opens with it and never shows the rest."""
    last = SEPARATOR.split(title)[-1]
    if len(claims) != 1 or last in claims[0] or names_site(last, sites):
        return False
    text = body.text
    return key_of(last) in key_of(text.lstrip()[: 2 * len(last)]) and claims[0] not in text


def _headings(body: Element, tag: str, posts: set[Element]) -> list[_Heading]:
    found = islice(body.iter_elements(tag), _MOST_HEADINGS)
    own = takewhile(lambda element: posts.isdisjoint(element.ancestors), found) if posts else found
    texts = ((_text_of(element), element) for element in own)
    return [_Heading(text, key, element) for text, element in texts if (key := key_of(text))]


def _text_of(heading: Element) -> str:
    text = tidy(heading.to_text()).removesuffix("¶").strip()
    button = heading.select_one("button")  # such as "Copy link"
    return text.removesuffix(tidy(button.text)).strip() or text if button else text


def _is_headline(heading: _Heading) -> bool:
    """One word may be the name of the site or of a section, unless it opens the content."""
    return " " in heading.text or heading.element.closest(CONTENT) is not None


def _only_one(headings: list[_Heading]) -> _Heading | None:
    """The highest heading of the text, unless it is one of several."""
    own = [heading for heading in headings if not heading.element.closest("nav, aside, footer")]
    return own[0] if own and all(other.element.tag != own[0].element.tag for other in own[1:]) else None


def _best_match(headings: list[_Heading], claims: list[str], least_share: float) -> _Heading | None:
    keys = [key_of(claim) for claim in claims]
    matching = [h for h in headings if any(h.key in key and len(h.key) >= least_share * len(key) for key in keys)]
    return max(matching, key=lambda heading: (heading.key in keys, len(heading.key)), default=None)


def _reworded(headings: list[_Heading], claims: list[str], least_share: float) -> _Heading | None:
    """A title that was rewritten for search engines still shares words with the headline."""
    claimed = set(NOT_ALPHANUMERIC.split(" ".join(claims).casefold()))

    def shared(heading: _Heading) -> float:
        words = set(NOT_ALPHANUMERIC.split(heading.text.casefold())) - {""}
        return len(words & claimed) / (len(words) + 1)

    best = max(headings, key=shared, default=None)
    return best if best and shared(best) >= least_share else None


def _before_brackets(body: Element, title: str) -> _Heading | None:
    """Under a title that reads "Section (Manual)", the heading may have any level and a number."""
    name, bracket, _ = title.partition(" (")
    first = body.select_one(HEADINGS) if bracket and title.endswith(")") else None
    text = _text_of(first) if first else ""
    return _Heading(text, key_of(text), first) if first and text.partition(" ")[2] == name else None


def _without_label(heading: _Heading, claims: list[str]) -> str:
    """A heading may also hold a section's name or a subtitle, in an element of its own."""
    lines = [tidy(line) for line in islice(heading.element.stripped_strings, 6)]
    longest = max(lines, key=len, default="")
    goes_on = SEPARATOR.match(f" {longest}")  # As in a manual's "`json` — JSON encoder".
    if len(lines) > 1 and not goes_on and heading.element.select_one("span, small, div, p"):
        for claim in claims:
            parts = SEPARATOR.split(claim)
            if any(key_of(longest) == key_of("".join(parts[at:])) for at in range(0, min(len(parts), 5), 2)):
                return longest
    return heading.text


def _without_site(title: str, sites: set[str]) -> str:
    pieces = SEPARATOR.split(title)  # parts at the even places, separators at the odd ones
    uncut = len(pieces)
    if len(pieces) > 1 and names_site(pieces[0], sites) and not names_site(pieces[-1], sites):
        pieces = pieces[2:]
    for at in range(2, len(pieces), 2):
        if pieces[at - 1] != ": " and (names_site(pieces[at], sites) or key_of("".join(pieces[at:])) in sites):
            pieces = pieces[: at - 1]
            break
    # A site that does not declare its name usually puts it last: after a bar, or shorter and after a dash.
    if len(pieces) == uncut > 1 and pieces[-2] not in (": ", " / ") and pieces[-1].count(")") <= pieces[-1].count("("):
        longest_name = (2 if "|" in pieces[-2] else 1) * len("".join(pieces[:-2])) + 8
        if len(pieces[-1]) <= longest_name:
            pieces = pieces[:-2]
    return max("".join(pieces).split("|"), key=len).strip() or title
