"""Everything that keeps a crawl's results is a sink, and follows the same rules.

- Nothing is written until a seed has been fetched, so a crawl that cannot work harms no earlier output.
- What a page yields is written as the page is settled, so a checkpoint sees all of it or none.
- Sinks commit before the frontier does, so none is ever behind it.
"""

import asyncio
import sys
from collections.abc import Iterable
from typing import Any, Generic, Literal, TypeVar

from crawler.core.outcome import Outcome
from crawler.frontier.backend import Backend
from crawler.output.files import OutputFiles

T = TypeVar("T")

INTERRUPTED = "shutdown"  # Scrapy's `finish_reason` after a signal.


class Sink(Generic[T]):
    """Its methods raise CrawlError, through `Outcome.abort`, when they cannot write."""

    def recover(self) -> None:
        """The crawl goes on from an earlier run. Raise CrawlError unless what that run wrote is still there."""

    async def begin(self) -> None:
        """The crawl works, so an earlier output may now be replaced."""

    async def write(self, data: T) -> None:
        """No other write and no checkpoint runs meanwhile, so slow work belongs before this."""

    def commit(self, *, durably: bool) -> None:
        """Make what was written visible to readers and, if `durably`, safe from a crash."""

    async def finish(self, reason: str) -> None:
        """The crawl is over, for Scrapy's `reason`."""

    async def abandon(self, unwritten: list[T]) -> None:
        """In place of `begin` and `finish`, when no seed could be fetched."""


Write = tuple[Sink[Any], Any]
ItemKind = Literal["records", "articles"]  # Each has its pipeline.


class Sinks:
    def __init__(self, backend: Backend, outcome: Outcome) -> None:
        self._backend = backend
        self._outcome = outcome
        self._sinks: list[Sink[Any]] = []
        self._item_sinks: dict[ItemKind, list[Sink[Any]]] = {"records": [], "articles": []}
        self._held: list[Write] = []  # Until the crawl has begun.
        self.files = OutputFiles(backend, outcome)
        self.has_begun = False
        self.lock = asyncio.Lock()  # Hold it to write, and to commit.

    def add(self, sink: Sink[Any], *, takes: ItemKind | None = None) -> None:
        if self._backend.has_begun:
            sink.recover()
        self._sinks.append(sink)
        if takes:
            self._item_sinks[takes].append(sink)

    def writes_for(self, item: Any, *kinds: ItemKind) -> list[Write]:
        return [(sink, item) for kind in kinds for sink in self._item_sinks[kind]]

    async def begin(self) -> None:
        self._outcome.seed_fetched = True
        async with self.lock:
            if not self.has_begun:
                self._backend.begin()
                for sink in self._sinks:
                    await sink.begin()
                self.has_begun, held, self._held = True, self._held, []
                await self.write_locked(held)

    async def write(self, writes: Iterable[Write]) -> None:
        """For what belongs to no page's step."""
        async with self.lock:
            await self.write_locked(writes)

    async def write_locked(self, writes: Iterable[Write]) -> None:
        if not self.has_begun:
            self._held += writes
            return
        for sink, data in writes:
            await sink.write(data)

    def commit(self) -> dict[str, int]:
        """Returns the length of each open file."""
        durably = self._backend.is_durable
        for sink in self._sinks:
            sink.commit(durably=durably)
        if durably:
            with self._outcome.writing("the feed"):
                sys.stdout.flush()
        return self.files.save(durably=durably)

    async def finish(self, reason: str) -> None:
        self.files.was_interrupted = reason == INTERRUPTED
        for sink in self._sinks:
            if self.has_begun:
                await sink.finish(reason)
            else:
                await sink.abandon([data for target, data in self._held if target is sink])
        if self.has_begun:
            self.files.drop_needless_copies()

    def close(self) -> None:
        self.files.close()
