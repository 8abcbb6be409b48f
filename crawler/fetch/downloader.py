"""Scrapy's downloader without its slots: the host queue keeps each host's pace."""

import asyncio
from contextvars import ContextVar
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.core.root import crawl_of
from crawler.core.urls import WEB_SCHEMES, host_of, web_url
from crawler.frontier.context import Context, Purpose, context_of, renew_context
from crawler.frontier.hosts import Turn

# The turn of the request whose middlewares are running, which may download another and wait for it.
_outer_turn: ContextVar[Turn | None] = ContextVar("outer_turn", default=None)


class PacedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        """Scrapy has no `from_crawler` for a downloader."""
        super().__init__(crawler)
        crawl = crawl_of(crawler)
        self._hosts, self._pool, self._backlog = crawl.hosts, crawl.pool, crawl.backlog
        self._tasks: set[asyncio.Task[Any]] = set()

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._through_middlewares(request))

    def needs_backout(self) -> bool:
        busy = len(self.active) - self._hosts.stalled_count
        return 0 < self.total_concurrency <= busy or self._pool.is_full or self._backlog.is_full

    async def stop(self) -> int:
        """Drop what is in flight, for a second Ctrl-C. Those URLs stay in the job."""
        return sum(task.cancel() for task in self._tasks)

    async def _through_middlewares(self, request: Request) -> Response | Request:
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        context = context_of(request)
        if context.lease and (context.turn is None or context.turn.is_over):
            context = renew_context(request, Context())
        try:
            if context.purpose is Purpose.AWAITED:
                await self._wait_for_turn(request, context)
            _outer_turn.set(context.turn)
            return await self.middleware.download_async(self._transfer, request)
        except asyncio.CancelledError:
            raise DownloadCancelledError from None
        finally:
            self._tasks.remove(task)
            self.active.remove(request)
            if context.turn:
                self._hosts.end_turn(context.turn)

    async def _wait_for_turn(self, request: Request, context: Context) -> None:
        # An outer request that waits for this one must not keep the host's only turn meanwhile.
        if (outer := _outer_turn.get()) and not outer.is_used:
            self._hosts.end_turn(outer)
        if request.url.startswith(WEB_SCHEMES) and (url := web_url(request.url)):
            context.turn = await self._hosts.wait_for_turn(self._hosts[host_of(url)])

    async def _transfer(self, request: Request) -> Response:
        context, spider = context_of(request), self.crawler.spider
        if context.turn and context.turn.is_over:
            await self._wait_for_turn(request, context)
        if turn := context.turn:
            turn.is_used = True
        self.signals.send_catch_log(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            self.signals.send_catch_log(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            if turn:
                self._hosts.end_turn(turn)  # The host is free again while the page is parsed.
            self.signals.send_catch_log(signals.request_left_downloader, request=request, spider=spider)
