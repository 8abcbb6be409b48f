"""Decide whether a page marks its content plainly enough to do without the model, and if so, take it."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import cast

from crawler.extract.article import marks, post_lists
from crawler.extract.article.cleanup import is_attached
from crawler.extract.article.furniture import CONTAINERS, LONG_TEXT, is_plain_text, remove_furniture
from crawler.extract.article.generators import Generator, canvases, generated_content, outermost
from crawler.extract.article.headlines import NO_HEADLINES, Headlines, between
from crawler.extract.article.normalize.markup import PLAIN_FORM
from crawler.extract.article.words import length_of, link_length, prose_length
from crawler.extract.currencies import PRICE
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS, elements_in, texts_in

# The most distinct classes of box that an element may hold and still be taken whole. Cluttered templates have many.
_BOXES_IN_A_PLAIN_PAGE, _BOXES_IN_A_TEXT, _BOXES_IN_A_MANUAL = 8, 4, 40
_LONGEST_OPENING, _LONGEST_BYLINE = 300, 100  # in nodes, and in characters
_LONGEST_MENU, _LEAST_LINKS_IN_MENU = 8, 0.6  # times the text beside it, and as a share of its own text
_MOST_ELEMENTS_FOR_MODEL = 25_000
_LONGEST_TEXT_FOR_MODEL = 3_000_000

# Boxes that an author puts in the text.
_AUTHORS_BOX = re.compile(
    r"highlight|tabs|tabbed|math|language-|admonition|footnote|callout|wp-block-(?!query|post|latest|group|button)|wp-caption|^has-"
)
_LAYOUT_WITHOUT_NAMES = "font, center, td table"
_NAMED_CONTENT = "#content, #main, #main-content, #page-content, .content, .main, .post, .article"
_MANUALS_PARTS = "pre, section[id] > h2, dl > dt[id]"
_POSTS_PARTS = "time, article article, div[class*=comment], div[class*=author]"


def find_content(
    body: Element,
    classes: set[str],
    generator: Generator | None,
    posts: Sequence[Element] = (),
    headlines: Headlines = NO_HEADLINES,
) -> Element | None:
    """The content, less its furniture. None leaves the page to the model, unchanged.

    `posts` are those that the page lists, if it does little else.
    """
    if listed := [post for post in posts if is_attached(post)]:
        root = post_lists.around(listed)
    else:
        root = (generator and generated_content(body, generator)) or _marked_content(body, classes, headlines)
    if root is None:
        if not _is_huge(body):
            return None
        root = marks.main_landmark(body) or body
    if is_unmarked := root == body and not listed:
        remove_furniture(body, headlines.own)
        root = _named_content(body) or body
    headline = marks.headline_outside(root, body, headlines)
    is_post = not generator and root.matches(marks.POST_BODY)
    opening = _opening(headline, root) if headline and not (generator or is_post or listed) else []
    if is_unmarked:
        _remove_unnamed_menus(root)
    else:
        remove_furniture(root, headlines.own, is_all_text=generator is not None)
    if is_post:
        _remove_last_heading(root)
    for part in reversed([headline, *opening] if headline else []):
        root.insert(0, part)
    return root


def _opening(headline: Element, root: Element) -> list[Element]:
    """The introduction between the headline and the content. Empty if there is no more than a byline."""
    parts = [part for part in between(headline, root) if is_plain_text(part)]
    return parts if any(prose_length(part) > _LONGEST_BYLINE for part in parts) else []


def _marked_content(body: Element, classes: set[str], headlines: Headlines) -> Element | None:
    post = marks.post_body(body, classes)
    if post and _has_few_boxes(post, _BOXES_IN_A_TEXT):
        is_the_page = body.matches(".single-post, .single-attachment") or _dominates(post, body)
        if is_the_page and _takes_its_opening(post, marks.headline_outside(post, body, headlines)):
            return post
    if canvas := next((canvas for canvas in canvases(body, classes) if _dominates(canvas, body)), None):
        return canvas
    main = marks.main_landmark(body)
    root = main or body
    sections = marks.anchored_sections(root, headlines)
    if sections and (sections.select_one("pre") or _has_few_boxes(sections, _BOXES_IN_A_MANUAL)):
        return sections
    is_plain = _has_few_boxes(body, _BOXES_IN_A_PLAIN_PAGE)
    if not is_plain and (_has_few_boxes(root, _BOXES_IN_A_TEXT) or _is_manual(root)):
        is_plain = _dominates(root, body)
    return root if is_plain and (main or not body.select_one(_LAYOUT_WITHOUT_NAMES)) else None


def _has_few_boxes(root: Element, most: int) -> bool:
    kinds: set[str | None] = {None}
    for element in root.iter_elements(CONTAINERS):
        if (kind := element.attr("class")) not in kinds and not _is_authors_box(element, kind or ""):
            kinds.add(kind)
            if len(kinds) > most + 1:
                return False
    return True


def _is_authors_box(element: Element, classes: str) -> bool:
    return bool(_AUTHORS_BOX.search(classes) or element.attr(PLAIN_FORM))


def _is_manual(root: Element) -> bool:
    """Forums and blogs have code too, but also dated posts and comments."""
    has_parts = root.select_one(_MANUALS_PARTS) and _has_few_boxes(root, _BOXES_IN_A_MANUAL)
    return bool(has_parts and not root.select_one(_POSTS_PARTS))


def _dominates(element: Element, body: Element) -> bool:
    return 2 * prose_length(element) > prose_length(body)


def _is_huge(body: Element) -> bool:
    elements = cast("float", body.xpath("count(.//*)"))
    return elements > _MOST_ELEMENTS_FOR_MODEL or len(body.text) > _LONGEST_TEXT_FOR_MODEL


def _takes_its_opening(post: Element, headline: Element | None) -> bool:
    """Move the featured picture into the post. False if a summary or a price stands between headline and post."""
    between = list(islice(takewhile(post.__ne__, headline.following), _LONGEST_OPENING)) if headline else []
    if any(len(text.data.strip()) > _LONGEST_BYLINE or PRICE.search(text.data) for text in texts_in(between)):
        return False
    for node in between:
        if isinstance(node, Element) and node.has_class("wp-post-image"):
            post.insert(0, Element("p", None, [node.extract()]))
            break
    return True


def _remove_last_heading(post: Element) -> None:
    """Remove a heading that ends the post. What it headed was furniture, or is added by a script."""
    headings = list(post.iter_elements(HEADING_TAGS[1:]))
    last = headings[-1] if headings else None
    if last and post.text.rstrip().endswith(last.text.strip()) and post.select(f"img, {last.tag}")[-1] == last:
        last.decompose()


def _named_content(body: Element) -> Element | None:
    """The one element that is named as the content and has the headline or most of the text."""
    named = outermost(body.select("article") or body.select(_NAMED_CONTENT))
    if named is None:
        return None
    headline = named.select_one("h1")
    if headline and length_of(named) > length_of(headline):
        return named
    return named if 2 * length_of(named) >= prose_length(body) else None


def _remove_unnamed_menus(root: Element) -> None:
    """Remove runs of links before the first heading, and those after a container that holds the text."""
    node = root.select_one("h1") or root.select_one("h2, h3")
    while node is not None and node != root and isinstance(parent := node.parent, Element):
        siblings = list(elements_in(node.previous_siblings))
        if node.tag in ("div", "td", "tr", "table") and node.select_one("p"):
            later = [
                peer for peer in node.next_siblings if isinstance(peer, Element) and not _has_same_class(peer, node)
            ]
            if later and (length := length_of(node)) > LONG_TEXT:
                # Links that dwarf the text are what the page is for, as in a catalogue.
                siblings += [peer for peer in later if length_of(peer) < _LONGEST_MENU * length]
        for sibling in siblings:
            if 0 < _LEAST_LINKS_IN_MENU * length_of(sibling) <= link_length(sibling):
                sibling.decompose()
        node = parent


def _has_same_class(one: Element, other: Element) -> bool:
    return one.attr("class") is not None and one.attr("class") == other.attr("class")
