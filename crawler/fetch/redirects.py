"""Follows redirects as a browser does. Each hop goes back to the scheduler for its rules and its turn."""

import re
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.core.errors import FetchError
from crawler.core.urls import origin_of, route_of, web_url
from crawler.frontier.hops import Hops
from crawler.frontier.lease import lease_of
from crawler.services import service

# A signal, with the `request`, the server's `response` and the `target` to which the page's scripts went on.
script_redirected = object()

_REDIRECTS = frozenset({301, 302, 303, 307, 308})


class RedirectMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("REDIRECT_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._hops = service(crawler, Hops)
        self._most_hops = crawler.settings.getint("REDIRECT_MAX_TIMES")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Request | None:
        lease = lease_of(request)
        if not (lease and request.method == "GET" and (target := self._hops.known_target(lease))):
            return None
        self._hops.redirect(lease, target, HTTPStatus.FOUND.value, changes_state=False)
        return next_hop(request, target, HTTPStatus.FOUND)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        lease = lease_of(request)
        location = location_of(response)
        if not location or self._is_for_the_callback(request, response):
            if lease and lease.hops:
                self._hops.arrive(lease)
            return response
        target = web_url(location, request.url)
        if target is None:
            raise FetchError("redirect to a URL that is not http(s)", status=response.status)
        if lease:
            target += route_of(request.url)  # As in a browser, a hash route outlives the redirect.
            changes_state = b"Set-Cookie" in response.headers or request.method not in {"GET", "HEAD"}
            self._hops.redirect(lease, target, response.status, changes_state=changes_state)
        elif len(request.meta.get("redirect_urls", ())) >= self._most_hops:
            raise FetchError("too many redirects", status=response.status)
        self._crawler.stats.inc_value("fetched/redirects")
        return next_hop(request, target, response.status)

    def _is_for_the_callback(self, request: Request, response: Response) -> bool:
        meta = request.meta
        handled = meta.get("handle_httpstatus_list") or getattr(self._crawler.spider, "handle_httpstatus_list", ())
        return bool(meta.get("dont_redirect") or meta.get("handle_httpstatus_all") or response.status in handled)


def location_of(response: Response) -> str | None:
    """Where the response redirects to, as it spells it."""
    location = response.headers.get(b"Location") if response.status in _REDIRECTS else None
    if not location:
        return None
    try:
        return location.decode()
    except UnicodeDecodeError:  # A browser sends such bytes back as they came.
        return re.sub(rb"[\x80-\xff]+", lambda run: quote_from_bytes(run[0]).encode(), location).decode()


def next_hop(request: Request, target: str, status: int) -> Request:
    meta = {
        **request.meta,
        "verbatim_url": True,
        "redirect_urls": [*request.meta.get("redirect_urls", ()), request.url],
    }
    headers = request.headers.copy()
    dropped = ["Cookie"]
    changes: dict[str, Any] = {}
    if origin_of(target) != origin_of(request.url):
        dropped += ["Authorization", "Referer"]
        changes["cookies"] = None
        if meta.pop("_scheme_proxy", False):  # The environment's proxy is chosen for each scheme and host.
            meta.pop("proxy", None)
            dropped.append("Proxy-Authorization")
    if (status == 303 and request.method != "HEAD") or (status in {301, 302} and request.method == "POST"):
        changes |= {"method": "GET", "body": b""}
        dropped += ["Content-Type", "Content-Length"]
    for name in dropped:
        headers.pop(name, None)
    hop: Request = request.replace(url=target, meta=meta, headers=headers, **changes)
    return hop
