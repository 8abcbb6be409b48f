"""What holds for every download, whichever handler makes it: the address rule, the time-out, stats and error names."""

import logging
import math
import time
from http import HTTPStatus

from scrapy import Request
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector
from scrapy.utils.misc import load_object

from crawler.config.settings import is_enabled
from crawler.core.errors import FetchError
from crawler.core.urls import WEB_SCHEMES
from crawler.fetch.failures import TimedOutError, name_foreign, scrapy_name
from crawler.fetch.limits import Limits
from crawler.fetch.masking import unmasked
from crawler.fetch.transport.handler import HttpHandler
from crawler.fetch.transport.route import url_to_send
from crawler.fetch.transport.tls import Tls
from crawler.frontier.context import context_of
from crawler.frontier.lease import Skipped
from crawler.policy.admission import Admission

logger = logging.getLogger(__name__)

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Transfers:
    def __init__(
        self, settings: BaseSettings, handlers: DownloadHandlers, admission: Admission, stats: StatsCollector
    ) -> None:
        Tls(settings)  # Refuse a bad setting now. Scrapy would only log the handler's failure to start.
        self._handlers = handlers
        self._admission = admission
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

    def admit(self, request: Request) -> None:
        """Raises if the request may not be sent, or is out of time."""
        meta, scheme = request.meta, request.url.partition(":")[0]
        is_foreign = meta.get("download_handler", scheme) in self._foreign_handlers
        if request.url.startswith(WEB_SCHEMES):
            # Neither a proxy nor another handler shows us the address, so local names are refused too.
            proxied = is_foreign or bool(meta.get("proxy"))
            if reason := self._admission.guard.refusal(url_to_send(request), proxied=proxied):
                raise Skipped(reason)
        timeout = self._limits.for_request(request).timeout
        if timeout <= 0:
            raise TimedOutError("timed out")
        if is_foreign and timeout < math.inf:
            meta["download_timeout"] = timeout
        elif self._limits.timeout:
            meta.setdefault("download_timeout", self._limits.timeout)

    async def download(self, request: Request) -> Response:
        """Only the download handler sees the tokens for which a request has placeholders."""
        context, redactor = context_of(request), self._admission.credentials.redactor
        sent = unmasked(request, redactor) if redactor.knows_secrets else request
        self._count("request", f"method_count/{request.method}", _request_size(request))
        began_at, context.time_excused = time.monotonic(), 0.0
        try:
            response = await self._handlers.download_request_async(sent)
        except Skipped:
            raise
        except Exception as error:
            self._count("exception", f"type_count/{scrapy_name(error)}")
            size_limit = self._limits.for_request(request).max_size
            is_ours = isinstance(error, FetchError)
            if not is_ours and (named := name_foreign(error, size_limit=size_limit, retried=self._retried)):
                raise named from error
            raise
        finally:
            context.download_time = time.monotonic() - began_at - context.time_excused
        self._count("response", f"status_count/{response.status}", _response_size(response))
        if sent is request:
            return response
        request.meta.update({key: value for key, value in sent.meta.items() if key != "verbatim_url"})
        return response.replace(url=request.url, request=None)

    def _count(self, what: str, detail: str, size: int = 0) -> None:
        """Under the names that Scrapy's `DownloaderStats` gives."""
        if (stats := self._stats) is not None:
            stats.inc_value(f"downloader/{what}_count")
            stats.inc_value(f"downloader/{what}_{detail}")
            if size:
                stats.inc_value(f"downloader/{what}_bytes", size)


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
