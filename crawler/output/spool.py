"""Holds a resumable crawl's items for the feeds that cannot be continued, which are written from it at the end."""

import json
import os
import pickle
import re
from collections.abc import Iterator, Mapping
from copy import copy
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import msgspec
from scrapy import Spider
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path
from xxhash import xxh3_64_hexdigest

from crawler.core.errors import CrawlError
from crawler.core.files import length_of, write_atomically
from crawler.core.system import user_id
from crawler.frontier.backend import SPOOL_ID_SIZE
from crawler.items import Page
from crawler.output.files import OutputFiles
from crawler.output.migration import unspooled_length
from crawler.output.output_file import OutputFile

JSON_LINES = frozenset({"jsonlines", "jsonl", "jl"})
_TEXT_FORMATS = JSON_LINES | {"csv"}
# A job knows where its last whole record ends. A worker must find that in the file.
_JOB_FORMATS = _TEXT_FORMATS | {"pickle", "marshal"}
_PLACEHOLDER = re.compile(r"%\((\w+)\)")


def spooled_feeds(settings: BaseSettings) -> list[str]:
    """The URIs of the feeds that this crawl writes from a spool."""
    if not (settings["JOBDIR"] or settings["REDIS_URL"]):
        return []
    feeds = {settings["FEED_URI"]: {"format": settings["FEED_FORMAT"]}} if settings["FEED_URI"] else {}
    named = {
        str(uri.absolute() if isinstance(uri, Path) else uri): options
        for uri, options in (feeds | settings.getdict("FEEDS")).items()
    }
    return [uri for uri, options in named.items() if not _is_continuable(uri, options, settings)]


def is_remote(uri: str) -> bool:
    return _scheme_of(uri) not in {"", "file", "stdout"}


def _scheme_of(uri: str) -> str:
    """A single letter is a drive of Windows."""
    scheme = urlparse(uri).scheme
    return scheme if len(scheme) > 1 else ""


def _is_continuable(uri: str, options: Mapping[str, Any], settings: BaseSettings) -> bool:
    format_name = options.get("format") or Path(uri).suffix.removeprefix(".")
    return (
        not is_remote(uri)
        and format_name in (_JOB_FORMATS if settings["JOBDIR"] else _TEXT_FORMATS)
        and not options.get("postprocessing")
        and not options.get("batch_item_count", settings.getint("FEED_EXPORT_BATCH_ITEM_COUNT"))
    )


def spool_path(settings: BaseSettings, spider: Spider, crawl_id: str | None) -> Path | None:
    """In the job's folder. A worker's is named after its feeds, and lies beside one if it can."""
    uris = sorted(spooled_feeds(settings))
    if not uris or settings["JOBDIR"]:
        return Path(settings["JOBDIR"], "items.spool") if uris else None
    attributes = [str(getattr(spider, name, "")) for uri in uris for name in _PLACEHOLDER.findall(uri)]
    local = [file_uri_to_path(uri) if uri.startswith("file:") else uri for uri in uris]
    paths = [Path(uri).absolute() for uri in local if not _scheme_of(uri)]
    remote = [uri.rpartition("@")[2] for uri in local if _scheme_of(uri)]  # A password may change.
    name = xxh3_64_hexdigest(json.dumps([crawl_id, list(map(str, paths)), remote, attributes]).encode())
    folders = [folder for path in paths for folder in path.parents if "%(" not in str(folder)]
    return (folders[0] if folders else Path(settings["FEED_TEMPDIR"] or ".")) / f".site-crawler-{name}.spool"


def wacz_spool(wacz: Path) -> Path:
    """A zip file cannot grow safely, so its records wait in a WARC file beside it."""
    return wacz.with_name(f"{wacz.name}.warc.gz")


class Exports(msgspec.Struct):
    """What earlier runs wrote from the spool. Each run writes all the items again, in place of that."""

    # For each local file: the length that it had before the crawl, then each length that an export gave it.
    lengths: dict[str, list[int]] = {}
    # What `%(time)s` and `%(batch_time)s` stood for in each batch, so that the files keep their names.
    times: dict[int, dict[str, str]] = {}
    # For each feed that cannot be written again: how many of the items it has been sent.
    sent: dict[str, int] = {}
    # For each file that begins with items which the spool lacks: the length of those.
    inherited: dict[str, int] = {}


class Spool:
    def __init__(self, path: Path, files: OutputFiles) -> None:
        if path.exists() and path.stat().st_uid != user_id() and path.name.startswith("."):
            raise CrawlError(f"{path} belongs to another user, so it is not unpickled")
        self._files = files
        self._file = files.spool(path)
        self._exports_path = path.with_suffix(".exports")
        is_known = self._file.has_content and self._exports_path.exists()
        self.exports = msgspec.json.decode(self._exports_path.read_bytes(), type=Exports) if is_known else Exports()

    def feed_file(self, path: Path, *, is_appended: bool) -> OutputFile:
        """A local feed. The new export takes the place of this crawl's last one, after what the file held before."""
        name, length = str(path.resolve()), length_of(path)
        lengths = self.exports.lengths.get(name, [])
        if length not in lengths:  # It is not as this crawl found or left it.
            lengths = [length]

        def announce(new_length: int) -> None:
            self.exports.lengths[name] = [*lengths, new_length]
            self.save_exports()

        if length and not self._file.has_content and (inherited := unspooled_length(path, self._files)):
            self.exports.inherited[name] = inherited
        keep = self.exports.inherited.get(name, lengths[0] if is_appended else 0)
        is_foreign = length > 0 and length not in lengths[1:]
        return self._files.staged(path, keep=min(keep, length), replaces=is_foreign and not keep, announce=announce)

    def begin(self) -> None:
        self._file.write(b"" if self._file.has_content else os.urandom(SPOOL_ID_SIZE))
        self.save_exports()

    def add(self, item: Any) -> None:
        if isinstance(item, Page):
            item = copy(item)
            del item.response
        self._file.write(pickle.dumps(item, protocol=5))

    def items(self) -> Iterator[Any]:
        length = self._file.save(durably=False)
        with self._file.path.open("rb") as file:
            file.seek(SPOOL_ID_SIZE)
            while file.tell() < length:
                item = pickle.load(file)
                if isinstance(item, Page):
                    item.response = None
                yield item

    def save_exports(self) -> None:
        write_atomically(self._exports_path, msgspec.json.encode(self.exports))

    def abandon(self) -> None:
        self.close(is_needed_again=self._file.has_content)

    def close(self, *, is_needed_again: bool) -> None:
        self._file.finish()
        if not is_needed_again:
            self._file.path.unlink(missing_ok=True)
            self._exports_path.unlink(missing_ok=True)
