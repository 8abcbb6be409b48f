"""Scrapy's scheduler, which is the way in and out of the frontier.

In: a user's own request is stored as an entry, and a retry or a redirect goes back to its host under its lease.
Out: the host that has been due longest gives a request that it holds, or else the frontier leases its next URL. If the
rules still allow it, it takes the host's turn and goes to the engine.
"""

import time
from collections import deque
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.statscollectors import StatsCollector
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from crawler.core.engine import Engine
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.tasks import Tasks
from crawler.core.urls import host_of
from crawler.frontier.context import Context, context_of, lease_of
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Host, HostQueue
from crawler.frontier.lease import Lease, Skipped
from crawler.frontier.own_requests import OwnRequests
from crawler.frontier.redirects import Redirects
from crawler.frontier.repeats import Repeats
from crawler.frontier.requests import Requests
from crawler.frontier.robots_cache import RobotsCache
from crawler.frontier.store import Store
from crawler.policy.host_states import State

_RECHECK_DELAY = 0.02
# Turning URLs away takes no turn, so a long run of them must not starve the event loop.
_MOST_REFUSALS_AT_ONCE = 500


class Scheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(
        self,
        store: Store,
        frontier: Frontier,
        hosts: HostQueue,
        redirects: Redirects,
        robots: RobotsCache,
        requests: Requests,
        own_requests: OwnRequests,
        dupefilter: BaseDupeFilter,
        stats: StatsCollector,
        engine: Engine,
        tasks: Tasks,
        outcome: Outcome,
    ) -> None:
        self._store = store
        self._frontier = frontier
        self._hosts = hosts
        self._redirects = redirects
        self._robots = robots
        self._requests = requests
        self._own_requests = own_requests
        self._dupefilter = dupefilter
        self._stats = stats
        self._engine = engine
        self._tasks = tasks
        self._outcome = outcome
        self._ready: deque[Request] = deque()
        self._being_served = self._dequeued = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        dupefilter = build_from_crawler(load_object(crawler.settings["DUPEFILTER_CLASS"]), crawler)
        spider, backend = crawl.spider, crawl.backend
        repeats = Repeats(dupefilter, crawler.request_fingerprinter, backend.notes, spider)
        return cls(
            backend.store,
            crawl.frontier,
            crawl.hosts,
            crawl.redirects,
            crawl.robots,
            Requests(crawler, spider, backend.codec, crawl.referrers),
            OwnRequests(spider, crawl.intake, crawl.admission, backend.codec, repeats, crawl.tasks),
            dupefilter,
            crawl.stats,
            crawl.engine,
            crawl.tasks,
            crawl.outcome,
        )

    def open(self, spider: Spider) -> Deferred[None] | None:
        return self._dupefilter.open()

    def close(self, reason: str) -> Deferred[None] | None:
        return self._dupefilter.close(reason)

    def __len__(self) -> int:
        return self._store.tally().waiting + self._hosts.held_count + len(self._ready)

    def has_pending_requests(self) -> bool:
        return bool(self._outcome.aborted or self._frontier.open_leases or self._tasks or self._store.has_work())

    def enqueue_request(self, request: Request) -> bool:
        lease = lease_of(request)
        if lease not in self._frontier.open_leases:
            return self._own_requests.offer(request)
        assert lease is not None
        self._hosts.hold(self._hosts[host_of(lease.url)], request, lease.not_before)
        return True

    def next_request(self) -> Request | None:
        self._engine.note_running()
        now = time.monotonic()
        # While Redis is asked for one host, others are served too, and their calls share its round trips.
        while not (self._ready or self._outcome.aborted) and self._has_free_download():
            if host := self._hosts.next_open(now):
                self._tasks.start(self._serve(host))
            elif self._frontier.wake_waiting_hosts():
                now = time.monotonic()
            else:
                self._end_lost_leases()
                break
        if not self._ready or self._outcome.aborted:
            return None
        request = self._ready.popleft()
        context = context_of(request)
        self._count_dequeued(context)
        if turn := context.turn:  # The gap to the next request counts from now.
            turn.start = turn.host.last_start = time.monotonic()
        return request

    def _has_free_download(self) -> bool:
        return self._being_served < self._engine.free_downloads + self._hosts.stalled_count

    async def _serve(self, host: Host) -> None:
        """Find a request for the host, and take its turn."""
        self._being_served += 1
        host.is_being_served, host.was_woken = True, False
        try:
            if request := await self._next_for(host):
                # The turn comes last, so that other workers learn of the request just as it is sent.
                turn = context_of(request).turn = await self._hosts.take_turn(host)
                if turn:
                    self._ready.append(request)
                else:
                    self._hosts.hold(host, request, 0)
        finally:
            self._being_served -= 1
            host.is_being_served = False
            host.has_waiting |= host.was_woken
            self._hosts.plan(host)

    async def _next_for(self, host: Host) -> Request | None:
        now = time.monotonic()
        for _ in range(_MOST_REFUSALS_AT_ONCE):
            lease, request = await self._candidate(host, now)
            if lease is None:
                return None
            try:
                may_go = await self._may_go(lease, host)
                request = request or self._make_request(lease, host)
            except Skipped as skipped:
                self._frontier.skip(lease, skipped.reason)
                continue
            if may_go:
                return request
            host.has_waiting = False  # Until a lease is settled, there is no use in leasing more.
            self._hosts.hold(host, request, now + _RECHECK_DELAY)
        return None

    async def _candidate(self, host: Host, now: float) -> tuple[Lease | None, Request | None]:
        # While requests fail, other URLs show sooner than retries whether it is the host that is down.
        request = None if host.health.is_failing and host.has_waiting else self._hosts.release(host, now)
        if request is None and host.has_waiting:
            if lease := await self._frontier.lease(host.name):
                return lease, None
            host.has_waiting = False
            request = self._hosts.release(host, now)
        return (lease_of(request), request) if request else (None, None)

    async def _may_go(self, lease: Lease, host: Host) -> bool:
        """False if the lease must wait for others. Raises Skipped if it is turned away."""
        if host.health.state is State.GIVEN_UP:
            raise Skipped(Skip.HOST_DOWN)
        is_ours = lease.entry.request is None  # A user's request may ask to pass robots.txt.
        if reason := await self._frontier.refusal(lease) or (self._robots.refusal(lease.url) if is_ours else None):
            raise Skipped(reason)
        lease.is_cleared = True
        return not lease.needs_claim or await self._redirects.claim(lease)

    def _make_request(self, lease: Lease, host: Host) -> Request:
        try:
            return self._requests.for_lease(lease, host)
        except (ValueError, LookupError, AttributeError, ImportError) as error:
            # Stopping keeps the URL, for a run with the rule or callback put back.
            raise self._outcome.abort(f"the spider has changed since {lease.entry.url} was stored: {error}") from error

    def _count_dequeued(self, context: Context) -> None:
        self._dequeued += not (context.robots or context.is_delayed)  # Those were counted before they waited.
        context.is_delayed = False
        self._stats.set_value("scheduler/dequeued", self._dequeued)
        self._stats.set_value("scheduler/enqueued", self._dequeued + len(self))

    def _end_lost_leases(self) -> None:
        """A user's middleware may drop a request without a word, or put another in its place."""
        if not (self._being_served or self._hosts.held_count or self._engine.has_requests_in_hand):
            for lease in list(self._frontier.open_leases):
                self._frontier.skip(lease, Skip.IGNORED)
