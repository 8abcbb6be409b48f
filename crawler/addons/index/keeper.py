"""Marks each record's change, and keeps it in the index."""

from copy import copy
from datetime import UTC, datetime

from msgspec.structs import replace
from scrapy.statscollectors import StatsCollector

from crawler.addons.index.changes import Change, Known, change_of, is_inconclusive, next_interval
from crawler.addons.index.index import Index
from crawler.addons.index.recrawl import FRESH, validators_of
from crawler.addons.index.schema import RECORD_KEYS
from crawler.addons.index.unrecorded import Unrecorded
from crawler.addons.index.writer import as_json
from crawler.core.outcome import Outcome
from crawler.core.urls import identity
from crawler.extract.parsed import RESTORED, Parsed
from crawler.frontier.context import context_of, lease_of
from crawler.items import Page, timestamp
from crawler.output.sinks import Sink
from crawler.pipelines.duplicates import band_keys

_COLUMNS = [key for key in RECORD_KEYS if key not in {"links", "article"}]


class Keeper(Sink[None]):
    """It takes a record in the pipelines, so that a user's own see its `change`. An index may be ahead of its job."""

    def __init__(self, index: Index, unrecorded: Unrecorded, stats: StatsCollector, outcome: Outcome) -> None:
        self._index = index
        self._unrecorded = unrecorded
        self._stats = stats
        self._outcome = outcome

    async def keep(self, page: Page) -> None:
        if _is_one_of_many(page):
            return
        known = self._index.reader.known(page.url)
        if is_inconclusive(page, known):
            self._index.batch.failures.append((identity(page.url), self._index.crawl, page.status, page.error))
        else:
            self._keep(page, known)
        self._stats.inc_value(f"index/{page.change or 'failed'}")
        await self._index.send_if_due()

    def recover(self) -> None:
        self._index.check_job()

    def commit(self, *, durably: bool) -> None:
        if durably:
            self._index.commit()

    async def finish(self, reason: str) -> None:
        if not self._outcome.aborted:
            await self._unrecorded.write_skipped()
        self._close_crawl(reason)

    async def abandon(self, unwritten: list[None]) -> None:
        """That a seed has gone is worth keeping, too."""
        self._close_crawl("failed")

    def _close_crawl(self, reason: str) -> None:
        self._index.commit()
        self._index.run(self._index.writer.finish, timestamp(datetime.now(UTC)), reason)
        self._index.commit()
        labels = [*Change, "failed"]
        counts = [f"{count:,} {label}" for label in labels if (count := self._stats.get_value(f"index/{label}"))]
        if counts:
            fresh = self._stats.get_value("index/fresh")
            line = f"Index: {', '.join(counts)} in {self._index.path}"
            self._stats.set_value("advice/index", f"{line} ({fresh:,} still fresh, not fetched)" if fresh else line)

    def _keep(self, page: Page, known: Known | None) -> None:
        index, response = self._index, page.response
        flags = response.flags if response else []
        parsed = (response and context_of(response).parsed) or Parsed()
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
