"""A threaded HTTP/1.1 server on loopback, which sends whatever a test tells it to, right or wrong."""

import contextlib
import socket
import socketserver
import struct
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler


@dataclass
class Reply:
    """A response. A body that is neither text nor bytes is sent piece by piece, in chunked encoding."""

    body: str | bytes | Iterable[bytes] = b""
    status: int = 200
    content_type: str | None = "text/html; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0

    def wire(self):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if whole else {"Transfer-Encoding": "chunked"}
        headers = {"Content-Type": self.content_type, **framing, **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        head = f"HTTP/1.1 {self.status} Status\r\n{lines}\r\n".encode()
        if whole:
            yield head + body
            return
        yield head
        for piece in body:
            yield b"%x\r\n%b\r\n" % (len(piece), piece)
        yield b"0\r\n\r\n"


@dataclass
class Raw:
    """Bytes sent as they are, after which the connection is closed, or else reset."""

    data: bytes = b""
    delay: float = 0
    reset: bool = False

    def wire(self):
        yield self.data


def redirect(location, status=302, **options):
    return Reply(status=status, headers={"Location": location, **options.pop("headers", {})}, **options)


def reserve(address, port=0):
    """A socket that refuses connections, and keeps the system from giving its port away. A server may still name it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    holder.bind((address, port))
    return holder


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.answer(self)

    do_CONNECT = do_HEAD = do_POST = do_PUT = do_GET  # noqa: N815

    def send(self, reply):
        self.close_connection |= isinstance(reply, Raw)
        for piece in reply.wire():
            self.wfile.write(piece)
        if isinstance(reply, Raw) and reply.reset:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def log_message(self, *args):
        pass


class Server(socketserver.ThreadingTCPServer):
    """Listens from the moment it is made, and calls `answer(exchange)` for each request."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, address, answer, tls=None):
        super().__init__(address, Exchange)
        self.answer = answer
        self._tls = tls
        self._connections = set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, connection, peer):
        # Crawlers hang up and refuse certificates; neither is the server's fault.
        with contextlib.suppress(OSError):
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            self._connections.add(connection)
            with connection:
                Exchange(connection, peer, self)
        self._connections.discard(connection)

    def stop(self):
        """Refuse new connections and drop the open ones."""
        self.shutdown()
        self.server_close()
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
