"""Whether the crawl did its job, which decides the exit status and the fate of existing outputs."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy.crawler import Crawler

from crawler.core.errors import CrawlError

# A signal: the crawl works, so what would harm an existing output may now go ahead.
first_seed_fetched = object()


class Outcome:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._closing: asyncio.Task[None] | None = None
        self.seed_fetched = False
        self.seed_failure: str | None = None
        self.failure: str | None = None
        self.aborted = False

    async def mark_seed_fetched(self) -> None:
        if not self.seed_fetched:
            self.seed_fetched = True
            await self._crawler.signals.send_catch_log_async(first_seed_fetched)

    def mark_seed_failed(self, url: str, cause: str) -> None:
        self.seed_failure = self.seed_failure or f"{url}: {cause}"

    def fail(self, cause: str) -> None:
        """Let the crawl go on, but end with this error."""
        self.failure = self.failure or cause

    def abort(self, cause: str) -> CrawlError:
        """Stop at once, because nothing more can be kept. Returns the error, for the caller to raise."""
        if not self.aborted:
            self.aborted, self.failure = True, cause
            # Every page in flight is about to fail for the same cause, each with a traceback.
            logging.disable()
            if self._crawler.crawling:
                self._closing = asyncio.ensure_future(self._crawler.stop_async(mode="fast"))
        return CrawlError(cause)

    @contextmanager
    def writing(self, target: object) -> Iterator[None]:
        """Abort if the block cannot write."""
        try:
            yield
        except OSError as error:
            raise self.abort(f"cannot write {target}: {error.strerror or error}") from error
