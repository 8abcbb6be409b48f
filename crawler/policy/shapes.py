"""What a URL's spelling says about the kind of trap that it might belong to."""

import re
from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from crawler.urls import host_of, origin_of

_MOST_SEGMENTS = 24
_MOST_REPEATS = 3
_DEEP_PATH = 8

# Letters and digits in turn, as no word or serial number has them; a UUID; or a very long number.
_TOKEN = re.compile(
    r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{12,}|(?<==)[a-z\d]{24,}(?![^&])"
    r"|(?<![a-z\d%])(?=[a-z\d]{8})(?:[a-z]*+\d++[a-z]++\d[a-z\d]*|(?=\d*+[a-f])(?=[a-f]*+\d)[a-f\d]++\b)",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"/\d{4}[-/_]w?\d\d?(?:[-/_]\d\d?)?/?(?:\.\w+)?(?:$|\?)|=\d{4}(?:-|/|%2f)w?\d\d?\b|[=/](?:1[89]|2[01])\d\d[01]\d[0-3]\d\b(?!/\w)"
    r"|[?&](?:\w+_)?(?:year|month|week|day|date|ym)=|/(?:calendar|kalender|calendrier|agenda)\b(?![^?]*[a-z]-[a-z])",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+")
_VALUE_SEPARATOR = re.compile(r"[,+|]|%2C|%7C")


class Shape(StrEnum):
    NESTED = "growing paths"
    TOKEN = "random tokens"
    SUBDOMAIN = "subdomains"
    DATE = "dates"
    FILTER = "filters"
    QUERY = "queries"
    PLAIN = "pages"


class Pattern(NamedTuple):
    """URLs that are judged together."""

    shape: Shape
    where: str

    def __str__(self) -> str:
        return f"{self.shape} under {self.where}"


def repeats(url: str) -> bool:
    """Spot URLs that grow because a relative link resolves ever deeper, or a parameter is added again."""
    if url.count("/") + url.count("&") <= _MOST_REPEATS + 2 and "?" not in url:
        return False
    path, _, query = url[len(origin_of(url)) + 1 :].partition("?")
    segments = path.split("/")
    parts = [part for part in (*segments, *query.split("&")) if not part.isdecimal()]
    if len(segments) > _MOST_SEGMENTS:
        return True
    return len(parts) - len(set(parts)) >= _MOST_REPEATS and max(Counter(parts).values()) > _MOST_REPEATS


def without_token(url: str) -> tuple[str, str] | None:
    """The URL with its random tokens blanked, and the place where they stand; None if it has none."""
    origin = origin_of(url)
    token = _TOKEN.search(url, len(origin))
    if token is None:
        return None
    before = url[len(origin) : token.start()]
    place = re.split(r"[?&;]", before)[-1] if before.endswith("=") else _NUMBER.sub("#", before)
    return origin + _TOKEN.sub("*", url[len(origin) :]), f"{host_of(url)} {place}"


def pattern_of(url: str, referrer: str | None) -> Pattern:
    host = host_of(url)
    target = url[len(origin_of(url)) :]
    path, _, query = target.partition("?")
    section = host + _NUMBER.sub("#", path[: path.find("/", 1) + 1] or "/")
    if referrer and (domain := _shared_domain(host, host_of(referrer))):
        return Pattern(Shape.SUBDOMAIN, domain)
    if _DATE.search(target):
        return Pattern(Shape.DATE, host + _NUMBER.sub("#", "/".join(path.split("/")[:2])))
    if _TOKEN.search(target):
        return Pattern(Shape.TOKEN, host if "=" in target else section)
    if query:
        if referrer and _is_refinement(url, referrer):
            return Pattern(Shape.FILTER, host + _NUMBER.sub("#", path))
        if path.count("/") > 1 and url.partition("?")[0] == referrer:  # Paging or sorting a path's filters.
            return Pattern(Shape.FILTER, section)
        names = sorted({parameter.partition("=")[0] for parameter in query.split("&")})
        return Pattern(Shape.QUERY, f"{section}…?{'&'.join(names)}")
    if referrer and url.startswith(referrer) and _is_nesting(path, url[len(referrer) :]):
        return Pattern(Shape.NESTED, section)
    if referrer and max(path.count("/"), referrer.count("/") - 2) > 2 and _is_refinement(url, referrer):
        return Pattern(Shape.FILTER, section)
    return Pattern(Shape.PLAIN, section)


def _shared_domain(host: str, other: str) -> str | None:
    """The last two labels are enough to group by, and no suffix list need be loaded for them."""
    domain = host.split(".")[-2:]
    return ".".join(domain) if host != other and domain == other.split(".")[-2:] else None


def _is_nesting(path: str, added: str) -> bool:
    words = [segment for segment in path.split("/") if segment and not segment.isdecimal()]
    return not added.isdecimal() and (path.count("/") >= _DEEP_PATH or len(set(words)) < len(words))


def _is_refinement(url: str, referrer: str) -> bool:
    """Whether the link adds, drops or flips one of several filters."""
    path, _, query = url.partition("?")
    referrer_path, _, referrer_query = referrer.partition("?")
    if not query:
        segments, referrer_segments = path.split("/"), referrer_path.split("/")
        changed = set(segments) ^ set(referrer_segments)
        return segments[:4] == referrer_segments[:4] and len(changed) == 1 and not _NUMBER.search(changed.pop())
    own, other = _filters(query), _filters(referrer_query)
    if path != referrer_path or len(own) < 2 or len(own - other) > 1 or len(other - own) > 1:
        return False
    counts_on = any(re.search(r"=(?![01]$)\d+$", added) for added in own - other)
    return len(own) != len(other) or (len(own) > 2 and not counts_on)


def _filters(query: str) -> set[str]:
    pairs = (parameter.partition("=") for parameter in query.split("&") if parameter)
    return {f"{name}={value}" for name, _, values in pairs for value in _VALUE_SEPARATOR.split(values)}
