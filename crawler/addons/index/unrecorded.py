"""Keeps what became of the URLs that gave no record to store: how they failed, redirected or were turned away."""

from datetime import UTC, datetime
from http import HTTPStatus
from itertools import pairwise

from crawler.addons.index.changes import Known
from crawler.addons.index.index import Index
from crawler.addons.index.precedents import Precedents
from crawler.addons.index.schema import UNFINISHED
from crawler.addons.index.writer import Event
from crawler.core.compat import first_matching_rule
from crawler.core.notes import Facts
from crawler.core.reasons import Skip
from crawler.core.urls import identity, origin_of
from crawler.extract.parsed import LOGIN_WALL
from crawler.frontier.backend import Backend
from crawler.frontier.entry import Kind
from crawler.frontier.lease import Ending, Lease
from crawler.frontier.robots_cache import RobotsCache
from crawler.items import Page, timestamp
from crawler.policy.verdicts import verdict_of

_BATCH = 5_000
_DETAILED = frozenset({Skip.ROBOTS, Skip.BARREN_PATTERN, Skip.SESSION_ID, Skip.VARIANT})


class Unrecorded:
    def __init__(
        self, index: Index, backend: Backend, robots: RobotsCache, precedents: Precedents, page_limit: int
    ) -> None:
        self._index = index
        self._store = backend.store
        self._details = Facts(backend.notes, "detail")  # The robots.txt line or the shape that turned a URL away.
        self._robots = robots
        self._precedents = precedents
        self._page_limit = page_limit
        # Known pages that gave a permanent redirect. A temporary one may lead to a login or an apology.
        self.moved_for_good: set[str] = set()
        self._detours: dict[str, str] = {}  # Where the other known pages have redirected to.

    async def write_skipped(self) -> None:
        waiting = Skip.PAGE_LIMIT if 0 < self._page_limit <= self._store.tally().counted else UNFINISHED
        self._index.run(self._index.writer.forget_skipped)
        async for entries in self._store.unfetched():
            for entry in entries:
                if entry.kind is Kind.PAGE:
                    detail = await self._details.get(entry.url) if entry.skip in _DETAILED else None
                    row = entry.url, str(entry.skip or waiting), entry.depth, entry.referrer, detail
                    self._index.batch.skipped.append(row)
            if len(self._index.batch.skipped) >= _BATCH:
                await self._index.send(backlog=1)

    def note_failure(self, known: Known, status: int | None, error: str) -> None:
        """The page keeps its last good record."""
        url, batch = identity(known.url), self._index.batch
        batch.failures.append((url, self._index.crawl, status, error))
        if known.is_listed and not known.failed_error:
            batch.events[url] = Event(known.url, timestamp(datetime.now(UTC)), "broken", cause=error)

    def note_broken_detours(self) -> None:
        """Mark the known pages that redirect to a failing one. Call it last, when every target's record is written."""
        for url, target in self._detours.items():
            known = self._index.reader.known(url)
            if known and known.is_listed and known.crawl != self._index.crawl and (failure := self._failure_at(target)):
                self.note_failure(known, *failure)

    def _failure_at(self, url: str) -> tuple[int | None, str] | None:
        """The status and the error of a page that redirects there, unless it is a page like any other."""
        page = self._index.reader.known(url)
        if page and (error := page.failed_error or page.error):
            return page.status if page.error else HTTPStatus.FOUND.value, error
        return (HTTPStatus.FOUND.value, LOGIN_WALL) if self._is_login_form(url) else None

    def _is_login_form(self, url: str) -> bool:
        from crawler.extract.walls import is_login_url  # It loads the parser.

        page = self._index.reader.known(url)
        parsed = page and self._index.reader.parsed(page)
        return parsed.asks_password if parsed else is_login_url(url)  # It may lie outside the crawl.

    def note_record(self, page: Page) -> None:
        """A redirect to a wall is no move, whatever its status."""
        if verdict_of(page.status, page.error).is_stand_in:
            self.moved_for_good.difference_update(map(identity, page.redirects))

    def note_ending(self, ending: Ending) -> None:
        lease, skip = ending.lease, ending.skip
        if lease.entry.kind is not Kind.PAGE or lease.entry.tag:
            return
        if lease.hops:
            self._note_redirects(lease)
        if skip is Skip.ROBOTS:
            self._remove(identity(lease.url), "gone", cause=skip.meaning)
        if skip in _DETAILED and (detail := self._detail(lease, skip)):
            self._details.put(identity(lease.url), detail)

    def _note_redirects(self, lease: Lease) -> None:
        target, batch = identity(lease.url), self._index.batch
        for hop, location in pairwise([lease.entry.url, *lease.hops]):
            url = identity(hop)
            if url != target:
                batch.redirects.append((url, location, target))
                if url in self.moved_for_good and (self._is_login_form(url) or not self._is_login_form(target)):
                    self._remove(url, "moved", moved_to=lease.url)
                elif self._index.reader.known(url):
                    self._detours[url] = target
            self.moved_for_good.discard(url)

    def _remove(self, url: str, change: str, *, moved_to: str | None = None, cause: str | None = None) -> None:
        if known := self._index.reader.known(url):
            self._precedents.mark_checked(url)
            self._index.batch.removed.append(url)
            if known.is_listed:
                at = timestamp(datetime.now(UTC))
                self._index.batch.events[url] = Event(known.url, at, change, moved_to=moved_to, cause=cause)

    def _detail(self, lease: Lease, skip: Skip | None) -> str | None:
        if skip is Skip.ROBOTS:
            rules = self._robots.rules(origin_of(lease.url))
            return rules.deciding_rule(lease.url, first_matching_rule) if rules else None
        return str(lease.visit.link.shape_for(skip)) if lease.visit else None
