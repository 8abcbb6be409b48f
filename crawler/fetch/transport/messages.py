"""The heads of HTTP messages: strict in what is sent, and as lenient as Chromium in what is read."""

import re
from functools import lru_cache
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Headers

from crawler.core.content_type import TOKEN
from crawler.core.errors import FetchError
from crawler.core.headers import values_of

_TOKEN = re.compile(TOKEN)
_LINE_BREAK = re.compile(rb"[\r\n\0]")
_STATUS_LINE = re.compile(rb"http(?:/(\d(?:\.\d)?))?\S*[ \t]*(\d{1,3})?", re.IGNORECASE)
_FIELD = re.compile(rb"\n(%b)[ \t]*:(.*(?:\n[ \t].*)*)" % TOKEN)  # With the indented lines that continue it.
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


def parse_head(text: bytes) -> Head:
    """From the status line on. A line that is no header is passed over."""
    headers = Headers()
    for name, value in _FIELD.findall(b"\n".join(text.splitlines())):
        values = dict.setdefault(headers, name.title(), [])  # Scrapy's own `appendlist` is slow.
        values.append(value.replace(b"\n", b"").strip())
    match = _STATUS_LINE.match(text)
    version, status = match.groups() if match else (None, None)
    return Head(f"HTTP/{(version or b'1.0').decode()}", int(status or 200), headers)
