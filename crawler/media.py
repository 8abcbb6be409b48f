"""Which media types are pages."""

import re

from crawler.urls import path_of

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
PAGE_TYPES = HTML_TYPES | {"application/pdf", "text/plain", "text/markdown"}

_ALIASES = {"text/x-markdown": "text/markdown", "application/x-pdf": "application/pdf"}
_BY_EXTENSION = {"pdf": "application/pdf", "md": "text/markdown", "markdown": "text/markdown"}
_UNLABELLED = frozenset({"application/octet-stream", "binary/octet-stream", "application/download"})
_UNKNOWN = frozenset({"", "unknown/unknown", "application/unknown", "*/*"})
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")


def parse_content_type(header: str) -> tuple[str | None, str | None]:
    """The media type and the charset."""
    media_type = header.partition(";")[0].partition(",")[0].strip().lower()
    charset = _CHARSET.search(header)
    return None if media_type in _UNKNOWN else media_type, charset[1] if charset else None


def effective_type(media_type: str | None, url: str) -> str | None:
    """How to read a file. Servers label a type that they don't know as a download."""
    if media_type in _UNLABELLED:
        return _BY_EXTENSION.get(path_of(url).rpartition(".")[2].lower(), media_type)
    return _ALIASES.get(media_type, media_type) if media_type else None


def may_be_page(media_type: str | None, url: str) -> bool:
    return media_type is None or effective_type(media_type, url) in PAGE_TYPES


def sniff(body: bytes) -> str | None:
    """The page type of a body that came with no type; None if it is no page."""
    head = body[:1024]
    if head.startswith(b"%PDF-"):
        return "application/pdf"
    if _BINARY_BYTE.search(head) and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    return "text/html" if b"<" in head else "text/plain"
