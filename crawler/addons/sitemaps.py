"""Finds a site's sitemaps and offers their pages, once its links have run out."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.signalmanager import SignalManager
from scrapy.spiders import Rule

from crawler.config.options import Options
from crawler.core.errors import FetchError
from crawler.core.root import crawl_of
from crawler.core.signals import sitemap_read
from crawler.core.urls import origin_of
from crawler.extract.parsed import Listing
from crawler.frontier.context import lease_of
from crawler.frontier.entry import Entry, Kind, Tier
from crawler.frontier.frontier import Frontier
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Lease
from crawler.frontier.robots_cache import RobotsCache
from crawler.policy.admission import Admission
from crawler.rules import PageLinks, rule_for
from crawler.workers.pool import Pool

logger = logging.getLogger(__name__)

_DEEPEST_INDEX = 5
_URLS_AT_ONCE = 2_000
_RECHECK_DELAY = 0.05


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["EXTENSIONS"].set(Sitemaps, 100, "addon")
        settings["SPIDER_MIDDLEWARES"].set(SitemapMiddleware, 100, "addon")
        settings["DOWNLOADER_MIDDLEWARES"].set(SitemapsFirstMiddleware, 110, "addon")


class Sitemaps:
    def __init__(
        self,
        options: Options,
        rules: Sequence[Rule],
        frontier: Frontier,
        intake: Intake,
        admission: Admission,
        robots: RobotsCache,
        pool: Pool,
        signals: SignalManager,
    ) -> None:
        self._options = options
        self._rules = rules
        self._frontier = frontier
        self._intake = intake
        self._admission = admission
        self._robots = robots
        self._pool = pool
        self._signals = signals
        self._origins: set[str] = set()
        # Their dates decide which pages are due, so pages wait for the sitemaps instead of the other way round.
        self.go_first = options.revisit_after == "auto"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        rules = crawl.spider.rules
        # A user's own link extractor may go by where a link stands, which a sitemap cannot say.
        follows_all = any(isinstance(rule.link_extractor, PageLinks) for rule in rules)
        if crawl.options.sitemaps == "auto" and not (follows_all and crawl.admission.depth_limit is None):
            raise NotConfigured
        frontier = crawl.frontier, crawl.intake, crawl.admission, crawl.robots
        return cls(crawl.options, rules, *frontier, crawl.pool, crawl.signals)

    async def discover(self, lease: Lease) -> None:
        """Offer the sitemaps of the page's origin. Its robots.txt is known by now."""
        is_way_in = lease.entry.is_seed or (self._options.scope == "domain" and lease.entry.kind is Kind.PAGE)
        if is_way_in and (origin := origin_of(lease.url)) not in self._origins:
            self._origins.add(origin)
            rules = self._robots.rules(origin)
            await self._offer_sitemaps([*(rules.sitemaps if rules else ()), f"{origin}/sitemap.xml"], 1, None)

    async def read(self, response: Response, depth: int) -> None:
        try:
            listing: Listing = await self._pool.run(
                "crawler.extract.sitemap:parse_sitemap", response.body, response.url
            )
        except FetchError as error:
            logger.warning("Cannot read the sitemap %s: %s", response.url, error)
            return
        if listing.cut:
            logger.warning("The sitemap %s is cut at the limit, after %d URLs", response.url, len(listing.pages))
        await self._signals.send_catch_log_async(sitemap_read, listing=listing)
        if depth < _DEEPEST_INDEX:
            await self._offer_sitemaps(listing.sitemaps, depth + 1, response.url)
        by_rule: dict[int | None, list[str]] = {}
        for url in listing.pages:
            by_rule.setdefault(rule_for(self._rules, url), []).append(url)
        for rule, urls in by_rule.items():
            if rule is not None:
                await self._offer_pages(Entry("", 1, response.url, Tier.LISTED, rule=rule), urls)

    async def _offer_pages(self, model: Entry, urls: list[str]) -> None:
        for start in range(0, len(urls), _URLS_AT_ONCE):
            await self._intake.offer_like(model, urls[start : start + _URLS_AT_ONCE])
            await asyncio.sleep(0)  # Downloads go on meanwhile.

    async def _offer_sitemaps(self, urls: list[str], depth: int, referrer: str | None) -> None:
        tier = Tier.NEEDED if self.go_first else Tier.LISTED
        entries = [
            Entry(url, depth, referrer, tier, Kind.SITEMAP, skip=self._admission.hazard(url), tag="sitemap")
            for url in dict.fromkeys(urls)
        ]
        waiting = await self._intake.offer(entries)
        if self.go_first:
            self._frontier.wait_for(waiting)


class SitemapMiddleware:
    def __init__(self, sitemaps: Sitemaps) -> None:
        self._sitemaps = sitemaps

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if sitemaps := crawler.get_extension(Sitemaps):
            return cls(sitemaps)
        raise NotConfigured

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and 200 <= response.status < 300 and (lease := lease_of(response)):
            if lease.entry.kind is Kind.SITEMAP:
                await self._sitemaps.read(response, lease.entry.depth)
            else:
                await self._sitemaps.discover(lease)
        async for item_or_request in result:
            yield item_or_request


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
