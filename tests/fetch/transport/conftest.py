"""The download handler in this process, where a case costs a millisecond and not a crawl."""

import asyncio
import ipaddress
import socket

import pytest
from scrapy import Request
from scrapy.settings import Settings

from crawler.fetch.transport.handler import HttpHandler
from crawler.policy.addresses import AddressGuard

OPEN_NETWORK = ipaddress.ip_network("127.0.0.0/24")


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """All that DNS knows in a test: from a name to its addresses, or to a function that gives them."""
    known = {}

    def getaddrinfo(host, port, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        addresses = known[host]() if callable(known[host]) else known[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port)) for address in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


def new_handler(**overrides):
    settings = Settings()
    settings.setmodule("crawler.settings")
    settings.update(overrides)
    return HttpHandler(settings, AddressGuard([], [OPEN_NETWORK]))


def fetch(*requests, at_once=False, **settings):
    """The response or the exception for each request or URL, all from one handler."""

    async def one(handler, request):
        try:
            return await handler.download_request(Request(request) if isinstance(request, str) else request)
        except Exception as error:  # noqa: BLE001
            return error

    async def run():
        handler = new_handler(**settings)
        try:
            if at_once:
                return await asyncio.gather(*(one(handler, request) for request in requests))
            return [await one(handler, request) for request in requests]
        finally:
            await handler.close()

    return asyncio.run(run())


def outcomes(*requests, **options):
    """The body for each request, or its error's message."""
    return [str(result) if isinstance(result, Exception) else result.body for result in fetch(*requests, **options)]
