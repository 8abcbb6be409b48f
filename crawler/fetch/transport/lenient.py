"""Speaks HTTP/1.1 to a server whose answers libcurl refuses and Chromium reads.

libcurl still makes the connection, with its proxy and TLS. It serves one request.
"""

import asyncio
import re

import pycurl

from crawler.core.urls import origin_of
from crawler.fetch.failures import NoAnswerError
from crawler.fetch.transport.diagnosis import is_abrupt_close
from crawler.fetch.transport.exchange import Exchange
from crawler.fetch.transport.messages import Head, parse_head, request_lines

_LONGEST_HEAD = 256 * 1024
_MOST_JUNK_BEFORE_HEAD = 4
_READ_SIZE = 2**16
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_END_OF_LINE = re.compile(rb"\n")
_CHUNK_SIZE = re.compile(rb"([0-9a-f]{1,16})[ \t]*(?:;.*)?\r?\n", re.IGNORECASE)


class LenientConnection:
    def __init__(self, curl: pycurl.Curl, exchange: Exchange) -> None:
        """`curl` has connected with `CONNECT_ONLY`."""
        self._curl = curl
        self._exchange = exchange
        self._buffer = b""

    async def run(self) -> None:
        """Raises `pycurl.error` where libcurl would, and FetchError for a head that no browser reads."""
        seconds_left = self._exchange.limits.timeout - self._curl.getinfo(pycurl.TOTAL_TIME)
        try:
            async with asyncio.timeout(min(seconds_left, 1e9)):
                await self._send(self._request())
                await self._read_response()
        except TimeoutError:
            raise pycurl.error(pycurl.E_OPERATION_TIMEDOUT, "") from None

    async def _read_response(self) -> None:
        exchange = self._exchange
        while (head := await self._read_head()).is_interim:
            pass
        exchange.take_head(head)
        if exchange.has_stopped or not exchange.has_body(head):
            return
        if head.is_chunked:
            await self._read_chunks()
        elif head.length is not None:
            await self._read_body(head.length)
        else:
            while not exchange.has_stopped and (self._buffer or await self._fill()):
                exchange.take_body(self._take(_READ_SIZE))

    def _request(self) -> bytes:
        request, route = self._exchange.request, self._exchange.route
        lines = [line for line in request_lines(request) if not line.startswith(b"Connection:")]
        if route.proxy and route.target == route.url:
            lines += route.proxy.header_lines()
        if b"Host" not in request.headers:
            lines.insert(0, b"Host: " + origin_of(route.url).partition("//")[2].encode())
        if request.body or request.method not in {"GET", "HEAD"}:
            lines.append(b"Content-Length: %d" % len(request.body))
        start = f"{request.method} {route.target} HTTP/1.1".encode()
        return b"\r\n".join([start, *lines, b"Connection: close", b"", request.body])

    async def _read_head(self) -> Head:
        if not (self._buffer or await self._fill()):
            raise NoAnswerError("connection closed with no answer")
        while len(self._buffer) < _MOST_JUNK_BEFORE_HEAD + len("http") and await self._fill():
            pass
        start = self._buffer[: _MOST_JUNK_BEFORE_HEAD + len("http")].lower().find(b"http")
        self._take(max(start, 0))
        if start < 0 or not (text := await self._read_through(_END_OF_HEAD)) or b"\0" in text:
            raise NoAnswerError("malformed response")
        head = parse_head(text)
        # Two values that differ are the mark of response splitting.
        lengths = {value.strip() for line in head.headers.getlist(b"Content-Length") for value in line.split(b",")}
        if (len(lengths) > 1 and not head.is_chunked) or len(set(head.headers.getlist(b"Location"))) > 1:
            raise NoAnswerError("malformed response")
        return head

    async def _read_chunks(self) -> None:
        while match := _CHUNK_SIZE.fullmatch(await self._read_through(_END_OF_LINE)):
            await self._read_body(size := int(match[1], 16))
            if size == 0 or self._exchange.has_stopped:
                return
            if (await self._read_through(_END_OF_LINE)).strip():
                break
        raise pycurl.error(pycurl.E_PARTIAL_FILE, "")

    async def _read_body(self, size: int) -> None:
        while size and not self._exchange.has_stopped:
            if not (self._buffer or await self._fill()):
                raise pycurl.error(pycurl.E_PARTIAL_FILE, "")
            self._exchange.take_body(piece := self._take(size))
            size -= len(piece)

    async def _read_through(self, end: re.Pattern[bytes]) -> bytes:
        """Empty if the end does not come."""
        searched = 0
        while not (match := end.search(self._buffer, searched)):
            searched = max(0, len(self._buffer) - 2)
            if searched > _LONGEST_HEAD or not await self._fill():
                return b""
        return self._take(match.end())

    def _take(self, size: int) -> bytes:
        taken, self._buffer = self._buffer[:size], self._buffer[size:]
        return taken

    async def _fill(self) -> bool:
        """False once the server has closed the connection."""
        await asyncio.sleep(0)  # A fast sender must not keep the loop, and with it the time-out, from running.
        while True:
            try:
                data = self._curl.recv(_READ_SIZE)
            except BlockingIOError:
                await self._ready(to_write=False)
            except pycurl.error as error:
                if is_abrupt_close(str(error)):
                    return False
                raise
            else:
                self._buffer += data
                return bool(data)

    async def _send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._curl.send(rest) :]
            except BlockingIOError:
                await self._ready(to_write=True)

    async def _ready(self, *, to_write: bool) -> None:
        loop, ready, socket = asyncio.get_running_loop(), asyncio.Event(), self._curl.getinfo(pycurl.ACTIVESOCKET)
        (loop.add_writer if to_write else loop.add_reader)(socket, ready.set)
        try:
            await ready.wait()
        finally:
            (loop.remove_writer if to_write else loop.remove_reader)(socket)
