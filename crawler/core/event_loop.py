"""An event loop that both watches sockets and runs a child process. Windows has one loop for each.

Twisted and libcurl need the first, and Playwright needs the second for its driver.
"""

import asyncio
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from crawler.core.system import IGNORES_CTRL_C, IS_WINDOWS

_READ_SIZE = 2**16


def new_event_loop() -> asyncio.AbstractEventLoop:
    return LoopWithChildren() if IS_WINDOWS else asyncio.new_event_loop()


class LoopWithChildren(asyncio.SelectorEventLoop):
    async def subprocess_exec(self, protocol_factory: Callable[[], Any], *command: Any, **options: Any) -> Any:
        options["creationflags"] = options.get("creationflags", 0) | IGNORES_CTRL_C
        options["bufsize"] = 0
        process = subprocess.Popen(command, **options)  # noqa: ASYNC220 - asyncio's own loops do so
        protocol = protocol_factory()
        return _Child(self, protocol, process), protocol


class _Child(asyncio.SubprocessTransport):
    """Pipes cannot be watched as sockets are, so each has a thread."""

    def __init__(self, loop: asyncio.AbstractEventLoop, protocol: Any, process: subprocess.Popen[bytes]) -> None:
        super().__init__()
        self._loop = loop
        self._protocol = protocol
        self._process = process
        self._has_exited = asyncio.Event()
        outputs = {number: pipe for number, pipe in ((1, process.stdout), (2, process.stderr)) if pipe}
        self._pipes: dict[int, asyncio.BaseTransport] = {number: _Output() for number in outputs}
        if process.stdin:
            self._pipes[0] = _Input(process.stdin, lambda: self._tell(protocol.pipe_connection_lost, 0, None))
        protocol.connection_made(self)
        for number, pipe in outputs.items():
            _in_thread(self._read, number, pipe)
        _in_thread(self._watch)

    def get_pid(self) -> int:
        return self._process.pid

    def get_returncode(self) -> int | None:
        return self._process.returncode

    def get_pipe_transport(self, fd: int) -> asyncio.BaseTransport | None:
        return self._pipes.get(fd)

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()

    async def _wait(self) -> int | None:
        """What `asyncio.subprocess.Process.wait` calls."""
        await self._has_exited.wait()
        return self._process.returncode

    def _read(self, number: int, pipe: Any) -> None:
        with pipe, suppress(OSError):
            while data := pipe.read(_READ_SIZE):
                self._tell(self._protocol.pipe_data_received, number, data)
        self._tell(self._protocol.pipe_connection_lost, number, None)

    def _watch(self) -> None:
        self._process.wait()
        if 0 in self._pipes:
            self._pipes[0].close()
        self._tell(self._protocol.process_exited)
        self._tell(self._has_exited.set)

    def _tell(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(function, *arguments)


class _Output(asyncio.ReadTransport):
    """It cannot be paused, so asyncio buffers what has yet to be read."""

    def close(self) -> None:
        """Its thread has closed the pipe."""


class _Input(asyncio.WriteTransport):
    def __init__(self, pipe: Any, on_closed: Callable[[], None]) -> None:
        super().__init__()
        self._waiting: SimpleQueue[bytes | None] = SimpleQueue()
        self._is_closing = False
        _in_thread(self._write_all, pipe, on_closed)

    def write(self, data: Any) -> None:
        self._waiting.put(bytes(data))

    def is_closing(self) -> bool:
        return self._is_closing

    def close(self) -> None:
        self._is_closing = True
        self._waiting.put(None)

    def _write_all(self, pipe: Any, on_closed: Callable[[], None]) -> None:
        with suppress(OSError), pipe:
            for data in iter(self._waiting.get, None):
                while data:
                    data = data[pipe.write(data) :]
        on_closed()


def _in_thread(function: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()
