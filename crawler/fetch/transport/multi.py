"""Runs libcurl's transfers on the asyncio loop. They share one pool of connections."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pycurl

Curl = Any  # pycurl has no type annotations.


class CurlFailure(NamedTuple):
    code: int
    message: str


class Multi:
    """pycurl's own `AsyncCurlMulti` drops a handle as it completes, and with it a `CONNECT_ONLY` connection."""

    def __init__(self, most_connections: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.Handle | None = None
        self._watched: dict[int, int] = {}
        self._running: dict[Curl, asyncio.Future[CurlFailure | None]] = {}
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)
        # At the limit, the connection that has been idle for longest makes way.
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, most_connections)
        self._multi.setopt(pycurl.M_MAXCONNECTS, most_connections)

    @property
    def is_idle(self) -> bool:
        return not self._running

    @contextmanager
    def running(self, curl: Curl) -> Iterator[asyncio.Future[CurlFailure | None]]:
        """Start the transfer, and give the future of its end. Leaving the block stops it."""
        future = self._running[curl] = self._loop.create_future()
        try:
            self._multi.add_handle(curl)
            yield future
        finally:
            if self._running.pop(curl, None):
                self._multi.remove_handle(curl)

    def close(self) -> None:
        while self._running:
            curl, future = self._running.popitem()
            self._multi.remove_handle(curl)
            future.cancel()
        for descriptor in list(self._watched):
            self._watch(pycurl.POLL_REMOVE, descriptor)
        self._multi.close()
        self._set_timer(-1)

    def _watch(self, events: int, descriptor: int, *_: object) -> None:
        before = self._watched.pop(descriptor, 0)
        events = 0 if events == pycurl.POLL_REMOVE else events
        if events:
            self._watched[descriptor] = events
        added, removed = events & ~before, before & ~events
        if added & pycurl.POLL_IN:
            self._loop.add_reader(descriptor, self._act, descriptor, pycurl.CSELECT_IN)
        if added & pycurl.POLL_OUT:
            self._loop.add_writer(descriptor, self._act, descriptor, pycurl.CSELECT_OUT)
        if removed & pycurl.POLL_IN:
            self._loop.remove_reader(descriptor)
        if removed & pycurl.POLL_OUT:
            self._loop.remove_writer(descriptor)

    def _set_timer(self, milliseconds: int) -> None:
        if self._timer:
            self._timer.cancel()
        if milliseconds < 0:
            self._timer = None
        elif milliseconds == 0:
            self._timer = self._loop.call_soon(self._act, pycurl.SOCKET_TIMEOUT, 0)
        else:
            self._timer = self._loop.call_later(milliseconds / 1000, self._act, pycurl.SOCKET_TIMEOUT, 0)

    def _act(self, descriptor: int, event: int) -> None:
        self._multi.socket_action(descriptor, event)
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._finish(curl, None)
        for curl, code, message in failed:
            self._finish(curl, CurlFailure(code, message))

    def _finish(self, curl: Curl, failure: CurlFailure | None) -> None:
        future = self._running[curl]
        if not future.done():
            future.set_result(failure)
