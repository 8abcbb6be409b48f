"""The http(s) download handler. It gets past the quirks of servers that a browser gets past, and remembers them."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import pycurl
from cachetools import FIFOCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.core.errors import FetchError
from crawler.core.root import crawl_of
from crawler.core.urls import origin_of
from crawler.fetch.failures import NoAnswerError, SlowBodyError, TimedOutError
from crawler.fetch.limits import excuse_wait
from crawler.fetch.proxy import EnvironmentProxies
from crawler.fetch.transport.client import Client
from crawler.fetch.transport.descriptors import OutOfDescriptorsError
from crawler.fetch.transport.diagnosis import Http2BodyError, Http2Error, RefusedSyntaxError, UnknownIssuerError
from crawler.fetch.transport.route import Options
from crawler.frontier.context import context_of
from crawler.policy.addresses import AddressGuard

if TYPE_CHECKING:
    from crawler.fetch.transport.issuers import ChainBuilder

# After a response that libcurl refused, this many requests to the server are read leniently at once.
# That spares it most repeats, and one odd page does not cost the whole site its kept-alive connections.
_LENIENT_RUN = 50
_SHORTAGE_PAUSE, _LONGEST_SHORTAGE = 0.25, 600.0
_HTTP1 = {pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1}


@dataclass(slots=True)
class _Quirks:
    """What one origin needs."""

    options: Options = field(default_factory=dict)
    lenient_requests: int = 0


class HttpHandler:
    lazy = True

    def __init__(self, settings: BaseSettings, guard: AddressGuard, crawler: Crawler | None = None) -> None:
        """Without a crawler it sends no signals, and reads no proxy from the environment."""
        self._client = Client(settings, guard)
        self._crawler = crawler
        self._quirks: FIFOCache[str, _Quirks] = FIFOCache(2_000)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings, crawl_of(crawler).admission.guard, crawler)

    async def download_request(self, request: Request) -> Response:
        """When the process is out of file descriptors, wait: that is not the host's fault."""
        began_at = time.monotonic()
        while time.monotonic() - began_at < _LONGEST_SHORTAGE:
            try:
                return await self._download(request)
            except OutOfDescriptorsError:
                self._client.drop_idle_connections()
            await asyncio.sleep(_SHORTAGE_PAUSE)
            excuse_wait(context_of(request), _SHORTAGE_PAUSE)
        raise FetchError("the crawler has too many open files: raise `ulimit -n`")

    async def close(self) -> None:
        self._client.close()

    async def _download(self, request: Request) -> Response:
        """Each quirk is allowed for once, and then the request is made again."""
        origin = origin_of(request.url)
        quirks = self._quirks.get(origin) or _Quirks()
        met: set[type[FetchError]] = set()
        while True:
            if leniently := quirks.lenient_requests > 0:
                quirks.lenient_requests -= 1
            try:
                return await self._client.send(request, quirks.options, self._crawler, leniently=leniently)
            except (RefusedSyntaxError, Http2Error, Http2BodyError, UnknownIssuerError) as error:
                if type(error) in met or not await self._allow_for(error, request, quirks):
                    raise
                met.add(type(error))
                self._quirks[origin] = quirks
                # A server that has answered may have acted on the request.
                if request.method not in {"GET", "HEAD"} and not isinstance(error, UnknownIssuerError):
                    raise
            except (TimedOutError, SlowBodyError, NoAnswerError):
                # HTTP/2 may be at fault. Its connection outlives a time-out, so every retry could hang on it too.
                if origin.startswith("https:"):
                    quirks.options |= _HTTP1
                    self._quirks[origin] = quirks
                raise

    async def _allow_for(self, error: FetchError, request: Request, quirks: _Quirks) -> bool:
        if isinstance(error, RefusedSyntaxError):
            quirks.lenient_requests = _LENIENT_RUN
        elif isinstance(error, Http2Error | Http2BodyError):
            quirks.options |= _HTTP1
        elif chain := await self._chains.complete(request):
            # libcurl verifies the server again. Its chain must go all the way up to the root.
            quirks.options |= {pycurl.CAINFO_BLOB: chain, pycurl.SSL_OPTIONS: pycurl.SSLOPT_NO_PARTIALCHAIN}
        else:
            return False
        return True

    @cached_property
    def _chains(self) -> "ChainBuilder":
        from crawler.fetch.transport.issuers import ChainBuilder  # Slow to import, and seldom needed.

        proxies = EnvironmentProxies.from_settings(self._crawler.settings) if self._crawler else EnvironmentProxies({})
        return ChainBuilder(self._client, proxies)
