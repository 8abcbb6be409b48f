"""Reads an answer for the signs of a host that is down or overloaded."""

import re
from datetime import UTC, datetime
from urllib.parse import unquote

from scrapy import Request
from scrapy.http import Response

from crawler.core.headers import header
from crawler.core.urls import host_of, origin_of, path_of, web_url
from crawler.extract.parsed import Parsed
from crawler.fetch.redirects import TEMPORARY, location_of
from crawler.policy.doubtful_answers import Sign
from crawler.policy.pace import retry_after
from crawler.policy.verdicts import Verdict, is_bare, verdict_of
from crawler.policy.witnesses import Witnesses

NO_ANSWER = "no answer"
# Ends the mark of a redirect that sets a cookie, which may hold a flash message, as the answer to an action does.
WITH_MESSAGE = "? with a message"
THROTTLES = frozenset({429, 503})

_PAUSE_AFTER_429 = 1.0
_CACHE_HEADERS = (b"X-Cache", b"X-Cache-Status", b"X-Proxy-Cache", b"CF-Cache-Status", b"Cache-Status")
_CACHE_HIT = re.compile(r"hit|stale|updating", re.IGNORECASE)
_TICKET = re.compile(r"(?<=/)(?=[\w-]*\d)[\w-]{8,}/?$")
_SIGNS = {Verdict.UNAVAILABLE: Sign.UNAVAILABLE, Verdict.FAILED: Sign.FAILED, Verdict.NEEDS_LOGIN: Sign.LIKENESS}


def asked_wait(response: Response) -> float:
    """The seconds for which the response asks us to leave its host alone."""
    if response.status not in THROTTLES:
        return 0.0
    asked = retry_after(header(response, b"Retry-After"), header(response, b"Date"), datetime.now(UTC))
    return asked if asked is not None else _PAUSE_AFTER_429 if response.status == 429 else 0.0


def is_from_cache(response: Response) -> bool:
    has_age = header(response, b"Age").strip() not in {"", "0"}
    return has_age or any(_CACHE_HIT.search(header(response, name)) for name in _CACHE_HEADERS)


def mark_of_status(status: int | None) -> str:
    return f"HTTP {status}" if status else NO_ANSWER


def is_redirect_mark(mark: str) -> bool:
    return "://" in mark


def sign_of_answer(status: int, parsed: Parsed | None, *, is_detour: bool = False) -> tuple[Sign, str] | None:
    """The sign and mark of a doubtful answer; see `Doubt`. It `is_detour` if a temporary redirect led to it."""
    error = parsed.error if parsed else None
    verdict = verdict_of(status, error)
    if sign := _SIGNS.get(verdict):
        return Sign.DETOUR if is_detour and sign is Sign.LIKENESS else sign, error or mark_of_status(status)
    if verdict is Verdict.PAGE and parsed and parsed.fingerprints and (is_detour or is_bare(parsed)):
        return Sign.DETOUR if is_detour else Sign.LIKENESS, f"one text, {hash(tuple(parsed.fingerprints.gist)):x}"
    return None


def target_of(response: Response) -> str | None:
    location = location_of(response)
    return web_url(location, response.url) if location else None


def sign_of_redirect(request: Request, response: Response, witnesses: Witnesses) -> tuple[Sign, str] | None:
    """The sign and mark of a redirect. The mark is its target, without any copy of the requested path in it.

    A waiting room's ticket is left out too, but only once enough pages have worked: it may also be a page's id.
    """
    if not (target := target_of(response)):
        return None
    path, place = path_of(request.url).rstrip("/"), target.partition("?")[0]
    if host_of(target) == host_of(request.url) and path_of(target).rstrip("/") == path:
        return None  # Another spelling of the same page, or a test for cookies.
    if unquote(path) in unquote(unquote(target)):  # A query may escape the path once more, or not.
        place = place if host_of(target) == host_of(request.url) else place.removesuffix(path)
    elif not witnesses.are_enough:
        place = target
    elif response.status in TEMPORARY:
        place = origin_of(place) + _TICKET.sub("*", path_of(place))
    has_message = b"Set-Cookie" in response.headers
    return Sign.DETOUR if response.status in TEMPORARY else Sign.LIKENESS, place + WITH_MESSAGE * has_message


def leads_back(response: Response, referrer: str | None) -> bool:
    """Whether a redirect returns to the page that has the link, whatever the query."""
    target = target_of(response)
    return bool(target and referrer and target.partition("?")[0] == referrer.partition("?")[0])
