"""What holds for every download, whichever handler makes it: the address rule, the time-out, stats and error names."""

import logging
import math
import time
from http import HTTPStatus
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector
from scrapy.utils.misc import load_object

from crawler.config.settings import is_enabled
from crawler.core.errors import FetchError
from crawler.core.root import crawl_of
from crawler.core.urls import WEB_SCHEMES
from crawler.fetch.failures import TimedOutError, name_foreign, scrapy_name
from crawler.fetch.limits import Limits
from crawler.fetch.transport.handler import HttpHandler
from crawler.fetch.transport.route import url_to_send
from crawler.fetch.transport.tls import Tls
from crawler.frontier.context import context_of
from crawler.frontier.lease import Skipped
from crawler.policy.addresses import AddressGuard

logger = logging.getLogger(__name__)

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class _Failed(Response):
    """Carries an error from `process_exception` to `process_response`.

    What the first raises skips the other middlewares, and so the retries. What the second raises reaches them.
    """

    error: FetchError


class TransferMiddleware:
    """It stands next to the download handler."""

    def __init__(self, settings: BaseSettings, guard: AddressGuard, stats: StatsCollector) -> None:
        Tls(settings)  # Refuse a bad setting now. Scrapy would only log the handler's failure to start.
        self._guard = guard
        self._limits = Limits.from_settings(settings)
        self._stats = stats if is_enabled(settings, "DOWNLOADER_STATS") else None
        self._foreign_handlers = _foreign_handlers(settings)
        self._retried: tuple[type[Exception], ...] = ()
        if self._foreign_handlers:
            # Some are slow to import, and our own handler raises none of them.
            self._retried = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
            logger.warning(
                "The download handler for %s is not the crawler's own, so the address guard judges only URLs there: "
                "a public name that resolves to a private address will be fetched",
                " and ".join(self._foreign_handlers),
            )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings, crawl_of(crawler).admission.guard, crawler.stats)

    async def process_request(self, request: Request) -> None:
        meta, scheme = request.meta, request.url.partition(":")[0]
        is_foreign = meta.get("download_handler", scheme) in self._foreign_handlers
        if request.url.startswith(WEB_SCHEMES):
            # Neither a proxy nor another handler shows us the address, so local names are refused too.
            reason = self._guard.refusal(url_to_send(request), proxied=is_foreign or bool(meta.get("proxy")))
            if reason:
                raise Skipped(reason)
        timeout = self._limits.for_request(request).timeout
        if timeout <= 0:
            raise TimedOutError("timed out")
        if is_foreign and timeout < math.inf:
            meta["download_timeout"] = timeout
        elif self._limits.timeout:
            meta.setdefault("download_timeout", self._limits.timeout)
        if stats := self._stats:
            stats.inc_value("downloader/request_count")
            stats.inc_value(f"downloader/request_method_count/{request.method}")
            stats.inc_value("downloader/request_bytes", _request_size(request))
        context_of(request).started_at = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Response:
        if isinstance(response, _Failed):
            raise response.error
        if _stop_clock(request) and (stats := self._stats):
            stats.inc_value("downloader/response_count")
            stats.inc_value(f"downloader/response_status_count/{response.status}")
            stats.inc_value("downloader/response_bytes", _response_size(response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        if not _stop_clock(request) or isinstance(exception, Skipped):
            return None
        if stats := self._stats:
            stats.inc_value("downloader/exception_count")
            stats.inc_value(f"downloader/exception_type_count/{scrapy_name(exception)}")
        if isinstance(exception, FetchError):
            return None
        error = name_foreign(exception, size_limit=self._limits.for_request(request).max_size, retried=self._retried)
        if error is None:
            return None
        error.__cause__ = exception
        failed = _Failed(request.url)
        failed.error = error
        return failed


def _stop_clock(request: Request) -> bool:
    """False if it was not running: the request never reached a download handler."""
    context = context_of(request)
    if context.started_at is None:
        return False
    context.download_time, context.started_at = time.monotonic() - context.started_at, None
    return True


def _foreign_handlers(settings: BaseSettings) -> list[str]:
    """The schemes and names under which web pages are fetched by a handler that is not ours."""
    by_scheme = settings.getwithbase("DOWNLOAD_HANDLERS")
    handlers = {"http": by_scheme["http"], "https": by_scheme["https"], **settings.getdict("DOWNLOAD_HANDLERS_BY_NAME")}
    classes = {name: load_object(handler) for name, handler in handlers.items() if handler}
    return [name for name, cls in classes.items() if not (isinstance(cls, type) and issubclass(cls, HttpHandler))]


def _request_size(request: Request) -> int:
    """As HTTP/1.1 writes it, which is what Scrapy counts."""
    url = request.url
    host_and_target = len(url) - url.find("//") - 2
    return (
        len(request.method) + host_and_target + len("  HTTP/1.1\r\nHost: \r\n") + _size(request.headers, request.body)
    )


def _response_size(response: Response) -> int:
    return len("HTTP/1.1 200 \r\n") + len(_PHRASES.get(response.status, "")) + _size(response.headers, response.body)


def _size(headers: Headers, body: bytes) -> int:
    lines = sum([len(name) + len(value) + 4 for name, values in dict.items(headers) for value in values])
    return lines + len("\r\n") + len(body)
