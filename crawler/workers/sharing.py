"""Gives each crawl its workers. A hundred crawls at once in one program must not start a hundred processes."""

import asyncio
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from crawler.core.event_loop import new_event_loop
from crawler.workers.pool import LocalPool, Pool


class _SharedPool:
    """Each crawl has an event loop of its own, so the workers that they share are served by one more."""

    def __init__(self, size: int | None, timeout: float) -> None:
        self.users = 0
        self._loop = new_event_loop()
        try:
            self._pool = LocalPool(size, timeout)
        except OSError:
            self._loop.close()
            raise
        self._is_closed = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="site-crawler-workers", daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        return False  # A crawl that waited for another's pages would not be woken. Its own backlog still bounds it.

    def run(self, function: str, *arguments: Any) -> asyncio.Future[Any]:
        async def call() -> Any:
            return await self._pool.run(function, *arguments)

        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(), self._loop))

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._is_closed.set)
        self._thread.join()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner, closing(self._pool):
            runner.run(self._is_closed.wait())


_local_in_use = threading.Lock()
_changing = threading.RLock()  # The garbage collector may close a crawl in the midst of another's start.
_shared: dict[tuple[int, int | None, float], _SharedPool] = {}


@contextmanager
def open_pool(size: int | None, timeout: float) -> Iterator[Pool]:
    """The first crawl has workers on its own loop, which is quickest. Those that start while it runs share theirs."""
    if _local_in_use.acquire(blocking=False):
        try:
            with closing(LocalPool(size, timeout)) as local:
                yield local
        finally:
            _local_in_use.release()
        return
    key = os.getpid(), size, timeout  # A forked child has none of its parent's threads.
    with _changing:
        shared = _shared[key] = _shared.get(key) or _SharedPool(size, timeout)
        shared.users += 1
    try:
        yield shared
    finally:
        with _changing:
            shared.users -= 1
            if not shared.users:
                _shared.pop(key).close()
