"""Find a series of posts by its structure: dates at the same place in repeated boxes, each with a name and a text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from crawler.extract.article.dates import MONTHS
from crawler.extract.article.words import prose_length, squeeze
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import elements_in

_LONGEST_DATE_LINE = 100
_MAY_BE_DATE = re.compile(r"\d(?:\d\d\d|[-/.:]\d)")
_MONTH = r"[^\W\d]\S{1,11}"  # in any language
_DAY = re.compile(
    r"(?<![\d.])(?:(?:19|20)\d\d ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?[日일]?"
    r"|\d\d?([-/.]) ?\d\d?\1 ?(?:19|20)?\d\d(?!\.?\d)"
    rf"|(?:\d\d?\w{{0,2}}[.,]?[ -](?:\w\w )?{_MONTH}[ -](?:\w{{2,3}} )?"
    rf"|\b{_MONTH} \d\d?\w{{0,2}},? )(?:19|20)\d\d(?!\d))"
)
_TIME = re.compile(r"(?<![\d:])[012]?\d:[0-5]\d(?!\d)")
_BEFORE_AGE, _AFTER_AGE = "vor|hace|il y a|há", "ago|назад|geleden|fa|temu|önce|siden|sedan"
_RECENT_DAYS = "yesterday|today|gestern|heute|ayer|вчера|昨天"
_AGE = re.compile(
    rf"(?:\d+|\ban?) ?\w+\.? (?:{_AFTER_AGE})\b|\b(?:{_BEFORE_AGE}) \d+ \w+|\d+ ?\w{{1,2}}[前전]|^(?:{_RECENT_DAYS})$",
    re.IGNORECASE,
)
_AGE_WORDS = frozenset(phrase.split()[0] for phrase in f"{_BEFORE_AGE}|{_AFTER_AGE}|{_RECENT_DAYS}".split("|"))
_DIALOGS = "dialog, [role=dialog], .modal"
_MOST_SERIES = 4
_LEAST_SHARE_OF_LONE_POST = 0.55


Dates = dict[Element, str]
"""Dates whose elements have the same tags and classes around them, by element."""


class Post(NamedTuple):
    box: Element
    later: list[Node]
    """The siblings up to the next post. Where posts have no box of their own, these hold the text."""
    dated: Element
    """What holds its date."""
    date: str

    @property
    def nodes(self) -> list[Node]:
        return [self.box, *self.later]

    @property
    def around_date(self) -> set[Node]:
        return {self.dated, *self.dated.ancestors}


def series_of_posts(dates: list[Dates]) -> list[list[Post]]:
    series = map(_posts_around, islice((group for group in dates if len(group) > 1), _MOST_SERIES))
    return [posts for posts in series if not _is_row_of_data(posts[0].box)]


def _is_row_of_data(box: Element) -> bool:
    """A forum that is laid out by a table has two columns: for the author and the text."""
    return box.tag == "tr" and len(box.select(":scope > td")) > 2


def lone_post(dates: list[Dates], body: Element) -> Post | None:
    """The smallest box with a date and most of the page's prose."""
    if not dates or len(dates[0]) > 1:
        return None
    [(holder, date)] = dates[0].items()
    least = _LEAST_SHARE_OF_LONE_POST * (prose_length(body) - sum(map(prose_length, body.select(_DIALOGS))))
    boxes = (box for box in holder.ancestors if isinstance(box, Element) and prose_length(box) > least)
    box = next(boxes, None)
    if box is None or box.select_one(_DIALOGS):
        return None
    # The author may have a column of their own.
    columns = list(elements_in(box.previous_siblings))
    has_column = len(columns) == 1 and columns[0].tag == box.tag and not columns[0].select_one("h1")
    if has_column and isinstance(box.parent, Element):
        box = box.parent
    return Post(box, [], holder, date)


def prose_in(posts: list[Post]) -> int:
    return sum(prose_length(node) for post in posts for node in post.nodes if isinstance(node, Element))


def day_in(line: str) -> str:
    """The day as the line spells it, or else the whole line."""
    found = _DAY.search(line) or _AGE.search(line)
    return found[0] if found else line


def tag_and_class(element: Element) -> str:
    """Its tag and first class, without an ending such as `2` or `odd` that differs from row to row."""
    return _tag_and_class(element.tag, element.attr("class"))


