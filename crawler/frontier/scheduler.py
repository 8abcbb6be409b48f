"""Scrapy's scheduler: hands the engine the next request that some host's pace allows."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from crawler.core.errors import CrawlError
from crawler.core.reasons import Skip
from crawler.core.urls import host_of
from crawler.frontier.entry import Entry, Kind
from crawler.frontier.hops import Hops
from crawler.frontier.intake import Intake
from crawler.frontier.job import Job
from crawler.frontier.lanes import TURN, Lane, Lanes
from crawler.frontier.lease import LEASE, Lease, Skipped, lease_of
from crawler.frontier.leases import Leases
from crawler.frontier.requests import UserRequests
from crawler.frontier.robots_cache import RobotsCache
from crawler.frontier.settling import watch_failure
from crawler.run.outcome import Outcome
from crawler.services import service

_RECHECK_DELAY = 0.02
# Turning URLs away takes no turn, so a long run of them must not starve the event loop.
_MOST_REFUSALS_AT_ONCE = 500


def request_makers(crawler: Crawler) -> dict[Kind, Callable[[Entry], Request]]:
    """Whoever offers a kind of entry says here how one becomes a request."""
    return {}


class Scheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = service(crawler, Job)
        self._outcome = service(crawler, Outcome)
        self._leases = service(crawler, Leases)
        self._hops = service(crawler, Hops)
        self._robots = service(crawler, RobotsCache)
        self._lanes = service(crawler, Lanes)
        self._makers = service(crawler, request_makers)
        self._user_requests = UserRequests(crawler)
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._is_closed = False
        service(crawler, Intake).on_waiting = self._leases.on_unblocked = self._lanes.wake
        self._lanes.on_due = self._wake_engine_at

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._lanes.wake(self._job.store.hosts())

    def close(self, reason: str) -> None:
        self._is_closed = True
        if self._timer:
            self._timer.cancel()
        if not self._outcome.aborted:
            self._job.close()
            for skip, count in self._job.store.skip_counts().items():
                self._crawler.stats.set_value(f"skipped/{skip}", count)

    def __len__(self) -> int:
        return self._job.store.tally().waiting + self._lanes.held_count

    def has_pending_requests(self) -> bool:
        if self._lanes.held_count or self._outcome.aborted:
            return True
        # The engine asks only when it has nothing in hand, so these were dropped by some middleware.
        for lease in list(self._leases.open):
            self._leases.skip(lease, Skip.IGNORED)
        return self._job.has_work()

    def enqueue_request(self, request: Request) -> bool:
        lease = lease_of(request)
        if lease is None:
            return self._user_requests.offer(request)
        self._lanes.hold(self._lanes[host_of(lease.url)], request, lease.not_before)
        return True

    def next_request(self) -> Request | None:
        now = time.monotonic()
        try:
            while not self._outcome.aborted and (lane := self._lanes.next_open(now)):
                if request := self._next_in(lane, now):
                    request.meta[TURN] = self._lanes.take_turn(lane, time.monotonic())
                    return request
                self._lanes.pass_turn(lane)
        except CrawlError:
            pass  # The store has failed, and the crawl is stopping.
        return None

    def _next_in(self, lane: Lane, now: float) -> Request | None:
        for _ in range(_MOST_REFUSALS_AT_ONCE):
            lease, request = self._candidate(lane, now)
            if lease is None:
                return None
            try:
                may_go = self._may_go(lease, lane)
                request = request or self._make_request(lease)
            except Skipped as skipped:
                self._leases.skip(lease, skipped.reason)
                continue
            if may_go:
                return request
            lane.has_waiting = False  # Until a lease is settled, there is no use in leasing more.
            self._lanes.hold(lane, request, now + _RECHECK_DELAY)
        return None

    def _candidate(self, lane: Lane, now: float) -> tuple[Lease | None, Request | None]:
        # While requests fail, other URLs show sooner than retries whether it is the host that is down.
        request = None if lane.health.failing and lane.has_waiting else self._lanes.release(lane, now)
        if request is None and lane.has_waiting:
            if lease := self._leases.lease(lane.host):
                return lease, None
            lane.has_waiting = False
            request = self._lanes.release(lane, now)
        return (lease_of(request), request) if request else (None, None)

    def _may_go(self, lease: Lease, lane: Lane) -> bool:
        """False if the lease must wait for others. Raises Skipped if it is turned away."""
        if lane.health.given_up and lane.health.has_answered:
            raise Skipped(Skip.HOST_DOWN)
        is_ours = lease.entry.request is None  # A user's request may ask to pass robots.txt.
        if reason := self._leases.refusal(lease) or (self._robots.refusal(lease.url) if is_ours else None):
            raise Skipped(reason)
        return self._leases.clear(lease) and (not lease.needs_claim or self._hops.claim(lease))

    def _make_request(self, lease: Lease) -> Request:
        entry = lease.entry
        try:
            request = self._user_requests.take(entry) if entry.request else self._makers[entry.kind](entry)
        except (ValueError, LookupError, AttributeError, ImportError) as error:
            # Stopping keeps the URL, for a run with the rule or callback put back.
            raise self._outcome.abort(f"the spider has changed since {entry.url} was stored: {error}") from error
        request.meta.update({LEASE: lease, "depth": entry.depth})
        request.errback = watch_failure(request.errback)
        return request

    def _wake_engine_at(self, due: float) -> None:
        if due < self._timer_due and not self._is_closed:
            if self._timer:
                self._timer.cancel()
            self._timer_due = due
            self._timer = asyncio.get_running_loop().call_later(due - time.monotonic(), self._wake_engine)

    def _wake_engine(self) -> None:
        self._timer, self._timer_due = None, math.inf
        # The one private name that we need: with no public way to wake it, the engine would sleep for 5 s.
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()
