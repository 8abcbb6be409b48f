"""How many connections the process can afford, and whether it has run out of file descriptors."""

import math
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from crawler.core.system import most_descriptors

# For the workers, databases and outputs that are opened later.
_RESERVE = 48
# A connection, a second try at it over the other IP version, and a name look-up.
_PER_CONNECTION = 3
_PER_CRAWL = 8
_FEWEST = 4
# Idle connections cost memory too.
_PLENTY = 1024


def affordable_connections(concurrency: int) -> int:
    wanted = max(concurrency, _PLENTY)
    limit = most_descriptors()
    if limit is None:
        return wanted
    spare = limit - _RESERVE
    with suppress(OSError):
        spare -= len(list(Path("/dev/fd").iterdir()))
    return max(_FEWEST, min(wanted, spare // _PER_CONNECTION))


def affordable_crawls() -> float:
    """In one process. More would each hold a part of what they need, and wait for each other."""
    limit = most_descriptors()
    return math.inf if limit is None else max(1, (limit - _RESERVE) // _PER_CRAWL)


def has_run_out() -> bool:
    """Resolvers and TLS libraries report a lack of descriptors as all sorts of things, so ask the system."""
    try:
        with ExitStack() as opened:
            for _ in range(_PER_CONNECTION):
                opened.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError:
        return True
    return False


class OutOfDescriptorsError(Exception):
    """Our own shortage, which says nothing about the host."""
