"""Joins sitemaps to the crawl: its middlewares find the first page of each site, and hand over each sitemap."""

import time
from collections.abc import AsyncIterator, Callable
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addons.sitemaps.sitemaps import Sitemaps
from crawler.core.headers import type_and_charset
from crawler.core.media import is_listing
from crawler.core.root import crawl_of
from crawler.frontier.context import lease_of, unwatched
from crawler.frontier.entry import Kind
from crawler.frontier.frontier import Frontier
from crawler.frontier.logins import is_login
from crawler.frontier.requests import no_output

_RECHECK_DELAY = 0.05


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["EXTENSIONS"].set(Sitemaps, 100, "addon")
        settings["SPIDER_MIDDLEWARES"].set(SitemapMiddleware, 100, "addon")
        settings["DOWNLOADER_MIDDLEWARES"].set(SitemapsFirstMiddleware, 110, "addon")
        # It sees a response after the redirects, and before the parse.
        settings["DOWNLOADER_MIDDLEWARES"].set(SeedListingMiddleware, 590, "addon")


class SeedListingMiddleware:
    """Turns a seed that is a list of pages into a sitemap, which is no record and uses none of the page limit."""

    def __init__(self, is_for_a_record: Callable[[Request], bool]) -> None:
        self._is_for_a_record = is_for_a_record

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = crawl_of(crawler).spider
        if not spider.follows_listings:
            raise NotConfigured
        return cls(spider.reads_pages_only)

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = lease_of(request)
        if lease and lease.entry.is_seed and response.status == 200:
            media_type = type_and_charset(response)[0]
            if is_listing(response.body, media_type, response.url) and self._is_ours(request):
                lease.entry.kind, request.callback = Kind.SITEMAP, no_output
        return response

    def _is_ours(self, request: Request) -> bool:
        """A subclass's own callback gets the file that it asked for."""
        return self._is_for_a_record(request.replace(errback=unwatched(request.errback)))


class SitemapMiddleware:
    def __init__(self, sitemaps: Sitemaps) -> None:
        self._sitemaps = sitemaps

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if sitemaps := crawler.get_extension(Sitemaps):
            return cls(sitemaps)
        raise NotConfigured

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        lease = lease_of(response) if response and 200 <= response.status < 300 else None
        if response and lease and lease.entry.kind is Kind.SITEMAP:
            await self._sitemaps.read(response, lease)
        logs_in = False
        try:
            async for item_or_request in result:
                logs_in |= isinstance(item_or_request, Request) and is_login(item_or_request)
                yield item_or_request
        finally:  # Also if the callback raises.
            if lease and lease.entry.kind is not Kind.SITEMAP and self._sitemaps.is_first_of_origin(lease):
                if logs_in:
                    self._sitemaps.wait_for_login(lease)
                else:
                    await self._sitemaps.discover(lease)


class SitemapsFirstMiddleware:
    """Holds a page back until its site's sitemaps have been read."""

    def __init__(self, sitemaps: Sitemaps, frontier: Frontier) -> None:
        self._sitemaps = sitemaps
        self._frontier = frontier

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (sitemaps := crawler.get_extension(Sitemaps)) and sitemaps.go_first:
            return cls(sitemaps, crawl_of(crawler).frontier)
        raise NotConfigured

    async def process_request(self, request: Request) -> Request | None:
        lease = lease_of(request)
        if not (lease and lease.entry.kind is Kind.PAGE):
            return None
        await self._sitemaps.discover(lease)
        if not self._frontier.is_waiting_for_needed:
            return None
        lease.not_before = time.monotonic() + _RECHECK_DELAY
        return request.copy()
