"""Calls on the backend from code that cannot wait, such as the scheduler's methods."""

import asyncio
import sys
import types
from collections.abc import Coroutine, Generator
from contextlib import suppress
from typing import Any, TypeVar

from crawler.core.engine import Engine
from crawler.core.errors import CrawlError
from crawler.core.outcome import Outcome

T = TypeVar("T")


class Tasks:
    """SQLite answers at once, so its calls end before `start` returns. Only one that waits for Redis costs a task."""

    def __init__(self, engine: Engine, outcome: Outcome) -> None:
        self._engine = engine
        self._outcome = outcome
        self._waiting: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._waiting)

    def start(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Run `work` up to its first wait, as Python 3.12's eager tasks do. Returns its result if it needed none."""
        try:
            awaited = work.send(None)
        except StopIteration as end:
            result: T = end.value
            return result
        except CrawlError:  # It has stopped the crawl already.
            return None
        task = asyncio.create_task(self._finish(work, awaited))
        self._waiting.add(task)
        task.add_done_callback(self._forget)
        return None

    async def join(self) -> None:
        while self._waiting:
            await asyncio.wait(self._waiting)

    async def _finish(self, work: Coroutine[Any, Any, Any], awaited: object) -> None:
        with self._outcome.unattended():
            await _resume(work, awaited)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._waiting.discard(task)
        self._engine.wake()


def start_in(running: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
    """Start a task that stays in the set until it ends."""
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)


def stop_listing_generators() -> None:
    """asyncio lists each async generator, twenty a page, to close it on exit. Call this only in a loop of our own."""
    sys.set_asyncgen_hooks(firstiter=None)


@types.coroutine
def _resume(work: Coroutine[Any, Any, Any], awaited: object) -> Generator[Any, None, None]:
    with suppress(Exception):  # `work` reads its future's exception itself.
        yield awaited
    yield from work.__await__()
