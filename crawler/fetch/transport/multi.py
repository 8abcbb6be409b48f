"""Runs libcurl's transfers on the asyncio loop. They share one pool of connections."""

import asyncio
import math
import selectors
from typing import Any, NamedTuple

import pycurl

Curl = Any  # pycurl has no type annotations.

_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class CurlFailure(NamedTuple):
    code: int
    message: str


class Multi:
    """pycurl's own `AsyncCurlMulti` drops a handle as it completes, and with it a `CONNECT_ONLY` connection."""

    def __init__(self, most_connections: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._running: dict[Curl, asyncio.Future[CurlFailure | None]] = {}
        self._due_at = math.inf  # When libcurl wants to be called, by the loop's clock.
        self._timer: asyncio.Handle | None = None
        self._timer_at = math.inf
        self._multi = pycurl.CurlMulti()
        # Each request starts and stops the watch on its socket, which costs less here than on the loop.
        self._sockets = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._loop.add_reader(self._sockets, self._on_ready)
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._note_due)
        # At the limit, the connection that has been idle for longest makes way.
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, most_connections)
        self._multi.setopt(pycurl.M_MAXCONNECTS, most_connections)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def start(self, curl: Curl) -> asyncio.Future[CurlFailure | None]:
        """The future of the transfer's end. However that turns out, `discard` must follow."""
        self._multi.add_handle(curl)
        future = self._running[curl] = self._loop.create_future()
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._catch_up()
        return future

    def discard(self, curl: Curl) -> None:
        if self._running.pop(curl, None):
            self._multi.remove_handle(curl)
            self._set_timer()
        curl.close()

    def close(self) -> None:
        while self._running:
            curl, future = self._running.popitem()
            self._multi.remove_handle(curl)
            future.cancel()
        self._multi.close()
        if self._timer:
            self._timer.cancel()
        self._loop.remove_reader(self._sockets)
        self._sockets.close()

    def _watch(self, events: int, descriptor: int, *_: object) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            self._sockets.unregister(descriptor)
        if events in _EVENTS:
            self._watched.add(descriptor)
            self._sockets.register(descriptor, _EVENTS[events])

    def _note_due(self, milliseconds: int) -> None:
        self._due_at = math.inf if milliseconds < 0 else self._loop.time() + milliseconds / 1000

    def _set_timer(self) -> None:
        """Every request moves the due time, mostly further off. A timer that fires too early is just set again."""
        if self._due_at < self._timer_at:
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_at = self._loop.call_at(self._due_at, self._on_timer), self._due_at

    def _on_timer(self) -> None:
        self._timer, self._timer_at = None, math.inf
        if self._due_at <= self._loop.time():
            self._due_at = math.inf
            self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._catch_up()

    def _on_ready(self) -> None:
        for key, _ in self._sockets.select(0):
            self._multi.socket_action(key.fd, 0)
        self._catch_up()

    def _catch_up(self) -> None:
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._finish(curl, None)
        for curl, code, message in failed:
            self._finish(curl, CurlFailure(code, message))
        self._set_timer()

    def _finish(self, curl: Curl, failure: CurlFailure | None) -> None:
        future = self._running[curl]
        if not future.done():
            future.set_result(failure)
