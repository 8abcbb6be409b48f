"""The common result of reading a PDF, an office file or Markdown."""

from collections.abc import Sequence
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from crawler.extract.html import Element


class UnreadableError(Exception):
    """The file gives no text; the message says why."""


class Converted(NamedTuple):
    body: Element
    title: str | None = None
    author: str | None = None
    date: str | None = None
    links: Sequence[str] = ()  # Those that may not be in the body.


def decode_xml(data: bytes) -> str:
    """By its byte-order mark or declaration, or else as UTF-8."""
    return html_to_unicode(f"charset={html_body_declared_encoding(data) or 'utf-8'}", data)[1]
