"""The pages in a WARC or WACZ file, read as a stream."""

import logging
import mmap
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO

from scrapy.http import Response
from warcio.bufferedreaders import ChunkedDataReader

from crawler.addons.warc.wacz import ZIP_ERRORS
from crawler.core.content_type import content_type
from crawler.core.control_characters import printable
from crawler.core.errors import CrawlError
from crawler.core.headers import header, type_and_charset
from crawler.core.media import may_be_page
from crawler.core.urls import page_url, path_of
from crawler.extract.parsed import RENDERED
from crawler.fetch.codings import codings_of, unpack
from crawler.offline.captures import is_dom, latest_captures, url_of
from crawler.offline.records import stored_response
from crawler.offline.warc import GZIP_START, WARC_START, DamageError, Record, whole_records

logger = logging.getLogger(__name__)

ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".wacz")

_WHOLE = frozenset({"200", "203"})
# What stands before a file in a zip. The group holds the lengths of its name and of its extra fields.
_ZIPPED_WARC = re.compile(rb"PK\x03\x04.{22}(.{4})(?=archive/[^/])", re.DOTALL)
_LONGEST_QUOTE = 200
_KINDS = frozenset({"warcinfo", "response", "resource", "request", "metadata", "revisit", "conversion", "continuation"})
_HTML_START, _START_SIZE = re.compile(rb"\W*<(?:!doctype html|html)", re.IGNORECASE), 64


def is_archive(start: bytes) -> bool:
    if start.startswith(GZIP_START):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16).decompress(start, len(WARC_START))
    return start.startswith(WARC_START)


def despite_damage(sources: Iterable[Iterator[Response]]) -> Iterator[Response]:
    """A broken source does not cost the pages of those after it. The first one's error is raised at the end."""
    first = None
    for source in sources:
        try:
            yield from source
        except CrawlError as error:
            if first:
                logger.warning("%s", error)
            first = first or error
    if first:
        raise first


def pages_in_archive(path: Path, max_size: int) -> Iterator[Response]:
    with path.open("rb") as file:
        if path.suffix.lower() != ".wacz":
            yield from pages_in_stream(file, str(path), max_size)
            return
        try:
            package = zipfile.ZipFile(file)
        except (*ZIP_ERRORS, OSError):
            yield from _salvaged(file, path, max_size)
            raise CrawlError(f"{path} is not a whole WACZ file: it is no zip file, or its end is damaged") from None
        names = [name for name in package.namelist() if name.startswith("archive/")]
        if not (warcs := sorted(name for name in names if name.lower().endswith(ARCHIVE_SUFFIXES))):
            raise CrawlError(f"{path} is not a WACZ file: it has no WARC file under archive/")
        yield from despite_damage(_pages_in_zip(package, name, path, max_size) for name in warcs)


def pages_in_stream(stream: IO[bytes], name: str, max_size: int) -> Iterator[Response]:
    """A rendered page's DOM follows its response, and takes its place."""
    held = failure = None
    try:
        for page in _pages(stream, max_size):
            if held and not (RENDERED in page.flags and page.url == held.url):
                yield held
            held = page
    except DamageError as error:
        failure = CrawlError(f"{name} is not a whole WARC file: {error}")
    yield from [held] if held else []
    if failure:
        raise failure


def _pages_in_zip(package: zipfile.ZipFile, name: str, path: Path, max_size: int) -> Iterator[Response]:
    label, entry = f"{path}, {_quoted(name)}", package.getinfo(name)
    if entry.flag_bits & 1:
        raise CrawlError(f"cannot unpack {label}: it needs a password; unzip it first")
    if name.endswith(".gz"):  # gzip's checksums find the damaged record. The zip's would cost good ones too.
        entry.CRC = None  # type: ignore[assignment]
    try:
        file = package.open(entry)
    except NotImplementedError:
        raise CrawlError(f"cannot unpack {label}: its zip method is not supported; unzip it first") from None
    except (*ZIP_ERRORS, OSError):
        raise CrawlError(f"cannot unpack {label}: its entry in the zip file is damaged") from None
    with file:
        yield from pages_in_stream(file, label, max_size)


def _salvaged(file: IO[bytes], path: Path, max_size: int) -> Iterator[Response]:
    """A truncated zip has lost its list of files. But a WACZ stores its WARCs uncompressed, each after its name."""
    if not path.stat().st_size:
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        starts = [found.end() + sum(struct.unpack("<HH", found[1])) for found in _ZIPPED_WARC.finditer(content)]
    for start in starts:
        file.seek(start)
        with suppress(CrawlError):  # Even a whole one runs into the next file's name.
            yield from pages_in_stream(file, str(path), max_size)


def _pages(stream: IO[bytes], max_size: int) -> Iterator[Response]:
    wanted = latest_captures(stream) if stream.seekable() else None
    page = None

    def body_size(record: Record) -> int:
        nonlocal page
        page = _empty_page(record) if wanted is None or record.position in wanted else None
        return max_size + 1 if page else _START_SIZE

    for record in whole_records(stream, body_size):
        if page and (cause := record.field("WARC-Truncated") or (record.field("WARC-Segment-Number") and "segment")):
            logger.warning("Skipped %s: its record is truncated (%s)", _quoted(page.url), _quoted(cause))
        elif page:
            yield page.replace(body=_decoded(record.body, page, max_size))
        elif flaw := _flaw_of(record, is_wanted=wanted is None or record.position in wanted):
            logger.warning("Skipped %s: %s", _quoted(record.uri) or f"a {_quoted(record.kind)} record", flaw)


def _flaw_of(record: Record, *, is_wanted: bool) -> str | None:
    """Why a record that gave no page may have held one."""
    if record.kind not in _KINDS:
        return f"its record has the unknown type {_quoted(record.kind)}"
    if record.kind == "response" and (not record.uri or (record.http and not record.status.isdecimal())):
        return "it has no URL or no HTTP status"
    url = page_url(url_of(record))
    if record.kind == "response" and url is None and "application/http" in record.field("Content-Type"):
        return "its URL is no http(s) URL"
    is_whole = record.status in _WHOLE or record.kind in {"resource", "conversion"}
    if is_wanted and is_whole and url and path_of(url) != "/robots.txt" and _HTML_START.match(record.body):
        return "it looks like HTML, but its content type is another"
    return None


def _empty_page(record: Record) -> Response | None:
    """The response without its body. None if the record holds no page."""
    url = page_url(url_of(record))
    if url is None or path_of(url) == "/robots.txt":
        return None
    if record.kind in {"conversion", "resource"}:
        status, headers = 200, [("Content-Type", record.field("Content-Type"))]
    elif record.kind == "response" and record.status in _WHOLE:
        status, headers = int(record.status), record.http.headers
    else:
        return None
    page = stored_response(url, b"", headers, status=status, flags=[RENDERED] * is_dom(record))
    page.headers[b"Content-Type"] = content_type(page.headers.getlist(b"Content-Type")) or []
    media_type = type_and_charset(page)[0]
    return page if may_be_page(media_type, url, header(page, b"Content-Disposition")) else None


def _decoded(body: bytes, page: Response, max_size: int) -> bytes:
    if len(body) > max_size:
        return body
    if "chunked" in header(page, b"Transfer-Encoding").lower():
        body = ChunkedDataReader(BytesIO(body)).read()
    with suppress(ValueError):  # Some archives hold the unpacked body under the original headers.
        body = unpack(body, codings_of(page.headers.getlist(b"Content-Encoding")), max_size + 1).body
    return body


def _quoted(text: str) -> str:
    return printable(text[:_LONGEST_QUOTE])
