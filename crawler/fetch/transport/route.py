"""The way to a server, as options for libcurl."""

from dataclasses import dataclass, field
from typing import Any

import pycurl

from crawler.core.urls import origin_of
from crawler.fetch.transport.multi import Curl
from crawler.fetch.transport.proxies import Proxy

# Long enough for a server that takes half a minute to wake. It includes the proxy's tunnel and TLS.
_CONNECT_TIMEOUT = 40.0
_LONGEST_TIMEOUT = 24 * 24 * 3600.0  # In milliseconds, this still fits a C int.


@dataclass(slots=True)
class Route:
    url: str
    timeout: float
    proxy: Proxy | None = None
    addresses: list[str] = field(default_factory=list)  # The server's, as far as the guard lets them through.
    pins: list[str] = field(default_factory=list)  # What `pin` gave, for each name that must be connected to.
    options: dict[int, Any] = field(default_factory=dict)

    @property
    def is_relayed(self) -> bool:
        """Whether a proxy reads the request itself, rather than carry it through a tunnel."""
        return self.proxy is not None and self.proxy.scheme.startswith("http") and self.url.startswith("http:")

    @property
    def target(self) -> str:
        """What the request line asks for."""
        return self.url if self.is_relayed else self.url.removeprefix(origin_of(self.url))

    def new_handle(self) -> Curl:
        curl = pycurl.Curl()
        curl.setopt(pycurl.URL, self.url.encode())
        curl.setopt(pycurl.NOSIGNAL, 1)
        curl.setopt(pycurl.TIMEOUT_MS, max(1, round(min(self.timeout, _LONGEST_TIMEOUT) * 1000)))
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, round(_CONNECT_TIMEOUT * 1000))
        # Even with no proxy, or libcurl would read the environment and choose for itself.
        curl.setopt(pycurl.PROXY, self.proxy.url if self.proxy else "")
        if self.proxy:
            curl.setopt(pycurl.NOPROXY, "")
            curl.setopt(pycurl.PROXYHEADER, list(self.proxy.headers))
        if self.pins:
            # A DNS cache for this transfer alone: pins in the common one would stay there for good.
            cache = pycurl.CurlShare()
            cache.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
            curl.setopt(pycurl.SHARE, cache)
            curl.setopt(pycurl.RESOLVE, self.pins)
            curl.setopt(pycurl.DNS_CACHE_TIMEOUT, -1)
        for option, value in self.options.items():
            curl.setopt(option, value)
        return curl


def pin(hostname: str, port: int, addresses: list[str]) -> list[str]:
    """Makes libcurl use these addresses, and look nothing up."""
    if addresses == [hostname]:
        return []
    # The plus lets the entry expire. Without it, a name that begins with a hyphen would be taken for a removal.
    return [f"+{hostname}:{port}:" + ",".join(f"[{address}]" if ":" in address else address for address in addresses)]
