"""A folder of built HTML, answered from disk as a static host would answer it. Nothing listens on a port."""

import mimetypes
import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes

from scrapy import Request
from scrapy.http import Response

from crawler.core.errors import CrawlError, FetchError
from crawler.core.media import HTML_TYPES
from crawler.core.urls import host_of, path_of, web_url
from crawler.fetch.failures import too_large

_NO_ADDRESS = "https://folder.invalid/"
_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
_INDEX_FILES = tuple(f"index{ending}" for ending in _PAGE_ENDINGS)
_KEPT_IN_PATH = "/!$&'()*+,=:@"
_TYPES = mimetypes.MimeTypes()  # Python's own table, so that the result does not depend on the machine's.
_TYPES.add_type("application/xhtml+xml", ".xhtml")


class Folder:
    def __init__(self, path: Path, address: str | None = None) -> None:
        """`address` is the URL at which it will be published."""
        url = web_url(address) if address else _NO_ADDRESS
        if url is None or "?" in url:
            raise CrawlError(f"bad url: give the folder's address, such as https://example.com/docs/, not {address!r}")
        self.path = path
        self.url = url.removesuffix("/") + "/"
        self._host, self._prefix = host_of(self.url), path_of(self.url)
        self._names_in = lru_cache(maxsize=1024)(_names_in)

    def pages(self) -> Iterator[str]:
        """The URL of each HTML file, linked or not. Raises CrawlError if a folder cannot be listed."""
        for parent, folders, files in os.walk(self.path, onerror=_refuse):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(files, key=lambda name: (name not in _INDEX_FILES, name)):
                if name.lower().endswith(_PAGE_ENDINGS) and not name.startswith(".") and Path(parent, name).is_file():
                    yield self._url_of(Path(parent, name))

    def has_host(self, url: str) -> bool:
        return host_of(url) == self._host

    def holds(self, url: str) -> bool:
        return self.has_host(url) and f"{path_of(url)}/".startswith(self._prefix)

    def name_of(self, url: str) -> str:
        """The path in the folder, for a URL that lies in it."""
        if not (url.startswith(("http://", "https://")) and url.count("/") > 2 and self.holds(url)):
            return url
        return unquote(f"/{url.split('/', 3)[3]}"[len(self._prefix) :]) or "./"

    def answer(self, request: Request, wants_body: Callable[[Request, str], bool], max_size: int) -> Response:
        url = request.url.partition("#")[0]
        try:
            file = self._find(url)
            if file is None:
                return Response(request.url, 404, request=request)
            media_type = _type_of(file)
            # A file that holds links has one address, so that it is read once and named by its path.
            if (media_type in HTML_TYPES or media_type == "text/css") and url != self._url_of(file):
                return Response(request.url, 301, {"Location": self._url_of(file)}, request=request)
            headers = {"Content-Type": media_type}
            if request.method == "HEAD" or not wants_body(request, media_type):
                return Response(request.url, 200, headers, flags=["download_stopped"], request=request)
            if 0 < max_size < file.stat().st_size:
                raise too_large(max_size, 200)
            return Response(request.url, 200, headers, file.read_bytes(), request=request)
        except OSError as error:
            raise FetchError(f"cannot read the file: {error.strerror}") from None

    def _find(self, url: str) -> Path | None:
        path = path_of(url)
        names = [os.fsdecode(unquote_to_bytes(name)) for name in path[len(self._prefix) :].split("/") if name]
        ways = [names, [*names[:-1], f"{names[-1]}.html"]] if names and not path.endswith("/") else []
        return next(filter(None, map(self._file_at, [*ways, *([*names, name] for name in _INDEX_FILES)])), None)

    def _file_at(self, names: list[str]) -> Path | None:
        """Only by the exact names. Windows and macOS would open a file under spellings that a host refuses."""
        place = self.path
        for name in names:
            if name not in self._names_in(place):
                return None
            place /= name
        return place if place.is_file() else None

    def _url_of(self, file: Path) -> str:
        return self.url + quote(os.fsencode(file.relative_to(self.path).as_posix()), _KEPT_IN_PATH)


def _names_in(folder: Path) -> frozenset[str]:
    try:
        return frozenset(entry.name for entry in folder.iterdir())
    except (NotADirectoryError, FileNotFoundError, PermissionError):
        return frozenset()


def _type_of(file: Path) -> str:
    media_type, packing = _TYPES.guess_type(f"file{file.suffix}")
    if media_type or packing:
        return media_type or "application/octet-stream"
    with file.open("rb") as content:
        is_page = content.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html"))
    return "text/html" if is_page else "application/octet-stream"


def _refuse(error: OSError) -> None:
    raise CrawlError(f"cannot read {error.filename}: {error.strerror}")
