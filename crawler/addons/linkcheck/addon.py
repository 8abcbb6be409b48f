"""The link check as a Scrapy add-on. `LinkChecking` builds its parts, and the middlewares find them there."""

import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addons.linkcheck.answers import Answers
from crawler.addons.linkcheck.asking import Asking
from crawler.addons.linkcheck.check import Check
from crawler.addons.linkcheck.closing import Closing
from crawler.addons.linkcheck.targets import RENDER, Targets
from crawler.core.database import real_cause
from crawler.core.errors import CrawlError
from crawler.core.root import Hook, crawl_of
from crawler.extract.inventory import PAGE_INVENTORY
from crawler.extract.parsed import RENDERED, Gap, Parsed
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.lease import Ending
from crawler.output.progress import Progress
from crawler.run.phases import Phase


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["EXTENSIONS"].set(LinkChecking, 200, "addon")
        settings["EXTENSIONS"].set("crawler.output.progress.Progress", None, "project")
        settings["EXTENSIONS"].set(ProgressWithoutSummary, 900, "addon")
        settings["SPIDER_MIDDLEWARES"].set(AnswersMiddleware, 12, "addon")
        settings["DOWNLOADER_MIDDLEWARES"].set(PreparingMiddleware, 90, "addon")  # Before robots.txt.
        settings["DOWNLOADER_MIDDLEWARES"].set(AnchorsMiddleware, 583, "addon")  # Between the parse and the rendering.
        settings["DOWNLOADER_MIDDLEWARES"].set(SecondTryMiddleware, 607, "addon")  # Before the retries.


class LinkChecking:
    def __init__(self, crawler: Crawler) -> None:
        crawl, settings = crawl_of(crawler), crawler.settings
        check: Check = vars(crawl.spider)["check"]
        check.bounds.scope = crawl.admission.scope
        self.parser = crawl.parser
        self.parser.add_extra(PAGE_INVENTORY)
        targets = Targets(crawl.intake, crawl.admission, check.bounds, crawls_documents=check.keeps_records)
        self._outcome, self._stats = crawl.outcome, crawl.stats
        self._counts_errors = not check.keeps_records  # For the progress line, which otherwise counts the records'.
        self._answers = Answers(check, targets, crawl.parser, crawl.pool, crawl.tasks)
        self.asking = Asking(
            check,
            crawl.hosts,
            retries=settings.getint("RETRY_TIMES"),
            timeout=settings.getfloat("DOWNLOAD_TIMEOUT"),
            max_size=settings.getint("DOWNLOAD_MAXSIZE"),
        )
        parts = crawl.backend.store, crawl.stats, crawl.outcome
        closing = Closing(check, targets, self._answers, *parts, may_render=crawl.options.render != "never")
        crawl.phases.add(Phase.LINK_CHECKS, closing.offer_more)
        crawl.phases.at_finish(closing.finish)
        crawl.signals.connect(self.asking.stop_at_headers, signals.headers_received)
        crawl.frontier.on_ending.append(self._note_ending)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def take_response(self, response: Response) -> None:
        if lease := lease_of(response):
            with self._writing():
                await self._answers.take_response(lease, response)

    def _note_ending(self, ending: Ending) -> None:
        if ending.error and ending.is_fetched and self._counts_errors:
            self._stats.inc_value("pages/errors")
        with suppress(CrawlError), self._writing():
            self._answers.note_ending(ending)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._outcome.abort(f"cannot write the check's findings: {real_cause(error, None)}") from error


class ProgressWithoutSummary(Progress):
    """The check has a summary of its own, which follows its results."""

    def _summarise(self, reason: str) -> None:
        pass


class _Hook(Hook[LinkChecking]):
    extension_class = LinkChecking


class AnswersMiddleware(_Hook):
    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item_or_request in result:
            yield item_or_request
        if response:  # By now the spider's rule has chosen the links to follow.
            await self.extension.take_response(response)


class PreparingMiddleware(_Hook):
    def process_request(self, request: Request) -> Request | Response | None:
        return self.extension.asking.prepare(request)


class SecondTryMiddleware(_Hook):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        return self.extension.asking.after_response(request, response)

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return self.extension.asking.after_failure(request, exception)


class AnchorsMiddleware(_Hook):
    """Gets a page rendered whose scripts may add a missing anchor, by passing it on as an empty shell."""

    async def process_response(self, request: Request, response: Response) -> Response:
        context = context_of(request)
        if context.lease and context.lease.entry.tag == RENDER and response.status == 200:
            parsed = await self.extension.parser.parse(request, response)
            shell = Parsed(is_html=parsed.is_html, encoding=parsed.encoding, gap=Gap("body", is_whole_page=True))
            context.parsed = parsed if RENDERED in response.flags else shell
        return response
