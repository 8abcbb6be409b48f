"""Passes a crawl's pages from its own thread to the reader's."""

import asyncio
from collections.abc import Callable
from copy import copy
from typing import Any, cast

from scrapy.crawler import Crawler

from crawler.core.root import crawl_of
from crawler.embed.messages import Delivery
from crawler.items import Page

# Pages go in batches, since the two threads contend for the interpreter each time that the reader wakes.
_BATCH_PAGES, _BATCH_SECONDS = 8, 0.02
_MOST_UNREAD = 16
_ATTRIBUTE = "site_handover"


class Handover:
    """The last item pipeline. With a job, a page's URL is settled only once the reader has taken the page."""

    def __init__(self, crawler: Crawler, send: Callable[[Delivery], object]) -> None:
        vars(crawler)[_ATTRIBUTE] = self
        crawler.settings["ITEM_PIPELINES"].set(Handover, 2_000_000, "cmdline")
        self._crawler = crawler
        self._send = send
        self._batch: list[Delivery] = []
        self._timer: asyncio.TimerHandle | None = None
        self._count = 0
        self._awaited: set[asyncio.Future[bool]] = set()
        self._is_closed = False

    @staticmethod
    def from_crawler(crawler: Crawler) -> "Handover":
        crawl_of(crawler).has_python_reader = True
        return cast("Handover", vars(crawler)[_ATTRIBUTE])

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and not await self._deliver(item):
            crawl_of(self._crawler).deliveries.mark_failed()
        return item

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._batch, self._timer = self._batch, [], None
        for delivery in batch:
            self._send(delivery)

    def close(self) -> None:
        """The caller has left its loop."""
        self._is_closed = True
        for is_taken in self._awaited:
            answer(is_taken, is_taken=False)

    async def _deliver(self, page: Page) -> bool:
        """Returns False if the reader is known not to get it."""
        if self._is_closed:
            return False
        crawl, loop = crawl_of(self._crawler), asyncio.get_running_loop()
        page = copy(page)
        page.response = None  # A list of pages should not keep their bodies.
        if not crawl.outcome.seed_fetched:  # Held back: if no seed works, the caller gets only the error.
            self._batch.append(Delivery(page, None))
            return True
        self._count += 1
        pages_per_answer = 1 if crawl.backend.is_durable else _BATCH_PAGES
        if self._count % pages_per_answer:
            self._batch.append(Delivery(page, None))
            self._timer = self._timer or loop.call_later(_BATCH_SECONDS, self.flush)
            return True
        is_taken: asyncio.Future[bool] = loop.create_future()
        self._awaited.add(is_taken)
        self._batch.append(Delivery(page, is_taken))
        self.flush()
        try:
            with crawl.backlog.holding_one_of(_MOST_UNREAD // pages_per_answer):
                return await is_taken
        finally:
            self._awaited.remove(is_taken)


def answer(future: asyncio.Future[bool], *, is_taken: bool) -> None:
    if not future.done():
        future.set_result(is_taken)
