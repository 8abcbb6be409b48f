"""Finds the way to a request's server, and gives it as options for libcurl: addresses, proxy, TLS and time-outs."""

from typing import Any, NamedTuple

import pycurl
from scrapy import Request
from scrapy.settings import BaseSettings

from crawler.core.errors import FetchError
from crawler.core.reasons import Skip
from crawler.core.urls import hostname_of, origin_of, port_of, web_url
from crawler.fetch.limits import Limits
from crawler.fetch.proxy import Proxy, proxy_of
from crawler.fetch.transport.resolver import Resolver
from crawler.fetch.transport.tls import Tls
from crawler.frontier.lease import Skipped
from crawler.policy.addresses import AddressGuard

Options = dict[int, Any]

# Long enough for a server that takes half a minute to wake. It includes the proxy's tunnel and TLS.
_CONNECT_TIMEOUT_MS = 40_000
_LONGEST_TIMEOUT = 24 * 24 * 3600.0  # In milliseconds, this still fits a C int.


class Route(NamedTuple):
    url: str
    target: str  # For the request line: the whole URL if a proxy reads the request, and else the path and query.
    proxy: Proxy | None
    addresses: list[str]  # The server's, as far as the guard lets them through.
    options: Options


class Router:
    def __init__(self, settings: BaseSettings, guard: AddressGuard, most_lookups: int) -> None:
        self.guard = guard
        self.tls = Tls(settings)
        self._resolver = Resolver(settings, most_lookups)
        self._keepalive = max(1, round(settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT")))
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]

    async def find(self, request: Request, limits: Limits) -> Route:
        url, proxy, timeout = url_to_send(request), proxy_of(request), limits.timeout
        options: Options = {
            pycurl.URL: url.encode(),
            pycurl.NOSIGNAL: 1,
            pycurl.BUFFERSIZE: 2**18,  # One read for most pages. All transfers share this buffer.
            pycurl.TIMEOUT_MS: max(1, round(min(timeout, _LONGEST_TIMEOUT) * 1000)),
            pycurl.CONNECTTIMEOUT_MS: _CONNECT_TIMEOUT_MS,
            pycurl.MAXAGE_CONN: self._keepalive,
            pycurl.PROXY: proxy.url if proxy else "",  # Left unset, libcurl would read the environment.
        }
        pins, addresses = [], []
        if proxy:  # The user chose it, so it may well be private.
            options |= {pycurl.NOPROXY: "", pycurl.PROXYHEADER: list(proxy.headers)}
            pins += _pin(proxy.hostname, proxy.port, await self._resolver.addresses(proxy.hostname, timeout))
        if not proxy or proxy.scheme == "socks4":  # The one kind that cannot be given a name.
            hostname = hostname_of(url)
            addresses = self.guard.usable(url, await self._resolver.addresses(hostname, timeout))
            if not addresses:
                raise Skipped(Skip.PRIVATE_ADDRESS)
            pins += _pin(hostname, port_of(url), addresses)
        if pins:
            # A DNS cache for this transfer alone: pins in the common one would stay there for good.
            cache = pycurl.CurlShare()
            cache.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
            options |= {pycurl.SHARE: cache, pycurl.RESOLVE: pins, pycurl.DNS_CACHE_TIMEOUT: -1}
        if url.startswith("https:") or (proxy and proxy.scheme == "https"):
            options |= self.tls.options
        if local := request.meta.get("bindaddress") or self._bind_address:
            host, port = (local, 0) if isinstance(local, str) else local
            options |= {pycurl.INTERFACE: f"host!{host}", pycurl.LOCALPORT: port}
        is_relayed = proxy and proxy.scheme.startswith("http") and url.startswith("http:")
        return Route(url, url if is_relayed else url.removeprefix(origin_of(url)), proxy, addresses, options)

    def allows(self, route: Route, address: str) -> bool:
        """A connection that is reused may be to an address that the name no longer has."""
        return bool(route.proxy or address in route.addresses or self.guard.usable(route.url, [address]))


def url_to_send(request: Request) -> str:
    url = request.url.partition("#")[0] if request.meta.get("verbatim_url") else web_url(request.url)
    if url is None:
        raise FetchError("invalid URL")
    return url


def _pin(hostname: str, port: int, addresses: list[str]) -> list[str]:
    """Makes libcurl use these addresses, and look nothing up."""
    if addresses == [hostname]:
        return []
    # The plus lets the entry expire. Without it, a name that begins with a hyphen would be taken for a removal.
    return [f"+{hostname}:{port}:" + ",".join(f"[{address}]" if ":" in address else address for address in addresses)]
