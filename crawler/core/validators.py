"""Conditional requests: what a response gives to ask with next time, and the headers that ask."""

from scrapy import Request
from scrapy.http import Response

from crawler.core.headers import header


def validators_of(response: Response) -> tuple[str | None, str | None]:
    """The ETag and Last-Modified, where they can be relied on and sent back."""
    etag, modified = header(response, b"ETag"), header(response, b"Last-Modified")
    if modified == header(response, b"Date"):  # The page may change again within this second.
        modified = ""
    return _sendable(etag), _sendable(modified)


def add_conditions(request: Request, etag: str | None, last_modified: str | None) -> bool:
    """Whether there were any."""
    if etag:
        # Apache adds this suffix when it compresses, and then fails to recognise its own tag.
        request.headers["If-None-Match"] = f"{etag}, {etag.replace('-gzip', '')}" if etag.endswith('-gzip"') else etag
    if last_modified:
        request.headers["If-Modified-Since"] = last_modified
    return bool(etag or last_modified)


def drop_conditions(request: Request) -> None:
    request.headers.pop("If-None-Match", None)
    request.headers.pop("If-Modified-Since", None)


def _sendable(value: str) -> str | None:
    return value if value and value.isascii() and value.isprintable() else None
