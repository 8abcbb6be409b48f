"""Work that may outlast the call that began it, since clients give a call up after a minute."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any

from cachetools import TTLCache

from crawler.core.errors import CrawlError

MOST_RUNNING = 16
_ANSWERS_KEPT, _ANSWER_SECONDS = 64, 3_600
_PROGRESS_SECONDS = 0.5


class Job:
    def __init__(self, work: "Work") -> None:
        self.count = 0  # Pages done. The work updates this and `so_far`.
        self.so_far: Callable[[], str] = str
        self.task = asyncio.create_task(work(self))


Work = Callable[[Job], Coroutine[Any, Any, str]]


class Jobs:
    """A call that is made again joins the work of the first, or takes the answer that it left."""

    def __init__(self, time_limit: float) -> None:
        self._time_limit = time_limit
        self._running: dict[Hashable, Job] = {}
        self._unclaimed: TTLCache[Hashable, Job] = TTLCache(_ANSWERS_KEPT, _ANSWER_SECONDS)

    async def answer(
        self, call: tuple[Any, ...], work: Work, report: Callable[[int], Awaitable[None]] | None = None
    ) -> str:
        """The work's answer, or at the time limit what it has. `call` is the tool's name and its arguments."""
        job = self._running.get(call) or self._unclaimed.get(call) or self._start(call, work)
        deadline, reported = time.monotonic() + self._time_limit, 0
        while not job.task.done() and (left := deadline - time.monotonic()) > 0:
            await asyncio.wait([job.task], timeout=min(left, _PROGRESS_SECONDS))
            if report and job.count > reported:
                await report(reported := job.count)
        if not job.task.done():
            again = (
                f"[Not finished, and it goes on. Call {call[0]} again with the same arguments to wait for the rest.]"
            )
            return f"{job.so_far()}\n{again}".lstrip()
        self._running.pop(call, None)
        self._unclaimed.pop(call, None)
        return job.task.result()

    def _start(self, call: Hashable, work: Work) -> Job:
        if len(self._running) >= MOST_RUNNING:
            raise CrawlError(f"{MOST_RUNNING} earlier calls are still at work: call one of them again to wait for it")
        job = self._running[call] = Job(work)
        job.task.add_done_callback(lambda _: self._keep_answer(call, job))
        return job

    def _keep_answer(self, call: Hashable, job: Job) -> None:
        if self._running.get(call) is job:
            self._unclaimed[call] = self._running.pop(call)
