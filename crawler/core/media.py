"""Which media types are pages."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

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
_MEDIA_EXTENSIONS = frozenset(
    """aac avi avif bmp flac flv gif heic ico jpeg jpg m4a m4v mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus png psd svg
    tif tiff wav webm webp wma wmv""".split()  # noqa: SIM905
)
_BINARY_EXTENSIONS = _MEDIA_EXTENSIONS | frozenset(
    """7z apk bin bz2 deb dmg doc docx eot epub exe gz iso jar msi odp ods odt otf ppt pptx rar rpm swf tar tgz ttf whl
    woff woff2 xls xlsx xz zip zst""".split()  # noqa: SIM905
)
_JAVA_PACKAGE = re.compile(r"(?:javax?|jdk|org)(?:\.[a-z]+)+\.(?:zip|jar|tar|doc)")
_FILE_NAME = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|pdf|txt|md|xml|json|csv|asc|sig|sha\d*|md5)$", re.IGNORECASE)
_VERSION = re.compile(r"\d\.\d|[-_]v?\d|\.tar$")

_LISTING_TYPE = re.compile(r"(?:text|application)/(?:x-)?(?:(?:rss|atom|rdf)\+)?xml")
_LISTING_NAME = re.compile(r"(?:\.(?:xml|rss|atom|txt)(?:\.gz)?|sitemap[^/]*|/feed/?)$", re.IGNORECASE)
_LISTING_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed|RDF(?=[^>]*purl\.org/rss))[\s>/]")
_PROLOGUE = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+", re.DOTALL)
_LINES_OF_URLS = re.compile(r"\s*(?:https?://\S++[ \t]*+(?:[\r\n]\s*+|$))++\S*")
_HEAD_SIZE = 8192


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


def may_be_listing(media_type: str | None, url: str) -> bool:
    """Whether a file that is no page may be a sitemap or a feed."""
    return bool(_LISTING_TYPE.fullmatch(media_type or "") or _LISTING_NAME.search(path_of(url)))


def is_llms_txt(url: str) -> bool:
    return path_of(url).lower().endswith("/llms.txt")


def is_listing(body: bytes, media_type: str | None, url: str) -> bool:
    """Whether a file is a list of pages, and no page itself: a sitemap, a feed or an llms.txt."""
    head = body[:_HEAD_SIZE]
    with suppress(zlib.error):
        head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_SIZE)
    text = head.decode("utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    if is_llms_txt(url) and not text.lstrip().startswith("<"):
        return b"](" in body or b"://" in body
    if _LISTING_TYPE.fullmatch(media_type or ""):  # A server's warnings may come before the XML.
        return _LISTING_ROOT.search(text) is not None
    prologue = _PROLOGUE.match(text)
    return bool((prologue and _LISTING_ROOT.match(text, prologue.end())) or _LINES_OF_URLS.fullmatch(text))


def is_binary_file(url: str) -> bool:
    """By its name alone. A query, or a wiki's `File:` prefix, may well give a page about the file."""
    name = url[url.rfind("/") + 1 :]
    stem, _, extension = name.rpartition(".")
    is_named_so = extension.lower() in _BINARY_EXTENSIONS and bool(stem) and ":" not in name and "?" not in url
    return is_named_so and not _JAVA_PACKAGE.fullmatch(name)


def binary_links(urls: Sequence[str]) -> set[str]:
    """Those of one page's links that are binary files.

    Where a folder's pages have no extension, the odd one that ends like a file, such as `/package/lodash.zip`, may be
    a page as well. Finding out costs one request, which is dropped at its headers.
    """
    files: defaultdict[str, list[str]] = defaultdict(list)
    for url in filter(is_binary_file, urls):
        files[url.rpartition("/")[0]].append(url)
    pages: defaultdict[str, set[str]] = defaultdict(set)
    for url in urls if files else ():
        folder, _, name = url.removesuffix("/").rpartition("/")
        if folder in files and "?" not in url and not is_binary_file(url) and not _FILE_NAME.search(name):
            pages[folder].add(name)
    return {
        url
        for folder, found in files.items()
        for url in found
        if len(found) > len(pages[folder]) or not _fits_among(url, pages[folder])
    }


def _fits_among(url: str, page_names: set[str]) -> bool:
    stem, _, extension = url.rpartition("/")[2].rpartition(".")
    if _VERSION.search(stem):
        return False
    # Any site has pages in its root, and pictures lie beside the pages that show them.
    if path_of(url).count("/") == 1 or extension.lower() in _MEDIA_EXTENSIONS:
        return "." in stem and not page_names.isdisjoint({stem, stem.rpartition(".")[0]})
    return True


def sniff(body: bytes) -> str | None:
    """The page type of a body that came with no type; None if it is no page."""
    head = body[:1024]
    if head.startswith(b"%PDF-"):
        return "application/pdf"
    if _BINARY_BYTE.search(head) and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    return "text/html" if b"<" in head else "text/plain"
