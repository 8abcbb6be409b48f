"""What a URL's spelling says about the kind of trap that it might belong to."""

import re
from enum import StrEnum
from typing import NamedTuple

from crawler.core.domains import shared_domain
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, hostname_of, origin_of, path_of
from crawler.policy.shapes import Paging, paging_of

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
_MIXED_VALUE = re.compile(r"=(?P<token>(?=[^&]*\d[a-z]+\d)[^&#]{8,})", re.IGNORECASE)
_LAST_LONG_VALUE = re.compile(r"=(?P<token>(?=[^&]*\d)[^&#]{6,}|[^&#]{16,})$")
_DATE = re.compile(
    r"/\d{4}[-/_]w?\d\d?(?:[-/_]\d\d?)?/?(?:\.\w+)?(?:$|\?)|=\d{4}(?:-|/|%2f)w?\d\d?\b|[=/](?:1[89]|2[01])\d\d[01]\d[0-3]\d\b(?!/\w)"
    r"|[?&](?:\w+_)?(?:year|month|week|day|date|ym)=|/(?:cal|calendar|kalender|calendrier|agenda|day|week|month)\b(?![^?]*[a-z]-[a-z])",
    re.IGNORECASE,
)
# A login form comes under as many URLs as there are pages to return to.
_WAY_BACK = re.compile(r" (?:(?:return|redirect|back)[-_]?(?:to\w*|url|uri)|came_from)=$", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_DIGIT_OR_VALUE = re.compile(r"[0-9=]")  # Every token needs one, and this is much faster to look for.
_VALUE_SEPARATOR = re.compile(r"[,+|]|%2C|%7C")


class Trap(StrEnum):
    REPEATING = "repeating paths"
    NESTED = "growing paths"
    TOKEN = "random tokens"
    SUBDOMAIN = "subdomains"
    DATE = "dates"
    FILTER = "filters"
    SUBPATH = "subpaths"
    QUERY = "queries"
    PLAIN = "pages"


class Pattern(NamedTuple):
    """URLs that share one budget for barren pages."""

    trap: Trap
    where: str

    def __str__(self) -> str:
        return f"{self.trap} under {self.where}"


def repeats(url: str) -> bool:
    """Spot URLs that may grow because a relative link resolves ever deeper, or a parameter is added again."""
    pieces = url.split("/")
    if "?" not in url and len(pieces) < _MANY_SEGMENTS and len(pieces) - len(set(pieces)) <= 1:  # Nearly all URLs.
        return False
    parts = _parts(url)
    repeated = len(parts) - len(set(parts))
    stutters = repeated > 1 and any(a == b == c for a, b, c in zip(parts, parts[1:], parts[2:], strict=False))
    return stutters or repeated > _FEW_REPEATS or _segments(url) > _MANY_SEGMENTS


def is_overgrown(url: str) -> bool:
    """Whether it repeats more than any real address does."""
    return _repetitions(url) > _MOST_REPEATS or _segments(url) > _MOST_SEGMENTS


def without_token(url: str) -> tuple[str, str] | None:
    """The URL with what might be a session id blanked, and the place where that stands; None if nothing might."""
    start = len(origin_of(url))
    if not _DIGIT_OR_VALUE.search(url, start):
        return None
    token = _SESSION_VALUE.search(url, start) or _TOKEN.search(url.partition("?")[0], start)
    token = token or _MIXED_VALUE.search(url, start) or _LAST_LONG_VALUE.search(url, start)
    if token is None:
        return None
    before = url[start : token.start("token")]
    place = re.split(r"[?&;]", before)[-1] if before.endswith("=") else _NUMBER.sub("#", before)
    return f"{url[:start]}{before}*{url[token.end('token') :]}", f"{host_of(url)} {place}"


def pattern_of(url: str, referrer: str | None) -> Pattern:
    host = host_of(url)
    target = url[len(origin_of(url)) :]
    path, _, query = target.partition("?")
    section = host + _section(path)
    if repeats(url) and _repeats_more(url, referrer):
        return Pattern(Trap.REPEATING, section)
    if referrer and host != host_of(referrer) and (domain := shared_domain(hostname_of(url), hostname_of(referrer))):
        return Pattern(Trap.SUBDOMAIN, domain)
    if _DATE.search(target):
        return Pattern(Trap.DATE, host + _NUMBER.sub("#", "/".join(path.split("/")[:2])))
    if _DIGIT_OR_VALUE.search(target) and _TOKEN.search(target):
        return Pattern(Trap.TOKEN, host if "=" in target else section)
    if not query:
        return Pattern(_path_trap(url, referrer or ""), section)
    if referrer and _changes_a_filter(url, referrer):
        return filters_at(url)
    if path.count("/") > 1 and url.partition("?")[0] == referrer:  # Paging or sorting a path's filters.
        return Pattern(Trap.SUBPATH, section)
    names = sorted({parameter.partition("=")[0] for parameter in query.split("&")})
    return Pattern(Trap.QUERY, f"{section}…?{'&'.join(names)}")


def filters_at(url: str) -> Pattern:
    """The pattern of the other views of the list at this URL."""
    path = path_of(url)
    return Pattern(Trap.FILTER, host_of(url) + (_NUMBER.sub("#", path) if "?" in url else _section(path)))


def name_of_cut(url: str, pattern: Pattern, reason: Skip | None) -> str | None:
    """The pattern with which a URL was cut, for the user. None if no page can have been lost to it."""
    if reason is Skip.SESSION_ID and (token := without_token(url)):
        return None if _WAY_BACK.search(token[1]) else f"session ids at {token[1]}"
    return str(pattern)


def _section(path: str) -> str:
    return _NUMBER.sub("#", path[: path.find("/", 1) + 1] or "/")


def _parts(url: str) -> list[str]:
    path, _, query = url[len(origin_of(url)) + 1 :].partition("?")
    return [part for part in (*path.split("/"), *query.split("&")) if part and not part.isdecimal()]


def _repetitions(url: str) -> int:
    parts = _parts(url)
    return len(parts) - len(set(parts))


def _segments(url: str) -> int:
    return url.partition("?")[0].count("/") - 2


def _repeats_more(url: str, referrer: str | None) -> bool:
    """The pages within /new-york/new-york/new-york/ repeat no more than it does."""
    if referrer is None:
        return False
    return _repetitions(url) > _repetitions(referrer) or _segments(url) > max(_segments(referrer), _MANY_SEGMENTS)


def _path_trap(url: str, referrer: str) -> Trap:
    own, other = url.split("/")[3:], referrer.split("/")[3:]
    if other and url.startswith(referrer) and not url[len(referrer) :].isdecimal():
        words = [segment for segment in own if segment and not segment.isdecimal()]
        lengthens_name = len(own) == len(other) and bool(other[-1])
        if lengthens_name or len(own) >= _DEEP_PATH or len(set(words)) < len(words):
            return Trap.NESTED
    shorter, longer = sorted(([*filter(None, own)], [*filter(None, other)]), key=len)
    if len(longer) < 3 or len(longer) != len(shorter) + 1 or own[0] != other[0]:
        return Trap.PLAIN
    changed = set(longer) - set(shorter)
    if len(changed) != 1 or _NUMBER.search(changed.pop()):
        return Trap.PLAIN
    # A folder and its files differ at the end; only filters come and go in the middle.
    return Trap.SUBPATH if longer[:-1] == shorter else Trap.FILTER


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
