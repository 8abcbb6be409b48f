"""One request and its response, spoken by libcurl in HTTP/1.1 or HTTP/2."""

from collections.abc import Callable
from functools import lru_cache

import pycurl

from crawler.core.reasons import Skip
from crawler.fetch.transport.messages import parse_head, request_lines
from crawler.fetch.transport.multi import Curl
from crawler.fetch.transport.receiver import Receiver
from crawler.fetch.transport.route import Route
from crawler.frontier.lease import Skipped

_ABORT = -1
_DEFAULT_HEADERS = frozenset({b"Accept", b"User-Agent", b"Content-Type", b"Expect"})


class Exchange:
    """Sets a handle up for the receiver's request, and passes on what libcurl reads."""

    def __init__(self, curl: Curl, receiver: Receiver, route: Route, accept_connection: Callable[[str], bool]) -> None:
        self._receiver = receiver
        self._accept_connection = accept_connection
        self._lines: list[bytes] = []
        request = receiver.request
        curl.setopt(pycurl.HTTPHEADER, _for_libcurl(*request_lines(request)))
        # Left to itself, libcurl writes `%e9` as `%E9`, and a site that redirects to lower case would never be reached.
        curl.setopt(pycurl.REQUEST_TARGET, route.target.encode())
        if request.method == "HEAD":
            curl.setopt(pycurl.NOBODY, 1)
        elif request.method != "GET" or request.body:
            curl.setopt(pycurl.CUSTOMREQUEST, request.method)
            if request.body or request.method in {"POST", "PUT", "PATCH"}:
                curl.setopt(pycurl.POSTFIELDS, request.body)
        curl.setopt(pycurl.SOCKOPTFUNCTION, self._on_new_socket)
        curl.setopt(pycurl.PREREQFUNCTION, self._on_connection)
        curl.setopt(pycurl.HEADERFUNCTION, self._on_header)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_body)

    def _on_new_socket(self, *_: object) -> int:
        """libcurl starts over by itself when a connection that it reused turns out to be closed."""
        self._receiver.address = None
        return int(pycurl.SOCKOPT_OK)

    def _on_connection(self, address: str, *_: object) -> int:
        """Called before the request is sent, on a new connection and on a reused one alike."""
        if not self._accept_connection(address):
            self._receiver.stop(Skipped(Skip.PRIVATE_ADDRESS))
            return int(pycurl.PREREQFUNC_ABORT)
        self._receiver.address = address
        self._lines.clear()
        return int(pycurl.PREREQFUNC_OK)

    def _on_header(self, line: bytes) -> int | None:
        if line not in (b"\r\n", b"\n"):
            self._lines.append(line)
            return None
        lines, self._lines = self._lines, []
        # A proxy's answer to CONNECT comes this way too, before there is a connection. So do trailers.
        if not lines or self._receiver.head or not self._receiver.address:
            return None
        head = parse_head(lines[0], lines[1:])
        return None if head.is_interim or self._receiver.take_head(head) else _ABORT

    def _on_body(self, chunk: bytes) -> int | None:
        return None if self._receiver.head and self._receiver.take_body(chunk) else _ABORT


@lru_cache(maxsize=64)
def _for_libcurl(*lines: bytes) -> tuple[bytes, ...]:
    """To libcurl, `Name;` is a header that is empty, and `Name:` one that it must not add."""
    fields = [line.partition(b":") for line in lines]
    unwanted = _DEFAULT_HEADERS - {name for name, _, _ in fields}
    return (
        *(name + (b":" + value if value else b";") for name, _, value in fields),
        *(name + b":" for name in unwanted),
    )
