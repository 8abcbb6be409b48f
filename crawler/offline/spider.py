"""`extract` as a crawl whose pages come from disk, so that it has the workers, pipelines and feeds of any other."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from typing import Any

from scrapy.http import Response

from crawler.core.errors import CrawlError
from crawler.core.root import crawl_of
from crawler.extract.parsed import Parsed
from crawler.fetch.failures import too_large
from crawler.frontier.context import context_of
from crawler.items import Page
from crawler.offline.inputs import stored_pages
from crawler.spiders.site import SiteSpider

_NO_SIZE_LIMIT = 2**40
_MOST_PAGES_IN_HAND, _MOST_BYTES_IN_HAND = 512, 32 * 2**20


class ExtractSpider(SiteSpider):
    name = "extract"
    inputs: Sequence[str] = ()
    url: str | None = None

    async def start(self) -> AsyncIterator[Any]:
        crawl = crawl_of(self.crawler)
        try:
            async for page in self._records():
                if not crawl.sinks.has_begun:
                    await crawl.sinks.begin()
                assert page.response is not None
                await crawl.engine.process_item(page, page.response)
        except CrawlError as error:
            crawl.outcome.fail(str(error))
        if not crawl.sinks.has_begun:
            crawl.outcome.fail(f"no page was found in {', '.join(self.inputs)}")
        return
        yield  # Scrapy wants a generator. Nothing is yielded, since the engine would take one item per loop round.

    async def _records(self) -> AsyncIterator[Page]:
        """In the order of the input, while the workers read ahead."""
        max_size = self.settings.getint("DOWNLOAD_MAXSIZE") or _NO_SIZE_LIMIT
        in_hand: deque[asyncio.Task[Page]] = deque()
        size, failure = 0, None
        try:
            for response in stored_pages(self.inputs, self.url, max_size):
                in_hand.append(asyncio.create_task(self._record(response, max_size)))
                size += len(response.body)
                await asyncio.sleep(0)
                while in_hand and (
                    in_hand[0].done() or len(in_hand) > _MOST_PAGES_IN_HAND or size > _MOST_BYTES_IN_HAND
                ):
                    page = await in_hand.popleft()
                    size -= page.size or 0
                    yield page
        except CrawlError as error:  # The pages before a broken place are still good.
            failure = error
        for task in in_hand:
            yield await task
        if failure:
            raise failure

    async def _record(self, response: Response, max_size: int) -> Page:
        assert response.request is not None
        if len(response.body) > max_size:
            context_of(response).parsed = Parsed(error=str(too_large(max_size, response.status)))
        else:
            context_of(response).parsed = await crawl_of(self.crawler).parser.parse(response.request, response)
        return self.page(response)
