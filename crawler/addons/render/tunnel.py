"""A proxy on loopback for the browser's WebSockets, which the DevTools protocol cannot intercept."""

import asyncio
import re
from base64 import b64encode
from contextlib import closing, suppress

from crawler.addons.render.routes import Proxy, Routes
from crawler.core.errors import FetchError
from crawler.core.urls import web_url

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CONNECT = re.compile(rb"CONNECT ([\w.:\[\]-]+):(\d{1,5}) HTTP/")
_ACCEPTED = re.compile(rb"HTTP/\S+ 2")
_END_OF_HEAD = b"\r\n\r\n"
_CONNECT_TIMEOUT = 10.0


class Tunnel:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes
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
        relay = asyncio.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """A refusal is a closed connection."""
        with closing(writer), suppress(FetchError, OSError, EOFError, OverflowError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_CONNECT_TIMEOUT):
                far_reader, far_writer = await self._connect(await reader.readuntil(_END_OF_HEAD))
            writer.write(b"HTTP/1.1 200 Connected" + _END_OF_HEAD)
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    async def _connect(self, head: bytes) -> Streams:
        asked = _CONNECT.match(head)
        host, port = (asked[1].decode(), int(asked[2])) if asked else ("", 0)
        url = web_url(f"{'https' if port == 443 else 'http'}://{host}:{port}/")
        if url is None:
            raise FetchError("invalid URL")
        route = await self._routes.to(url)
        if isinstance(route, Proxy):
            return await _through(route, f"{host}:{port}")
        for address in route:  # The addresses that were checked, not the name again.
            with suppress(OSError):
                return await asyncio.open_connection(address, port)
        raise FetchError("cannot connect")


async def _through(proxy: Proxy, authority: str) -> Streams:
    reader, writer = await asyncio.open_connection(proxy.host, proxy.port, ssl=proxy.is_tls or None)
    lines = [f"CONNECT {authority} HTTP/1.1", f"Host: {authority}"]
    if proxy.user:
        lines.append(f"Proxy-Authorization: Basic {b64encode(f'{proxy.user}:{proxy.password}'.encode()).decode()}")
    writer.write("\r\n".join(lines).encode() + _END_OF_HEAD)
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
