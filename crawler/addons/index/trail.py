"""Keeps what became of the URLs that gave no record: where they redirect to, or why they were turned away."""

from itertools import islice, pairwise

from scrapy.crawler import Crawler

from crawler.addons.index.index import Index
from crawler.addons.index.originals import Originals
from crawler.addons.index.schema import UNFINISHED
from crawler.core.notes import note_key
from crawler.core.reasons import Skip
from crawler.core.urls import identity, origin_of
from crawler.frontier.backends.sqlite import SqliteStore
from crawler.frontier.entry import Entry, Kind
from crawler.frontier.job import Job
from crawler.frontier.lease import Lease
from crawler.frontier.leases import Leases
from crawler.frontier.robots_cache import RobotsCache
from crawler.policy.robots import Robots
from crawler.services import service

_BATCH = 5_000
_DETAILED = frozenset({Skip.ROBOTS, Skip.BARREN_PATTERN, Skip.SESSION_ID})


class Trail:
    def __init__(self, crawler: Crawler) -> None:
        self._index = service(crawler, Index)
        self._store = service(crawler, Job).store
        self._robots = service(crawler, RobotsCache)
        self._originals = service(crawler, Originals)
        self._page_limit = crawler.settings.getint("CLOSESPIDER_PAGECOUNT")
        # Known pages that gave a permanent redirect. A temporary one may lead to a login or an apology.
        self.moved_for_good: set[str] = set()
        service(crawler, Leases).on_ended.append(self._note_end)

    async def write_skipped(self) -> None:
        assert isinstance(self._store, SqliteStore)
        waiting = Skip.PAGE_LIMIT if 0 < self._page_limit <= self._store.tally().counted else UNFINISHED
        self._index.run(self._index.writer.forget_skipped)
        entries = self._store.unfetched_pages()
        while part := list(islice(entries, _BATCH)):
            self._index.batch.skipped += [
                (entry.url, str(entry.skip or waiting), entry.depth, entry.referrer, self._stored_detail(entry))
                for entry in part
            ]
            await self._index.send(backlog=1)

    def _note_end(self, lease: Lease, skip: Skip | None) -> None:
        if lease.entry.kind is not Kind.PAGE or lease.entry.tag:
            return
        if lease.hops:
            self._note_redirects(lease)
        if skip in _DETAILED and (detail := self._detail(lease, skip)):
            self._store.notes.put(note_key("detail", identity(lease.url)), detail)

    def _note_redirects(self, lease: Lease) -> None:
        target, batch = identity(lease.url), self._index.batch
        for hop, location in pairwise([lease.entry.url, *lease.hops]):
            url = identity(hop)
            if url != target:
                batch.redirects.append((url, location, target))
                self._originals.mark_checked(url)
                if url in self.moved_for_good:
                    batch.moved.append(url)
            self.moved_for_good.discard(url)

    def _detail(self, lease: Lease, skip: Skip | None) -> str | None:
        if skip is Skip.ROBOTS:
            cached = self._robots.get(origin_of(lease.url))
            return cached.answer.deciding_rule(lease.url) if cached and isinstance(cached.answer, Robots) else None
        if lease.trial is None:
            return None
        return str(lease.trial.pattern) if skip is Skip.BARREN_PATTERN else lease.trial.token_place

    def _stored_detail(self, entry: Entry) -> str | None:
        return self._store.notes.get([note_key("detail", entry.url)])[0] if entry.skip in _DETAILED else None
