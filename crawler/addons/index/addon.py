"""The index as a Scrapy add-on. `Indexing` builds its parts, and the other components find them there."""

from collections.abc import AsyncIterator
from contextlib import closing
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addons.index.audit import AuditNeeds
from crawler.addons.index.comparison import Comparison
from crawler.addons.index.index import Index
from crawler.addons.index.precedents import Precedents
from crawler.addons.index.recrawl import Recrawl
from crawler.addons.index.second_looks import SecondLooks
from crawler.addons.index.sink import IndexSink
from crawler.addons.index.unlinked import UnlinkedPages
from crawler.addons.index.unrecorded import Unrecorded
from crawler.core.root import Hook, crawl_of
from crawler.core.signals import article_saved, sitemap_read
from crawler.items import Page
from crawler.run.phases import Phase


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["EXTENSIONS"].set(Indexing, 100, "addon")
        # It sees a response after the retries, and before a redirect is followed.
        settings["DOWNLOADER_MIDDLEWARES"].set(RecrawlMiddleware, 602, "addon")
        settings["SPIDER_MIDDLEWARES"].set(RecordsMiddleware, 5, "addon")
        settings["ITEM_PIPELINES"].set(PrecedentsPipeline, 99, "addon")  # Before duplicates are marked.
        settings["ITEM_PIPELINES"].set(IndexPipeline, 110, "addon")


class Indexing:
    def __init__(self, crawler: Crawler) -> None:
        crawl = crawl_of(crawler)
        options, backend, outcome, connect = crawl.options, crawl.backend, crawl.outcome, crawl.signals.connect
        index = Index(
            options, crawl.settings, crawl.agent, backend, outcome, is_link_check=crawl.spider.name == "linkcheck"
        )
        crawl.resources.enter_context(closing(index))
        second_looks = SecondLooks(crawl.engine, crawl.parser)
        comparison = Comparison(index.reader, index.recipe, crawl.pool, second_looks)
        self.precedents = Precedents(index, comparison, backend.notes, crawl.originals, crawl.intake, outcome)
        self._unrecorded = Unrecorded(index, backend, crawl.robots, self.precedents, crawl.page_limit)
        self.sink = IndexSink(index, comparison, self._unrecorded, crawl.stats, outcome)
        # The index keeps records, not bodies.
        needs_bodies = options.keeps_files or crawl.spider.needs_bodies
        self.recrawl = Recrawl(index, self._unrecorded, options, may_answer=not (index.is_new or needs_bodies))
        crawl.sinks.add(self.sink)
        crawl.frontier.on_ending.append(self._unrecorded.note_ending)
        connect(self.sink.note_article_file, article_saved)
        connect(self.recrawl.note_lastmods, sitemap_read)
        self.audit_needs = AuditNeeds(index, crawl.spider.rules, crawl.intake)
        connect(self.audit_needs.note_listing, sitemap_read)
        if not index.is_new:
            crawl.stored_pages.add(self.recrawl.stored_page)
            crawl.parser.stored_parse = self.recrawl.stored_parses.get
            crawl.learning.is_known_content = index.reader.has_content
            frontier = backend.store, crawl.intake, crawl.admission, crawl.hosts
            self._unlinked = UnlinkedPages(index, crawl.spider.rules, *frontier, crawl.sinks, outcome)
            crawl.phases.add(Phase.KNOWN_PAGES, self._unlinked.go_on)
            crawl.phases.add(Phase.SECOND_LOOKS, second_looks.fetch_all)
            connect(index.begin, signals.engine_started)
            connect(self._unlinked.note_record, signals.item_scraped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class _Hook(Hook[Indexing]):
    extension_class = Indexing


class RecrawlMiddleware(_Hook):
    def process_request(self, request: Request) -> Response | None:
        return self.extension.recrawl.answer_or_add_conditions(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return self.extension.recrawl.complete(request, response)


class RecordsMiddleware(_Hook):
    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in result:
            if isinstance(item, Page):
                await self.extension.precedents.examine(item)
                await self.extension.audit_needs.offer_named_pages(item)
            yield item


class PrecedentsPipeline(_Hook):
    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            await self.extension.precedents.conclude(item)
        return item


class IndexPipeline(_Hook):
    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            await self.extension.sink.keep(item)
        return item
