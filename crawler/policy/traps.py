"""What a URL's spelling says about the trap that it might belong to: its wide shape, and its token."""

import re
from collections.abc import Sequence
from functools import lru_cache

from crawler.core.domains import shared_domain
from crawler.core.urls import host_of, hostname_of, origin_of, path_of
from crawler.extract.views import parts_of
from crawler.policy.shapes import Paging, Shape, Waste, paging_of

_MANY_SEGMENTS, _MOST_SEGMENTS = 24, 40
_FEW_REPEATS, _MOST_REPEATS = 2, 10
_DEEP_PATH = 8

# Letters and digits in turn, as no word or serial number has them; a UUID; or a very long number.
_TOKEN = re.compile(
    r"(?P<token>[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{12,}|(?<==)[a-z\d]{24,}(?![^&])"
    r"|(?<![a-z\d%])(?=[a-z\d]{8})(?:[a-z]*+\d++[a-z]++\d[a-z\d]*|(?=\d*+[a-f])(?=[a-f]*+\d)[a-f\d]++\b))",
    re.IGNORECASE,
)
_SESSION_VALUE = re.compile(r"[?&;](?:\w*sess\w*|s|sid|token)=(?P<token>[^&;#]*\d[^&;#]*|[^&;#]{8,})", re.IGNORECASE)
_OTHER_VALUES = (  # The likeliest session id first.
    re.compile(r"=(?P<token>(?=[^&]*\d[a-z]+\d)[^&#]{8,})", re.IGNORECASE),
    re.compile(r"=(?P<token>(?=[^&]*\d)[^&#]{6,}|[^&#]{16,})$"),
    re.compile(r"=(?P<token>\d{6,})\b"),
)
_DATE = re.compile(
    r"/\d{4}[-/_]w?\d\d?(?:[-/_]\d\d?)?/?(?:\.\w+)?(?:$|\?)|=\d{4}(?:-|/|%2f)w?\d\d?\b|[=/](?:1[89]|2[01])\d\d[01]\d[0-3]\d\b(?!/\w)"
    r"|[?&](?:\w+_)?(?:year|month|week|day|date|ym)=|/(?:cal|calendar|kalender|calendrier|agenda|day|week|month)\b(?![^?]*[a-z]-[a-z])",
    re.IGNORECASE,
)
# A login form comes under as many URLs as there are pages to return to.
WAY_BACK = re.compile(r" (?:(?:return|redirect|back)[-_]?(?:to\w*|url|uri)|came_from)=$", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_DIGIT_OR_VALUE = re.compile(r"[0-9=]")  # Every token needs one, and this is much faster to look for.
_VALUE_SEPARATOR = re.compile(r"[,+|]|%2C|%7C")


def wide_shape_of(url: str, referrer: str | None) -> Shape:
    """A trap may never give the same exact shape twice, so this takes in all URLs of one kind in a section."""
    referrer = referrer or url
    if host_of(url) != host_of(referrer) and (domain := shared_domain(hostname_of(url), hostname_of(referrer))):
        return Shape(domain, waste=Waste.SUBDOMAINS)
    section, waste, query = section_of(url, referrer), _suspected_waste(url, referrer), url.partition("?")[2]
    if query and waste is Waste.PAGES:  # The parameters tell one script's lists apart.
        section += "…?" + "&".join(sorted({parameter.partition("=")[0] for parameter in query.split("&")}))
    return Shape(section, waste=waste)


def section_of(url: str, referrer: str) -> str:
    """The host, and the first segment if the referrer shares it."""
    own, other = (_NUMBER.sub("#", path_of(each)[1:].partition("/")[0]) for each in (url, referrer))
    return f"{host_of(url)}/{own if own == other else ''}"


def is_overgrown(url: str) -> bool:
    """Whether it repeats more than any real address does."""
    return _repetitions(url) > _MOST_REPEATS or _segments(url) > _MOST_SEGMENTS


def without_token(url: str) -> tuple[str, str] | None:
    """The URL with what might be a session id blanked, and the place where that stands; None if nothing might."""
    start = len(origin_of(url))
    if not _DIGIT_OR_VALUE.search(url, start):
        return None
    token = _SESSION_VALUE.search(url, start) or _TOKEN.search(url.partition("?")[0], start)
    token = token or next(filter(None, (value.search(url, start) for value in _OTHER_VALUES)), None)
    if token is None:
        return None
    before = url[start : token.start("token")]
    place = re.split(r"[?&;]", before)[-1] if before.endswith("=") else _NUMBER.sub("#", before)
    return f"{url[:start]}{before}*{url[token.end('token') :]}", f"{host_of(url)} {place}"


def _suspected_waste(url: str, referrer: str) -> Waste:
    target = url[len(origin_of(url)) :]
    if _repeats_more(url, referrer):
        return Waste.REPEATS
    if _DATE.search(target):
        return Waste.DATES
    if _DIGIT_OR_VALUE.search(target) and _TOKEN.search(target):
        return Waste.TOKENS
    if "?" in url:
        return Waste.VIEWS if _changes_a_filter(url, referrer) else Waste.PAGES
    if url.startswith(referrer):
        return Waste.GROWTH if _segments(url) >= _DEEP_PATH or _repetitions(url) else Waste.PAGES
    return Waste.VIEWS if _changes_a_filter_in_path(url, referrer) else Waste.PAGES


def _repeats_more(url: str, referrer: str) -> bool:
    """Whether a relative link may resolve ever deeper. Pages within /york/york/york/ repeat no more than it does."""
    if _segments(url) > _MANY_SEGMENTS and _segments(url) > _segments(referrer):
        return True
    repeated, words = _repetitions(url), _words(url)
    stutters = repeated > 1 and any(a == b == c for a, b, c in zip(words, words[1:], words[2:], strict=False))
    return (stutters or repeated > _FEW_REPEATS) and repeated > _repetitions(referrer)


@lru_cache(maxsize=16)
def _words(url: str) -> Sequence[str]:
    return [part for part in parts_of(url) if not part.isdecimal()]


def _repetitions(url: str) -> int:
    return len(_words(url)) - len(set(_words(url)))


def _segments(url: str) -> int:
    return url.partition("?")[0].count("/") - 2


def _changes_a_filter_in_path(url: str, referrer: str) -> bool:
    """A folder and its files differ at the end. Only filters come and go in the middle."""
    shorter, longer = sorted((parts_of(url), parts_of(referrer.partition("?")[0])), key=len)
    if len(longer) < 3 or len(longer) != len(shorter) + 1 or longer[0] != shorter[0] or longer[:-1] == shorter:
        return False
    changed = set(longer) - set(shorter)
    return len(changed) == 1 and not _NUMBER.search(changed.pop())


def _changes_a_filter(url: str, referrer: str) -> bool:
    """Whether the link adds, drops or flips one of several filters in the query."""
    path, _, query = url.partition("?")
    referrer_path, _, referrer_query = referrer.partition("?")
    own, other = _filters(query), _filters(referrer_query)
    if path != referrer_path or len(own) < 2 or len(own - other) > 1 or len(other - own) > 1:
        return False
    is_switch = any(added.endswith(("=0", "=1")) for added in own - other)
    return len(own) != len(other) or (len(own) > 2 and (is_switch or paging_of(url, referrer) is not Paging.YES))


def _filters(query: str) -> set[str]:
    pairs = (parameter.partition("=") for parameter in query.split("&") if parameter)
    return {f"{name}={value}" for name, _, values in pairs for value in _VALUE_SEPARATOR.split(values)}
