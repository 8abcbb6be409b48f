"""The shape of a URL: what is left when the parts that name one page are blanked, as in `example.com/blog/*/print`."""

import re
from collections.abc import Sequence
from enum import Enum, StrEnum, auto
from functools import lru_cache
from operator import ne
from typing import NamedTuple
from urllib.parse import unquote

from crawler.core.reasons import Skip
from crawler.core.urls import host_of, origin_of
from crawler.extract.views import has_word, parts_of

_EXTENSION = re.compile(r"\.[a-z][a-z\d]{0,4}$")
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|jsp|cgi|pl|cfm|do)$", re.IGNORECASE)
_NOT_A_FIXED_WORD = re.compile(r"[^a-z.]")
_PARAMETER = re.compile(r"([^&;=]+)=?([^&;]*)")
_DIGITS = re.compile(r"\d+")
_NUMBERS = re.compile(r"([0-9]{1,18})")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_VALUE = re.compile(r"=[^&;]*")
_WORD = re.compile(r"%..|[^\W_]+")
_PAGING = re.compile(r"(?:\w*page\w*|start|offset)[=/-]?\d+|_?(?:next|cursor|after|before)=.+", re.IGNORECASE)
# A second page is number 2, or starts at a round number of items.
_SECOND_PAGE = re.compile(r"\D*(?:2|[1-9][05]|12|24|36|48|100)\D*")


class Waste(StrEnum):
    """What a shape may waste requests on. The rarer such URLs are on real sites, the fewer wasted pages close it."""

    VARIANTS = "variants", 30, Skip.VARIANT  # Of a page that is known.
    SECOND_PAGES = "second pages", 30, Skip.VARIANT
    DUPLICATES = "duplicates", 30, Skip.VARIANT
    SESSIONS = "session ids", 4, Skip.SESSION_ID
    REPEATS = "repeating paths", 10, Skip.REPEATING_PATH
    GROWTH = "growing paths", 10
    TOKENS = "random tokens", 12
    SUBDOMAINS = "subdomains", 25
    DATES = "dates", 100
    VIEWS = "filters", 100
    PAGES = "pages", 1_000

    allowance: int
    reason: Skip

    def __new__(cls, words: str, allowance: int, reason: Skip = Skip.BARREN_PATTERN) -> "Waste":
        member = str.__new__(cls, words)
        member._value_, member.allowance, member.reason = words, allowance, reason
        return member


class Shape(NamedTuple):
    template: str
    name: str = ""  # What was blanked: the page that the URL is about, as `oak` in `/blog/oak/print`.
    waste: Waste = Waste.VARIANTS

    @property
    def site(self) -> str:
        return self.template.partition("/")[0].partition(" ")[0]

    def __str__(self) -> str:
        if self.waste.reason is Skip.VARIANT:
            return self.template
        return f"{self.waste} {'at' if self.waste is Waste.SESSIONS else 'under'} {self.template}"


class Paging(Enum):
    """Whether a link leads on to the next page of a list."""

    NO = auto()
    MAYBE = auto()
    YES = auto()


def shape_of(url: str, referrer: str | None = None) -> Shape:
    """The page that links to a URL makes its shape more exact: `/oak/print` is `/*/print` if `/oak` links to it."""
    segments, parameters = _split(url)
    name, path = name_of(referrer) if referrer else "", list(segments)
    parts = [*segments, *[value for _, value in parameters]] if parameters else segments
    found = [part for part in parts if name in part and has_word(part, name)] if name else []
    if referrer and found:
        shared = set(_split(referrer)[0][1:]) - {""}  # The first folder stays: sections differ in what they offer.
        path = [part.replace(name, "*", 1) if part in found else "*" if part in shared else part for part in path]
    elif (at := _place_of_name(segments, has_query=bool(parameters))) is None:
        name = name_of(url)
    else:
        name = _stem(segments[at])
        path[at] = _blank(name) + segments[at].removeprefix(name)
    template = "/".join([host_of(url), *["*" if part.isdecimal() else part for part in path]])
    if parameters:
        template += "?" + "&".join(sorted({f"{key}={_shape_of_value(value, found)}" for key, value in parameters}))
    return Shape(template, name)


