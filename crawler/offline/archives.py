"""The pages in a WARC or WACZ file, read as a stream."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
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
from crawler.offline.records import stored_response

ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".wacz")

_WHOLE = frozenset({"200", "203"})
_URN = re.compile(r"^urn:(?:route|dom):")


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
    try:
        for page in _pages(ArchiveIterator(stream), max_size):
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


def _pages(records: Iterable[Any], max_size: int) -> Iterator[Response]:
    for record in records:
        page = _page(record, max_size)
        while record.raw_stream.read(2**20):
            pass
        if record.raw_stream.limit:
            raise EOFError
        if page:
            yield page


def _page(record: Any, max_size: int) -> Response | None:
    target = record.rec_headers.get_header("WARC-Target-URI") or ""
    url = page_url(_URN.sub("", target))
    if url is None or path_of(url) == "/robots.txt" or record.rec_headers.get_header("WARC-Truncated"):
        return None
    if record.rec_type in {"conversion", "resource"}:
        status, headers = 200, [("Content-Type", record.content_type or "")]
    elif record.rec_type == "response" and record.http_headers and record.http_headers.get_statuscode() in _WHOLE:
        status, headers = int(record.http_headers.get_statuscode()), record.http_headers.headers
    else:
        return None
    is_dom = record.rec_type == "conversion" or target.startswith("urn:") or _is_marked_rendered(record)
    page = stored_response(url, b"", headers, status=status, flags=[RENDERED] * is_dom)
    page.headers[b"Content-Type"] = content_type(page.headers.getlist(b"Content-Type")) or []
    if not may_be_page(parse_content_type(header(page, b"Content-Type"))[0], url, header(page, b"Content-Disposition")):
        return None
    is_chunked = "chunked" in header(page, b"Transfer-Encoding").lower()
    body = (ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream).read(max_size + 1)
    with suppress(ValueError):  # Some archives hold the unpacked body under the original headers.
        body = unpack(body, codings_of(page.headers.getlist(b"Content-Encoding")), max_size + 1).body
    return page.replace(body=body)


def _is_marked_rendered(record: Any) -> bool:
    """The first release put the DOM in the response itself."""
    return '"rendered": true' in (record.rec_headers.get_header("WARC-JSON-Metadata") or "")
