"""Marks pages that copy, or nearly copy, another."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.core.root import crawl_of
from crawler.duplicates.originals import Originals
from crawler.items import Page


class DuplicatesPipeline:
    def __init__(self, originals: Originals) -> None:
        self._originals = originals

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawl_of(crawler).originals)

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            await self._originals.mark(item)
        return item


class WaitingMiddleware:
    """Holds a record back until its original is known. A pipeline could only drop it, or block its page."""

    def __init__(self, originals: Originals) -> None:
        self._originals = originals

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawl_of(crawler).originals)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in result:
            if not (isinstance(item, Page) and await self._originals.hold(item)):
                yield item
