"""A request and its response, on their way to the worker that makes records of them."""

import msgspec


class Message(msgspec.Struct, array_like=True):
    start_line: str
    headers: list[tuple[bytes, bytes]]
    body: bytes = b""
    warc_fields: dict[str, str] = {}


class Original(msgspec.Struct, array_like=True):
    """The earlier record that holds a payload."""

    record_id: str
    date: str
    digest: str


class Exchange(msgspec.Struct, array_like=True):
    url: str
    date: str
    request: Message
    response: Message
    originals: list[Original] = []  # What the archive holds for this URL.


class Dom(msgspec.Struct, array_like=True):
    """A rendered page."""

    uri: str
    html: bytes
    warc_fields: dict[str, str] = {}
