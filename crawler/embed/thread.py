"""Runs a crawl on a loop and a thread of its own, so the caller's loop and signal handlers are left alone."""

import asyncio
import errno
import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import is_reactor_installed

from crawler import settings as defaults
from crawler.config.dialect import speak
from crawler.config.job_file import read_job_file
from crawler.config.parsing import split_arguments
from crawler.core.errors import CrawlError
from crawler.core.event_loop import new_event_loop
from crawler.core.root import crawl_if_built, crawl_of
from crawler.core.tasks import stop_listing_generators
from crawler.embed.handover import Handover, answer
from crawler.embed.messages import Delivery, End, Message
from crawler.fetch.transport.descriptors import affordable_crawls, has_run_out
from crawler.items import Page
from crawler.output.summary import change_lines, gap_lines

logger = logging.getLogger(__name__)

_THREAD_NAME = "site-crawler"
_OUT_OF_DESCRIPTORS = "too many open files: make fewer calls at once, or raise `ulimit -n`"
_EMBEDDED = {
    "TWISTED_REACTOR_ENABLED": False,
    "LOG_ENABLED": False,  # No live progress line.
    "LOG_INSTALL_ROOT_HANDLER": False,
    "EXTENSIONS": {"scrapy.extensions.logcount.LogCount": None},  # It adds a handler to the root logger.
}


class CrawlThread:
    """Gives `send` each page, and then the end."""

    def __init__(
        self,
        spider: type[Spider] | str,
        arguments: Mapping[str, Any],
        settings: Mapping[str, Any] | None,
        send: Callable[[Message], object],
    ) -> None:
        if is_reactor_installed():
            raise CrawlError("this process runs Twisted's reactor: give SiteSpider to a CrawlerRunner instead")
        given, from_arguments = split_arguments(arguments)
        job = read_job_file(given.pop("config", None))
        self._arguments, self._dialect = job.under(given), job.dialect()
        merged = Settings()
        merged.setmodule(defaults, "project")
        merged.update(_EMBEDDED, "project")
        merged.update({**job.settings, **(settings or {}), **from_arguments}, "cmdline")
        running = sum(thread.name == _THREAD_NAME for thread in threading.enumerate())
        if running >= affordable_crawls() or has_run_out():
            raise CrawlError(_OUT_OF_DESCRIPTORS)
        with _explaining_lack_of_descriptors():
            self._crawler = Crawler(load_object(spider), merged)
            self._loop = new_event_loop()
        self._send = send
        self._handover = Handover(self._crawler, send)
        self._stopping: asyncio.Task[None] | None = None
        self._thread = threading.Thread(target=self._run, name=_THREAD_NAME, daemon=True)
        self._thread.start()

    def join(self) -> None:
        self._thread.join()

    def take(self, delivery: Delivery) -> Page:
        """From the reader's thread."""
        if awaited := delivery.is_taken:
            self._call(lambda: answer(awaited, is_taken=True))
        return delivery.page

    def stop(self) -> None:
        """From the reader's thread. What it has not taken stays in the job, if there is one."""
        self._call(self._stop)

    def _run(self) -> None:
        speak(self._dialect)
        error = None
        try:
            with _explaining_lack_of_descriptors(), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._crawl())
        except BaseException as raised:  # noqa: BLE001 - the reader raises it
            error = raised
        self._send(End(error))

    async def _crawl(self) -> None:
        stop_listing_generators()
        try:
            await self._crawler.crawl_async(**self._arguments)
        finally:
            if built := crawl_if_built(self._crawler):
                if built.outcome.seed_fetched:
                    self._handover.flush()
                built.close()
        crawl = crawl_of(self._crawler)
        outcome = crawl.outcome
        if self._stopping:
            return
        if advice := crawl.stats.get_value("advice/render"):  # No summary will show it.
            logger.warning("%s", advice)
        for line in change_lines(outcome.possible_changes):
            logger.warning("%s", line)
        if outcome.failure:
            raise CrawlError(outcome.failure)
        for line in gap_lines(outcome.gaps) if crawl.spider.warns_of_gaps else ():
            logger.warning("%s", line)

    def _stop(self) -> None:
        self._stopping = self._stopping or self._loop.create_task(self._stop_crawl())
        self._handover.close()

    async def _stop_crawl(self) -> None:
        await asyncio.sleep(0)  # Lets the crawl start first, or the stop would be lost.
        await self._crawler.stop_async(mode="fast")

    def _call(self, function: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # The crawl is over, and its loop closed.
            self._loop.call_soon_threadsafe(function)


@contextmanager
def _explaining_lack_of_descriptors() -> Iterator[None]:
    """Any import, socket or database may be the one that finds no descriptor left."""
    try:
        yield
    except CrawlError:
        raise
    except Exception as error:
        if getattr(error, "errno", None) in {errno.EMFILE, errno.ENFILE} or has_run_out():
            raise CrawlError(_OUT_OF_DESCRIPTORS) from error
        raise
