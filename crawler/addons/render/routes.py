"""The way to a host for a connection that Scrapy's downloader does not make: guarded, and through the user's proxy."""

import asyncio
import socket
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from crawler.core.errors import FetchError
from crawler.core.reasons import Skip
from crawler.core.urls import hostname_of
from crawler.policy.addresses import AddressGuard


class Proxy(NamedTuple):
    host: str
    port: int
    user: str
    password: str
    is_tls: bool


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
        if proxy:
            parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
            is_tls = parts.scheme == "https"
            login = (unquote(parts.username or ""), unquote(parts.password or ""))
            return Proxy(parts.hostname or "", parts.port or (443 if is_tls else 80), *login, is_tls)
        try:
            found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise FetchError("host name not found") from None
        if addresses := self._guard.usable(url, [str(result[4][0]) for result in found]):
            return addresses
        raise FetchError(Skip.PRIVATE_ADDRESS.meaning)
