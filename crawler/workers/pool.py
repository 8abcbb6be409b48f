"""The parse workers. One that crashes, hangs or bloats is replaced, and costs at most the page that it had.

Each worker has a socket of its own on the event loop. That leaves no thread to contend with the engine,
and no shared lock for a killed worker to take with it.
"""

import asyncio
import os
import pickle
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Protocol

from crawler.core.errors import FetchError
from crawler.workers.process import start_worker
from crawler.workers.worker import LENGTH

# One engine cannot keep more busy, and a container may see many more cores than it may use.
_MOST_WORKERS = 16
# Enough to keep a worker busy while the engine works through a batch of responses.
_TASKS_PER_WORKER = 16
_BACKLOG_FOR_ANOTHER = 4
_HEAVY_BACKLOG = 2**20
# With less room, downloads and parsing would take turns in bursts, and neither would overlap the other.
_FULL_AT_TASKS, _FULL_AT_BYTES = 256, 16 * 2**20
_LONGEST_GATHERING = 0.1  # seconds


@dataclass(eq=False, slots=True)
class _Task:
    message: list[bytes]
    result: asyncio.Future[Any]
    has_lost_a_worker: bool = False

    @property
    def size(self) -> int:
        return sum(map(len, self.message))


def _message(value: Any) -> list[bytes]:
    """In parts. Pickle writes a large body to a file as the object that it is, so a waiting task holds no copy."""
    parts: list[bytes] = []
    pickle.dump(value, SimpleNamespace(write=parts.append))
    return [LENGTH.pack(sum(map(len, parts))) + parts[0], *parts[1:]]


