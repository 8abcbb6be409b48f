"""One request and its response: collects the response as it arrives, and decides when to stop listening."""

import ipaddress
import time
from functools import lru_cache

import pycurl
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.core.backlog import SMALL_BODY
from crawler.core.compat import has_listeners
from crawler.core.content_type import content_type
from crawler.core.errors import FetchError
from crawler.core.headers import values_of
from crawler.core.media import effective_type, may_be_listing, may_be_page, parse_content_type
from crawler.fetch.failures import BrokenOffError, NoAnswerError, SlowBodyError, too_large
from crawler.fetch.limits import Limits, wait_for_memory
from crawler.fetch.transport.body import Body
from crawler.fetch.transport.messages import Head, parse_head, request_lines
from crawler.fetch.transport.route import Options, Route
from crawler.frontier.context import context_of

# A body drips if it comes at under this many bytes a second, after this many seconds and pieces.
_SLOWEST_RATE, _DRIP_GRACE, _DRIP_PIECES = 512, 10.0, 5
_ABORT = -1
# To libcurl, `Name:` is a header that it must not add by itself, and `Name;` one that is empty.
_NO_DEFAULT_HEADERS = [b"Accept:", b"User-Agent:", b"Content-Type:", b"Expect:"]

_ip_address = lru_cache(maxsize=1024)(ipaddress.ip_address)


