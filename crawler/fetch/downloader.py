"""Scrapy's downloader without its slots: the host queue keeps each host's pace."""

import asyncio
import logging
import time
from contextvars import ContextVar
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.config.remedies import with_remedy
from crawler.core import compat
from crawler.core.backlog import BodyMemoryLimit
from crawler.core.root import crawl_of
from crawler.core.urls import WEB_SCHEMES, host_of, web_url
from crawler.fetch.transfers import Transfers
from crawler.frontier.body_reservation import BodyReservation
from crawler.frontier.context import Context, Purpose, context_of, renew_context
from crawler.frontier.hosts import Host, Turn
from crawler.frontier.lease import Skipped
from crawler.frontier.logins import is_deliberate, take_password_from_url
from crawler.policy.pace import Pace

logger = logging.getLogger(__name__)

# The context of the request whose middlewares are running, which may download another and wait for it.
_outer: ContextVar[Context | None] = ContextVar("outer", default=None)


class PacedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        """Scrapy has no `from_crawler` for a downloader."""
        super().__init__(crawler)
        compat.stop_weighing_responses(self.middleware)
        crawl = crawl_of(crawler)
        self._hosts, self._pool, self._backlog = crawl.hosts, crawl.pool, crawl.backlog
        self._admission = crawl.admission
        self._transfers = Transfers(crawler.settings, self.handlers, crawl.admission, crawler.stats)
        # A limit of their own, since the pages that fill the backlog's may be waiting for these very requests.
        self._limit_for_awaited = BodyMemoryLimit()
        self._named_slots: dict[str, Host] = {}
        self._tasks: dict[Context, asyncio.Task[Any]] = {}

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._through_middlewares(request))

    def needs_backout(self) -> bool:
        busy = len(self.active) - self._hosts.stalled_count
        return 0 < self.total_concurrency <= busy or self._pool.is_full or self._backlog.is_full

    async def stop(self) -> int:
        """Drop what is in flight, for a second Ctrl-C. Those URLs stay in the job."""
        return sum(task.cancel() for task in self._tasks.values())

    async def _through_middlewares(self, request: Request) -> Response | Request:
        context, task = context_of(request), asyncio.current_task()
        assert task is not None
        is_copy = context in self._tasks or (context.lease and (context.turn is None or context.turn.is_over))
        if is_copy:  # A user's code awaits it, with the meta of another request.
            context = renew_context(request, Context())
        self._tasks[context] = task
        result: Response | Request | None = None
        try:
            if context.purpose is Purpose.AWAITED:
                await self._admit_awaited(request, context)
            elif context.lease and (delay := compat.take_delay(request)):
                context.lease.not_before, context.is_delayed = time.monotonic() + delay, True
                return request  # To its host's queue, where it holds nothing up.
            context.reservation = self._reservation_for(context)
            _outer.set(context)
            result = await self.middleware.download_async(self._transfer, request)
        except asyncio.CancelledError:
            raise DownloadCancelledError from None
        finally:
            del self._tasks[context]
            self.active.discard(request)
            if context.turn:
                self._hosts.end_turn(context.turn)
            if context.reservation and not (context.lease and isinstance(result, Response)):
                context.reservation.release()
        return result

    def _reservation_for(self, context: Context) -> BodyReservation | None:
        if context.lease:
            return BodyReservation(self._backlog.large_bodies, context.lease, self._hosts)
        if (outer := _outer.get()) and outer.reservation and outer.reservation.owner in self._limit_for_awaited:
            return None  # The outer request holds the memory, and frees it only after this one: a deadlock.
        return BodyReservation(self._limit_for_awaited, object(), self._hosts)

    async def _admit_awaited(self, request: Request, context: Context) -> None:
        """For a request past the scheduler. A media pipeline's URLs come from a page, so they may be actions too."""
        url = web_url(request.url)
        if url and not is_deliberate(request) and (reason := self._admission.action(url)):
            logger.warning("Not fetching %s, which %s", url, with_remedy(reason))
            raise Skipped(reason)
        take_password_from_url(request)
        if delay := compat.take_delay(request):
            await asyncio.sleep(delay)
        await self._wait_for_turn(request, context)

    async def _wait_for_turn(self, request: Request, context: Context) -> None:
        # An outer request that waits for this one must not keep the host's only turn meanwhile.
        if (outer := _outer.get()) and outer.turn and not outer.turn.is_used:
            self._hosts.end_turn(outer.turn)
        if request.url.startswith(WEB_SCHEMES) and (url := web_url(request.url)):
            context.turn = await self._hosts.wait_for_turn(self._hosts[host_of(url)])

    async def _wait_for_slot(self, name: str) -> Turn:
        """A `download_slot` of the user's has a pace of its own, which holds beside the host's."""
        if name not in self._named_slots:
            limits = self.per_slot_settings.get(name, {})
            delay = limits.get("delay", self.settings.getfloat("DOWNLOAD_DELAY"))
            pace = Pace(delay, limits.get("concurrency", self.domain_concurrency))
            self._named_slots[name] = Host(f"slot@{name}", pace, is_known=True)
        return await self._hosts.wait_for_turn(self._named_slots[name])

    async def _transfer(self, request: Request) -> Response:
        self._transfers.admit(request)
        context = context_of(request)
        if context.turn and context.turn.is_over:
            await self._wait_for_turn(request, context)
        name = compat.own_slot(request)
        slot = None if name is None else await self._wait_for_slot(name)
        turns = [turn for turn in (context.turn, slot) if turn]
        for turn in turns:
            turn.is_used = True
        if context.reservation:
            context.reservation.turns = turns
        if slot and context.turn:  # The host's gap counts from now, and not from before the wait.
            context.turn.host.last_start = time.monotonic()
        self._send(signals.request_reached_downloader, request=request)
        try:
            response = await self._transfers.download(request)
            self._send(signals.response_downloaded, response=response, request=request)
            return response
        finally:
            for turn in turns:
                self._hosts.end_turn(turn)  # The host is free again while the page is parsed.
            self._send(signals.request_left_downloader, request=request)

    def _send(self, signal: object, **arguments: Any) -> None:
        if compat.has_listeners(self.signals, signal):  # Most crawls have none.
            self.signals.send_catch_log(signal, spider=self.crawler.spider, **arguments)
