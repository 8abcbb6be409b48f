"""`map` as a crawl: it yields a site's URLs, and fetches as few of them as it can."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spiders import Rule
from twisted.python.failure import Failure

from crawler.core.root import crawl_of
from crawler.core.signals import sitemap_read
from crawler.core.urls import identity
from crawler.extract.parsed import Listing
from crawler.frontier.context import follow, lease_of
from crawler.frontier.entry import Links
from crawler.frontier.lease import Lease
from crawler.rules import PageLinks
from crawler.run.phases import Phase
from crawler.run.records import cause_of
from crawler.spiders.site import SiteSpider


class _LinksOnly(PageLinks):
    """It matches no URL of a sitemap, so those are listed without being fetched."""

    def matches(self, url: str) -> bool:
        return False


class MapSpider(SiteSpider):
    name = ""  # It is run by its command, and not by name.
    rules = (Rule(_LinksOnly(), callback="parse_page", errback="parse_failure", follow=True),)
    text_format = "none"
    follows_links = False
    yields_records = False

    def __init__(self, listed: dict[str, None] | None = None, **arguments: Any) -> None:
        """The URLs are added to `listed` as they are found, for a caller that cannot wait for the end."""
        super().__init__("map", **arguments)
        self._listed = {} if listed is None else listed
        self._seed_links: list[tuple[Lease, list[str]]] = []
        self._has_sitemap = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._write_listing, sitemap_read)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        crawl_of(self.crawler).phases.add(Phase.FALLBACK_LINKS, self._fall_back_on_links)
        async for request in super().start():
            yield request

    def parse_page(self, response: Response) -> Iterator[Any]:
        if not cause_of(response):
            yield from self._items([response.url])

    def parse_failure(self, failure: Failure) -> Iterator[Any]:
        return iter(())

    def follow_links(self, response: Response) -> Iterable[Request | None]:
        if lease := lease_of(response):
            links = PageLinks().urls(response)
            if self.follows_links:
                follow(response, 0, links)
            else:
                self._seed_links.append((lease, links))
        return ()

    async def _write_listing(self, listing: Listing) -> None:
        crawl = crawl_of(self.crawler)
        urls = [url for url in map(identity, listing.pages) if not crawl.admission.refusal(url)]
        self._has_sitemap |= bool(urls)
        await crawl.sinks.write(
            [each for item in self._items(urls) for each in crawl.sinks.writes_for(item, "records")]
        )

    async def _fall_back_on_links(self) -> bool:
        crawl = crawl_of(self.crawler)
        if not self._seed_links or self._has_sitemap or not crawl.outcome.seed_fetched:
            return False
        self.follows_links = True
        while self._seed_links:
            lease, links = self._seed_links.pop(0)
            await crawl.intake.offer_links(lease, [Links(0, links)])
        return True

    def _items(self, urls: Iterable[str]) -> Iterator[dict[str, str]]:
        limit = crawl_of(self.crawler).page_limit
        for url in urls:
            if url not in self._listed and not 0 < limit <= len(self._listed):
                self._listed[url] = None
                yield {"url": url}
        self.crawler.stats.set_value("advice/map", f"URLs listed: {len(self._listed):,}")
