"""Runs libcurl's transfers on the asyncio loop. They share one pool of connections.

pycurl's own `AsyncCurlMulti` costs a quarter more for a transfer, and closes a `CONNECT_ONLY` connection at once.
"""

import asyncio
import math

import pycurl

from crawler.fetch.transport.watching import new_watcher


class Multi:
    def __init__(self, most_connections: int) -> None:
        self.running: dict[pycurl.Curl, asyncio.Future[None]] = {}
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._due_at = math.inf  # When libcurl wants to be called, by the loop's clock.
        self._multi = pycurl.CurlMulti()
        self._watcher = new_watcher(self._act)
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watcher.watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._note_due)
        # At the limit, the connection that has been idle for longest makes way.
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, most_connections)
        self._multi.setopt(pycurl.M_MAXCONNECTS, most_connections)

    def start(self, curl: pycurl.Curl) -> asyncio.Future[None]:
        """The future of the transfer's end, or of its `pycurl.error`. In either case `discard` must follow."""
        self._multi.add_handle(curl)
        future = self.running[curl] = self._loop.create_future()
        self._act(pycurl.SOCKET_TIMEOUT)
        return future

    def discard(self, curl: pycurl.Curl) -> None:
        if self.running.pop(curl, None):
            self._multi.remove_handle(curl)
            self._set_timer()
        curl.close()

    def close(self) -> None:
        while self.running:
            curl, future = self.running.popitem()
            self._multi.remove_handle(curl)
            future.cancel()
        self._multi.close()
        if self._timer:
            self._timer.cancel()
        self._watcher.close()

    def _note_due(self, milliseconds: int) -> None:
        self._due_at = math.inf if milliseconds < 0 else self._loop.time() + milliseconds / 1000

    def _set_timer(self) -> None:
        """Every request moves the due time, mostly further off. A timer that fires too early is just set again."""
        if self._due_at < (self._timer.when() if self._timer else math.inf):
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_at(self._due_at, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        if self._due_at <= self._loop.time():
            self._due_at = math.inf
            self._act(pycurl.SOCKET_TIMEOUT)
        self._set_timer()

    def _act(self, *sockets: int) -> None:
        for socket in sockets:
            self._multi.socket_action(socket, 0)
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            if not self.running[curl].cancelled():
                self.running[curl].set_result(None)
        for curl, code, message in failed:
            if not self.running[curl].cancelled():
                self.running[curl].set_exception(pycurl.error(code, message))
        self._set_timer()
