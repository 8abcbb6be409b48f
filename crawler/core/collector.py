"""Spares the garbage collector's searches. Only for a process of our own: a command or a worker."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For imports and reports, which make many objects and no garbage. Later searches leave those objects out."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def collect_seldom() -> None:
    """A crawl frees nearly all of its objects by counting, and what is left at the exit needs no search."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    atexit.register(gc.freeze)
