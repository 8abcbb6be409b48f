"""Applies the address guard and the user's proxy to connections that bypass Scrapy's downloader."""

import asyncio
import socket

from scrapy import Request

from crawler.core.errors import FetchError
from crawler.core.reasons import Skip
from crawler.core.urls import hostname_of
from crawler.fetch.proxy import EnvironmentProxies, Proxy, proxy_of
from crawler.policy.addresses import AddressGuard


class Routes:
    def __init__(self, guard: AddressGuard, proxies: EnvironmentProxies) -> None:
        self._guard = guard
        self.proxies = proxies

    async def to(self, url: str) -> Proxy | list[str]:
        """The proxy to go through, or else the addresses that may be connected to. Raises FetchError."""
        hostname = hostname_of(url)
        proxy = self.proxies.for_url(url)
        if reason := self._guard.refusal(url, proxied=bool(proxy)):
            raise FetchError(reason.meaning)
        if way := proxy_of(Request(url, meta={"proxy": proxy})):
            return way
        try:
            found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise FetchError("host name not found") from None
        if addresses := self._guard.usable(url, [str(result[4][0]) for result in found]):
            return addresses
        raise FetchError(Skip.PRIVATE_ADDRESS.meaning)