@lru_cache(maxsize=512)
def _tag_and_class(tag: str, classes: str | None) -> str:
    name = next(iter((classes or "").split(maxsplit=1)), "")
    return f"{tag} {name.rstrip('0123456789').removesuffix('odd').removesuffix('even')}"


def find_dates(nodes: Iterable[Node]) -> list[Dates]:
    dates: Dates = {}
    for node in nodes:
        if type(node) is Text:
            text = node.data.strip()
            if text and is_date(text) and isinstance(holder := node.parent, Element) and holder.parent not in dates:
                dates.setdefault(holder, text)
        elif type(node) is Element and (stamp := node.attr("title") or node.attr("datetime")) and is_date(stamp):
            shown = node.text.strip()  # "2 days ago" would be wrong tomorrow.
            if node.tag != "img" and len(shown) <= _LONGEST_DATE_LINE and not _DAY.search(shown):
                dates[node] = stamp
    by_tags: defaultdict[tuple[str, ...], Dates] = defaultdict(dict)
    for holder, date in dates.items():
        if not holder.closest("pre, code, blockquote, nav"):
            by_tags[_tags_above(holder)][holder] = squeeze(date)
    return likeliest_first([group for alike in by_tags.values() for group in _by_class(alike)])


def _by_class(dates: Dates) -> list[Dates]:
    """Split by class, to part the posts' dates from their authors' joining dates. Sibling posts stay in one group."""
    groups: defaultdict[str, Dates] = defaultdict(dict)
    for holder, date in dates.items():
        groups[tag_and_class(holder.closest("[class]") or holder)][holder] = date
    is_a_row = len(groups) > 1 and len({post.box.parent for post in _posts_around(dates)}) == 1
    return [dates] if is_a_row and len(set(map(tag_and_class, dates))) == 1 else list(groups.values())


def likeliest_first(groups: list[Dates]) -> list[Dates]:
    return sorted(groups, key=_likelihood, reverse=True) if len(groups) > 1 else groups


def all_in_place(dates: Dates, body: Element) -> Dates:
    """All the page's dates that have the same tags and class as these."""
    first = next(iter(dates))
    tags = _tags_above(first)
    if not "".join(tags).replace("-", "").isalnum():  # Such a tag would spoil the selector.
        return dates
    kind = tag_and_class(first)
    holders = (holder for holder in body.select(" > ".join(reversed(tags))) if tag_and_class(holder) == kind)
    found = find_dates(node for holder in holders for node in (holder, *holder))
    return next((group for group in found if first in group), dates)


def is_date(text: str) -> bool:
    """Forums also give a time alone, an age, or a day of this year."""
    return len(text) <= _LONGEST_DATE_LINE and _is_date(text)


@lru_cache(maxsize=1024)  # The same labels recur in each post, and the same menus on each page.
def _is_date(text: str) -> bool:
    if _MAY_BE_DATE.search(text):
        return bool(_TIME.search(text) or _DAY.search(squeeze(text)))
    words = text.lower().replace(".", " ").split()
    if len(words) == 2 and not MONTHS.keys().isdisjoint(words):
        return any(map(str.isdecimal, words))
    return (text.endswith(("前", "전")) or not _AGE_WORDS.isdisjoint(words)) and bool(_AGE.search(text))


def _tags_above(element: Element) -> tuple[str, ...]:
    return element.tag, *(node.tag for node in elements_in(islice(element.ancestors, 3)))


def _likelihood(dates: Dates) -> float:
    """How likely these are the dates of posts. A member's joining date has no time of day, and is repeated."""
    timed = sum(1 if _TIME.search(date) else bool(holder.attr("datetime")) / 2 for holder, date in dates.items())
    with_day = sum(bool(_DAY.search(date)) for date in dates.values())
    return len(dates) + (2 * timed + 2.5 * with_day + len(set(dates.values())) / 2) / 6


def _posts_around(dates: Dates) -> list[Post]:
    """A post is the widest box that has only its own date, and what follows that box up to the next post."""
    dates_within = Counter(node for holder in dates for node in (holder, *holder.ancestors))
    posts = []
    for holder, date in dates.items():
        around = takewhile(lambda node: dates_within[node] == 1, holder.ancestors)
        box = [holder, *elements_in(around)][-1]
        posts.append(Post(box, [*takewhile(lambda node: node not in dates_within, box.next_siblings)], holder, date))
    if not any(node.text.strip() for post in posts[:-1] for node in post.later):
        posts[-1].later.clear()
    return posts
