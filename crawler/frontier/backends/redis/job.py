"""A worker's part of a shared crawl. A checkpoint saves its output files, then commits their pages in Redis."""

import fcntl
import os
from pathlib import Path
from typing import BinaryIO

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.core.notes import note_key
from crawler.frontier.backends.redis.link import Link
from crawler.frontier.backends.redis.store import RedisStore, SharedStakes
from crawler.frontier.job import Job
from crawler.frontier.store import Store
from crawler.output.files import drop_torn_record
from crawler.run.outcome import first_seed_fetched
from crawler.services import service

_SEED_FAILURE = note_key("seed failure")
_SWITCHES = ("NOFOLLOW_OBEY", "ROBOTSTXT_OBEY", "TRAPS_ENABLED")


class SharedJob(Job):
    is_shared = True

    def __init__(self, crawler: Crawler, link: Link) -> None:
        self._link = link
        self._locked: dict[str, BinaryIO] = {}
        super().__init__(crawler)
        self.stakes = SharedStakes(link)
        crawler.signals.connect(self._announce_seed, first_seed_fetched)
        crawler.signals.connect(self._unlock, signals.engine_stopped)

    async def hear_of_seed(self) -> None:
        """A seed that any worker has fetched counts for all."""
        if self._has_missed_seed():
            async with self:  # No checkpoint may come before the records that were held back are written.
                await self._outcome.mark_seed_fetched()

    def has_work(self) -> bool:
        if self.store.has_work() or self._has_missed_seed():
            return True
        if not self._outcome.seed_fetched:
            self._outcome.seed_failure = self._outcome.seed_failure or self.store.notes.get([_SEED_FAILURE])[0]
        return False

    def _open_store(self, crawler: Crawler) -> Store:
        settings, options = crawler.settings, service(crawler, Options)
        page_limit = settings.getint("CLOSESPIDER_PAGECOUNT")
        # Correcting depths afterwards takes several steps, between which a worker may die.
        self.goes_deepest_first &= not settings.getint("DEPTH_LIMIT")
        identity = {
            **self._identity,
            **{name: settings.getbool(name) for name in _SWITCHES},
            "CLOSESPIDER_PAGECOUNT": page_limit,
            "render": options.render,
            "sitemaps": options.sitemaps,
            "credentials": options.has_credentials,
        }
        store = RedisStore(self._link, identity, page_limit=page_limit, deepest_first=self.goes_deepest_first)
        store.on_settle = self._note_settle
        return store

    def _resume(self) -> None:
        """There is nothing to cut back: what a dead worker left unsettled is recorded again by another."""

    def _continues(self, name: str, *, overwrite: bool) -> bool:
        """A file that holds records of this crawl is never overwritten, for those pages will not come again."""
        path = Path(name)
        if path.exists() and not path.is_file():
            return False
        with self._outcome.writing(name):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = self._locked[name] = path.open("a+b")
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CrawlError(f"another worker is writing {name}: give each worker a file of its own") from None
            is_ours = self.store.notes.get([self._mark(name)]) != [None]
            if is_ours:
                drop_torn_record(file)
        return is_ours

    def _commit(self, *, running: bool) -> None:
        for name in self._locked.keys() & self._lengths.keys():
            self.store.notes.put(self._mark(name), "")
        self.store.commit()

    def _mark(self, name: str) -> int:
        return note_key("output", f"{name} {os.fstat(self._locked[name].fileno()).st_ino}")

    def _note_settle(self) -> None:
        self._plan_checkpoint()  # URLs are turned away outside any step, too.
        if self._outcome.seed_failure and not self._outcome.seed_fetched:
            self.store.notes.put(_SEED_FAILURE, self._outcome.seed_failure)

    def _has_missed_seed(self) -> bool:
        return not self._outcome.seed_fetched and bool(self._link.call("is_started"))

    def _announce_seed(self) -> None:
        self._link.send("start")

    def _unlock(self) -> None:
        for file in self._locked.values():
            file.close()
