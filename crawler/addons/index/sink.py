"""Marks each record's change, and keeps it in the index."""

import json
from copy import copy
from datetime import UTC, datetime

from msgspec.structs import replace
from scrapy.statscollectors import StatsCollector

from crawler.addons.index.changes import Change, Known, change_of, is_inconclusive, next_interval
from crawler.addons.index.comparison import Comparison, body_hash
from crawler.addons.index.index import Index
from crawler.addons.index.recrawl import FRESH
from crawler.addons.index.schema import MORE_KEYS, PAGE_KEYS
from crawler.addons.index.unrecorded import Unrecorded
from crawler.addons.index.writer import Event, as_json
from crawler.core.outcome import Outcome
from crawler.core.urls import identity
from crawler.core.validators import validators_of
from crawler.duplicates.held_records import EARLIER_RELEASE
from crawler.duplicates.originals import band_keys
from crawler.extract.parsed import RESTORED, Parsed
from crawler.frontier.context import context_of, lease_of
from crawler.items import Page, timestamp
from crawler.output.sinks import Sink

_USUAL_URL_LENGTH = 64


class IndexSink(Sink[None]):
    """A pipeline hands it each record, so that the user's own pipelines see the record's `change`."""

    def __init__(
        self, index: Index, comparison: Comparison, unrecorded: Unrecorded, stats: StatsCollector, outcome: Outcome
    ) -> None:
        self._index = index
        self._comparison = comparison
        self._unrecorded = unrecorded
        self._stats = stats
        self._outcome = outcome
        self._has_sampled = index.reader.has_sampled()

    async def keep(self, page: Page) -> None:
        if _answers_a_form(page):
            return
        self._unrecorded.note_record(page)
        known = self._index.reader.known(page.url)
        if known and page.error and is_inconclusive(page, known):
            self._unrecorded.note_failure(known, page.status, page.error)
        else:
            await self._keep(page, known)
        self._stats.inc_value(f"index/{page.change or 'failed'}")
        await self._index.send_if_due()

    def note_article_file(self, url: str, file: str) -> None:
        self._index.batch.article_files.append((file, identity(url), self._index.crawl))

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
        """No seed has worked. Which known pages are gone or broken is still written."""
        self._index.keep_only_failures()
        self._close_crawl("failed")

    def _close_crawl(self, reason: str) -> None:
        self._index.commit()
        self._unrecorded.note_broken_detours()
        self._index.commit()
        gaps = as_json({cause: list(names) for cause, names in self._outcome.gaps.items()})
        self._index.run(self._index.writer.finish, timestamp(datetime.now(UTC)), reason, gaps)
        if (folder := self._index.articles) and folder.is_dir():
            self._index.run(self._index.writer.remove_stale_files, folder)
        self._index.commit()
        labels = [*Change, "failed"]
        counts = [f"{count:,} {label}" for label in labels if (count := self._stats.get_value(f"index/{label}"))]
        if counts:
            fresh = self._stats.get_value("index/fresh")
            line = f"Index: {', '.join(counts)} in {self._index.path}"
            self._stats.set_value("advice/index", f"{line} ({fresh:,} still fresh, not fetched)" if fresh else line)

    async def _keep(self, page: Page, known: Known | None) -> None:
        index, response = self._index, page.response
        flags = response.flags if response else []
        parsed = (response and context_of(response).parsed) or Parsed()
        etag, modified = validators_of(response) if response and not page.error else (None, None)
        if known and FRESH in flags:
            page.fetched_at, page.elapsed_ms = known.fetched_at, known.elapsed_ms
            self._stats.inc_value("index/fresh")
        change = await self._mark(page, known)
        is_as_before = known is not None and (change is Change.UNCHANGED or change == known.change == Change.GONE)
        prints = parsed.fingerprints if page.content_hash else None
        key = identity(page.url)
        # Each crawl samples other URLs from a set of copies, which does not make them new pages.
        is_further_sample = self._has_sampled and known is None and page.duplicate_of
        if not is_further_sample and (event := _event(page, known, parsed.moved_to)):
            index.batch.events[key] = event
        index.batch.pages[key] = {
            **{column: getattr(page, column) for column in PAGE_KEYS},
            "redirects": as_json(page.redirects),
            "changed_fields": page.changed_fields and as_json(page.changed_fields),
            "first_crawl": index.crawl,
            "crawl": index.crawl,
            "changed_at": known.changed_at if known and is_as_before else page.fetched_at,
            "failed_status": None,
            "failed_error": None,
            "etag": etag,
            "last_modified": modified,
            "revisit_seconds": next_interval(known, change, page.fetched_at),
            "recipe": EARLIER_RELEASE if EARLIER_RELEASE in flags else index.recipe,
            "copy_hash": prints and prints.copy_hash,
            "body_hash": known.body_hash if known and RESTORED in flags else body_hash(response),
        }
        if RESTORED not in flags:
            index.batch.contents[key] = _kept(page, parsed), as_json({name: getattr(page, name) for name in MORE_KEYS})
            index.batch.characters += len(parsed.text) + _USUAL_URL_LENGTH * len(parsed.links)
            if prints and prints.copy_hash and not page.noindex:
                index.batch.bands += [(band, prints.copy_hash) for band in band_keys(prints.signature)]

    async def _mark(self, page: Page, known: Known | None) -> Change | None:
        # Normally `Precedents.examine` has compared it, but not if the record comes from a job's earlier run.
        if known and page.changed_fields is None and not (page.error or known.error):
            await self._comparison.compare(page, known)
        change = change_of(page, known, self._index.crawl)
        page.change = change and change.value
        if known and change is Change.CHANGED:  # After a crash, the stored page is the new one.
            page.changed_fields = page.changed_fields or json.loads(known.changed_fields or '["article"]')
        else:
            page.changed_fields = None
        if known and change is Change.GONE:
            page.title = known.title
            self._index.has_news = True
        return change


def _event(page: Page, known: Known | None, moved_to: str | None) -> Event | None:
    """The page's row in `changes`, if there is anything to report."""
    was_listed = known is not None and known.is_listed
    if moved_to:
        is_news = was_listed and page.changed_fields
        return Event(page.url, page.fetched_at, "moved", moved_to=moved_to) if is_news else None
    if page.error or page.noindex:
        return Event(page.url, page.fetched_at, Change.GONE, cause=page.error or "noindex") if was_listed else None
    if not was_listed:
        return Event(page.url, page.fetched_at, Change.NEW)
    if page.changed_fields:
        return Event(page.url, page.fetched_at, Change.CHANGED, as_json(page.changed_fields))
    return Event(page.url, page.fetched_at, "restored") if known and known.failed_error else None


def _answers_a_form(page: Page) -> bool:
    """The answer to a POST is not the page at its URL."""
    request = page.response and page.response.request
    return bool(request and lease_of(request) and request.method != "GET")


def _kept(page: Page, parsed: Parsed) -> Parsed:
    """A copy for the writer's thread. Of a noindex page no text is kept."""
    has_text = not (page.noindex or page.error)
    article = copy(parsed.article) if has_text else None
    text, outline = (parsed.text, parsed.outline) if has_text else ("", [])
    return replace(parsed, links=list(page.links), article=article, text=text, outline=outline, extras={})