@lru_cache(maxsize=256)  # Many links in a row have one referrer.
def name_of(url: str) -> str:
    """What tells a page from its siblings: the longest value in its query, or else the end of its path."""
    segments, parameters = _split(url)
    if parameters:
        return max((value for _, value in parameters), key=len)
    return next((stem for stem in map(_stem, reversed(segments)) if stem not in {"", "index"}), "")


def paging_of(url: str, referrer: str | None) -> Paging:
    """Certain where a link counts on from its page's own number or cursor, or names a parameter for paging."""
    if referrer is None or not _DIGITS.search(url, len(origin_of(url))):
        return Paging.NO
    own, other = parts_of(url), parts_of(referrer)
    added = "/".join([part for part in own if part not in other])
    dropped = "/".join([part for part in other if part not in own])
    if _PAGING.fullmatch(added):
        return Paging.YES
    if not dropped:
        return Paging.MAYBE if _SECOND_PAGE.fullmatch(added) else Paging.NO
    is_cursor = "/" not in added + dropped and added.partition("=")[0] == dropped.partition("=")[0]
    counts_on = _DIGITS.sub("", added) == _DIGITS.sub("", dropped)
    return Paging.YES if _DIGITS.search(added) and (is_cursor or counts_on) else Paging.NO


def are_siblings(url: str, other: str | None) -> bool:
    """Whether they differ in just one segment, or only in the values of their parameters."""
    if other is None or other == url or origin_of(url) != origin_of(other):
        return False
    own, others = parts_of(url), parts_of(other)
    differ_in_one_part = len(own) == len(others) and sum(map(ne, own, others)) == 1
    return differ_in_one_part or _VALUE.sub("=", url) == _VALUE.sub("=", other)


def scrambled(previous: str, url: str) -> str | None:
    """The URL with each word that `previous` lacks spelled backwards: a cursor of the right form that nobody issued."""
    if all(_YEAR.search(each, len(origin_of(each))) for each in (previous, url)):
        return None  # The word is a month's name, and a calendar that refuses another still has no end.
    kept = set(_WORD.findall(f"{previous} {origin_of(url)}"))  # Never another host.
    return _WORD.sub(lambda word: word[0] if word[0] in kept or word[0][0] == "%" else word[0][::-1], url)


def counted_on(previous: str, url: str, steps: int, *, lowest: int) -> str | None:
    """The URL so many steps further, where one number counts from `previous` to `url`."""
    before, now = _NUMBERS.split(previous), _NUMBERS.split(url)
    changed = [at for at, (old, new) in enumerate(zip(before, now, strict=False)) if old != new]
    if len(before) != len(now) or len(changed) != 1 or not (at := changed[0]) % 2:
        return None
    number = int(now[at]) + steps * (int(now[at]) - int(before[at]))
    now[at] = str(max(number, lowest)).zfill(len(now[at]) * now[at].startswith("0"))
    return "".join(now)


@lru_cache(maxsize=256)
def _split(url: str) -> tuple[Sequence[str], Sequence[tuple[str, str]]]:
    path, _, query = url[len(origin_of(url)) + 1 :].partition("?")
    parameters = [(key, unquote(value)) for key, value in _PARAMETER.findall(query)] if query else []
    return unquote(path).split("/"), parameters


def _place_of_name(segments: Sequence[str], *, has_query: bool) -> int | None:
    """The last segment that is more than a word in lower case. Failing that, the last one, unless a query follows."""
    last = None
    for at in reversed(range(len(segments))):
        if segments[at] and not (has_query and _SCRIPT.search(segments[at])):
            if _NOT_A_FIXED_WORD.search(_stem(segments[at])):
                return at
            last = at if last is None else last
    return None if has_query else last


def _shape_of_value(value: str, naming_parts: Sequence[str]) -> str:
    """A fixed word stays, since `view=print` and `view=comments` give different things."""
    if _DIGITS.search(value):
        return "*"
    is_name = value in naming_parts if naming_parts else _NOT_A_FIXED_WORD.search(value)
    return _blank(value) if is_name else value


def _stem(segment: str) -> str:
    return _EXTENSION.sub("", segment) if "." in segment else segment


def _blank(name: str) -> str:
    """A wiki's namespace stays, as in `Talk:*`."""
    namespace, colon, rest = name.partition(":")
    return f"{namespace}:*" if colon and not rest.startswith("//") else "*"
