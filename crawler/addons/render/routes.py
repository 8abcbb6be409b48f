"""The way to a host for a connection that Scrapy's downloader does not make: guarded, and through the user's proxy."""

import asyncio
import socket
from urllib.request import getproxies, proxy_bypass

from scrapy import Request

from crawler.core.errors import FetchError
from crawler.core.reasons import Skip
from crawler.core.urls import hostname_of
from crawler.fetch.transport.proxies import Proxy, proxy_of
from crawler.policy.addresses import AddressGuard


class Routes:
    def __init__(self, guard: AddressGuard, *, uses_proxies: bool) -> None:
        self._guard = guard
        self._proxies = getproxies() if uses_proxies else {}

    async def to(self, url: str) -> Proxy | list[str]:
        """The proxy to go through, or else the addresses that may be connected to. Raises FetchError."""
        hostname = hostname_of(url)
        proxy = None if proxy_bypass(hostname) else self._proxies.get(url.partition(":")[0])
        if reason := self._guard.refusal(url, proxied=bool(proxy)):
            raise FetchError(reason.meaning)
        if way := proxy_of(Request(url, meta={"proxy": proxy}), self._proxies):
            return way
        try:
            found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise FetchError("host name not found") from None
        if addresses := self._guard.usable(url, [str(result[4][0]) for result in found]):
            return addresses
        raise FetchError(Skip.PRIVATE_ADDRESS.meaning)
