"""Chooses a request's proxy from the environment's variables, as curl and requests read them."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Self
from urllib.request import getproxies, getproxies_environment, proxy_bypass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings

from crawler.config.settings import is_enabled
from crawler.core.compat import set_environment_proxy
from crawler.core.urls import hostname_of, origin_of, port_of, web_url

_UP_TO_PATH = re.compile(r"https?://[/\\]*[^/]*")  # However the URL is spelled, this holds its host.


class EnvironmentProxies:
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
