"""Find the elements that a page marks as its content. A rule here may know a CMS, but never a single site."""

from itertools import islice

from crawler.extract.article.cleanup import is_attached
from crawler.extract.article.generators import Generator, is_listing, outermost
from crawler.extract.article.headlines import SECTION_NUMBER, Headlines
from crawler.extract.article.words import key_of, length_of, link_length, prose_length, shows_text
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS, MAIN, classes_of, common_ancestors

_POST_BODIES = ("entry-content", "wp-block-post-content", "gh-content")
POST_BODY = ", ".join(f".{name}" for name in _POST_BODIES)
# WordPress and Ghost give the body of a list of posts all the classes in one of these groups.
_ARCHIVES = (
    ("archive", "tag"), ("archive", "category"), ("archive", "date"), ("archive", "author"), ("home", "blog"),
    ("blog", "paged"), ("blog", "hfeed"), ("blog", "wp-embed-responsive"), ("search", "search-results"),
    ("tag-template",), ("author-template",),
)  # fmt: skip
_MOST_HEADINGS, _MOST_MAINS = 40, 5


def stated_kind(body: Element, classes: set[str], generator: Generator | None) -> str | None:
    """The page's kind, where the software that made it says."""
    if is_listing(body, classes, generator) or (not generator and _is_archive(body)):
        return "listing"
    return "article" if generator else None


def has_post_body(body: Element, classes: set[str]) -> bool:
    return not classes.isdisjoint(_POST_BODIES) and body.select_one(POST_BODY) is not None


def post_body(body: Element, classes: set[str]) -> Element | None:
    """The one post's text on a page from WordPress or Ghost."""
    names = ", ".join(f".{name}" for name in _POST_BODIES if name in classes)
    return outermost(body.select(names)) if names and not _is_archive(body) else None


def _is_archive(body: Element) -> bool:
    names = set(classes_of(body))
    return any(names.issuperset(signs) for signs in _ARCHIVES) or any(
        name.startswith(("tax-", "post-type-archive")) and "archive" in names for name in names
    )


def main_landmark(body: Element) -> Element | None:
    """`<main>`, or the one `<article>` in it if that has the headline."""
    mains = [main for main in body.select(MAIN)[:_MOST_MAINS] if main.attr("hidden") is None and shows_text(main)]
    main = next(iter(mains), None)
    if any(other.parent == mains[0].parent and 2 * prose_length(other) > prose_length(mains[0]) for other in mains[1:]):
        return None  # The text is shared among several.
    article = outermost(list((main or body).iter_elements("article")))
    if article and article.select_one("h1") and _has_most_text(article, main or body):
        return article
    return main


def _has_most_text(part: Element, whole: Element) -> bool:
    return 5 * len(part.text) > 4 * len(whole.text) or 2 * length_of(part) > prose_length(whole)


def anchored_sections(area: Element, headlines: Headlines) -> Element | None:
    """The element around the headings that link to themselves, as a manual's do whatever made it."""
    headings = list(area.iter_elements(HEADING_TAGS))
    first = next(filter(_is_anchored, headings[:_MOST_HEADINGS]), None)
    if first is None:
        return None
    last, half = next(filter(_is_anchored, reversed(headings))), prose_length(area) / 2
    sections = next((element for element in common_ancestors(first, last) if length_of(element) > half), None)
    headline = sections and headline_outside(sections, area, headlines)
    if not (sections and headline and area in headline.ancestors):
        return sections
    # What stands beside the sections, under the same headline, is content too unless it is mostly menus.
    wider = common_ancestors(headline, sections)[0]
    adds_prose = 2 * (link_length(wider) - link_length(sections)) < length_of(wider) - length_of(sections)
    return wider if adds_prose or area.tag != "body" else sections


def headline_outside(root: Element, body: Element, headlines: Headlines) -> Element | None:
    """Wikis and blogs put the headline outside the element that they mark."""
    own = headlines.own
    inner = next(root.iter_elements("h1"), None)
    if own and (root in own.ancestors or (inner and key_of(inner.text) == key_of(own.text))):
        return None
    holders = {root, *root.ancestors}  # A heading that lacks its end tag holds the rest of the page.
    if own and own.tag == "h1" and is_attached(own) and own not in holders:
        return own
    if inner:
        return None
    first_level = islice(body.iter_elements("h1"), _MOST_HEADINGS)
    others = [heading for heading in first_level if heading not in holders and not headlines.names_site(heading)]
    return max(others, key=lambda heading: len(common_ancestors(heading, root)), default=None)


def _is_anchored(heading: Element) -> bool:
    if heading.tag == "h1" and heading.attr("id") and SECTION_NUMBER.match(heading.text):  # a hand-written manual's
        return True
    for link in heading.iter_elements("a"):
        href = link.attr("href") or ""
        if href.startswith("#") and href != "#" and link.attr("aria-expanded") is None:
            section = heading.parent.attr("id") if isinstance(heading.parent, Element) else None
            is_sign = link.text.strip() in ("", "¶", "#", "§")
            return is_sign or href[1:] in (heading.attr("id"), section, link.attr("id"))
    return False
