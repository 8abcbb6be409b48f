"""Looks names up with the system's resolver, each in a thread of its own, so that a slow one holds up no other."""

import asyncio
import errno
import socket
import threading
import time
from contextlib import suppress

from cachetools import FIFOCache
from scrapy.settings import BaseSettings

from crawler.fetch.failures import NoAddressError
from crawler.fetch.transport.descriptors import OutOfDescriptorsError, has_run_out
from crawler.policy.addresses import literal

_LIFETIME = 300.0


class Resolver:
    def __init__(self, settings: BaseSettings, most_at_once: int) -> None:
        cache_size = settings.getint("DNSCACHE_SIZE") if settings.getbool("DNSCACHE_ENABLED") else 0
        self._threads = asyncio.Semaphore(most_at_once)
        self._timeout = settings.getfloat("DNS_TIMEOUT")
        self._known: FIFOCache[str, tuple[list[str], float]] = FIFOCache(cache_size)
        self._pending: dict[str, asyncio.Future[list[str] | Exception]] = {}

    async def addresses(self, hostname: str, patience: float) -> list[str]:
        """Waits at most `patience` seconds from when the look-up starts."""
        if literal(hostname):
            return [hostname]
        addresses, expires_at = self._known.get(hostname, ([], 0.0))
        if time.monotonic() < expires_at:
            return addresses
        lookup = self._pending.get(hostname) or await self._start(hostname)
        if not (await asyncio.wait([lookup], timeout=min(patience, self._timeout)))[0]:
            raise NoAddressError("host name look-up timed out")
        result = lookup.result()
        if isinstance(result, Exception):
            raise type(result)(*result.args)  # Each waiter gets its own, with its own traceback.
        return result

    async def _start(self, hostname: str) -> asyncio.Future[list[str] | Exception]:
        await self._threads.acquire()
        if hostname in self._pending:
            self._threads.release()
        else:
            loop = asyncio.get_running_loop()
            self._pending[hostname] = loop.create_future()
            try:
                # A daemon, since a look-up cannot be cancelled and must not delay the end of the crawl.
                threading.Thread(target=self._work, args=(hostname, loop), daemon=True).start()
            except RuntimeError:  # The process may start no more threads, which is a shortage of the same kind.
                loop.call_soon(self._finish, hostname, OutOfDescriptorsError())
        return self._pending[hostname]

    def _work(self, hostname: str, loop: asyncio.AbstractEventLoop) -> None:
        result = _look_up(hostname)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(self._finish, hostname, result)

    def _finish(self, hostname: str, result: list[str] | Exception) -> None:
        self._threads.release()
        if isinstance(result, list) and self._known.maxsize:
            self._known[hostname] = result, time.monotonic() + _LIFETIME
        self._pending.pop(hostname).set_result(result)


def _look_up(hostname: str) -> list[str] | Exception:
    try:
        found = socket.getaddrinfo(hostname, 0, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) in {errno.EMFILE, errno.ENFILE} or has_run_out():
            return OutOfDescriptorsError()
        # RFC 6761, section 6.3. Browsers know these names, but not every system's resolver does.
        is_loopback = hostname.rstrip(".").endswith(".localhost")
        return ["127.0.0.1", "::1"] if is_loopback else NoAddressError("host name not found")
    return list(dict.fromkeys(str(address[0]) for *_, address in found))
