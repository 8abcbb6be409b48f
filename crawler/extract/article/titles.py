"""The article's title, without the site's name."""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from crawler.extract.article.cleanup import MAIN
from crawler.extract.article.declared import Declared, names_site, tidy
from crawler.extract.article.marks import SECTION_NUMBER, is_logo
from crawler.extract.article.words import HEADINGS, key_of
from crawler.extract.html import Element

_SEPARATOR = re.compile(r"( (?:[-–—·•»«›>/~:⋆*]|::|--|//|>>) |\s*[|｜]+\s*|: |(?<=[\u3000-\uffef])[_-])")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_MOST_HEADINGS = 10


class Heading(NamedTuple):
    text: str
    key: str
    element: Element


def find_title(body: Element, declared: Declared, posts: set[Element]) -> tuple[str | None, Element | None]:
    """The title, and the heading that shows it, if there is one. `posts` are those that the page only lists."""
    headlines = declared.names([work.get("headline") for work in declared.works[:1]])
    stated = [*islice(declared.meta("og:title", "twitter:title"), 2), *headlines[:1], declared.title]
    first_level = _headings(body, "h1", posts)
    sites = declared.site_keys | {heading.key for heading in first_level if is_logo(heading.element)}
    claims = [_without_site(claim, sites) for claim in dict.fromkeys(stated) if claim]
    claims.sort(key=lambda claim: key_of(claim) in sites)
    first_level = [heading for heading in first_level if heading.key not in sites] or ([] if claims else first_level)
    if claims and len(first_level) > 1 and all(SECTION_NUMBER.match(heading.text) for heading in first_level[:3]):
        return claims[0], first_level[0].element  # They head sections, and none is the headline.

    # A heading that the page's own claims bear out is the best evidence.
    heading = _agreed(first_level, claims, 0.3) or _reworded(first_level, claims)
    if not heading:
        lower = [heading for tag in ("h2", "h3") for heading in _headings(body, tag, posts) if heading.key not in sites]
        heading = _agreed(lower, claims, 0.5) or _agreed(first_level + lower, stated, 0.25)
        heading = heading or _before_brackets(body, declared.title)
        if not heading and (not claims or (len(first_level) == 1 and _is_headline(first_level[0]))):
            heading = next(iter(first_level + lower), None)
    if heading:
        return _without_kicker(heading, stated + claims), heading.element
    return next(iter(claims), None), first_level[0].element if first_level else None


def _headings(body: Element, tag: str, posts: set[Element]) -> list[Heading]:
    found = islice(body.iter_elements(tag), _MOST_HEADINGS)
    own = takewhile(lambda element: posts.isdisjoint(element.ancestors), found) if posts else found
    texts = ((_text_of(element), element) for element in own)
    return [Heading(text.removesuffix("¶").strip(), key, element) for text, element in texts if (key := key_of(text))]


def _text_of(heading: Element) -> str:
    text = tidy(heading.to_text())
    button = heading.select_one("button")  # such as "Copy link"
    return text.removesuffix(tidy(button.text)) or text if button else text


def _is_headline(heading: Heading) -> bool:
    """One word may be the name of the site or of a section, unless it opens the content."""
    return " " in heading.text or heading.element.closest(f"{MAIN}, article") is not None


def _agreed(headings: list[Heading], claims: list[str], least_share: float) -> Heading | None:
    keys = [key_of(claim) for claim in claims]
    agreed = [
        heading
        for heading in headings
        if any(heading.key in key and len(heading.key) >= least_share * len(key) for key in keys)
    ]
    return max(agreed, key=lambda heading: (heading.key in keys, len(heading.key)), default=None)


def _reworded(headings: list[Heading], claims: list[str]) -> Heading | None:
    """A title that was rewritten for search engines still shares words with the headline."""
    claimed = set(_NOT_ALPHANUMERIC.split(" ".join(claims).casefold()))

    def shared(heading: Heading) -> float:
        words = set(_NOT_ALPHANUMERIC.split(heading.text.casefold())) - {""}
        return len(words & claimed) / (len(words) + 1)

    best = max(headings, key=shared, default=None)
    return best if best and shared(best) >= 0.25 else None


def _before_brackets(body: Element, title: str) -> Heading | None:
    """Texinfo's titles read "Section (Manual)", and its headings have any level and a number."""
    name, bracket, _ = title.partition(" (")
    first = body.select_one(", ".join(HEADINGS)) if bracket and title.endswith(")") else None
    text = _text_of(first) if first else ""
    return Heading(text, key_of(text), first) if first and text.partition(" ")[2] == name else None


def _without_kicker(heading: Heading, claims: list[str]) -> str:
    """A heading may also hold a section's name or a subtitle, in an element of its own."""
    lines = [tidy(line) for line in islice(heading.element.stripped_strings, 6)]
    longest = max(lines, key=len, default="")
    goes_on = _SEPARATOR.match(f" {longest}")  # As in a manual's "`json` — JSON encoder".
    if len(lines) > 1 and not goes_on and heading.element.select_one("span, small, div, p"):
        for claim in claims:
            parts = _SEPARATOR.split(claim)
            if any(key_of(longest) == key_of("".join(parts[at:])) for at in range(0, min(len(parts), 5), 2)):
                return longest
    return heading.text


def _without_site(title: str, sites: set[str]) -> str:
    pieces = _SEPARATOR.split(title)  # parts at the even places, separators at the odd ones
    uncut = len(pieces)
    if len(pieces) > 1 and names_site(pieces[0], sites) and not names_site(pieces[-1], sites):
        pieces = pieces[2:]
    for at in range(2, len(pieces), 2):
        if pieces[at - 1] != ": " and (names_site(pieces[at], sites) or key_of("".join(pieces[at:])) in sites):
            pieces = pieces[: at - 1]
            break
    # A site that does not declare its name usually puts it last: after a bar, or shorter and after a dash.
    if len(pieces) == uncut > 1 and pieces[-2] != ": ":
        longest_name = (2 if "|" in pieces[-2] else 1) * len("".join(pieces[:-2])) + 8
        if len(pieces[-1]) <= longest_name:
            pieces = pieces[:-2]
    return max("".join(pieces).split("|"), key=len).strip() or title
