"""The pages in files, folders, web archives and standard input, one at a time."""

import mimetypes
import os
import sys
from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path
from typing import cast

from scrapy.http import Response

from crawler.core.errors import CrawlError
from crawler.core.media import TYPES_BY_EXTENSION, may_be_page, sniff
from crawler.core.urls import NO_URL
from crawler.offline.archives import ARCHIVE_SUFFIXES, despite_damage, is_archive, pages_in_archive, pages_in_stream
from crawler.offline.records import address_of, stored_response
from crawler.offline.warc import GZIP_START, WARC_START

STANDARD_INPUT = "-"


def check_inputs(inputs: Sequence[str], url: str | None) -> None:
    for name in inputs:
        if name.startswith(("http://", "https://")):
            raise CrawlError(f"{name} is no file, and extract uses no network: use get or crawl")
        if name != STANDARD_INPUT and not os.access(path := Path(name).expanduser(), os.R_OK):
            raise CrawlError(f"cannot read {name}: " + ("permission denied" if path.exists() else "no such file"))
    if url:
        address_of(url)
        if len(inputs) > 1 or inputs[0].lower().endswith(ARCHIVE_SUFFIXES):
            raise CrawlError("--url is the address of one file or one folder")


def stored_pages(inputs: Sequence[str], url: str | None, max_size: int) -> Iterator[Response]:
    """A page is cut one byte past `max_size`, so that the caller can tell."""
    address = url and address_of(url)
    return despite_damage(_from_input(name, address, max_size) for name in inputs)


def _from_input(name: str, url: str | None, max_size: int) -> Iterator[Response]:
    path = Path(name).expanduser()
    try:
        if name == STANDARD_INPUT:
            yield from _from_stream(cast("BufferedReader", sys.stdin.buffer), url or NO_URL, max_size)
        elif path.is_dir():
            yield from despite_damage(_files_in(path, url, max_size))
        else:
            yield from _from_file(path, url, max_size)
    except OSError as error:
        raise CrawlError(f"cannot read {error.filename or name}: {error.strerror or error}") from None


def _from_stream(stream: BufferedReader, url: str, max_size: int) -> Iterator[Response]:
    if stream.peek().startswith((WARC_START, GZIP_START)):
        yield from pages_in_stream(stream, "standard input", max_size)
    else:
        yield stored_response(url, stream.read(max_size + 1))


def _from_file(path: Path, url: str | None, max_size: int) -> Iterator[Response]:
    if path.name.lower().endswith(ARCHIVE_SUFFIXES):
        yield from pages_in_archive(path, max_size)
        return
    media_type = _type_of(path)
    # A name such as `index.php` or `page.2024` does not show the type, so there the content decides.
    headers = [("Content-Type", media_type)] if media_type and may_be_page(media_type, path.name) else []
    with path.open("rb") as file:
        if is_archive(file.peek()):  # Such as `site.warc (1).gz` or `site.warc.gz.open`.
            yield from pages_in_stream(file, str(path), max_size)
        else:
            yield stored_response(url or path.absolute().as_uri(), file.read(max_size + 1), headers)


def _files_in(folder: Path, url: str | None, max_size: int) -> Iterator[Iterator[Response]]:
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file() and _is_page_or_archive(path):
                inside = path.absolute().as_uri().removeprefix(folder.absolute().as_uri())
                yield _from_file(path, url and url.rstrip("/") + inside, max_size)


def _is_page_or_archive(path: Path) -> bool:
    if path.name.lower().endswith(ARCHIVE_SUFFIXES):
        return True
    if media_type := _type_of(path):
        return may_be_page(media_type, path.name)
    with path.open("rb") as file:
        head = file.read(1024)
    return sniff(head) == "text/html" and b"html" in head.lower()


def _type_of(path: Path) -> str | None:
    media_type, packing = mimetypes.guess_type(path.name)
    return "application/gzip" if packing else TYPES_BY_EXTENSION.get(path.suffix[1:].lower(), media_type)


def _raise(error: OSError) -> None:
    raise error
