"""The sink that adds a crawl's exchanges to a WARC or WACZ file."""

import asyncio
import json
from collections import defaultdict
from pathlib import Path
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector

from crawler import __version__
from crawler.addons.warc.exchange import Dom, Exchange, Original
from crawler.addons.warc.reading import stored_records, with_requests
from crawler.addons.warc.wacz import PAGE_FIELD, pack_wacz, unpack_wacz
from crawler.addons.warc.wire import Wire
from crawler.config.options import Options
from crawler.core.errors import CrawlError, FetchError
from crawler.core.files import length_of
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.core.signals import script_redirected
from crawler.extract.parsed import RENDERED
from crawler.fetch.limits import max_size_in_memory
from crawler.frontier.context import context_of
from crawler.frontier.entry import Kind
from crawler.output.sinks import Sink, Sinks
from crawler.output.spool import wacz_spool
from crawler.output.torn import Whole
from crawler.policy.credentials import Credentials
from crawler.workers.pool import Pool

_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"


class Archive(Sink[bytes]):
    def __init__(
        self,
        options: Options,
        settings: BaseSettings,
        credentials: Credentials,
        sinks: Sinks,
        pool: Pool,
        stats: StatsCollector,
        outcome: Outcome,
    ) -> None:
        assert options.warc is not None
        self.wire = Wire(credentials, options.headers, max_size_in_memory(settings))
        self._redactor = credentials.redactor
        self._settings = settings
        self._sinks = sinks
        self._pool = pool
        self._stats = stats
        self._outcome = outcome
        self._originals: defaultdict[str, list[Original]] = defaultdict(list)
        self._damage: str | None = None
        self._path = options.warc
        self._is_wacz = self._path.suffix.lower() == ".wacz"
        self._is_unpacked = False
        warc = self._warc_for_wacz() if self._is_wacz else self._path
        self._file = sinks.files.growing(warc, overwrite=False, find_whole=self._read_earlier)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        parts = crawl.credentials, crawl.sinks, crawl.pool, crawl.stats, crawl.outcome
        archive = cls(crawl.options, crawl.settings, *parts)
        crawl.sinks.add(archive)
        crawler.signals.connect(archive.add_now, script_redirected)
        return archive

    async def add_now(self, request: Request) -> None:
        if exchange := self._exchange(request):
            await self._sinks.write([(self, await self._in_worker("records", exchange, None))])

    async def records_of(self, response: Response) -> bytes:
        """For the last response of a lease."""
        assert response.request is not None
        context, exchange = context_of(response), self._exchange(response.request)
        assert context.lease is not None
        url, fields, dom = self._redactor.blank_url(response.url), {}, None
        if context.lease.entry.kind is Kind.PAGE and 200 <= response.status < 300:
            title = context.parsed and context.parsed.title
            page = {"url": url, "title": self._redactor.blank_text(title or url)}
            fields = {PAGE_FIELD: json.dumps({"page": page})}
        if RENDERED in response.flags:
            html = self._redactor.blank(context.content.body if context.content else response.body)
            if "#" in url and not context.lease.entry.is_seed:
                # Replay tools ignore fragments, so under its own URL a route would take the place of its home page.
                exchange, dom = None, Dom(f"urn:route:{url}", html, fields)
            else:
                dom = Dom(f"urn:dom:{url}", html) if exchange else Dom(url, html, fields)
        if exchange:
            exchange.response.warc_fields |= fields
        return await self._in_worker("records", exchange, dom)

    async def begin(self) -> None:
        if self._damage:
            raise self._outcome.abort(self._refusal(self._damage))

    async def write(self, data: bytes) -> None:
        if not self._file.is_open:
            self._file.write(await self._in_worker("warcinfo", self._file.path.name, self._about()))
            self._stats.set_value("advice/warc", f"{'WACZ' if self._is_wacz else 'WARC'}: {self._path}")
        self._file.write(data)

    async def finish(self, reason: str) -> None:
        has_new_records = self._file.is_open or (self._file.has_content and not self._is_unpacked)
        self._file.finish()
        if self._is_wacz and not self._outcome.aborted:
            with self._outcome.writing(self._path):
                if has_new_records:
                    await asyncio.to_thread(pack_wacz, self._file.path, self._path)
                self._file.path.unlink(missing_ok=True)

    async def abandon(self, unwritten: list[bytes]) -> None:
        if self._is_unpacked:
            self._file.path.unlink()

    def _warc_for_wacz(self) -> Path:
        """The WARC that grows until it is packed. If a killed crawl left one, it has all that the WACZ has."""
        warc = wacz_spool(self._path)
        self._sinks.files.claim(self._path)  # Before it is unpacked.
        with self._outcome.writing(self._path):
            if length_of(self._path) and not length_of(warc):
                try:
                    unpack_wacz(self._path, warc)
                except ValueError as error:
                    raise CrawlError(self._refusal(str(error))) from None
                self._is_unpacked = True
        return warc

    def _read_earlier(self, path: Path) -> Whole:
        """Find where the file's whole records end, and note the responses that a revisit record may refer to."""
        length = 0
        try:
            for record, other_than_get in with_requests(stored_records(path)):
                length, fields = record.offset + record.length, record.fields
                names = "warc-record-id", "warc-date", "warc-payload-digest"
                is_whole = fields.get("warc-type") == "response" and "warc-truncated" not in fields
                # pywb finds an original only under a GET's key, and reads it only with an HTTP/1 status line.
                is_replayable = not other_than_get and record.http_head.startswith(b"HTTP/1")
                if is_whole and is_replayable and all(name in fields for name in names):
                    self._originals[record.uri].append(Original(*(fields[name] for name in names)))
        except ValueError as error:
            self._damage, length = str(error), path.stat().st_size
        return Whole(length)

    def _refusal(self, cause: str) -> str:
        return f"cannot add to {self._path}: {cause}; name another file"

    def _exchange(self, request: Request) -> Exchange | None:
        if (exchange := self.wire.take(request)) and request.method == "GET":
            exchange.originals = self._originals.get(exchange.url, [])
        return exchange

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
