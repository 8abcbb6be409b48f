"""Everything that keeps a crawl's results is a sink, and follows the same rules.

- Nothing is written until a seed has been fetched, so a crawl that cannot work harms no earlier output.
- What a page yields is written in the same breath as the page is settled. A checkpoint sees all of it or none.
- Sinks commit before the frontier does, so none is ever behind it.
"""

import asyncio
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, TypeVar

from crawler.core.files import check_writable
from crawler.core.outcome import Outcome
from crawler.frontier.backend import Backend
from crawler.output.files import OutputFile

T = TypeVar("T")


class Sink(Generic[T]):
    """Its methods raise CrawlError, through `Outcome.abort`, when they cannot write."""

    takes_items = False  # Whether it is given each item that has passed the pipelines.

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


class Sinks:
    def __init__(self, backend: Backend, outcome: Outcome) -> None:
        self._backend = backend
        self._outcome = outcome
        self._sinks: list[Sink[Any]] = []
        self._item_sinks: list[Sink[Any]] = []
        self._files: dict[Path, OutputFile] = {}
        self._held: list[Write] = []
        self.has_begun = False
        self.lock = asyncio.Lock()  # Hold it to write, and to commit.

    @property
    def replaces_output(self) -> bool:
        return any(file.replaces_content for file in self._files.values())

    def add(self, sink: Sink[Any]) -> None:
        if self._backend.has_begun:
            sink.recover()
        self._sinks.append(sink)
        if sink.takes_items:
            self._item_sinks.append(sink)

    def file(self, path: Path, *, overwrite: bool) -> OutputFile:
        """A file that only grows, and so is committed and recovered by its length. It opens on the first write."""
        real_path = path.resolve()
        if real_path not in self._files:
            with self._outcome.writing(path):
                check_writable(path)
            is_continued = self._backend.recover_file(real_path, overwrite=overwrite)
            self._files[real_path] = OutputFile(path, overwrite=overwrite and not is_continued, outcome=self._outcome)
        return self._files[real_path]

    def writes_for(self, item: Any) -> list[Write]:
        return [(sink, item) for sink in self._item_sinks]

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
        return {str(path): file.save(durably=durably) for path, file in self._files.items() if file.is_open}

    async def finish(self, reason: str) -> None:
        for sink in self._sinks:
            if self.has_begun:
                await sink.finish(reason)
            else:
                await sink.abandon([data for target, data in self._held if target is sink])
