"""Feed exports that spare an existing file until the crawl works, continue with a job, and fail aloud."""

import asyncio
import logging
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any, Self, cast

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport
from scrapy.utils.misc import load_object

from crawler.config.dialect import is_at_command_line
from crawler.config.formats import SINGLE_DOCUMENTS
from crawler.core.compat import ExportsFeeds
from crawler.core.errors import CrawlError
from crawler.core.files import length_of
from crawler.core.reasons import PASSING_REASONS
from crawler.core.root import crawl_of
from crawler.core.urls import without_passwords
from crawler.output.files import OutputFiles
from crawler.output.output_file import OutputFile
from crawler.output.sinks import Sink
from crawler.output.spool import JSON_LINES, Spool, is_remote, spool_path, spooled_feeds
from crawler.output.torn import FindWhole, as_it_is, whole_csv, whole_json_lines

logger = logging.getLogger(__name__)
_scrapys_logger = logging.getLogger(feedexport.__name__)  # All the crawls of a process share it.

# Feed options, by which a storage learns that its feed is written from a spool, and that the checks are over.
_SPOOL, _IS_OPEN = "site_crawler_spool", "site_crawler_is_open"
_BAD_FEED = "bad feed: check its URI and its format"  # Where logging is off, Scrapy says no more.


class FileStorage(feedexport.FileFeedStorage):
    def __init__(self, files: OutputFiles, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        path, options = Path(self.path), feed_options or {}
        self.is_new = not path.exists()
        self._files = files
        self._file: OutputFile | None = None
        if not options.get(_IS_OPEN):  # Scrapy first builds one only to check its scheme.
            return
        is_appended, length = self.write_mode == "ab", length_of(path)
        if spool := options.get(_SPOOL):
            self._file = spool.feed_file(path, is_appended=is_appended)
        elif options.get("format") in SINGLE_DOCUMENTS:
            self._file = files.staged(path, keep=length * is_appended, replaces=length > 0 and not is_appended)
        else:
            self._file = files.growing(path, overwrite=not is_appended, find_whole=_find_whole(options))
        if self.write_mode == "xb" and self._file.replaces_content:
            raise CrawlError(f"{self.path} exists, and the feed's mode is 'create'")
        if options.get("format") in SINGLE_DOCUMENTS and self._file.has_content:
            way = "-O" if is_at_command_line() else "the feed's mode 'overwrite'"
            raise CrawlError(f"{self.path} exists, and {options['format']} files cannot be added to: {way} replaces it")

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        return cls(crawl_of(crawler).sinks.files, uri, feed_options=feed_options)

    def open(self, spider: Spider) -> IO[bytes]:
        assert self._file is not None
        self._file.open()
        return cast("IO[bytes]", self._file)

    def store(self, file: IO[bytes]) -> None:
        assert self._file is not None
        self._file.finish()
        self._files.release(self._file.path)


def _find_whole(options: Mapping[str, Any]) -> FindWhole:
    is_plain = not options.get("postprocessing") and "\n".encode(options.get("encoding") or "utf-8").endswith(b"\n")
    if is_plain and options.get("format") in JSON_LINES | {"chunks"}:
        return whole_json_lines
    if is_plain and options.get("format") == "csv":
        dialect = options["item_export_kwargs"]
        if dialect.keys().isdisjoint({"dialect", "escapechar", "quotechar", "quoting"}):
            return partial(whole_csv, delimiter=dialect.get("delimiter", ","))
    return as_it_is


class FeedExporter(ExportsFeeds, feedexport.FeedExporter, Sink[Any]):
    """Scrapy's extension, driven as a sink instead of by its signals. `RecordsPipeline` brings it the items."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        exporter = super().from_crawler(crawler)
        crawler.signals.disconnect(exporter.item_scraped, signals.item_scraped)
        crawler.signals.disconnect(exporter.close_spider, signals.spider_closed)
        crawl_of(crawler).sinks.add(exporter, takes="records")
        return exporter

    def __init__(self, crawler: Crawler) -> None:
        if not (crawler.settings["FEEDS"] or crawler.settings["FEED_URI"]):
            raise NotConfigured
        crawl = crawl_of(crawler)
        self._outcome, self._spider, self._is_job = crawl.outcome, crawl.spider, crawl.backend.is_durable
        self._has_failed_to_store = False
        self._sent: dict[str, int] = {}
        _scrapys_logger.addFilter(self._filter_log)
        crawl.resources.callback(_scrapys_logger.removeFilter, self._filter_log)
        try:
            with _raising_logged_errors(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The default value of the FEED_MODE")  # Scrapy's version is pinned.
                super().__init__(crawler)
        except NotConfigured:
            raise CrawlError(_BAD_FEED) from None
        except (ValueError, LookupError) as error:
            raise CrawlError(f"bad feed: {without_passwords(str(error))}") from None
        path = spool_path(self.settings, self._spider, crawl.options.crawl_id)
        self._spool = Spool(path, crawl.sinks.files) if path else None
        self._spooled_slots: list[feedexport.FeedSlot] = []
        for uri in spooled_feeds(self.settings):
            options = self.feeds[uri]
            options |= {_SPOOL: self._spool, "uri_params": partial(self._with_first_times, options["uri_params"])}

    def open_spider(self, spider: Spider) -> None:
        for options in self.feeds.values():
            options[_IS_OPEN] = True
        try:
            with _raising_logged_errors():
                super().open_spider(spider)
        except CrawlError as error:
            self._outcome.abort(str(error))
        if len(self.select_slots()) < len(self.feeds):
            self._outcome.abort(_BAD_FEED)
        self._spooled_slots = self.take_slots(lambda slot: _SPOOL in slot.feed_options)

    def note_unstored(self, uri: str, cause: str) -> None:
        self._outcome.fail(without_passwords(f"cannot store the feed {uri}: {cause}"))
        self._has_failed_to_store = True

    async def begin(self) -> None:
        if self._spool:
            with self._outcome.writing("the spool"):
                self._spool.begin()

    async def write(self, data: Any) -> None:
        with self._exporting():
            if self._spool:
                self._spool.add(data)
            await self.item_scraped(data, self._spider)

    async def finish(self, reason: str) -> None:
        if self._spool and not self._outcome.aborted:
            await self._export(self._spool)
        await self._close()
        if self._spool and not self._outcome.aborted:
            with self._outcome.writing("the spool"):
                if not self._has_failed_to_store:
                    self._spool.exports.sent |= self._sent
                self._spool.save_exports()
                self._spool.close(is_needed_again=self._may_go_on(reason))

    async def abandon(self, unwritten: list[Any]) -> None:
        """The records of the failed seeds may start a new file, but replace none."""
        would_replace = self._is_job or self.select_slots(lambda slot: not getattr(slot.storage, "is_new", False))
        if would_replace or not unwritten:
            self.take_slots()
        for item in unwritten if self.select_slots() else ():
            await self.write(item)
        await self._close()
        if self._spool:
            self._spool.abandon()

    async def _close(self) -> None:
        await self.close_spider(self._spider)
        with self._outcome.writing("the feed"):
            sys.stdout.flush()

    async def _export(self, spool: Spool) -> None:
        for slot in self._spooled_slots:
            name = without_passwords(slot.uri_template)
            # A remote file that is appended to cannot be taken back, so it gets only what it lacks.
            is_final = is_remote(slot.uri) and slot.feed_options["mode"] == "append"
            already_sent = spool.exports.sent.get(name, 0) if is_final else 0
            with self.exporting_only_to(slot), self._exporting():
                for count, item in enumerate(spool.items(), start=1):
                    if count > already_sent:
                        with self._exporting():
                            await self.item_scraped(item, self._spider)
                        await asyncio.sleep(0)  # Batches that are full are closed in tasks.
                    self._sent[name] = count

    def _may_go_on(self, reason: str) -> bool:
        """A job can always be run again. A shared crawl cannot once it has finished."""
        has_retries = any(self.crawler.stats.get_value(f"skipped/{skip}") for skip in PASSING_REASONS)
        is_over = reason in {"finished", "closespider_pagecount"} and not (self._outcome.failure or has_retries)
        return bool(self.settings["JOBDIR"]) or not is_over

    def _with_first_times(self, own_function: Any, params: dict[str, Any], spider: Spider) -> Any:
        """A feed's `uri_params`, by which its files keep their names in every run."""
        assert self._spool is not None
        times = {name: params[name] for name in ("time", "batch_time")}
        params |= self._spool.exports.times.setdefault(params["batch_id"], times)
        if params["batch_id"] > 1:
            self._spool.save_exports()
        return load_object(own_function)(params, spider) or params if own_function else params

    @contextmanager
    def _exporting(self) -> Iterator[None]:
        target = "the feed"
        # Such a feed waits in a file until it is uploaded.
        if self.select_slots(lambda slot: isinstance(slot.storage, feedexport.BlockingFeedStorage)):
            target += f" to the temporary folder {self.settings['FEED_TEMPDIR'] or gettempdir()}"
        try:
            with self._outcome.writing(target):
                yield
        except CrawlError:
            raise
        except Exception as error:
            self._outcome.fail(f"an item could not be exported: {error}")
            logger.exception("An item could not be exported", exc_info=not isinstance(error, UnicodeError))

    def _filter_log(self, record: logging.LogRecord) -> bool:
        """Scrapy logs a feed's whole URI, password and all. Our errors are left to the crawl's one-line error."""
        record.msg, record.args = without_passwords(record.getMessage()), None
        return record.levelno < logging.ERROR or getattr(record, "spider", None) is not self._spider


@contextmanager
def _raising_logged_errors() -> Iterator[None]:
    """Scrapy only logs why it cannot set up a feed. Other crawls may log meanwhile, from their own threads."""
    thread = threading.get_ident()

    def raise_error(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and threading.get_ident() == thread:
            raise CrawlError(without_passwords(record.getMessage()))
        return True

    _scrapys_logger.addFilter(raise_error)
    try:
        yield
    finally:
        _scrapys_logger.removeFilter(raise_error)
