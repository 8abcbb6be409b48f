"""Feed exports that spare an existing file until the crawl works, continue with a job, and fail aloud."""

import logging
import sys
from pathlib import Path
from typing import IO, Any, Self, cast
from urllib.parse import urlparse

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport

from crawler.core.errors import CrawlError
from crawler.core.root import crawl_of
from crawler.core.urls import without_passwords
from crawler.output.sinks import Sink, Sinks

logger = logging.getLogger(__name__)

_TEXT_FORMATS = frozenset({"jsonlines", "jsonl", "jl", "csv"})
# A job knows where its last whole record ends. A worker must find that in the file.
_CONTINUABLE_FORMATS = {"JOBDIR": _TEXT_FORMATS | {"pickle", "marshal"}, "REDIS_URL": _TEXT_FORMATS}


class FileStorage(feedexport.FileFeedStorage):
    def __init__(self, sinks: Sinks, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        self.is_new = not Path(self.path).exists()
        if self.write_mode == "xb" and not self.is_new and Path(self.path).stat().st_size:
            raise CrawlError(f"{self.path} exists, and the feed's mode is 'create'")
        is_template = "%(" in self.path  # Scrapy builds a storage for that too, only to check its scheme.
        self._file = None if is_template else sinks.file(Path(self.path), overwrite=self.write_mode != "ab")

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        return cls(crawl_of(crawler).sinks, uri, feed_options=feed_options)

    def open(self, spider: Spider) -> IO[bytes]:
        assert self._file is not None
        self._file.open()
        return cast("IO[bytes]", self._file)


class FeedExporter(feedexport.FeedExporter, Sink[Any]):
    """Scrapy's extension, driven as a sink instead of by its signals."""

    takes_items = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        exporter = super().from_crawler(crawler)
        crawler.signals.disconnect(exporter.item_scraped, signals.item_scraped)
        crawler.signals.disconnect(exporter.close_spider, signals.spider_closed)
        crawl_of(crawler).sinks.add(exporter)
        return exporter

    def __init__(self, crawler: Crawler) -> None:
        if not (crawler.settings["FEEDS"] or crawler.settings["FEED_URI"]):
            raise NotConfigured
        crawl = crawl_of(crawler)
        self._outcome, self._spider, self._is_job = crawl.outcome, crawl.spider, crawl.backend.is_durable
        logging.getLogger(feedexport.__name__).addFilter(self._note_error)
        for uri, options in crawler.settings.getdict("FEEDS").items() if self._is_job else ():
            _check_continuable(
                str(uri),
                {"batch_item_count": crawler.settings.getint("FEED_EXPORT_BATCH_ITEM_COUNT"), **options},
                "REDIS_URL" if crawl.options.crawl_id else "JOBDIR",
            )
        try:
            super().__init__(crawler)
        except NotConfigured:
            raise CrawlError(self._outcome.failure) from None

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except CrawlError as error:
            self._outcome.abort(str(error))
        if self._outcome.failure:
            self._outcome.abort(self._outcome.failure)

    async def write(self, data: Any) -> None:
        try:
            with self._outcome.writing("the feed"):
                await self.item_scraped(data, self._spider)
        except CrawlError:
            raise
        except Exception as error:
            self._outcome.fail(f"an item could not be exported: {error}")
            logger.exception("An item could not be exported")

    async def finish(self, reason: str) -> None:
        await self.close_spider(self._spider)
        logging.getLogger(feedexport.__name__).removeFilter(self._note_error)
        with self._outcome.writing("the feed"):
            sys.stdout.flush()

    async def abandon(self, unwritten: list[Any]) -> None:
        """The records of the failed seeds may start a new file, but replace none."""
        is_harmless = not self._is_job and all(getattr(slot.storage, "is_new", False) for slot in self.slots)
        if not (unwritten and is_harmless):
            self.slots = []
        for item in unwritten:
            await self.write(item)
        await self.finish("failed")

    def _note_error(self, record: logging.LogRecord) -> bool:
        """Scrapy only logs a feed that it cannot set up or store; we make that the crawl's one-line error."""
        if record.levelno < logging.ERROR:
            return True
        cause = f": {record.exc_info[1]}" if record.exc_info else ""
        self._outcome.fail(without_passwords(record.getMessage() + cause))
        return False


def _check_continuable(uri: str, options: dict[str, Any], setting: str) -> None:
    is_local = urlparse(uri).scheme in {"", "file", "stdout"}
    format_name = options.get("format") or Path(uri).suffix.removeprefix(".")
    if (
        not is_local
        or format_name not in _CONTINUABLE_FORMATS[setting]
        or options.get("postprocessing")
        or options["batch_item_count"]
    ):
        raise CrawlError(
            f"with {setting} the feed {without_passwords(uri)} could not be continued after a crash: "
            "write one local, uncompressed .jsonl or .csv file"
        )
