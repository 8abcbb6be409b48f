"""The http(s) download handler, on aiohttp. It guards the address, and limits the body as it streams in.

Request meta that it reads, beside Scrapy's own:
    pages_only    drop the body at its headers unless its type may be a page
    cut_at        keep this many bytes, and drop the rest without an error
    give_up_at    a `time.monotonic()` by which the download must end
"""

import asyncio
import socket
import sys
import time
import zlib
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.http_exceptions import HttpProcessingError
from scrapy import Request, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from twisted.python.failure import Failure
from yarl import URL

from crawler.core.errors import FetchError
from crawler.core.media import may_be_page, parse_content_type
from crawler.core.reasons import Skip
from crawler.core.urls import web_url
from crawler.fetch.failures import explain
from crawler.frontier.intake import admission
from crawler.frontier.lease import Skipped
from crawler.policy.addresses import AddressGuard
from crawler.services import service

_CONNECT_TIMEOUT = 10.0
_DRIP_GRACE, _SLOWEST_RATE = 10.0, 512
_LONGEST_HEADER = 2**16


@dataclass(slots=True)
class _Attempt:
    url: str
    has_new_connection: bool = False


_attempt: ContextVar[_Attempt] = ContextVar("attempt")


def _new_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    _attempt.get().has_new_connection = True
    return socket.socket(*address[:3])


