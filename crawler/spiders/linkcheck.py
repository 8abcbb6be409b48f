"""`linkcheck` as a crawl: the site's own crawl, with the add-on that checks what its pages point to."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.core.errors import CrawlError
from crawler.core.root import crawl_of
from crawler.frontier.entry import Entry, Tier
from crawler.spiders.site import SiteSpider

if TYPE_CHECKING:  # Scrapy imports every spider for any crawl.
    from crawler.addons.linkcheck.check import Check

_URLS_AT_ONCE = 2_000


class LinkCheckSpider(SiteSpider):
    name = ""  # It is run by its command, and not by name.

    def __init__(self, check: "Check", **arguments: Any) -> None:
        super().__init__("linkcheck", **arguments)
        self.check = check
        self.yields_records = check.keeps_records

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.settings["ADDONS"].set("crawler.addons.linkcheck.addon.Addon", 100, "project")
        crawler.settings.set("HOST_OUTAGE_LIMIT", 60, "spider")  # A build is waiting.
        return spider

    async def start(self) -> AsyncIterator[Any]:
        async for request in super().start():
            yield request
        if self.check.folder:
            crawl, pages = crawl_of(self.crawler), self.check.folder.pages()
            try:
                while urls := list(islice(pages, _URLS_AT_ONCE)):
                    await crawl.intake.offer_like(Entry("", 1, None, Tier.LISTED, rule=0), urls)
                    await asyncio.sleep(0)  # Pages are read meanwhile.
            except CrawlError as error:
                crawl.outcome.fail(str(error))

    def parse_page(self, response: Response) -> Iterator[Any]:
        return super().parse_page(response) if self.check.keeps_records else iter(())

    def parse_failure(self, failure: Failure) -> Iterator[Any]:
        return super().parse_failure(failure) if self.check.keeps_records else iter(())
