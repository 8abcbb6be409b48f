"""A proxy on loopback for the browser's WebSockets, which the DevTools protocol cannot intercept.

Any local process can connect to it, and it may hold the login of the user's proxy. So it has a password of its own,
which reaches the browser through its pipe and not on its command line.
"""

import asyncio
import re
import secrets
from base64 import b64encode
from contextlib import closing, suppress

from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError, ProxyType
from python_socks.async_.asyncio import Proxy as SocksClient

from crawler.addons.render.routes import Routes
from crawler.core.errors import FetchError
from crawler.core.tasks import start_in
from crawler.core.urls import web_url
from crawler.fetch.proxy import Proxy

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CONNECT = re.compile(rb"CONNECT ([\w.:\[\]-]+):(\d{1,5}) HTTP/")
_ACCEPTED = re.compile(rb"HTTP/\S+ 2")
_END_OF_HEAD = b"\r\n\r\n"
_CONNECT_TIMEOUT = 10.0
_LOGIN = re.compile(rb"^proxy-authorization: basic (\S+)", re.IGNORECASE | re.MULTILINE)
_LOG_IN_FIRST = b'HTTP/1.1 407 Log in\r\nProxy-Authenticate: Basic realm="tunnel"\r\nConnection: close'
_LOGGED_IN = b"HTTP/1.1 204 Logged in\r\nConnection: close"
USER = "browser"


class Tunnel:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes
        self.password = secrets.token_hex()
        self._server: asyncio.Server | None = None
        self._relays: set[asyncio.Task[None]] = set()

    async def port(self) -> int:
        self._server = self._server or await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return int(self._server.sockets[0].getsockname()[1])

    def close(self) -> None:
        if self._server:
            self._server.close()
        for relay in self._relays:
            relay.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        start_in(self._relays, self._relay(reader, writer))

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """A refusal is a closed connection."""
        with closing(writer), suppress(FetchError, OSError, EOFError, OverflowError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_CONNECT_TIMEOUT):
                head = await reader.readuntil(_END_OF_HEAD)
                is_browser = self._has_password(head)
                if not (is_browser and head.startswith(b"CONNECT ")):
                    writer.write((_LOGGED_IN if is_browser else _LOG_IN_FIRST) + _END_OF_HEAD)
                    return
                far_reader, far_writer = await self._connect(head)
            writer.write(b"HTTP/1.1 200 Connected" + _END_OF_HEAD)
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    def _has_password(self, head: bytes) -> bool:
        login = _LOGIN.search(head)
        return bool(login and secrets.compare_digest(login[1], b64encode(f"{USER}:{self.password}".encode())))

    async def _connect(self, head: bytes) -> Streams:
        asked = _CONNECT.match(head)
        host, port = (asked[1].decode(), int(asked[2])) if asked else ("", 0)
        # CONNECT does not say whether TLS follows. On an unusual port, either scheme's proxy beats going direct.
        is_secure = port == 443 or (port != 80 and self._routes.proxies.for_url(f"https://{host}:{port}/"))
        url = web_url(f"{'https' if is_secure else 'http'}://{host}:{port}/")
        if url is None:
            raise FetchError("invalid URL")
        route = await self._routes.to(url)
        if isinstance(route, Proxy):
            return await (_through_socks if route.scheme.startswith("socks") else _through_http)(route, host, port)
        for address in route:  # The addresses that were checked, not the name again.
            with suppress(OSError):
                return await asyncio.open_connection(address, port)
        raise FetchError("cannot connect")


async def _through_socks(proxy: Proxy, host: str, port: int) -> Streams:
    kind = ProxyType.SOCKS5 if proxy.scheme == "socks5h" else ProxyType.SOCKS4
    user, _, password = proxy.login.decode(errors="replace").partition(":")
    client = SocksClient(
        kind, proxy.hostname, proxy.port, user or None, password or None, rdns=proxy.scheme != "socks4"
    )
    try:
        return await asyncio.open_connection(sock=await client.connect(host.strip("[]"), port))
    except (ProxyError, ProxyConnectionError, ProxyTimeoutError):
        raise FetchError("the proxy refused") from None


async def _through_http(proxy: Proxy, host: str, port: int) -> Streams:
    reader, writer = await asyncio.open_connection(proxy.hostname, proxy.port, ssl=proxy.scheme == "https" or None)
    lines = [f"CONNECT {host}:{port} HTTP/1.1".encode(), f"Host: {host}:{port}".encode(), *proxy.header_lines()]
    writer.write(b"\r\n".join(lines) + _END_OF_HEAD)
    try:
        if not _ACCEPTED.match(await reader.readuntil(_END_OF_HEAD)):
            raise FetchError("the proxy refused")
    except BaseException:
        writer.close()
        raise
    return reader, writer


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
