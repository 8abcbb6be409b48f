"""A blog's front page, tag or archive, told by its shape: dated posts whose headings lead to their own pages."""

import re
from collections import defaultdict

from crawler.extract.article.words import prose_length
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import HEADINGS, common_ancestors

_LISTS = ("post-list", "postlist", "posts-list")
_DATE = "time, .published, .post-meta, .post-date, .date"
_TITLE_LINK = f":is({HEADINGS}, .post-title) > a[href], a.listtitle"
# A place in this page, or the profile of whoever wrote a post in a thread.
_NO_POSTS_PAGE = re.compile(r"#|(?:^|/)(?:u|users?|members?|profiles?|people)[/.]")
_FRAME = ("nav", "footer", "aside", "dialog")
_MOST_OTHER_PROSE = 200  # in characters: enough for a tag's name and a site's motto, but not for an article
_MOST_POSTS = 500


def listed_posts(body: Element, classes: set[str]) -> list[Element]:
    """The posts that the page lists. Empty if it has much other text."""
    entries = list(body.iter_elements("article"))
    if lists := [f".{name} > li" for name in _LISTS if name in classes]:
        entries = body.select(", ".join(["article", *lists]))
    if not 2 <= len(entries) <= _MOST_POSTS or body.has_class("single"):
        return []
    # A post's own headline may be a link too, but it outranks those of the posts that are offered beside it.
    by_rank: defaultdict[str, dict[str, Element]] = defaultdict(dict)
    for entry in entries:
        link = entry.select_one(_TITLE_LINK) if entry.select_one(_DATE) and not entry.select_one("article") else None
        href = (link and link.attr("href")) or "#"
        if link and isinstance(title := link.parent, Element) and not _NO_POSTS_PAGE.search(href):
            by_rank[title.tag][href] = entry
    posts = list(by_rank[min(by_rank)].values()) if by_rank else []
    return posts if len(posts) > 1 and _stand_alone(posts) else []


def _stand_alone(posts: list[Element]) -> bool:
    holders = {node for post in posts for node in post.ancestors if isinstance(node, Element) and node.tag != "html"}
    listed = holders.union(posts)
    other = 0
    for part in (part for holder in holders for part in holder if part not in listed):
        other += _prose_outside_frame(part)
        if other > _MOST_OTHER_PROSE:
            return False
    return True


def _prose_outside_frame(part: Node) -> int:
    if not isinstance(part, Element) or part.tag in _FRAME:
        return len(part.data.strip()) if isinstance(part, Text) else 0
    frames = set(part.iter_elements(_FRAME))
    return prose_length(part) - sum(prose_length(frame) for frame in frames if frames.isdisjoint(frame.ancestors))


def around(posts: list[Element]) -> Element | None:
    """The element that holds them all."""
    if box := posts[0].closest(
        "aside"
    ):  # Some themes put the newest post in one, and it would be removed as furniture.
        box.tag = "div"
    return next(iter(common_ancestors(posts[0], posts[-1])), None)
