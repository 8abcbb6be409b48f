"""The pages in a WARC or WACZ file, read as a stream."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from scrapy.http import Response
from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from crawler.core.content_type import content_type
from crawler.core.errors import CrawlError
from crawler.core.headers import header
from crawler.core.media import may_be_page, parse_content_type
from crawler.core.urls import page_url, path_of
from crawler.extract.parsed import RENDERED
from crawler.fetch.codings import codings_of, unpack
from crawler.offline.captures import is_marked_as_page, latest_captures, notes_of, url_of
from crawler.offline.records import stored_response

ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".wacz")

_WHOLE = frozenset({"200", "203"})
_BROKEN = (ArchiveLoadFailed, zlib.error, EOFError, AttributeError)


def is_archive(start: bytes) -> bool:
    return start.startswith((b"WARC/", b"\x1f\x8b"))


def pages_in_archive(path: Path, max_size: int) -> Iterator[Response]:
    if path.suffix.lower() != ".wacz":
        with path.open("rb") as file:
            yield from pages_in_stream(file, str(path), max_size)
        return
    try:
        with zipfile.ZipFile(path) as package:
            for name in sorted(package.namelist()):
                if name.startswith("archive/") and name.endswith(ARCHIVE_SUFFIXES):
                    with package.open(name) as file:
                        yield from pages_in_stream(file, f"{path}, {name}", max_size)
    except zipfile.BadZipFile as error:
        raise CrawlError(f"{path} is not a WACZ file: {error}") from None


def pages_in_stream(stream: IO[bytes], name: str, max_size: int) -> Iterator[Response]:
    """A rendered page's DOM follows its response, and takes its place."""
    held = cause = None
    wanted = _look_ahead(stream) if stream.seekable() else None
    try:
        for page in _pages(ArchiveIterator(stream), wanted, max_size):
            if held and not (RENDERED in page.flags and page.url == held.url):
                yield held
            held = page
    except (ArchiveLoadFailed, zlib.error) as error:
        cause = str(error).strip().splitlines()[0]
    except (EOFError, AttributeError):  # warcio raises the second where a record's header is cut.
        cause = "its last record is cut short"
    yield from [held] if held else []
    if cause:
        raise CrawlError(f"{name} is not a whole WARC file: {cause}")


def _look_ahead(stream: IO[bytes]) -> set[int] | None:
    def unbroken() -> Iterator[Any]:
        with suppress(*_BROKEN):  # The second reading names the damage.
            yield from ArchiveIterator(stream)

    start, wanted = stream.tell(), None
    with suppress(*_BROKEN):
        wanted = latest_captures(unbroken())
    stream.seek(start)
    return wanted


def _pages(records: Any, wanted: set[int] | None, max_size: int) -> Iterator[Response]:
    for position, record in enumerate(records):
        page = _page(record, max_size) if wanted is None or position in wanted else None
        while record.raw_stream.read(2**20):
            pass
        if record.raw_stream.limit or (record.format == "warc" and not record.rec_headers["Content-Length"]):
            raise EOFError
        if page:
            yield page
    if records.offset < records.fh.tell():  # warcio ends in silence if too little of a record is left to unpack.
        raise EOFError


def _page(record: Any, max_size: int) -> Response | None:
    url = page_url(url_of(record))
    if url is None or path_of(url) == "/robots.txt" or record.rec_headers.get_header("WARC-Truncated"):
        return None
    if record.rec_type in {"conversion", "resource"}:
        status, headers = 200, [("Content-Type", record.content_type or "")]
    elif record.rec_type == "response" and record.http_headers and record.http_headers.get_statuscode() in _WHOLE:
        status, headers = int(record.http_headers.get_statuscode()), record.http_headers.headers
    else:
        return None
    page = stored_response(url, b"", headers, status=status, flags=[RENDERED] * _is_dom(record))
    page.headers[b"Content-Type"] = content_type(page.headers.getlist(b"Content-Type")) or []
    if not may_be_page(parse_content_type(header(page, b"Content-Type"))[0], url, header(page, b"Content-Disposition")):
        return None
    is_chunked = "chunked" in header(page, b"Transfer-Encoding").lower()
    body = (ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream).read(max_size + 1)
    with suppress(ValueError):  # Some archives hold the unpacked body under the original headers.
        body = unpack(body, codings_of(page.headers.getlist(b"Content-Encoding")), max_size + 1).body
    return page.replace(body=body)


def _is_dom(record: Any) -> bool:
    if record.rec_type == "resource":
        return is_marked_as_page(record) or record.rec_headers["WARC-Target-URI"].startswith("urn:")
    # The first release put the DOM in the response itself.
    return record.rec_type == "conversion" or '"rendered": true' in notes_of(record)
