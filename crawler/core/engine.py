"""Scrapy's engine, as the parts that it drives may drive it in turn."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.core import compat
from crawler.core.signals import crawl_aborted

_MANY = 256


class Engine:
    """It exists before Scrapy's does, so the parts can be built with it. A test passes a stand-in."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._timer: asyncio.TimerHandle | None = None
        self._due = math.inf
        self._stop: asyncio.Task[None] | None = None
        self._has_started = False

    @property
    def is_stopping(self) -> bool:
        return self._has_started and not self._crawler.engine.running

    @property
    def has_requests_in_hand(self) -> bool:
        return compat.has_requests_in_hand(self._crawler.engine)

    @property
    def free_downloads(self) -> int:
        downloader = self._crawler.engine.downloader
        return downloader.total_concurrency - len(downloader.active) if downloader.total_concurrency else _MANY

    def note_running(self) -> None:
        self._has_started = True

    def wake_at(self, due: float) -> None:
        """Have the scheduler asked again no later than this `time.monotonic()`."""
        if due < self._due:
            self.close()
            self._due = due
            self._timer = asyncio.get_running_loop().call_later(due - time.monotonic(), self._wake)

    def wake(self) -> None:
        compat.wake(self._crawler.engine)

    def schedule(self, request: Request) -> None:
        self._crawler.engine.crawl(request)

    async def download(self, request: Request) -> Response:
        return await self._crawler.engine.download_async(request)

    async def process_item(self, item: Any, source: Response | Failure) -> None:
        await self._crawler.engine.scraper.start_itemproc_async(item, response=source)

    def stop_now(self) -> None:
        """Drop what is in flight. Before the loop runs, the error that the caller raises ends the crawl."""
        self._crawler.signals.send_catch_log(crawl_aborted)
        with suppress(RuntimeError):
            self._stop = asyncio.get_running_loop().create_task(self._crawler.stop_async(mode="fast"))

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _wake(self) -> None:
        self._timer, self._due = None, math.inf
        self.wake()
