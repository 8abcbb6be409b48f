"""Makes one attempt at a request: finds the way, waits for a connection that we can afford, and transfers."""

import asyncio
import time
from contextlib import suppress
from functools import lru_cache

import pycurl
from OpenSSL import crypto
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.internet.ssl import Certificate

from crawler.core.reasons import Skip
from crawler.core.urls import origin_of
from crawler.fetch.limits import Limits, excuse_wait
from crawler.fetch.transport.descriptors import OutOfDescriptorsError, affordable_connections
from crawler.fetch.transport.diagnosis import connection_error, transfer_error
from crawler.fetch.transport.exchange import Exchange
from crawler.fetch.transport.lenient import LenientConnection
from crawler.fetch.transport.multi import Multi
from crawler.fetch.transport.route import Options, Route, Router
from crawler.frontier.context import context_of
from crawler.frontier.lease import Skipped
from crawler.policy.addresses import AddressGuard

_CONNECT_ONLY = {pycurl.CONNECT_ONLY: 1, pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1}
_UNVERIFIED = {pycurl.SSL_VERIFYPEER: 0, pycurl.SSL_VERIFYHOST: 0}


class _Server:
    """What the connections to one origin have shown."""

    def __init__(self, origin: str) -> None:
        self.has_tls = origin.startswith("https:")
        self.protocol: str | None = None
        self.first_connection: asyncio.Event | None = None  # While one request makes it, and the others wait.
        self.certificate: Certificate | None = None

    def end_waiting(self) -> None:
        if self.first_connection:
            self.first_connection.set()
            self.first_connection = None

    def note_certificate(self, curl: pycurl.Curl) -> None:
        """libcurl shows it only to the transfer that made the handshake."""
        with suppress(pycurl.error, crypto.Error):  # The handle may have been closed.
            if chain := _presented_chain(curl):
                self.certificate = Certificate.loadPEM(chain[0])


class Client:
    def __init__(self, settings: BaseSettings, guard: AddressGuard) -> None:
        affordable = affordable_connections(settings.getint("CONCURRENT_REQUESTS"))
        self.router = Router(settings, guard, most_lookups=affordable)
        self._limits = Limits.from_settings(settings)
        self._most_connections = min(affordable, int(settings["CONCURRENT_CONNECTIONS_PER_HANDLER"] or 0) or affordable)
        self._slots = asyncio.Semaphore(self._most_connections)
        self._server_at = lru_cache(maxsize=2_000)(_Server)
        self._pool: Multi | None = None

    async def send(
        self, request: Request, options: Options, crawler: Crawler | None = None, *, leniently: bool = False
    ) -> Response:
        """With a crawler, Scrapy's signals tell of the download."""
        asked_at, limits = time.monotonic(), self._limits.for_request(request)
        route = await self.router.find(request, limits)
        route.options.update(options)
        server = self._server_at(origin_of(route.url))
        # HTTP/2 needs one connection. With PIPEWAIT for all, requests to an HTTP/1 server would wait for each other.
        if server.protocol == "HTTP/2":
            route.options[pycurl.PIPEWAIT] = 1
        elif server.first_connection:
            await server.first_connection.wait()
        elif server.has_tls and server.protocol is None:
            server.first_connection = asyncio.Event()
        try:
            async with self._slots:
                excuse_wait(context_of(request), time.monotonic() - asked_at)
                exchange = Exchange(request, route, limits, crawler)
                await self._transfer(exchange, route, server, leniently=leniently)
        finally:
            server.end_waiting()
        return await exchange.response(server.certificate)

    async def certificates(self, request: Request) -> bytes:
        """What the request's server presents, unverified, as PEM. No request is sent."""
        asked_at = time.monotonic()
        route = await self.router.find(request, self._limits.for_request(request))
        async with self._slots:
            excuse_wait(context_of(request), time.monotonic() - asked_at)
            pool, curl = self._open_pool(), _new_handle(route.options | _CONNECT_ONLY | _UNVERIFIED)
            try:
                await pool.start(curl)
                if not self.router.allows(route, curl.getinfo(pycurl.PRIMARY_IP)):
                    raise Skipped(Skip.PRIVATE_ADDRESS)
                return b"\n".join(_presented_chain(curl))
            except pycurl.error as failure:
                raise connection_error(failure, curl, proxied=bool(route.proxy)) from None
            finally:
                pool.discard(curl)

    def drop_idle_connections(self) -> None:
        """libcurl can only drop all at once, so this does nothing while a transfer is under way."""
        if self._pool and not self._pool.running:
            self._pool.close()
            self._pool = None

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None
        self.router.tls.close()

    async def _transfer(self, exchange: Exchange, route: Route, server: _Server, *, leniently: bool) -> None:
        def on_connection(address: str, *_: object) -> int:
            """Called before the request is sent, on a new connection and on a reused one alike."""
            if server.has_tls:
                server.end_waiting()
                # Other requests on this connection may end before this one. A callback may not ask its handle.
                asyncio.get_running_loop().call_soon(server.note_certificate, curl)
            if not self.router.allows(route, address):
                exchange.stop(Skipped(Skip.PRIVATE_ADDRESS))
                return int(pycurl.PREREQFUNC_ABORT)
            exchange.begin(address)
            return int(pycurl.PREREQFUNC_OK)

        options = _CONNECT_ONLY if leniently else exchange.options() | {pycurl.PREREQFUNCTION: on_connection}
        pool, curl = self._open_pool(), _new_handle(route.options | options)
        try:
            await pool.start(curl)
            if leniently and on_connection(curl.getinfo(pycurl.PRIMARY_IP)) == pycurl.PREREQFUNC_OK:
                await LenientConnection(curl, exchange).run()
        except pycurl.error as failure:
            if not exchange.has_stopped:
                if exchange.address is None:
                    raise connection_error(failure, curl, proxied=bool(route.proxy)) from None
                exchange.end_early(transfer_error(failure, exchange.head))
        finally:
            pool.discard(curl)
        if exchange.head:
            server.protocol = exchange.head.protocol

    def _open_pool(self) -> Multi:
        try:
            self._pool = self._pool or Multi(self._most_connections)
        except (pycurl.error, OSError):
            raise OutOfDescriptorsError from None
        return self._pool


def _new_handle(options: Options) -> pycurl.Curl:
    curl = pycurl.Curl()
    for option, value in options.items():
        curl.setopt(option, value)
    return curl


def _presented_chain(curl: pycurl.Curl) -> list[bytes]:
    """Each as PEM, with the server's own first."""
    return [dict(fields).get(b"Cert", b"") for fields in curl.getinfo_raw(pycurl.INFO_CERTINFO)]
