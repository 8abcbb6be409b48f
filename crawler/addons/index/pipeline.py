"""The add-on, and the pipeline that marks each record's change and keeps it in the index."""

from contextlib import suppress
from copy import copy
from datetime import UTC, datetime
from typing import Any, Self

from msgspec.structs import replace
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.addons.index.changes import Change, Known, change_of, is_inconclusive, next_interval
from crawler.addons.index.index import Index
from crawler.addons.index.originals import Originals
from crawler.addons.index.recrawl import FRESH, RecrawlMiddleware, validators_of
from crawler.addons.index.schema import RECORD_KEYS
from crawler.addons.index.stragglers import Stragglers
from crawler.addons.index.trail import Trail
from crawler.addons.index.writer import as_json
from crawler.core.errors import CrawlError
from crawler.core.urls import identity
from crawler.extract.parsed import PARSED, RESTORED, Parsed
from crawler.frontier.lease import lease_of
from crawler.items import Page, timestamp
from crawler.pipelines.duplicates import band_keys
from crawler.run.outcome import Outcome
from crawler.services import service

_COLUMNS = [key for key in RECORD_KEYS if key not in {"links", "article"}]


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        # It sees a response after the retries, and before a redirect is followed.
        settings["DOWNLOADER_MIDDLEWARES"].set(RecrawlMiddleware, 620, "addon")
        settings["SPIDER_MIDDLEWARES"].set(Originals, 5, "addon")
        settings["ITEM_PIPELINES"].set(IndexPipeline, 110, "addon")
        settings["EXTENSIONS"].set(Stragglers, 100, "addon")


class IndexPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        self._index = service(crawler, Index)
        self._trail = service(crawler, Trail)
        self._outcome = service(crawler, Outcome)
        crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and not _is_one_of_many(item):
            known = self._index.reader.known(item.url)
            if is_inconclusive(item, known):
                self._index.batch.failures.append((identity(item.url), self._index.crawl, item.status, item.error))
            else:
                self._keep(item, known)
            self._stats.inc_value(f"index/{item.change or 'failed'}")
            await self._index.send_if_due()
        return item

    async def close_spider(self) -> None:
        labels = [*Change, "failed"]
        counts = [f"{count:,} {label}" for label in labels if (count := self._stats.get_value(f"index/{label}"))]
        if counts:
            fresh = self._stats.get_value("index/fresh")
            line = f"Index: {', '.join(counts)} in {self._index.path}"
            self._stats.set_value("advice/index", f"{line} ({fresh:,} still fresh, not fetched)" if fresh else line)
        if self._outcome.seed_fetched and not self._outcome.aborted:
            with suppress(CrawlError):  # The outcome has the cause.
                await self._trail.write_skipped()

    def _keep(self, page: Page, known: Known | None) -> None:
        index, response = self._index, page.response
        flags = response.flags if response else []
        parsed: Parsed = (response and response.meta.get(PARSED)) or Parsed()
        etag, modified = validators_of(response) if response and not page.error else (None, None)
        if known and FRESH in flags:
            page.fetched_at, page.elapsed_ms = known.fetched_at, known.elapsed_ms
            self._stats.inc_value("index/fresh")
        has_new_validator = RESTORED not in flags and _differs(known, etag, modified)
        change = change_of(page, known, index.crawl, has_new_validator=has_new_validator)
        page.change = change and change.value
        index.has_news |= change is Change.GONE
        is_as_before = known is not None and (change is Change.UNCHANGED or change == known.change == Change.GONE)
        prints = parsed.fingerprints if page.content_hash else None
        key = identity(page.url)
        index.batch.pages[key] = {
            **{column: getattr(page, column) for column in _COLUMNS},
            "redirects": as_json(page.redirects),
            "first_crawl": index.crawl,
            "crawl": index.crawl,
            "changed_at": known.changed_at if known and is_as_before else page.fetched_at,
            "failed_status": None,
            "failed_error": None,
            "etag": etag,
            "last_modified": modified,
            "revisit_seconds": next_interval(known, change, page.fetched_at),
            "recipe": index.recipe,
            "copy_hash": prints and prints.copy_hash,
        }
        if RESTORED not in flags:
            index.batch.contents[key] = _kept(page, parsed)
            index.batch.characters += len(parsed.text) + 64 * len(parsed.links)
            if prints and prints.copy_hash and not page.noindex:
                index.batch.bands += [(band, prints.copy_hash) for band in band_keys(prints.signature)]

    def _finish(self, reason: str) -> None:
        with suppress(CrawlError):
            self._index.commit()
            self._index.run(self._index.writer.finish, timestamp(datetime.now(UTC)), reason)
            self._index.commit()


def _is_one_of_many(page: Page) -> bool:
    """The answer to a POST is not the page at its URL."""
    request = page.response and page.response.request
    return bool(request and lease_of(request) and request.method != "GET")


def _differs(known: Known | None, etag: str | None, modified: str | None) -> bool:
    if known and etag and known.etag:
        return etag != known.etag
    return bool(known and modified and known.last_modified and modified != known.last_modified)


def _kept(page: Page, parsed: Parsed) -> Parsed:
    """A copy for the writer's thread. Of a noindex page no text is kept."""
    has_text = not (page.noindex or page.error)
    article = copy(parsed.article) if has_text else None
    return replace(parsed, links=list(page.links), article=article, text=parsed.text if has_text else "", extras={})
