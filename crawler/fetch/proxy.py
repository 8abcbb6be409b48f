"""A request's proxy: how the environment's variables choose it, and how its meta and headers name it."""

import binascii
import ipaddress
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers
from scrapy.settings import BaseSettings

from crawler.config.settings import is_enabled
from crawler.core.compat import set_environment_proxy
from crawler.core.errors import FetchError
from crawler.core.urls import hostname_of, origin_of, port_of, web_url
from crawler.fetch.transport.messages import header_lines

_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5h": 1080}
# As in a browser, a SOCKS5 proxy looks the names up, so that no DNS query leaves this machine.
_ALIASES = {"": "http", "socks": "socks5h", "socks5": "socks5h"}
_UP_TO_PATH = re.compile(r"https?://[/\\]*[^/]*")  # However the URL is spelled, this holds its host.


class EnvironmentProxies:
    """Reads the variables as curl and requests do."""

    def __init__(self, variables: Mapping[str, str], *, is_from_system: bool = False) -> None:
        """`variables` are by the start of their names, such as `https`, `all` and `no`."""
        self._variables = variables
        self._is_from_system = is_from_system  # On macOS and Windows, whose settings have exceptions of their own.
        self._for_origin = lru_cache(maxsize=4096)(self._choose)

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        variables = getproxies() if is_enabled(settings, "HTTPPROXY_ENABLED") else {}
        return cls(variables, is_from_system=not getproxies_environment())

    def for_url(self, url: str) -> str | None:
        """The proxy's URL; None to go direct."""
        if not self._variables:
            return None
        if not (start := _UP_TO_PATH.match(url)):
            return self._variables.get(url.partition(":")[0])
        return self._for_origin(f"{start[0]}/")

    def _choose(self, root: str) -> str | None:
        origin = origin_of(web_url(root) or root)
        proxy = self._variables.get(origin.partition(":")[0]) or self._variables.get("all")
        if not proxy or self._is_exempt(f"{origin}/"):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def _is_exempt(self, url: str) -> bool:
        if not web_url(url):
            return False
        if self._is_from_system:
            return bool(proxy_bypass(hostname_of(url)))
        entries = self._variables.get("no", "").lower().replace(",", " ").split()
        return entries == ["*"] or any(_covers(entry, hostname_of(url).rstrip("."), port_of(url)) for entry in entries)


class ProxyMiddleware:
    """Scrapy's own, which alone knows neither `all_proxy` nor the networks in `no_proxy`."""

    def __init__(self, environment: EnvironmentProxies, stock: HttpProxyMiddleware) -> None:
        self._environment = environment
        self._stock = stock
        stock.proxies.clear()  # Its job here is only to move a proxy's login into a header, and to take it out again.

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not is_enabled(crawler.settings, "HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls(EnvironmentProxies.from_settings(crawler.settings), HttpProxyMiddleware.from_crawler(crawler))

    async def process_request(self, request: Request) -> None:
        if "proxy" not in request.meta and (proxy := self._environment.for_url(request.url)):
            set_environment_proxy(request, proxy)
        self._stock.process_request(request)


def _covers(entry: str, hostname: str, port: int) -> bool:
    """An entry is a name with its subdomains, an address or a network. No name is looked up to find its network."""
    if entry.count(":") == 1 or "]:" in entry:
        entry = entry.removesuffix(f":{port}")
    try:
        address = ipaddress.ip_address(hostname)
    except ValueError:
        return f".{hostname}".endswith(f".{entry.strip('.')}")
    with suppress(ValueError):
        return address in ipaddress.ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    return False


@dataclass(frozen=True, slots=True)
class Proxy:
    scheme: str
    hostname: str
    port: int
    login: bytes = field(default=b"", repr=False)  # user:password
    headers: tuple[bytes, ...] = field(default=(), repr=False)  # Lines for the proxy alone.

    @property
    def url(self) -> str:
        """With the login, by which libcurl also keeps one user's tunnels from another."""
        user, _, password = self.login.partition(b":")
        login = f"{quote_from_bytes(user, '')}:{quote_from_bytes(password, '')}@" if self.login else ""
        host = f"[{self.hostname}]" if ":" in self.hostname else self.hostname
        return f"{self.scheme}://{login}{host}:{self.port}"

    def header_lines(self) -> list[bytes]:
        login = [b"Proxy-Authorization: Basic " + b64encode(self.login)] if self.login else []
        return [*login, *self.headers]


def proxy_of(request: Request) -> Proxy | None:
    """The one that our middleware, or a user's, has chosen."""
    address = request.meta.get("proxy")
    if not address:
        return None
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        scheme = _ALIASES.get(parts.scheme, parts.scheme)
        hostname, port = parts.hostname, parts.port or _PORTS.get(scheme)
    except ValueError:
        hostname = None
    if not hostname or scheme not in _PORTS or not port:
        raise FetchError("bad proxy: give it as host:port, or as an http, https, socks4 or socks5 URL")
    login = unquote_to_bytes(parts.netloc.rpartition("@")[0])
    headers = Headers(request.meta.get("proxy_headers") or {})
    authorization = request.headers.get(b"Proxy-Authorization")
    if authorization and not (login := _basic_login(authorization)):
        headers[b"Proxy-Authorization"] = authorization
    return Proxy(scheme, hostname, port, login, tuple(header_lines(headers)))


def _basic_login(authorization: bytes) -> bytes:
    kind, _, token = authorization.partition(b" ")
    try:
        login = b64decode(token) if kind.lower() == b"basic" else b""
    except binascii.Error:
        return b""
    return login if b":" in login else b""
