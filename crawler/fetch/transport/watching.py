"""Tells libcurl which of its sockets are ready."""

import asyncio
import selectors
from collections.abc import Callable
from typing import Any, cast

import pycurl

_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class LoopWatcher:
    """Puts each socket on the event loop."""

    def __init__(self, on_ready: Callable[..., None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_ready = on_ready

    def watch(self, events: int, socket: int, *_: object) -> None:
        wanted = _EVENTS.get(events, 0)
        self._loop.remove_reader(socket)
        self._loop.remove_writer(socket)
        if wanted & selectors.EVENT_READ:
            self._loop.add_reader(socket, self._on_ready, socket)
        if wanted & selectors.EVENT_WRITE:
            self._loop.add_writer(socket, self._on_ready, socket)

    def close(self) -> None:
        """libcurl has ended each watch."""


class SelectorWatcher:
    """Puts one selector on the loop. Each request starts and stops a watch, which costs less there."""

    def __init__(self, on_ready: Callable[..., None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._selector = cast("Any", selectors.DefaultSelector())  # Its type on Windows has no `fileno`.
        self._watched: set[int] = set()
        self._loop.add_reader(self._selector, lambda: on_ready(*[key.fd for key, _ in self._selector.select(0)]))

    def watch(self, events: int, socket: int, *_: object) -> None:
        if socket in self._watched:
            self._watched.remove(socket)
            self._selector.unregister(socket)
        if events in _EVENTS:
            self._watched.add(socket)
            self._selector.register(socket, _EVENTS[events])

    def close(self) -> None:
        self._loop.remove_reader(self._selector)
        self._selector.close()


def new_watcher(on_ready: Callable[..., None]) -> LoopWatcher | SelectorWatcher:
    """Only epoll and kqueue can themselves be watched, and Windows has neither."""
    return (SelectorWatcher if hasattr(selectors.DefaultSelector, "fileno") else LoopWatcher)(on_ready)
