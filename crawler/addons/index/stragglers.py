"""When the links have run out: checks the known pages that none led to, then lets the waiting records go."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured

from crawler.addons.index.index import Index
from crawler.addons.index.originals import Originals
from crawler.core.errors import CrawlError
from crawler.frontier.entry import Entry, Tier
from crawler.frontier.intake import Intake
from crawler.frontier.job import Job
from crawler.frontier.lanes import Lanes
from crawler.items import Page
from crawler.rules import PageLinks, rule_for
from crawler.run.outcome import Outcome
from crawler.services import service

_PROBES = 5


class Stragglers:
    def __init__(self, crawler: Crawler) -> None:
        self._index = service(crawler, Index)
        if self._index.is_new:
            raise NotConfigured
        self._job = service(crawler, Job)
        self._intake = service(crawler, Intake)
        self._lanes = service(crawler, Lanes)
        self._outcome = service(crawler, Outcome)
        self._rules = getattr(crawler.spider, "rules", ())
        self._page_limit = crawler.settings.getint("CLOSESPIDER_PAGECOUNT")
        self._stages = [self._probe, self._offer_known, service(crawler, Originals).release]
        self._task: asyncio.Task[None] | None = None
        self._is_busy = False
        crawler.signals.connect(self._go_on, signals.spider_idle)
        crawler.signals.connect(self._note_record, signals.item_scraped)
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _go_on(self) -> None:
        if self._stages and not self._is_busy:
            self._is_busy = True
            self._task = asyncio.create_task(self._run_stage())
        if self._is_busy:
            raise DontCloseSpider

    async def _run_stage(self) -> None:
        try:
            with suppress(CrawlError):  # It has stopped the crawl already.
                await self._stages.pop(0)()
        finally:
            self._is_busy = False
            self._lanes.on_due(time.monotonic())

    async def _probe(self) -> None:
        """With every seed down, a few known pages show whether the rest of the site is up."""
        if not (self._outcome.seed_fetched or self._job.replaces_output):
            alive = (
                entry
                for entry in chain.from_iterable(self._known())
                if entry.referrer and not self._lanes[entry.host].health.given_up
            )
            self._intake.offer(list(islice(alive, _PROBES)))

    async def _note_record(self, item: object) -> None:
        if not self._outcome.seed_fetched and isinstance(item, Page) and item.error is None:
            self._outcome.fail(f"no seed could be fetched: {self._outcome.seed_failure}; known pages were checked")
            await self._outcome.mark_seed_fetched()

    async def _offer_known(self) -> None:
        is_spent = 0 < self._page_limit <= self._job.store.tally().counted
        for entries in self._known() if self._outcome.seed_fetched and not is_spent else ():
            self._intake.offer(entries)
            await asyncio.sleep(0)  # Downloads go on meanwhile.

    def _known(self) -> Iterator[list[Entry]]:
        """Those that this crawl's rules admit. The others stay in the index as they are."""
        for rows in self._index.reader.pages_to_check(self._index.crawl):
            entries = []
            for _, url, depth, referrer, seeds in rows:
                rule = rule_for(self._rules, url)
                # A user's own link extractor may go by where a link stands, which the index cannot say.
                if rule is None or not isinstance(self._rules[rule].link_extractor, PageLinks):
                    continue
                if self._intake.depth_limit is None or seeds == self._index.seeds:  # A depth counts from its seeds.
                    entry = Entry(url, max(depth, 1), referrer, Tier.LISTED, rule=rule)
                    self._intake.judge(entry)
                    entries.append(entry)
            yield [entry for entry in entries if entry.skip is None]

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
