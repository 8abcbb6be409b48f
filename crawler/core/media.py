"""Which media types are pages."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from crawler.core.urls import path_of

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
# Office files and e-books, each with its usual extension.
OFFICE_TYPES = {
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.openxmlformats-officedocument.presentationml.slideshow": "ppsx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.ms-word.document.macroenabled.12": "docm",
    "application/vnd.ms-powerpoint.presentation.macroenabled.12": "pptm",
    "application/vnd.ms-excel.sheet.macroenabled.12": "xlsm",
    "application/msword": "doc",
    "application/vnd.ms-powerpoint": "ppt",
    "application/vnd.ms-excel": "xls",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.oasis.opendocument.presentation": "odp",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
    "application/epub+zip": "epub",
    "application/rtf": "rtf",
}
PAGE_TYPES = HTML_TYPES | {"application/pdf", "text/plain", "text/markdown", *OFFICE_TYPES}

_ALIASES = {
    "text/x-markdown": "text/markdown",
    "application/x-pdf": "application/pdf",
    "text/rtf": "application/rtf",
    "application/javascript": "text/javascript",
    "application/x-javascript": "text/javascript",
}
_DOCUMENTS = {"pdf": "application/pdf", **{extension: name for name, extension in OFFICE_TYPES.items()}}
TYPES_BY_EXTENSION = {**_DOCUMENTS, "md": "text/markdown", "markdown": "text/markdown"}
_MARKDOWN_NAMES = (".md", ".markdown", "/llms.txt", "/llms-full.txt")
# A server that goes by a file's first bytes takes most office files for zip archives.
_UNLABELLED = frozenset(
    """application/octet-stream binary/octet-stream application/download application/x-download
    application/force-download application/zip application/x-zip-compressed application/x-ole-storage""".split()  # noqa: SIM905
)
# Programs give these to any table or text that should open in Excel or Word.
_LOOSELY_USED = frozenset({"application/vnd.ms-excel", "application/msword"})
_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_SAVED_EXTENSION = re.compile(r"""filename\*?\s*=\s*(?:"[^"]*|[^";]*)\.(\w+)"?\s*(?:;|$)""", re.IGNORECASE)
_UNKNOWN = frozenset({"", "unknown/unknown", "application/unknown", "*/*"})
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_MEDIA_EXTENSIONS = frozenset(
    """aac avi avif bmp flac flv gif heic ico jpeg jpg m4a m4v mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus png psd svg
    tif tiff wav webm webp wma wmv""".split()  # noqa: SIM905
)
_BINARY_EXTENSIONS = _MEDIA_EXTENSIONS | frozenset(
    """7z apk bin bz2 deb dmg eot exe gz iso jar msi otf rar rpm swf tar tgz ttf whl woff woff2 xz zip
    zst""".split()  # noqa: SIM905
)
_JAVA_PACKAGE = re.compile(r"(?:javax?|jdk|org)(?:\.[a-z]+)+\.(?:zip|jar|tar)")
_FILE_NAME = re.compile(
    rf"\.(?:[sx]?html?|php|aspx?|jsp|txt|xml|json|csv|asc|sig|sha\d*|md5|{'|'.join(TYPES_BY_EXTENSION)})$",
    re.IGNORECASE,
)
_VERSION = re.compile(r"\d\.\d|[-_]v?\d|\.tar$")

_LISTING_TYPE = re.compile(r"(?:text|application)/(?:x-)?(?:(?:rss|atom|rdf)\+)?xml")
_LISTING_NAME = re.compile(r"(?:\.(?:xml|rss|atom|txt)(?:\.gz)?|sitemap[^/]*|/feed/?)$", re.IGNORECASE)
_LISTING_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed|RDF(?=[^>]*purl\.org/rss))[\s>/]")
_PROLOGUE = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+", re.DOTALL)
_LINES_OF_URLS = re.compile(r"\s*(?:https?://\S++[ \t]*+(?:[\r\n]\s*+|$))++\S*")
_HEAD_SIZE = 8192


@lru_cache(maxsize=256)
def parse_content_type(header: str) -> tuple[str | None, str | None]:
    """The media type and the charset."""
    media_type = header.partition(";")[0].partition(",")[0].strip().lower()
    charset = _CHARSET.search(header)
    return None if media_type in _UNKNOWN else media_type, charset[1] if charset else None


def effective_type(media_type: str | None, url: str, disposition: str = "") -> str | None:
    """How to read a file. Servers label a type that they don't know as a download, and then its name tells.

    `disposition` is the Content-Disposition header.
    """
    if media_type in _UNLABELLED:
        saved_as = _SAVED_EXTENSION.search(disposition)
        return TYPES_BY_EXTENSION.get(saved_as[1].lower() if saved_as else _extension(url), media_type)
    if media_type == "text/plain" and path_of(url).lower().endswith(_MARKDOWN_NAMES):
        return "text/markdown"
    return _ALIASES.get(media_type, media_type) if media_type else None


def may_be_page(media_type: str | None, url: str, disposition: str = "") -> bool:
    return media_type is None or effective_type(media_type, url, disposition) in PAGE_TYPES


def is_document(url: str) -> bool:
    """Whether it is named like a PDF, an office file or an e-book."""
    return _extension(url) in _DOCUMENTS


def _extension(url: str) -> str:
    return path_of(url).rpartition(".")[2].lower()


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


def type_to_read(media_type: str | None, body: bytes) -> str | None:
    """The stated type, unless there is none or the bytes prove it wrong."""
    if media_type is None:
        return sniff(body)
    if media_type in _LOOSELY_USED or body.startswith((b"%PDF-", *_OFFICE_SIGNATURES)):
        return sniff(body) or media_type
    return media_type


def starts_with_tag(body: bytes) -> bool:
    return body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def sniff(body: bytes) -> str | None:
    """The page type of a body that came with no type; None if it is no page."""
    head = body[:1024]
    if head.startswith(b"%PDF-"):
        return "application/pdf"
    if head.startswith(_OFFICE_SIGNATURES):
        from anydoc import format_from_bytes

        return _DOCUMENTS.get(format_from_bytes(body) or "")
    if _BINARY_BYTE.search(head) and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    return "text/html" if b"<" in head else "text/plain"
