"""Ways to read HTTP headers."""

from scrapy import Request
from scrapy.http import Headers, Response


def header(message: Request | Response, name: bytes) -> str:
    return (message.headers.get(name) or b"").decode("latin-1")


def values_of(headers: Headers, name: bytes) -> list[bytes]:
    """`getlist` at a tenth of its cost, for a name in title case."""
    return dict.get(headers, name) or []


def pairs_of(headers: Headers) -> list[tuple[bytes, bytes]]:
    """A name and a value for each line."""
    return [(name, value) for name, values in headers.items() for value in values]