class _Worker(asyncio.Protocol):
    def __init__(self, pool: "LocalPool", timeout: float) -> None:
        self.tasks: deque[_Task] = deque()
        self.has_answered = False
        self.has_retired = False
        self._pool = pool
        self._timeout = timeout
        self._transport: asyncio.Transport | None = None
        self._received = bytearray()
        self._last_progress = 0.0
        self._watchdog: asyncio.TimerHandle | None = None
        self._is_hung = False
        self._connecting: asyncio.Task[Any] | None = None
        self._socket, self.process = start_worker()

    def send(self, task: _Task) -> None:
        if self._connecting is None:  # The first worker starts before there is a loop.
            self._loop = asyncio.get_running_loop()
            self._connecting = self._loop.create_task(self._loop.create_connection(lambda: self, sock=self._socket))
        if not self.tasks:
            self._last_progress = self._loop.time()
        self.tasks.append(task)
        self._watchdog = self._watchdog or self._loop.call_later(self._timeout, self._watch)
        self._write(task)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        if self._connecting is None:
            self._socket.close()
        if self._watchdog:
            self._watchdog.cancel()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        for task in self.tasks:
            self._write(task)

    def data_received(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                break
            if end == LENGTH.size:
                self.has_retired = True
                self.process.kill()
                break
            error, value = pickle.loads(self._received[LENGTH.size : end])
            del self._received[:end]
            self._last_progress, self.has_answered = self._loop.time(), True
            self._pool.finish(self.tasks.popleft(), value, error and f"parse failed: {error}")

    def connection_lost(self, error: Exception | None) -> None:
        self.stop()
        self._pool.replace(self, is_hung=self._is_hung)

    def _write(self, task: _Task) -> None:
        for part in task.message:
            if self._transport and not self._transport.is_closing():
                self._transport.write(part)

    def _watch(self) -> None:
        left = self._last_progress + self._timeout - self._loop.time()
        self._watchdog = self._loop.call_later(left, self._watch) if self.tasks and left > 0 else None
        if self.tasks and left <= 0:
            self._is_hung = True
            self.process.kill()


class Pool(Protocol):
    @property
    def is_full(self) -> bool:
        """Whether downloads should wait for the workers."""

    def run(self, function: str, *arguments: Any) -> asyncio.Future[Any]:
        """Call `module:function` in a worker. The result raises FetchError if the call or the worker fails."""


class LocalPool:
    """Workers that are called from one event loop."""

    def __init__(self, size: int | None, timeout: float) -> None:
        self._size = size or min(usable_cores(), _MOST_WORKERS)
        self._spare_cores = size or usable_cores() - 1
        self._timeout = timeout
        self._workers = [_Worker(self, timeout)]  # The others start when there is work for them.
        self._backlog: deque[_Task] = deque()
        self._answers: list[tuple[_Task, Any, str | None]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._bytes = 0
        self._is_closed = False

    @property
    def is_full(self) -> bool:
        return len(self._backlog) > _FULL_AT_TASKS or self._bytes > _FULL_AT_BYTES

    def run(self, function: str, *arguments: Any) -> asyncio.Future[Any]:
        task = _Task(_message((function, arguments)), asyncio.get_running_loop().create_future())
        self._bytes += task.size
        self._backlog.append(task)
        self._dispatch()
        return task.result

    def finish(self, task: _Task, value: Any, error: str | None) -> None:
        """While the workers have plenty to do, their answers gather, and are handed over together.

        Each step of the engine then runs for several pages in a row, with its code in the CPU's caches.
        """
        self._answers.append((task, value, error))
        self._dispatch()
        unanswered = len(self._backlog) + sum(len(worker.tasks) for worker in self._workers)
        if 2 * len(self._answers) >= unanswered:
            self._hand_over()
        elif not self._timer:
            self._timer = task.result.get_loop().call_later(_LONGEST_GATHERING, self._hand_over)

    def replace(self, worker: _Worker, *, is_hung: bool) -> None:
        """A worker may die for no fault of its page, as when the kernel needs memory. So the page gets one more try."""
        self._workers.remove(worker)
        if not worker.tasks:
            return
        self._backlog.extendleft(reversed(worker.tasks))
        current = worker.tasks[0]
        if worker.has_retired:
            self._dispatch()
        elif is_hung or current.has_lost_a_worker:
            self.finish(self._backlog.popleft(), None, "parse timed out" if is_hung else "parse worker died")
        else:
            current.has_lost_a_worker = True
            self._dispatch()

    def close(self) -> None:
        self._is_closed = True
        for worker in self._workers:
            worker.stop()

    def _hand_over(self) -> None:
        if self._timer:
            self._timer.cancel()
        answers, self._answers, self._timer = self._answers, [], None
        for answer in answers:
            self._settle(*answer)

    def _settle(self, task: _Task, value: Any, error: str | None) -> None:
        self._bytes -= task.size
        if not task.result.cancelled():
            if error:
                task.result.set_exception(FetchError(error))
            else:
                task.result.set_result(value)

    def _dispatch(self) -> None:
        while self._backlog and not self._is_closed:
            worker = min(self._workers, key=lambda worker: len(worker.tasks), default=None)
            if worker is None or self._needs_another(worker):
                try:
                    self._workers.append(worker := _Worker(self, self._timeout))
                except OSError as error:  # With no descriptor or memory for another, the present ones must do.
                    if worker is None:
                        self._settle(self._backlog.popleft(), None, f"cannot start a parse worker: {error.strerror}")
                        continue
            if len(worker.tasks) >= _TASKS_PER_WORKER:
                return
            worker.send(self._backlog.popleft())

    def _needs_another(self, least_busy: _Worker) -> bool:
        count = len(self._workers)
        if count >= self._size or len(least_busy.tasks) < _BACKLOG_FOR_ANOTHER:
            return False
        # Tasks pile up while workers start, which shows no need for more. So the pool at most doubles at a time.
        may_grow = count <= 2 * sum(worker.has_answered for worker in self._workers) + 1
        # On light pages the engine is what limits the crawl, and should not have to share its core.
        return may_grow and (count < self._spare_cores or self._bytes > _HEAVY_BACKLOG)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