class Exchange:
    """`take_head` and `take_body` run inside libcurl, so they don't raise. They may set `has_stopped` instead."""

    def __init__(self, request: Request, route: Route, limits: Limits, crawler: Crawler | None) -> None:
        self.request = request
        self.route = route
        self.limits = limits
        self.address: str | None = None  # Set once there is a connection.
        self.head: Head | None = None
        self.has_stopped = False
        self._crawler = crawler
        self._reports_bytes = crawler is not None and has_listeners(crawler.signals, signals.bytes_received)
        self._context = context_of(request)
        self._started_at = self._head_at = time.monotonic()
        self._lines: list[bytes] = []
        self._body = Body()
        self._flags: list[str] = []
        self._error: Exception | None = None

    def options(self) -> Options:
        """They have libcurl send the request, and pass on what it reads."""
        request = self.request
        lines = [line if b": " in line else line.replace(b":", b";") for line in request_lines(request)]
        options: Options = {
            pycurl.HTTPHEADER: lines + _NO_DEFAULT_HEADERS,
            # libcurl would write `%e9` as `%E9`, and a site that redirects to lower case would never be reached.
            pycurl.REQUEST_TARGET: self.route.target.encode(),
            pycurl.SOCKOPTFUNCTION: self._on_new_socket,
            pycurl.HEADERFUNCTION: self._on_header_line,
            pycurl.WRITEFUNCTION: self.take_body,
        }
        if request.method == "HEAD":
            options[pycurl.NOBODY] = 1
        elif request.method != "GET" or request.body:
            options[pycurl.CUSTOMREQUEST] = request.method
            if request.body or request.method in {"POST", "PUT", "PATCH"}:
                options[pycurl.POSTFIELDS] = request.body
        return options

    def begin(self, address: str) -> None:
        self.address = address
        self._lines.clear()

    def has_body(self, head: Head) -> bool:
        return self.request.method != "HEAD" and head.status not in {101, 204, 205, 304}

    def take_head(self, head: Head) -> None:
        self.head, self._head_at = head, time.monotonic()
        self.request.meta["download_latency"] = self._head_at - self._started_at
        length, max_size = head.length, self.limits.max_size
        if self._listener_stops(signals.headers_received, headers=head.headers, body_length=length):
            return
        if self._context.pages_only and not self._may_be_read(head):
            self._flags.append("download_stopped")
            self.stop()
        elif length and length > max_size and self.has_body(head) and not self._context.cut_at:
            self.stop(too_large(max_size, head.status))

    def take_body(self, piece: bytes) -> int | None:
        """Returns what libcurl expects of its write callback."""
        if (head := self.head) is None:
            return _ABORT
        body, seconds = self._body, time.monotonic() - self._head_at
        body.add(piece)
        if self._reports_bytes and self._listener_stops(signals.bytes_received, data=piece):
            return _ABORT
        # A first piece that comes late is a server that was thinking, and a last one ends the wait anyway.
        is_dripping = seconds > _DRIP_GRACE and body.size < seconds * _SLOWEST_RATE and body.pieces > _DRIP_PIECES
        if body.size > self.limits.max_size:
            self.stop(None if self._context.cut_at else too_large(self.limits.max_size, head.status))
        elif is_dripping and body.size != head.length:
            self.stop(SlowBodyError("timed out: the body only drips", status=head.status))
        return _ABORT if self.has_stopped else None

    def stop(self, error: Exception | None = None) -> None:
        self.has_stopped, self._error = True, error

    def end_early(self, error: FetchError | None) -> None:
        """A part of the body will do for a redirect, and for a request that does not fail on data loss."""
        if self.head and isinstance(error, BrokenOffError | SlowBodyError):
            is_redirect = 300 <= self.head.status < 400 and b"Location" in self.head.headers
            if is_redirect or not self.limits.fails_on_data_loss:
                self._flags.append("dataloss")
                return
        self._error = error

    async def response(self, certificate: object) -> Response:
        head, error, self._error = self.head, self._error, None
        try:
            if head is None or (error and not isinstance(error, StopDownload)):
                raise error or NoAnswerError("connection closed with no answer")
            if self._body.size > SMALL_BODY and (reservation := self._context.reservation):
                await wait_for_memory(self._context)
                reservation.take(self._body.size)
            body = self._body.read()
        finally:
            self._body.close()
        response = Response(
            self.request.url,
            head.status,
            body=body,
            flags=self._flags,
            request=self.request,
            certificate=certificate,
            ip_address=_ip_address(self.address) if self.address else None,
            protocol=head.protocol,
        )
        response.headers = head.headers  # The constructor would copy them, slowly.
        if isinstance(error, StopDownload):
            error.response = response
            raise error
        return response

    def _on_new_socket(self, *_: object) -> int:
        """libcurl starts over by itself when a connection that it reused turns out to be closed."""
        self.address = None
        return int(pycurl.SOCKOPT_OK)

    def _on_header_line(self, line: bytes) -> int | None:
        if line not in (b"\r\n", b"\n"):
            self._lines.append(line)
            return None
        text, self._lines = b"".join(self._lines), []
        # A proxy's answer to CONNECT comes this way too, before there is a connection. So do trailers.
        if text and self.address and not self.head and not (head := parse_head(text)).is_interim:
            self.take_head(head)
        return _ABORT if self.has_stopped else None

    def _may_be_read(self, head: Head) -> bool:
        """Whether its type may be that of a page or, for a seed, of a sitemap or a feed."""
        url, lease = self.request.url, self._context.lease
        label = content_type(values_of(head.headers, b"Content-Type")) or b""
        disposition = b"".join(values_of(head.headers, b"Content-Disposition")).decode("latin-1")
        media_type = effective_type(parse_content_type(label.decode("latin-1"))[0], url, disposition)
        return may_be_page(media_type, url) or bool(lease and lease.entry.is_seed and may_be_listing(media_type, url))

    def _listener_stops(self, signal: object, **details: object) -> bool:
        """Sends one of Scrapy's signals, whose listeners may raise `StopDownload`."""
        crawler = self._crawler
        if crawler and has_listeners(crawler.signals, signal):
            results = crawler.signals.send_catch_log(signal, request=self.request, spider=crawler.spider, **details)
            for _, result in results:
                if isinstance(result, Failure) and isinstance(stop := result.value, StopDownload):
                    self._flags.append("download_stopped")
                    self.stop(stop if stop.fail else None)
                    return True
        return False
