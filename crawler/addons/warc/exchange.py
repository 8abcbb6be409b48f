"""A request and its response as an archive may hold them: with no credentials, and headers true to the body."""

from collections.abc import Iterable, Mapping
from http.client import responses

import msgspec

from crawler.core.urls import origin_of, without_passwords

Headers = Iterable[tuple[str, str]]

# A subclass may keep a secret in a header of any name, so only these are known to be safe.
_HARMLESS = frozenset(
    {
        "accept",
        "accept-language",
        "content-type",
        "if-modified-since",
        "if-none-match",
        "range",
        "referer",
        "user-agent",
    }
)
_SECRET = frozenset(
    {"set-cookie", "set-cookie2", "cookie", "authorization", "authentication-info"}
    | {"proxy-authorization", "proxy-authentication-info"}
)
# They describe the bytes as they were sent, which unpacking or rendering changes.
_OF_THE_TRANSFER = frozenset(
    {"content-length", "content-encoding", "transfer-encoding", "trailer"}
    | {"content-md5", "content-digest", "repr-digest", "digest"}
)
_WITH_URLS = frozenset({"location", "content-location", "link", "refresh"})


class Message(msgspec.Struct, array_like=True):
    start_line: str
    headers: list[tuple[str, str]]
    body: bytes = b""
    warc_fields: dict[str, str] = {}


class Exchange(msgspec.Struct, array_like=True):
    url: str
    date: str
    request: Message
    response: Message


def request_message(method: str, url: str, headers: Headers, secrets: Mapping[str, str], *, has_body: bool) -> Message:
    """A request's body is left out: it is most often a login form. `secrets` are the user's own headers."""
    harmless = _HARMLESS.difference(map(str.lower, secrets))
    origin = origin_of(url)
    kept = [("Host", origin.partition("://")[2]), *(pair for pair in headers if pair[0].lower() in harmless)]
    fields = {"WARC-Truncated": "unspecified"} if has_body else {}
    target = url.removeprefix(origin).partition("#")[0]
    return Message(f"{method} {target} HTTP/1.1", kept, warc_fields=fields)


def response_message(protocol: str, status: int, headers: Headers, body: bytes, secrets: Mapping[str, str]) -> Message:
    """`body` is unpacked and in one piece."""
    echoes = {(name.lower(), value) for name, value in secrets.items()}
    kept = [
        (name, without_passwords(value) if name.lower() in _WITH_URLS else value)
        for name, value in headers
        if name.lower() not in _SECRET | _OF_THE_TRANSFER and (name.lower(), value) not in echoes
    ]
    start_line = f"{protocol} {status} {responses.get(status, 'Unknown')}"
    return Message(start_line, [*kept, ("Content-Length", str(len(body)))], body)
