"""Scrapy's own components, where they must fit in with the crawl."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions import closespider, spiderstate
from scrapy.pipelines import ItemPipelineManager

from crawler.core.compat import SavesState, allow_late_items
from crawler.core.errors import CrawlError
from crawler.core.files import write_atomically
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of


class CloseSpider(closespider.CloseSpider):
    """The other `CLOSESPIDER_*` limits. The page count is the frontier's, which keeps it exactly."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.close_on["pagecount"] = 0


class Pipelines(ItemPipelineManager):
    """Sends on a stopped crawl's held records. No signal comes between its last response and the pipelines' closing."""

    async def close_spider_async(self) -> None:
        assert self.crawler is not None
        allow_late_items(self.crawler.engine.scraper)
        await crawl_of(self.crawler).held.send_own()
        await super().close_spider_async()


class SpiderState(SavesState, spiderstate.SpiderState):
    """`spider.state`, saved so that a kill or a full disk cannot leave half a file."""

    _outcome: Outcome

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = super().from_crawler(crawler)
        extension._outcome = crawl_of(crawler).outcome
        return extension

    def save_state(self, spider: Spider) -> None:
        path, state = Path(self.statefn), getattr(spider, "state", None)
        if state or path.exists():
            with suppress(CrawlError), self._outcome.writing(path):  # The outcome has the cause.
                write_atomically(path, pickle.dumps(state))
