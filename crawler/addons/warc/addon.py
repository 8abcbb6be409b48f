"""Archives every response that the crawl acts on, with its request."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector

from crawler import __version__
from crawler.addons.warc.exchange import Exchange, request_message, response_message
from crawler.config.options import Options
from crawler.core.errors import FetchError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of, extension_of
from crawler.core.signals import script_redirected
from crawler.core.urls import page_url
from crawler.extract.parsed import RENDERED
from crawler.extract.template import Content
from crawler.fetch.redirects import location_of
from crawler.frontier.context import context_of, lease_of
from crawler.output.sinks import Sink, Sinks
from crawler.run.step import Steps
from crawler.workers.pool import Pool

_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["EXTENSIONS"].set(Archive, 100, "addon")
        # It sees a response after the retries, and before a redirect is followed.
        settings["DOWNLOADER_MIDDLEWARES"].set(HopsMiddleware, 640, "addon")
        settings["SPIDER_MIDDLEWARES"].set(LastResponseMiddleware, 30, "addon")


class HopsMiddleware:
    """Archives redirects, and the responses that belong to no lease."""

    def __init__(self, archive: "Archive") -> None:
        self._archive = archive

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(extension_of(crawler, Archive))

    async def process_response(self, request: Request, response: Response) -> Response:
        if lease_of(request) is None or location_of(response):
            await self._archive.add_now(request, response)
        return response


class LastResponseMiddleware:
    """A URL's last response is written as it is settled, so that a resumed job holds it once."""

    def __init__(self, archive: "Archive", steps: Steps) -> None:
        self._archive = archive
        self._steps = steps

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(extension_of(crawler, Archive), crawl_of(crawler).steps)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and lease_of(response) and not location_of(response):
            self._steps.stage(response, self._archive, await self._archive.records_of(response))
        async for item_or_request in result:
            yield item_or_request


class Archive(Sink[bytes]):
    def __init__(
        self,
        options: Options,
        settings: BaseSettings,
        sinks: Sinks,
        pool: Pool,
        stats: StatsCollector,
        outcome: Outcome,
    ) -> None:
        assert options.warc is not None
        self._secrets = options.headers
        self._settings = settings
        self._sinks = sinks
        self._pool = pool
        self._stats = stats
        self._outcome = outcome
        self._file = sinks.file(options.warc, overwrite=True)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        archive = cls(crawl.options, crawl.settings, crawl.sinks, crawl.pool, crawl.stats, crawl.outcome)
        crawl.sinks.add(archive)
        crawler.signals.connect(archive.add_now, script_redirected)
        return archive

    async def add_now(self, request: Request, response: Response) -> None:
        records = await self._in_worker("exchange_records", self._exchange(request, response, None))
        await self._sinks.write([(self, records)])

    async def records_of(self, response: Response) -> bytes:
        context = context_of(response)
        assert response.request is not None
        if context.content and "#" in response.url and not (context.lease and context.lease.entry.is_seed):
            return await self._in_worker("route_record", response.url, context.content.body)
        return await self._in_worker("exchange_records", self._exchange(response.request, response, context.content))

    async def write(self, data: bytes) -> None:
        if not self._file.is_open:
            self._file.write(await self._in_worker("warcinfo", self._file.path.name, self._about()))
            self._stats.set_value("advice/warc", f"WARC: {self._file.path}")
        self._file.write(data)

    async def finish(self, reason: str) -> None:
        self._file.finish()

    def _exchange(self, request: Request, response: Response, content: Content | None) -> Exchange:
        url = page_url(request.url) or request.url
        headers, body, fields = _pairs(response.headers), response.body, {}
        if RENDERED in response.flags:
            body, fields = content.body if content else body, {"WARC-JSON-Metadata": '{"rendered": true}'}
        elif "dataloss" in response.flags:
            fields = {"WARC-Truncated": "disconnect"}
        elif "download_stopped" in response.flags or 0 < (context_of(request).cut_at or 0) <= len(body):
            fields = {"WARC-Truncated": "length"}
        answer = response_message(response.protocol or "HTTP/1.1", response.status, headers, body, self._secrets)
        answer.warc_fields = fields
        asked = request_message(
            request.method, url, _pairs(request.headers), self._secrets, has_body=bool(request.body)
        )
        begun_at = datetime.now(UTC) - timedelta(seconds=context_of(request).download_time or 0)
        return Exchange(url, begun_at.strftime("%Y-%m-%dT%H:%M:%S.%fZ"), asked, answer)

    def _about(self) -> dict[str, str]:
        settings = self._settings
        return {
            "software": f"site-crawler/{__version__}",
            "format": "WARC File Format 1.1",
            "conformsTo": _SPECIFICATION,
            "robots": "obey" if settings.getbool("ROBOTSTXT_OBEY") else "ignore",
            "http-header-user-agent": settings["USER_AGENT"],
        }

    async def _in_worker(self, function: str, *arguments: object) -> bytes:
        try:
            records: bytes = await self._pool.run(f"crawler.addons.warc.records:{function}", *arguments)
        except FetchError as error:
            raise self._outcome.abort(f"cannot write {self._file.path}: {error}") from None
        return records


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    """In Latin-1, which gives the same bytes back."""
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, values in headers.items() for value in values]