async def _without_repeat(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp repeats a dropped request at once. That suits a stale connection, but not a failing server."""
    try:
        return await send(request)
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
        if _attempt.get().has_new_connection:
            raise explain(error, None) from None
        raise


def _headers_of(answer: aiohttp.ClientResponse) -> Headers:
    grouped: dict[bytes, list[bytes]] = {}
    for name, value in answer.raw_headers:
        grouped.setdefault(name.title(), []).append(value)
    headers = Headers()
    dict.update(headers, grouped)  # They are in Scrapy's form already, and its own `update` is slow.
    return headers


def _too_large(limit: int, status: int) -> FetchError:
    return FetchError(f"too large: over the size limit of {limit:,} bytes", status=status)


def _unpacked(body: bytes, answer: aiohttp.ClientResponse, limit: int) -> bytes:
    """aiohttp undoes one encoding under its usual name. Browsers also undo `x-gzip` and `gzip, gzip`."""
    encodings = answer.headers.get("Content-Encoding", "gzip").lower()
    for _ in range(min(encodings.count("gzip"), 2) if encodings != "gzip" else 0):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, limit + 1)
        except zlib.error:
            raise FetchError("broken compression", status=answer.status) from None
        if len(body) > limit:
            raise _too_large(limit, answer.status)
    return body


class _GuardedResolver(aiohttp.ThreadedResolver):
    """The connector uses what this returns, so what is checked is what is connected to."""

    def __init__(self, guard: AddressGuard) -> None:
        super().__init__()
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await super().resolve(host, port, family)
        usable = self._guard.usable(_attempt.get().url, [result["host"] for result in results])
        if not usable:
            raise Skipped(Skip.PRIVATE_ADDRESS)
        return [result for result in results if result["host"] in usable]


class HttpHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._settings = crawler.settings
        self._guard = service(crawler, admission).guard
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._fails_on_data_loss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._sessions: list[aiohttp.ClientSession] = []

    async def download_request(self, request: Request) -> Response:
        meta = request.meta
        url = request.url.partition("#")[0] if meta.get("verbatim_url") else web_url(request.url)
        if url is None:
            raise FetchError("invalid URL")
        if reason := self._guard.refusal(url, proxied=bool(meta.get("proxy"))):
            raise Skipped(reason)
        _attempt.set(_Attempt(url))
        self.crawler.stats.inc_value("downloader/request_count")
        started = time.monotonic()
        timeout = meta.get("download_timeout", self._timeout) or None
        if "give_up_at" in meta:
            timeout = min(timeout or float("inf"), meta["give_up_at"] - started)
        status = None
        try:
            async with asyncio.timeout(timeout), self._send(request, url) as answer:
                meta["download_latency"] = time.monotonic() - started
                status = answer.status
                return await self._receive(request, answer)
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            self.crawler.stats.inc_value("downloader/exception_count")
            raise explain(error, status) from None
        finally:
            meta["download_time"] = time.monotonic() - started

    async def close(self) -> None:
        for session in self._sessions:
            await session.close()

    def _send(self, request: Request, url: str) -> "aiohttp.client._BaseRequestContextManager[aiohttp.ClientResponse]":
        proxy = request.meta.get("proxy")
        headers = request.headers.to_tuple_list()
        proxy_headers = None
        if proxy and url.startswith("https:"):  # The proxy's password must not go into the tunnel.
            proxy_headers = [pair for pair in headers if pair[0].lower() == "proxy-authorization"]
            headers = [pair for pair in headers if pair not in proxy_headers]
        return (self._proxied if proxy else self._direct).request(
            request.method,
            URL(url, encoded=True),
            data=request.body or None,
            headers=headers,
            allow_redirects=False,
            proxy=proxy,
            proxy_headers=proxy_headers,
        )

    async def _receive(self, request: Request, answer: aiohttp.ClientResponse) -> Response:
        headers = _headers_of(answer)
        body, flags = b"", ["download_stopped"]
        if self._is_wanted(request, answer, headers):
            body, flags = await self._read(request, answer)
            if "Content-Encoding" in answer.headers:  # The body is unpacked.
                del headers[b"Content-Encoding"]
                headers.pop(b"Content-Length", None)
        stats = self.crawler.stats
        stats.inc_value("downloader/response_count")
        stats.inc_value(f"downloader/response_status_count/{answer.status}")
        if answer.content is not aiohttp.EMPTY_PAYLOAD:  # That of a 204 or 304 raises when asked for its size.
            stats.inc_value("downloader/response_bytes", answer.content.total_raw_bytes)
        protocol = f"HTTP/{answer.version.major}.{answer.version.minor}" if answer.version else None
        response = Response(request.url, answer.status, None, body, flags, request, protocol=protocol)
        response.headers = headers  # The constructor would copy them, slowly.
        return response

    def _is_wanted(self, request: Request, answer: aiohttp.ClientResponse, headers: Headers) -> bool:
        results = self.crawler.signals.send_catch_log(
            signals.headers_received,
            headers=headers,
            body_length=answer.content_length,
            request=request,
            spider=self.crawler.spider,
        )
        for _, result in results:
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                if result.value.fail:
                    raise result.value
                return False
        if not request.meta.get("pages_only"):
            return True
        return may_be_page(parse_content_type(answer.headers.get("Content-Type", ""))[0], request.url)

    async def _read(self, request: Request, answer: aiohttp.ClientResponse) -> tuple[bytes, list[str]]:
        cut_at = request.meta.get("cut_at")
        limit = cut_at or request.meta.get("download_maxsize", self._max_size) or sys.maxsize - 1
        chunks, size, started = [], 0, time.monotonic()
        is_too_large = not cut_at and request.method != "HEAD" and (answer.content_length or 0) > limit
        try:
            while not is_too_large and (chunk := await answer.content.readany()):
                chunks.append(chunk)
                size += len(chunk)
                is_too_large = size > limit
                elapsed = time.monotonic() - started
                if elapsed > _DRIP_GRACE and size < elapsed * _SLOWEST_RATE and not answer.content.at_eof():
                    raise FetchError("timed out: the body only drips", status=answer.status)
        except aiohttp.ClientPayloadError:
            if request.meta.get("download_fail_on_dataloss", self._fails_on_data_loss):
                raise
            return b"".join(chunks), ["dataloss"]
        if is_too_large and not cut_at:
            raise _too_large(limit, answer.status)
        return _unpacked(b"".join(chunks), answer, limit), []

    @cached_property
    def _direct(self) -> aiohttp.ClientSession:
        return self._session(_GuardedResolver(self._guard))

    @cached_property
    def _proxied(self) -> aiohttp.ClientSession:
        """Its only connections are to proxies, which may well be private."""
        return self._session(aiohttp.ThreadedResolver())

    def _session(self, resolver: aiohttp.ThreadedResolver) -> aiohttp.ClientSession:
        address = self._settings["DOWNLOAD_BIND_ADDRESS"]
        connector = aiohttp.TCPConnector(
            resolver=resolver,
            socket_factory=_new_socket,
            limit=0,
            ttl_dns_cache=300,
            keepalive_timeout=5,  # Many hosts would otherwise use up the file descriptors.
            ssl=self._settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            local_addr=(address, 0) if isinstance(address, str) else address,
        )
        session = aiohttp.ClientSession(
            connector=connector,
            middlewares=[_without_repeat],
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
            max_headers=1024,
        )
        self._sessions.append(session)
        return session
