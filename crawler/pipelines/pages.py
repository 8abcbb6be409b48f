"""Counts the page records, and keeps the first failures for the summary."""

from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.items import Page

FAILURES_LISTED = 20


class PagesPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        self.failures: list[tuple[str, str, str | None]] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._stats.inc_value("pages/records")
            if item.article:
                self._stats.inc_value("pages/articles")
            if item.duplicate_of:
                self._stats.inc_value("pages/duplicates")
            if item.error:
                self._stats.inc_value("pages/errors")
                if len(self.failures) < FAILURES_LISTED:
                    self.failures.append((item.url, item.error, item.referrer))
        return item
