"""Keeps a worker in touch with the others: it hears their news, shows that it lives, and notices their deaths."""

import asyncio
import atexit
import logging
import time
from contextlib import suppress

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.core.errors import CrawlError
from crawler.core.wording import counted
from crawler.fetch.outages import Outages
from crawler.frontier.backends.redis.job import SharedJob
from crawler.frontier.backends.redis.lanes import SharedLanes
from crawler.frontier.backends.redis.link import EVERY_HOST, Link
from crawler.frontier.backends.redis.shelf import SharedShelf
from crawler.frontier.job import Job
from crawler.frontier.lanes import Lane, Lanes
from crawler.frontier.leases import Leases
from crawler.frontier.shelf import Shelf
from crawler.frontier.visited import Visited
from crawler.run.outcome import Outcome
from crawler.services import provide, service

logger = logging.getLogger(__name__)

_BEATS_PER_TIMEOUT = 10


class Worker:
    def __init__(self, crawler: Crawler, url: str, crawl_id: str) -> None:
        """Join the crawl, and put the shared parts of the frontier in the place of the local ones."""
        self._crawler = crawler
        self._timeout = crawler.settings.getfloat("WORKER_TIMEOUT")
        self._outcome = service(crawler, Outcome)
        self._link = Link(
            url,
            crawl_id,
            worker_timeout=self._timeout,
            outage_limit=crawler.settings.getfloat("REDIS_OUTAGE_LIMIT"),
            on_failure=self._outcome.abort,
        )
        self._job = SharedJob(crawler, self._link)
        self._lanes = SharedLanes(crawler, self._link)
        self._tasks: list[asyncio.Task[None]] = []
        provide(crawler, self._link)
        provide(crawler, self._job, Job)
        provide(crawler, self._lanes, Lanes)
        provide(crawler, SharedShelf(crawler), Shelf)
        self._link.on_queued = lambda: asyncio.get_running_loop().call_soon(self._flush)
        self._link.on_out_of_step = self._start_afresh
        self._lanes.on_wait = self._judge_wait
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)
        # A crawl that is refused while its components are built sends no signal.
        atexit.register(self._link.close)

    def _start(self) -> None:
        logger.info("Working on the crawl %s, through %s", self._link.crawl_id, self._link.server)
        self._tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._beat())]

    def _stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        with suppress(CrawlError):
            pages = self._job.store.tally().counted
            self._crawler.stats.set_value("advice/shared", f"Pages of {self._link.crawl_id}, by all workers: {pages:,}")

    async def _listen(self) -> None:
        with suppress(CrawlError):  # It has stopped the crawl already.
            async for hosts in self._link.news():
                if EVERY_HOST in hosts:
                    await self._look_around()
                else:
                    self._lanes.hear(hosts)

    async def _beat(self) -> None:
        with suppress(CrawlError):
            while True:
                await asyncio.sleep(self._timeout / _BEATS_PER_TIMEOUT)
                await self._job.hear_of_seed()
                self._job.store.tally()  # Any call is a sign of life, and this one waits out an outage.
                # After an outage the others need time to show that they live.
                is_settled = time.monotonic() > self._link.back_since + self._timeout / 2
                if is_settled and (dead := self._link.call("dismiss_dead")):
                    logger.warning("Taking over from %s", counted(dead, "silent worker"))
                if not service(self._crawler, Leases).open:  # In case that the news has stopped without a sign.
                    self._lanes.wake(self._job.store.hosts())
                    self._lanes.on_due(time.monotonic())

    async def _look_around(self) -> None:
        await self._job.hear_of_seed()
        self._lanes.hear(self._job.store.hosts())
        self._lanes.on_due(time.monotonic())  # The crawl may be over.

    def _flush(self) -> None:
        with suppress(CrawlError):
            self._link.flush()

    def _start_afresh(self) -> None:
        logger.warning("Out of step with %s: the pages in hand will be fetched again", self._link.server)
        service(self._crawler, Visited).forget()

    def _judge_wait(self, lane: Lane, seconds: float) -> None:
        """A wait that our own pace does not explain is a Retry-After that another worker was given."""
        outages = service(self._crawler, Outages)
        if seconds > max(outages.limit, lane.pace.gap(time.monotonic()), 1):
            lane.health.has_answered = True
            outages.give_up(lane, f"it asks us to stay away for {seconds:,.0f} s")
