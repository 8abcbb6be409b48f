"""Archives every response that the crawl acts on, with its request."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addons.warc.archive import Archive
from crawler.core.root import Hook, crawl_of, extension_of
from crawler.fetch.codings import ACCEPTED
from crawler.fetch.redirects import location_of
from crawler.frontier.context import lease_of
from crawler.output.deliveries import Deliveries

_REPLAYABLE = b"gzip, deflate, br"  # Replay tools cannot unpack Zstandard.


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["EXTENSIONS"].set(Archive, 100, "addon")
        # It sees a response after the retries, and before a redirect is followed.
        settings["DOWNLOADER_MIDDLEWARES"].set(HopsMiddleware, 604, "addon")
        # It sees a response before that is unpacked.
        settings["DOWNLOADER_MIDDLEWARES"].set(WireMiddleware, 970, "addon")
        settings["SPIDER_MIDDLEWARES"].set(LastResponseMiddleware, 30, "addon")


class WireMiddleware(Hook[Archive]):
    extension_class = Archive

    def process_request(self, request: Request) -> None:
        if request.headers.get(b"Accept-Encoding") == ACCEPTED:
            request.headers[b"Accept-Encoding"] = _REPLAYABLE

    def process_response(self, request: Request, response: Response) -> Response:
        self.extension.wire.note(request, response)
        return response


class HopsMiddleware(Hook[Archive]):
    """Archives redirects, and responses that are not for a URL of the frontier, such as robots.txt."""

    extension_class = Archive

    async def process_response(self, request: Request, response: Response) -> Response:
        if lease_of(request) is None or location_of(response):
            await self.extension.add_now(request)
        return response


class LastResponseMiddleware:
    """A URL's last response is written as it is settled, so that a resumed job holds it once."""

    def __init__(self, archive: Archive, deliveries: Deliveries) -> None:
        self._archive = archive
        self._deliveries = deliveries

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(extension_of(crawler, Archive), crawl_of(crawler).deliveries)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and lease_of(response) and not location_of(response):
            self._deliveries.add((self._archive, await self._archive.records_of(response)))
        async for item_or_request in result:
            yield item_or_request
