"""Scrapy's downloader without its slots: the scheduler has kept each host's pace already."""

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.frontier.lanes import TURN
from crawler.services import service
from crawler.workers.pool import Pool


def brakes(crawler: Crawler) -> list[Callable[[], bool]]:
    """A feature that works on responses more slowly than they can arrive says here when downloads should wait."""
    return []


class PacedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool = service(crawler, Pool)
        self._brakes = service(crawler, brakes)
        self._tasks: set[asyncio.Task[Any]] = set()

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._through_middlewares(request))

    def needs_backout(self) -> bool:
        is_full = 0 < self.total_concurrency <= len(self.active) or self._pool.is_full
        return is_full or any(brake() for brake in self._brakes)

    async def stop(self) -> int:
        """Drop what is in flight, for a second Ctrl-C. Those URLs stay in the job."""
        return sum(task.cancel() for task in self._tasks)

    async def _through_middlewares(self, request: Request) -> Response | Request:
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        turn = request.meta.get(TURN)
        try:
            return await self.middleware.download_async(self._transfer, request)
        except asyncio.CancelledError:
            raise DownloadCancelledError from None
        finally:
            self._tasks.remove(task)
            self.active.remove(request)
            if turn:
                turn.end(used=False)

    async def _transfer(self, request: Request) -> Response:
        spider = self.crawler.spider
        self.signals.send_catch_log(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            self.signals.send_catch_log(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            if turn := request.meta.get(TURN):
                turn.end()  # The host is free again while the page is parsed.
            self.signals.send_catch_log(signals.request_left_downloader, request=request, spider=spider)
