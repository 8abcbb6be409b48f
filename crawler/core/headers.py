"""HTTP headers as text."""

from scrapy import Request
from scrapy.http import Response


def header(message: Request | Response, name: bytes) -> str:
    return (message.headers.get(name) or b"").decode("latin-1")
