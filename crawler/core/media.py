"""Which media types are pages."""

import re

from crawler.core.urls import path_of

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
PAGE_TYPES = HTML_TYPES | {"application/pdf", "text/plain", "text/markdown"}

_ALIASES = {
    "text/x-markdown": "text/markdown",
    "application/x-pdf": "application/pdf",
    "application/javascript": "text/javascript",
    "application/x-javascript": "text/javascript",
}
_BY_EXTENSION = {"pdf": "application/pdf", "md": "text/markdown", "markdown": "text/markdown"}
_UNLABELLED = frozenset({"application/octet-stream", "binary/octet-stream", "application/download"})
_UNKNOWN = frozenset({"", "unknown/unknown", "application/unknown", "*/*"})
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_BINARY_EXTENSIONS = frozenset(
    """7z aac apk avi avif bin bmp bz2 deb dmg doc docx eot epub exe flac flv gif gz heic ico iso jar jpeg jpg
    m4a m4v mkv mov mp3 mp4 mpeg mpg msi odp ods odt oga ogg ogv opus otf png ppt pptx psd rar rpm svg tar tgz
    tif tiff ttf wav webm webp whl wma wmv woff woff2 xls xlsx xz zip zst""".split()  # noqa: SIM905
)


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


def is_binary_file(url: str) -> bool:
    """A query, or a wiki's `File:` prefix, may well give a page about the file."""
    name = url[url.rfind("/") + 1 :]
    stem, _, extension = name.rpartition(".")
    return extension.lower() in _BINARY_EXTENSIONS and bool(stem) and ":" not in name and "?" not in url


def sniff(body: bytes) -> str | None:
    """The page type of a body that came with no type; None if it is no page."""
    head = body[:1024]
    if head.startswith(b"%PDF-"):
        return "application/pdf"
    if _BINARY_BYTE.search(head) and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    return "text/html" if b"<" in head else "text/plain"
