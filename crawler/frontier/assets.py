"""Fetches what pages need, and hands each response to the features that keep whole sites."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.core.errors import FetchError
from crawler.core.media import HTML_TYPES, effective_type, is_binary_file, parse_content_type
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, identity, origin_of, path_of
from crawler.extract.parsed import PARSED, RENDERED, Parsed, Source
from crawler.extract.template import Role, Template
from crawler.frontier.entry import Entry, Kind, Tier
from crawler.frontier.intake import Intake, admission
from crawler.frontier.lease import LEASE, Lease, lease_of
from crawler.frontier.records import cause_of, header
from crawler.frontier.scheduler import request_makers
from crawler.frontier.visited import Grade, Visited
from crawler.services import service
from crawler.workers.pool import Pool

PAGE_TEMPLATE = "crawler.extract.references:page_template"
NOT_THE_FILE = "a web page instead of the file"

# A signal, with a `FailedAsset` as `asset`.
asset_failed = object()

_TAG = "asset"
_DEEPEST_IMPORT = 16
_TYPES_WITH_URLS = HTML_TYPES | {"text/css", "text/javascript"}
# What a link may bring in from outside the scope: things to read and see, not programs or archives.
_READABLE = tuple(
    f".{extension}"
    for extension in "pdf doc docx odp ods odt ppt pptx xls xlsx epub avif gif jpeg jpg png svg webp".split()  # noqa: SIM905
)


@dataclass(slots=True)
class Content:
    """A whole and usable file."""

    body: bytes
    media_type: str | None  # How it is used, whatever its header says.
    template: Template | None = None  # None if it holds no URLs.


class FailedAsset(NamedTuple):
    url: str
    referrer: str | None
    status: int | None
    error: str


Keeper = Callable[[Response, Content | None], Awaitable[None]]


def keepers(crawler: Crawler) -> list[Keeper]:
    """Each gets every leased URL's last response, in the step that settles it and before its callback."""
    return []


class AssetsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._intake = service(crawler, Intake)
        self._admission = service(crawler, admission)
        self._visited = service(crawler, Visited)
        self._pool = service(crawler, Pool)
        self._keepers = service(crawler, keepers)
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        service(crawler, request_makers)[Kind.ASSET] = self._request
        crawler.signals.connect(self._want_any_type, signals.headers_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and response.request and (lease := lease_of(response.request)):
            content = await self._take(lease, response)
            for keep in self._keepers:
                await keep(response, content)
        async for item_or_request in result:
            yield item_or_request

    def _want_any_type(self, request: Request, body_length: int | None) -> None:
        """A link that turns out to be a file is kept too."""
        if not 0 < self._max_size < (body_length or 0):
            request.meta["pages_only"] = False

    async def _take(self, lease: Lease, response: Response) -> Content | None:
        entry = lease.entry
        if entry.kind is Kind.SITEMAP:
            return None
        if "download_stopped" in response.flags and entry.kind is Kind.PAGE:
            if response.meta.get("pages_only"):  # Too large a file. As an asset it fails with that cause.
                self._offer([(lease.url, Role.DOCUMENT)], entry.referrer, depth=1)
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
        if depth <= _DEEPEST_IMPORT:
            self._offer(needs, lease.url, depth)
        elif any(role != Role.GUESS for _, role in needs):
            self._fail(entry, response.status, f"kept without what it needs: more than {_DEEPEST_IMPORT} imports deep")
        return content

    async def _read_page(self, response: Response) -> Content:
        source = _source(response)
        parsed: Parsed = response.meta.get(PARSED) or Parsed()
        if not parsed.is_html and source.media_type not in HTML_TYPES:
            # A linked script may be some page's module too, and both are saved in one file.
            return await self._read(source, is_module=True)
        if parsed.error:
            raise FetchError(parsed.error)
        source.media_type = source.media_type or "text/html"
        if RENDERED in response.flags:
            source.body = await self._pool.run("crawler.extract.references:without_scripts", source)
            source.charset = "utf-8"
            return await self._read(source)
        template = parsed.extras.get(PAGE_TEMPLATE)
        return Content(source.body, source.media_type, template) if template else await self._read(source)

    async def _read_asset(self, entry: Entry, response: Response) -> Content:
        source, role = _source(response), Role(entry.rule)
        if source.media_type in HTML_TYPES and role not in {Role.FRAME, Role.OBJECT}:
            if source.body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                raise FetchError(NOT_THE_FILE)
            source.media_type = None
        # From disk a browser goes by the extension, which the type decides.
        if role is Role.STYLE:
            source.media_type = "text/css"
        elif role is Role.SCRIPT or (role is Role.MODULE and source.media_type not in {"text/css", "application/json"}):
            source.media_type = "text/javascript"
        content = await self._read(source, is_module=role is Role.MODULE)
        self._crawler.stats.inc_value("fetched/assets")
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

    def _offer(self, needs: list[tuple[str, int]], referrer: str | None, depth: int) -> None:
        roles = {f"{identity(url)} {_TAG}": role for url, role in needs}
        entries = []
        for key in self._visited.unseen(list(roles), depth, Grade.SOUND):
            url = key.partition(" ")[0]
            deny = self._admission.options.deny
            skip = Skip.DENIED if deny and deny.search(url) else self._admission.hazard(url)
            entries.append(Entry(url, depth, referrer, Tier.NEEDED, Kind.ASSET, int(roles[key]), skip=skip, tag=_TAG))
        if entries:
            self._intake.offer(entries)

    def _request(self, entry: Entry) -> Request:
        headers = {"Accept": "*/*"}
        if entry.referrer and origin_of(entry.referrer) == origin_of(entry.url):
            headers["Referer"] = entry.referrer
        return Request(entry.url, _nothing, errback=self._download_failed, headers=headers, meta={"verbatim_url": True})

    def _download_failed(self, failure: Failure) -> None:
        error = failure.value
        if not isinstance(error, IgnoreRequest):  # An error status comes as one too, and is seen with its response.
            entry = cast("Any", failure).request.meta[LEASE].entry
            self._fail(entry, getattr(error, "status", None), str(cause_of(None, error)))

    def _fail(self, entry: Entry, status: int | None, cause: str) -> None:
        if entry.rule == Role.GUESS:
            return
        self._crawler.stats.inc_value("fetched/failed assets")
        self._crawler.signals.send_catch_log(asset_failed, asset=FailedAsset(entry.url, entry.referrer, status, cause))


def _source(response: Response) -> Source:
    """Raises FetchError unless the response holds a whole file."""
    assert response.request is not None
    if response.status not in {200, 203}:
        raise FetchError(f"HTTP {response.status}")
    if response.request.method != "GET" or {"dataloss", "download_stopped"}.intersection(response.flags):
        raise FetchError("transfer broke off")
    media_type, charset = parse_content_type(header(response, b"Content-Type"))
    return Source(response.url, response.body, effective_type(media_type, response.url), charset)


def _nothing(response: Response) -> None:
    pass
