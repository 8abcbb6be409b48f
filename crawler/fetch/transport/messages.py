"""The heads of HTTP messages: strict in what is sent, and as lenient as Chromium in what is read."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Headers

from crawler.core.content_type import TOKEN
from crawler.core.errors import FetchError
from crawler.core.headers import values_of

_TOKEN = re.compile(TOKEN)
_LINE_BREAK = re.compile(rb"[\r\n\0]")
_STATUS_LINE = re.compile(rb"http(?:/(\d(?:\.\d)?))?\S*\s*(\d{1,3})?", re.IGNORECASE)
_LONGEST_KNOWN_LINE = 256
# The proxy's password must not go into the tunnel, and the transport frames the body itself.
_NOT_FOR_THE_SERVER = frozenset({b"Proxy-Authorization", b"Content-Length", b"Transfer-Encoding"})


class Head(NamedTuple):
    protocol: str
    status: int
    headers: Headers

    @property
    def is_interim(self) -> bool:
        return 100 <= self.status < 200 and self.status != 101

    @property
    def is_chunked(self) -> bool:
        codings = values_of(self.headers, b"Transfer-Encoding")
        return bool(codings) and b"chunked" in b",".join(codings).lower() and self.protocol != "HTTP/1.0"

    @property
    def ends_at_close(self) -> bool:
        return self.protocol.startswith("HTTP/1") and self.length is None and b"Transfer-Encoding" not in self.headers

    @property
    def length(self) -> int | None:
        """What `Content-Length` says, if it counts."""
        lines = values_of(self.headers, b"Content-Length")
        if not lines or self.is_chunked:
            return None
        first = lines[0].partition(b",")[0].strip()
        return int(first) if first.isdigit() and len(first) < 20 else None


def header_lines(headers: Headers, *, without: frozenset[bytes] = frozenset()) -> list[bytes]:
    return [_line(name, value) for name, values in dict.items(headers) if name not in without for value in values]


def request_lines(request: Request) -> list[bytes]:
    """The header lines for the server."""
    if request.method != "GET" and not _TOKEN.fullmatch(request.method.encode()):
        raise FetchError("invalid request method")
    return header_lines(request.headers, without=_NOT_FOR_THE_SERVER)


@lru_cache(maxsize=256)
def _line(name: bytes, value: bytes) -> bytes:
    if not _TOKEN.fullmatch(name) or _LINE_BREAK.search(value):
        raise FetchError("invalid request header")
    return (b"%b: %b" % (name, value)).rstrip()


def parse_head(status_line: bytes, lines: Iterable[bytes]) -> Head:
    """A line that is no header is passed over."""
    grouped: dict[bytes, list[bytes]] = {}
    values: list[bytes] = []
    for line in lines:
        name, value = _known_field(line) if len(line) < _LONGEST_KNOWN_LINE else _field(line)
        if name:
            values = grouped.setdefault(name, [])
            values.append(value)
        elif values and line.startswith((b" ", b"\t")):
            values[-1] += b" " + line.strip()
        else:
            values = []
    headers = Headers()
    dict.update(headers, grouped)  # They are in Scrapy's form already, and its own `update` is slow.
    return Head(*_protocol_and_status(status_line[:_LONGEST_KNOWN_LINE]), headers)


def _field(line: bytes) -> tuple[bytes, bytes]:
    name, colon, value = line.partition(b":")
    return (name.title(), value.strip()) if colon and _TOKEN.fullmatch(name := name.rstrip()) else (b"", b"")


# A server sends mostly the same lines with every response.
_known_field = lru_cache(maxsize=2048)(_field)


@lru_cache(maxsize=64)
def _protocol_and_status(line: bytes) -> tuple[str, int]:
    match = _STATUS_LINE.match(line)
    version, status = match.groups() if match else (None, None)
    return f"HTTP/{(version or b'1.0').decode()}", int(status or 200)
