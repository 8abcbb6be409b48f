"""Speaks HTTP/1.1 to a server whose answers libcurl refuses and Chromium reads.

libcurl still makes the connection, with its proxy and TLS. It serves one request.
"""

import asyncio
import re

import pycurl

from crawler.core.urls import origin_of
from crawler.fetch.failures import BrokenOffError, NoAnswerError
from crawler.fetch.transport.diagnosis import is_abrupt_close
from crawler.fetch.transport.messages import Head, parse_head, request_lines
from crawler.fetch.transport.multi import Curl
from crawler.fetch.transport.receiver import Receiver
from crawler.fetch.transport.route import Route

_LONGEST_HEAD = 256 * 1024
_MOST_JUNK_BEFORE_HEAD = 4
_READ_SIZE = 2**16
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_END_OF_LINE = re.compile(rb"\n")
_CHUNK_SIZE = re.compile(rb"([0-9a-f]{1,16})[ \t]*(?:;.*)?\r?\n", re.IGNORECASE)


def _malformed() -> NoAnswerError:
    return NoAnswerError("malformed response")


class LenientExchange:
    """`curl` has connected with `CONNECT_ONLY`. Raises FetchError, or `pycurl.error` if the connection fails."""

    def __init__(self, curl: Curl, receiver: Receiver, route: Route) -> None:
        self._curl = curl
        self._receiver = receiver
        self._route = route
        self._socket: int = curl.getinfo(pycurl.ACTIVESOCKET)
        self._buffer = b""

    async def run(self) -> None:
        await self._send(self._request())
        while (head := await self._read_head()).is_interim:
            pass
        if not self._receiver.take_head(head) or not self._receiver.has_body:
            return
        if head.is_chunked:
            await self._read_chunks()
        elif head.length is not None:
            await self._read_body(head.length)
        else:
            while (self._buffer or await self._fill()) and self._receiver.take_body(self._take(_READ_SIZE)):
                pass

    def _request(self) -> bytes:
        request, route = self._receiver.request, self._route
        lines = [line for line in request_lines(request) if not line.startswith(b"Connection:")]
        if route.proxy and route.is_relayed:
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
        if start < 0:
            raise _malformed()
        self._take(start)
        text = await self._read_through(_END_OF_HEAD)
        if not text or b"\0" in text:
            raise _malformed()
        status_line, *lines = text.splitlines()
        head = parse_head(status_line, lines)
        # Two values that differ are the mark of response splitting.
        lengths = {value.strip() for line in head.headers.getlist(b"Content-Length") for value in line.split(b",")}
        if (len(lengths) > 1 and not head.is_chunked) or len(set(head.headers.getlist(b"Location"))) > 1:
            raise _malformed()
        return head

    async def _read_chunks(self) -> None:
        while match := _CHUNK_SIZE.fullmatch(await self._read_through(_END_OF_LINE)):
            size = int(match[1], 16)
            if size == 0 or not await self._read_body(size):
                return
            if (await self._read_through(_END_OF_LINE)).strip():
                break
        raise self._broken_off()

    async def _read_body(self, size: int) -> bool:
        """Whether the receiver wants more."""
        while size:
            if not (self._buffer or await self._fill()):
                raise self._broken_off()
            piece = self._take(size)
            size -= len(piece)
            if not self._receiver.take_body(piece):
                return False
        return True

    def _broken_off(self) -> BrokenOffError:
        assert self._receiver.head is not None
        return BrokenOffError("transfer broke off", status=self._receiver.head.status)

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
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        (loop.add_writer if to_write else loop.add_reader)(self._socket, ready.set)
        try:
            await ready.wait()
        finally:
            (loop.remove_writer if to_write else loop.remove_reader)(self._socket)
