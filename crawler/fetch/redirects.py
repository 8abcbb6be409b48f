"""Follows redirects as a browser does. Each hop goes back to the scheduler for its rules and its turn."""

import re
from http import HTTPStatus
from typing import Self
from urllib.parse import quote_from_bytes

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from crawler.config.settings import is_enabled
from crawler.core.compat import forget_environment_proxy
from crawler.core.errors import FetchError
from crawler.core.root import crawl_of
from crawler.core.urls import origin_of, route_of, web_url
from crawler.frontier.context import context_of, lease_of, with_url
from crawler.frontier.lease import Lease
from crawler.frontier.redirects import Redirects

TEMPORARY = frozenset({302, 303, 307})
_REDIRECTS = TEMPORARY | {301, 308}


class RedirectMiddleware:
    def __init__(self, redirects: Redirects, spider: Spider, stats: StatsCollector) -> None:
        self._redirects = redirects
        self._spider = spider
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not is_enabled(crawler.settings, "REDIRECT_ENABLED"):
            raise NotConfigured
        crawl = crawl_of(crawler)
        return cls(crawl.redirects, crawl.spider, crawl.stats)

    async def process_request(self, request: Request) -> Request | None:
        lease = lease_of(request)
        if not (lease and lease.hops):
            return None
        if _may_have_met_an_outage(lease, request):
            self._redirects.start_again(lease)
            return _first_hop(request)
        if not (request.method == "GET" and (target := await self._redirects.known_target(lease))):
            return None
        await self._redirects.follow(lease, target, HTTPStatus.FOUND.value, changes_state=False)
        return next_hop(request, target, HTTPStatus.FOUND)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        lease = lease_of(request)
        location = location_of(response)
        if not location or self._is_for_the_callback(request, response):
            if lease and lease.hops:
                await self._redirects.arrive(lease)
            return response
        target = web_url(location, request.url)
        if target is None:
            raise FetchError("redirect to a URL that is not http(s)", status=response.status)
        if lease:
            target += route_of(request.url)  # As in a browser, a hash route outlives the redirect.
            changes_state = b"Set-Cookie" in response.headers or request.method not in {"GET", "HEAD"}
            await self._redirects.follow(lease, target, response.status, changes_state=changes_state)
            if not _can_start_again(lease):
                lease.detoured_at = None
            elif response.status in TEMPORARY and (turn := context_of(request).turn):
                lease.detoured_at = lease.detoured_at or turn.start
        elif len(request.meta.get("redirect_urls", ())) >= self._redirects.most_hops:
            raise FetchError("too many redirects", status=response.status)
        self._stats.inc_value("fetched/redirects")
        return next_hop(request, target, response.status)

    def _is_for_the_callback(self, request: Request, response: Response) -> bool:
        meta = request.meta
        handled = [*meta.get("handle_httpstatus_list", ()), *getattr(self._spider, "handle_httpstatus_list", ())]
        return bool(meta.get("dont_redirect") or meta.get("handle_httpstatus_all") or response.status in handled)


def _may_have_met_an_outage(lease: Lease, request: Request) -> bool:
    """A site that is down may send every URL to one notice. It is then the URL that is to be tried again."""
    turn = context_of(request).turn
    if lease.detoured_at is None or lease.may_have_acted or turn is None:
        return False
    return max(lease.not_before, turn.host.health.recovered_at) > lease.detoured_at


def _can_start_again(lease: Lease) -> bool:
    """A form must not be posted twice, and a hop to another origin has dropped the request's credentials."""
    is_one_origin = all(origin_of(url) == origin_of(lease.entry.url) for url in lease.hops)
    return is_one_origin and not lease.entry.tag


def _first_hop(request: Request) -> Request:
    first = with_url(request, request.meta["redirect_urls"][0])
    for key in ("redirect_urls", "redirect_reasons", "redirect_times"):
        del first.meta[key]
    first.headers.pop("Cookie", None)
    return first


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
    hop = with_url(request, target)
    hop.meta["redirect_urls"] = [*request.meta.get("redirect_urls", ()), request.url]
    hop.meta["redirect_reasons"] = [*request.meta.get("redirect_reasons", ()), status]
    hop.meta["redirect_times"] = len(hop.meta["redirect_urls"])
    hop.cookies = {}  # They are in the jar by now, where the redirect may have replaced them.
    dropped = ["Cookie"]
    if origin_of(target) != origin_of(request.url):
        dropped += ["Authorization", "Referer"]
        forget_environment_proxy(hop)
    if (status == 303 and request.method != "HEAD") or (status in {301, 302} and request.method == "POST"):
        hop = hop.replace(method="GET", body=b"")
        dropped += ["Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location"]
    for name in dropped:
        hop.headers.pop(name, None)
    return hop
