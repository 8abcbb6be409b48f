"""Pauses a host that has gone down, and tries it again until it is back or given up."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.config.options import Options
from crawler.core.errors import FetchError
from crawler.core.notes import note_key
from crawler.core.urls import host_of
from crawler.frontier.job import Job
from crawler.frontier.lanes import Lane, Lanes
from crawler.frontier.records import header
from crawler.policy.pace import retry_after
from crawler.run.outcome import Outcome
from crawler.services import service

logger = logging.getLogger(__name__)

THROTTLES = frozenset({429, 503})

_PAUSE_AFTER_429 = 1.0
_PAUSE_WORTH_A_WORD = 10.0
_LONGEST_PAUSE = 30.0
_PROBE_TIMEOUT = 15.0


def asked_wait(response: Response) -> float:
    """The seconds for which the response asks us to leave its host alone."""
    if response.status not in THROTTLES:
        return 0.0
    asked = retry_after(header(response, b"Retry-After"), header(response, b"Date"), datetime.now(UTC))
    return asked if asked is not None else _PAUSE_AFTER_429 if response.status == 429 else 0.0


class Outages:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._notes = service(crawler, Job).store.notes
        self._lanes = service(crawler, Lanes)
        self._outcome = service(crawler, Outcome)
        self._seed_hosts = {host_of(seed.url) for seed in service(crawler, Options).seeds}
        self._first_pause = crawler.settings.getfloat("RETRY_BACKOFF")
        self.failing_statuses = set(map(int, crawler.settings.getlist("RETRY_HTTP_CODES")))
        self._probes: set[asyncio.Task[None]] = set()
        self.limit = crawler.settings.getfloat("HOST_OUTAGE_LIMIT")
        crawler.signals.connect(self._stop, signals.spider_closed)

    def page_worked(self, lane: Lane, url: str, *, is_seed: bool) -> None:
        if is_seed:
            self._notes.put(note_key("seed host", lane.host), "yes")  # It may be one that a seed moved to.
        if lane.health.canary is None:
            self._notes.put(note_key("canary", lane.host), url)
        lane.health.canary = url  # The latest is the most like those that follow; a home page may be cached.

    def is_suspected(self, lane: Lane, url: str, *, unreachable: bool) -> bool:
        """Note a failure. True if it may be the host's, in which case the lane is paused until that is known."""
        health = lane.health
        health.canary = health.canary or self._notes.get([note_key("canary", lane.host)])[0]
        if health.failed(url, unreachable=unreachable) and not lane.is_probing and not health.given_up:
            lane.is_probing = health.has_answered = True
            probe = asyncio.create_task(self._probe(lane))
            self._probes.add(probe)
            probe.add_done_callback(self._probes.discard)
        return lane.is_probing

    def pause(self, lane: Lane, wait: float) -> None:
        """Leave the host alone for as long as it asks, or give it up if that is too long."""
        now = time.monotonic()
        if wait > self.limit:
            lane.health.has_answered = True
            self.give_up(lane, f"it asks us to stay away for {wait:,.0f} s")
        elif wait >= _PAUSE_WORTH_A_WORD and lane.paused_until < now:
            logger.info("%s asks us to wait for %d s", lane.host, wait)
        lane.paused_until = max(lane.paused_until, now + wait)

    def give_up(self, lane: Lane, cause: str) -> None:
        lane.health.given_up = cause
        if lane.health.has_answered:
            logger.warning("Giving up on %s: %s", lane.host, cause)
            if lane.host in self._seed_hosts or self._notes.get([note_key("seed host", lane.host)])[0]:
                self._outcome.fail(f"gave up on {lane.host} with pages still waiting: {cause}")
        self._lanes.plan(lane)

    async def _probe(self, lane: Lane) -> None:
        started, pause = time.monotonic(), self._first_pause
        await asyncio.sleep(max(lane.paused_until, lane.last_start + lane.pace.gap(started)) - started)
        if await self._is_up(lane):
            lane.health.was_up()
        else:
            logger.warning("%s is down; trying it again for up to %d s", lane.host, self.limit)
            while not lane.health.given_up:
                now = time.monotonic()
                left, asked = started + self.limit - now, lane.paused_until - now
                if left <= 0:
                    self.give_up(lane, f"down for {self.limit:g} s")
                    break
                await asyncio.sleep(max(min(pause, left), lane.pace.delay, asked))
                pause = min(pause * 1.5, _LONGEST_PAUSE)
                if await self._is_up(lane):
                    logger.info("%s is back", lane.host)
                    lane.health.came_back()
                    break
        lane.is_probing = False
        self._lanes.plan(lane)

    async def _is_up(self, lane: Lane) -> bool:
        assert lane.health.canary is not None
        meta = {
            "verbatim_url": True,
            "dont_retry": True,
            "dont_redirect": True,
            "download_timeout": _PROBE_TIMEOUT,
        }
        with suppress(FetchError, IgnoreRequest):
            if self._crawler.engine.running:
                async with self._lanes.side_turn(lane):
                    response = await self._crawler.engine.download_async(Request(lane.health.canary, meta=meta))
                self.pause(lane, asked_wait(response))
                return response.status not in self.failing_statuses
        return False

    def _stop(self) -> None:
        for probe in self._probes:
            probe.cancel()
