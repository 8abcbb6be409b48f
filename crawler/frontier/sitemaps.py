"""Finds a site's sitemaps and offers their pages, once its links have run out."""

import asyncio
import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.config.options import Options
from crawler.core.errors import FetchError
from crawler.core.urls import origin_of
from crawler.extract.parsed import Listing
from crawler.frontier.entry import Entry, Kind, Tier
from crawler.frontier.intake import Intake, admission
from crawler.frontier.lease import Lease, lease_of
from crawler.frontier.leases import Leases
from crawler.frontier.robots_cache import RobotsCache
from crawler.frontier.scheduler import request_makers
from crawler.policy.robots import Robots
from crawler.rules import PageLinks, rule_for
from crawler.services import service
from crawler.workers.pool import Pool

logger = logging.getLogger(__name__)

# A signal, with the `listing`.
sitemap_read = object()

_DEEPEST_INDEX = 5
_URLS_AT_ONCE = 2_000


class SitemapMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._options = service(crawler, Options)
        self._intake = service(crawler, Intake)
        self._admission = service(crawler, admission)
        self._robots = service(crawler, RobotsCache)
        self._pool = service(crawler, Pool)
        self._rules = getattr(crawler.spider, "rules", ())
        self._signals = crawler.signals
        self._leases = service(crawler, Leases)
        self._origins: set[str] = set()
        self.go_first = False  # Whether pages wait for the sitemaps, instead of the other way round.
        # A user's own link extractor may go by where a link stands, which a sitemap cannot say.
        follows_all = any(isinstance(rule.link_extractor, PageLinks) for rule in self._rules)
        by_default = follows_all and self._intake.depth_limit is None
        if self._options.sitemaps == "no" or (self._options.sitemaps == "auto" and not by_default):
            raise NotConfigured
        service(crawler, request_makers)[Kind.SITEMAP] = self._request

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        if response.request and (lease := lease_of(response.request)):
            self.discover(lease)

    def discover(self, lease: Lease) -> None:
        """Offer the sitemaps of the page's origin, once its robots.txt is known."""
        is_way_in = lease.entry.is_seed or (self._options.scope == "domain" and lease.entry.kind is Kind.PAGE)
        if is_way_in and (origin := origin_of(lease.url)) not in self._origins:
            self._origins.add(origin)
            cached = self._robots.get(origin)
            named = cached.answer.sitemaps if cached and isinstance(cached.answer, Robots) else []
            self._offer_sitemaps([*named, f"{origin}/sitemap.xml"], depth=1, referrer=None)

    def _request(self, entry: Entry) -> Request:
        return Request(entry.url, self._read, meta={"verbatim_url": True})

    async def _read(self, response: Response) -> None:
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
        if (depth := response.meta["depth"]) < _DEEPEST_INDEX:
            self._offer_sitemaps(listing.sitemaps, depth + 1, response.url)
        by_rule: dict[int | None, list[str]] = {}
        for url in listing.pages:
            by_rule.setdefault(rule_for(self._rules, url), []).append(url)
        for rule, urls in by_rule.items():
            if rule is not None:
                await self._offer_pages(Entry("", 1, response.url, Tier.LISTED, rule=rule), urls)

    async def _offer_pages(self, model: Entry, urls: list[str]) -> None:
        for start in range(0, len(urls), _URLS_AT_ONCE):
            self._intake.offer_like(model, urls[start : start + _URLS_AT_ONCE])
            await asyncio.sleep(0)  # Downloads go on meanwhile.

    def _offer_sitemaps(self, urls: list[str], depth: int, referrer: str | None) -> None:
        waiting = self._intake.offer(
            [
                Entry(
                    url,
                    depth,
                    referrer,
                    Tier.NEEDED if self.go_first else Tier.LISTED,
                    Kind.SITEMAP,
                    skip=self._admission.hazard(url),
                    tag="sitemap",
                )
                for url in dict.fromkeys(urls)
            ]
        )
        if self.go_first:
            self._leases.awaited.update(entry.key for entry in waiting)
