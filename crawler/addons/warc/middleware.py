"""Archives every response that the crawl acts on, with its request."""

import asyncio
from datetime import UTC, datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings

from crawler import __version__
from crawler.addons.warc.exchange import Exchange, request_message, response_message
from crawler.config.options import Options
from crawler.core.errors import FetchError
from crawler.core.urls import page_url
from crawler.extract.parsed import RENDERED
from crawler.fetch.redirects import location_of, script_redirected
from crawler.frontier.assets import Content, keepers
from crawler.frontier.job import Job
from crawler.frontier.lease import LEASE, lease_of
from crawler.run.outcome import Outcome, first_seed_fetched
from crawler.services import service
from crawler.workers.pool import Pool

_BEGUN_AT = "warc_date"
_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        # It sees a response after the retries, and before a redirect is followed.
        settings["DOWNLOADER_MIDDLEWARES"].set(WarcMiddleware, 640, "addon")


class WarcMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        options = service(crawler, Options)
        assert options.warc is not None
        self._crawler = crawler
        self._secrets = options.headers
        self._outcome = service(crawler, Outcome)
        self._pool = service(crawler, Pool)
        self._file = service(crawler, Job).output(options.warc, overwrite=True)
        self._held: list[bytes] = []  # Until the crawl works, an existing file is spared.
        self._has_begun = False
        self._turn = asyncio.Lock()
        service(crawler, keepers).append(self._keep)
        crawler.signals.connect(self._archive, script_redirected)
        crawler.signals.connect(self._write, first_seed_fetched)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.meta[_BEGUN_AT] = datetime.now(UTC)

    async def process_response(self, request: Request, response: Response) -> Response:
        if lease_of(request) is None or location_of(response):
            await self._archive(request, response)
        return response

    async def _keep(self, response: Response, content: Content | None) -> None:
        """A URL's last response is written as it is settled, so that a resumed job holds it once."""
        assert response.request is not None
        is_seed = response.meta[LEASE].entry.is_seed
        if content and "#" in response.url and not is_seed:
            await self._add("route_record", response.url, content.body)
        elif not location_of(response):
            await self._archive(response.request, response, content)

    async def _archive(self, request: Request, response: Response, content: Content | None = None) -> None:
        await self._add("exchange_records", self._exchange(request, response, content))

    async def _add(self, function: str, *arguments: object) -> None:
        records = await self._in_worker(function, *arguments)
        self._held.append(records)
        if self._outcome.seed_fetched:
            await self._write()

    async def _write(self) -> None:
        async with self._turn:
            if not self._has_begun:
                self._has_begun = True
                await self._file.append(await self._in_worker("warcinfo", self._file.path.name, self._about()))
                self._crawler.stats.set_value("advice/warc", f"WARC: {self._file.path}")
            records, self._held = self._held, []
            if records:
                await self._file.append(b"".join(records))

    def _exchange(self, request: Request, response: Response, content: Content | None) -> Exchange:
        url = page_url(request.url) or request.url
        headers, body, fields = _pairs(response.headers), response.body, {}
        if RENDERED in response.flags:
            body, fields = content.body if content else body, {"WARC-JSON-Metadata": '{"rendered": true}'}
        elif "dataloss" in response.flags:
            fields = {"WARC-Truncated": "disconnect"}
        elif "download_stopped" in response.flags or 0 < request.meta.get("cut_at", 0) <= len(body):
            fields = {"WARC-Truncated": "length"}
        answer = response_message(response.protocol or "HTTP/1.1", response.status, headers, body, self._secrets)
        answer.warc_fields = fields
        asked = request_message(
            request.method, url, _pairs(request.headers), self._secrets, has_body=bool(request.body)
        )
        return Exchange(
            url, request.meta.get(_BEGUN_AT, datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%S.%fZ"), asked, answer
        )

    def _about(self) -> dict[str, str]:
        settings = self._crawler.settings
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
