"""Starts a worker's process. It imports little, so that a command can start one before it loads Scrapy."""

import atexit
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from crawler.core.system import start_python

# With room for several pages, the worker need not wait for the engine between them.
_SEND_BUFFER = 2 * 2**20
# Otherwise glibc gives each page's memory back to the system, and takes it again for the next page.
_KEEPS_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # numpy would start one for each core.


class Started(NamedTuple):
    connection: socket.socket
    process: subprocess.Popen[bytes]


_started_ahead: list[Started] = []


def start_worker() -> Started:
    with suppress(IndexError):
        return _started_ahead.pop()
    return _spawn()


def start_ahead(*, also_loads: str | None = None) -> None:
    """Let the first worker load on another core while the engine does."""
    if not _started_ahead:
        with suppress(OSError):  # The crawl will try again, and name the cause.
            _started_ahead.append(_spawn(also_loads))


@atexit.register
def stop_unused() -> None:
    """A crawl that is refused never takes the worker that was started for it."""
    with suppress(IndexError):
        connection, process = _started_ahead.pop()
        with connection, process:
            process.kill()


def _spawn(also_loads: str | None = None) -> Started:
    ours, theirs = socket.socketpair()
    with suppress(OSError):  # macOS refuses more than its limit, where Linux grants what it can.
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
    # Our own path, which under scrapyd leads into the egg.
    path = os.pathsep.join(filter(None, sys.path))
    environment = {**_KEEPS_FREED_MEMORY, **_ONE_THREAD, **os.environ, "PYTHONPATH": path}
    arguments = ["-P", "-m", "crawler.workers.worker", *filter(None, [also_loads])]
    try:
        with theirs:  # Ctrl-C reaches only the engine, which finishes what is in flight.
            return Started(ours, start_python(arguments, environment, theirs))
    except OSError:
        ours.close()
        raise
