"""Fetches what pages need, and gives each response its `Content` for the features that keep whole sites."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import StatsCollector

from crawler.core.errors import FetchError
from crawler.core.headers import type_and_charset
from crawler.core.media import HTML_TYPES, effective_type, is_binary_file, starts_with_tag
from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.signals import asset_failed
from crawler.core.urls import host_of, identity, path_of
from crawler.extract.parsed import RENDERED, Parsed, Source
from crawler.extract.template import DEEPEST_IMPORT, NOT_THE_FILE, PAGE_TEMPLATE, Content, FailedAsset, Role, Template
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.entry import Entry, Kind, Tier
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Ending, Lease
from crawler.frontier.seen import SeenSet
from crawler.policy.admission import Admission
from crawler.policy.verdicts import Verdict, verdict_of
from crawler.run.records import cause_of
from crawler.workers.pool import Pool

_TAG = "asset"
_TYPES_WITH_URLS = HTML_TYPES | {"text/css", "text/javascript"}
# Linked files that are fetched even from outside the scope: documents and images, but no programs or archives.
_READABLE = tuple(
    f".{extension}"
    for extension in "pdf doc docx odp ods odt ppt pptx xls xlsx epub avif gif jpeg jpg png svg webp".split()  # noqa: SIM905
)


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        # Middlewares with a higher number find the `content` in the response's context.
        settings["SPIDER_MIDDLEWARES"].set(AssetsMiddleware, 10, "addon")


class AssetsMiddleware:
    def __init__(
        self,
        intake: Intake,
        admission: Admission,
        seen: SeenSet,
        pool: Pool,
        stats: StatsCollector,
        signals: SignalManager,
        max_size: int,
    ) -> None:
        self._intake = intake
        self._admission = admission
        self._seen = seen
        self._pool = pool
        self._stats = stats
        self._signals = signals
        self._max_size = max_size

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl, max_size = crawl_of(crawler), crawler.settings.getint("DOWNLOAD_MAXSIZE")
        assets = cls(crawl.intake, crawl.admission, crawl.seen, crawl.pool, crawl.stats, crawl.signals, max_size)
        crawler.signals.connect(assets._want_any_type, signals.headers_received)
        crawl.frontier.on_ending.append(assets._note_ending)
        return assets

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and (lease := lease_of(response)):
            context_of(response).content = await self._take(lease, response)
        async for item_or_request in result:
            yield item_or_request

    def _want_any_type(self, request: Request, body_length: int | None) -> None:
        """A link that turns out to be a file is kept too."""
        if not 0 < self._max_size < (body_length or 0):
            context_of(request).pages_only = False

    async def _take(self, lease: Lease, response: Response) -> Content | None:
        entry = lease.entry
        if entry.kind is Kind.SITEMAP:
            return None
        if "download_stopped" in response.flags and entry.kind is Kind.PAGE:
            if context_of(response).pages_only:  # The file is too large. Offered as an asset, it is listed as failed.
                await self._offer([(lease.url, Role.DOCUMENT)], entry.referrer, depth=1)
            return None
        try:
            content = await (
                self._read_asset(entry, response) if entry.kind is Kind.ASSET else self._read_page(response)
            )
        except FetchError as error:
            if entry.kind is Kind.ASSET:
                self._fail(entry, response.status, str(error))
            return None
        depth = entry.depth + 1 if entry.kind is Kind.ASSET else 1
        needs = self._wanted(lease, content.template) if content.template else []
        if depth <= DEEPEST_IMPORT:
            await self._offer(needs, lease.url, depth)
        elif any(role != Role.GUESS for _, role in needs):
            self._fail(entry, response.status, f"kept without what it needs: more than {DEEPEST_IMPORT} imports deep")
        return content

    async def _read_page(self, response: Response) -> Content:
        source = _source(response)
        parsed = context_of(response).parsed or Parsed()
        if not parsed.is_html and source.media_type not in HTML_TYPES:
            # A linked script may be some page's module too, and both are saved in one file.
            return await self._read(source, is_module=True)
        # A page that we could not read or render is still the site's own. A stand-in is not, nor a DOM that failed.
        if parsed.error and (RENDERED in response.flags or verdict_of(200, parsed.error) is not Verdict.UNUSABLE):
            raise FetchError(parsed.error)
        source.media_type = source.media_type or "text/html"
        if not parsed.is_html and parsed.error:  # It has defeated the parser once.
            return Content(source.body, source.media_type)
        if RENDERED in response.flags:
            source.body = await self._pool.run("crawler.extract.references:without_scripts", source)
            source.charset = "utf-8"
            return await self._read(source)
        template = parsed.extras.get(PAGE_TEMPLATE)
        return Content(source.body, source.media_type, template) if template else await self._read(source)

    async def _read_asset(self, entry: Entry, response: Response) -> Content:
        source, role = _source(response), Role(entry.rule)
        if source.media_type in HTML_TYPES and role not in {Role.FRAME, Role.OBJECT}:
            if starts_with_tag(source.body):
                raise FetchError(NOT_THE_FILE)
            source.media_type = None
        # The type decides the file's extension, and a browser that reads from disk goes by that.
        if role is Role.STYLE:
            source.media_type = "text/css"
        elif role is Role.SCRIPT or (role is Role.MODULE and source.media_type not in {"text/css", "application/json"}):
            source.media_type = "text/javascript"
        content = await self._read(source, is_module=role is Role.MODULE)
        self._stats.inc_value("fetched/assets")
        return content

    async def _read(self, source: Source, *, is_module: bool = False) -> Content:
        content = Content(source.body, source.media_type)
        if source.media_type in _TYPES_WITH_URLS:
            with suppress(FetchError):  # A file that defeats its parser is still worth keeping as it is.
                content.template = await self._pool.run("crawler.extract.references:file_template", source, is_module)
        return content

    def _wanted(self, lease: Lease, template: Template) -> list[tuple[str, int]]:
        return [
            (url, role)
            for url, role in template.needs.items()
            if role > Role.FRAME or self._is_left_out(lease, url, Role(role))
        ]

    def _is_left_out(self, lease: Lease, url: str, role: Role) -> bool:
        """Whether a frame or a linked file belongs to the copy, and will not come in as a page."""
        if role is Role.DOCUMENT and (lease.nofollow or lease.entry.kind is Kind.ASSET):
            return False
        link = self._intake.child(lease, identity(url), lease.entry.rule)
        self._intake.judge(link)
        if role is Role.FRAME:  # Another site's frame is a player, a map or an advert, and works only live.
            return host_of(url) == host_of(lease.url) and (bool(link.skip) or lease.entry.kind is Kind.ASSET)
        if link.skip is Skip.SCOPE:
            return path_of(url).lower().endswith(_READABLE)
        return link.skip is Skip.DEPTH or (link.skip is None and is_binary_file(link.url))

    async def _offer(self, needs: list[tuple[str, int]], referrer: str | None, depth: int) -> None:
        roles = {f"{identity(url)} {_TAG}": role for url, role in needs}
        entries = []
        for key in self._seen.unseen(list(roles), Entry("", depth, tier=Tier.NEEDED)):
            url = key.partition(" ")[0]
            skip = self._admission.asset_refusal(url)
            entries.append(Entry(url, depth, referrer, Tier.NEEDED, Kind.ASSET, int(roles[key]), skip=skip, tag=_TAG))
        if entries:
            await self._intake.offer(entries)

    def _note_ending(self, ending: Ending) -> None:
        entry, error = ending.lease.entry, ending.error
        # An error status arrives here as an IgnoreRequest, and `_take` has already reported it.
        if entry.kind is Kind.ASSET and error and not isinstance(error, IgnoreRequest):
            self._fail(entry, getattr(error, "status", None), str(cause_of(None, error)))

    def _fail(self, entry: Entry, status: int | None, cause: str) -> None:
        if entry.rule == Role.GUESS:
            return
        self._stats.inc_value("fetched/failed assets")
        self._signals.send_catch_log(asset_failed, asset=FailedAsset(entry.url, entry.referrer, status, cause))


def _source(response: Response) -> Source:
    """Raises FetchError unless the response holds a whole file."""
    assert response.request is not None
    if response.status not in {200, 203}:
        raise FetchError(f"HTTP {response.status}")
    if response.request.method != "GET" or {"dataloss", "download_stopped"}.intersection(response.flags):
        raise FetchError("transfer broke off")
    media_type, charset = type_and_charset(response)
    return Source(response.url, response.body, effective_type(media_type, response.url), charset)
