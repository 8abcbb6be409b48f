"""Ways to read HTTP headers."""

from scrapy import Request
from scrapy.http import Headers, Response

from crawler.core.media import parse_content_type

UPGRADE_INSECURE_REQUESTS = b"upgrade-insecure-requests"
_MOST_DIGITS = 18  # An index and a Parquet file hold 64 bits, whatever a server declares.


def header(message: Request | Response, name: bytes) -> str:
    return (message.headers.get(name) or b"").decode("latin-1")


def type_and_charset(response: Response) -> tuple[str | None, str | None]:
    return parse_content_type(header(response, b"Content-Type"))


def values_of(headers: Headers, name: bytes) -> list[bytes]:
    """`getlist` at a tenth of its cost, for a name in title case."""
    return dict.get(headers, name) or []


def upgrades_requests(response: Response) -> bool:
    """Whether its Content-Security-Policy has the browser load `http:` URLs over https."""
    policies = b";".join(response.headers.getlist(b"Content-Security-Policy")).replace(b",", b";")
    return UPGRADE_INSECURE_REQUESTS in map(bytes.strip, policies.lower().split(b";"))


def pairs_of(headers: Headers) -> list[tuple[bytes, bytes]]:
    """A name and a value for each line."""
    return [(name, value) for name, values in headers.items() for value in values]


def size_of(response: Response) -> int | None:
    """In bytes. Of a body that was not downloaded, what the server declares."""
    if "download_stopped" not in response.flags:
        return len(response.body)
    declared = header(response, b"Content-Length")
    return int(declared) if declared.isdecimal() and len(declared) <= _MOST_DIGITS else None
