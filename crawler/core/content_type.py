"""Reads a sloppy or doubled `Content-Type` as a browser does: the Fetch standard's "extract a MIME type"."""

import re
from collections.abc import Sequence

TOKEN = rb"[\w!#$%&'*+.^`|~-]+"  # As HTTP spells a media type's parts and a header's name.
_QUOTED = rb'"(?:[^"\\]|\\.)*"?'
_LIST_ITEM = re.compile(rb'(?:[^",]|%b)+' % _QUOTED)
# The standard wants a semicolon after the type. Chromium also takes `text/html charset=utf-8`.
_ESSENCE = re.compile(rb"\s*(%b/%b)(?=[\s;(]|$)" % (TOKEN, TOKEN))
_PARAMETER = re.compile(rb";\s*([^;=]*)=(%b|[^;]*)" % _QUOTED)
_PLAIN = re.compile(rb"(?!\*/\*)%b/%b(?:; ?charset=%b)?" % (TOKEN, TOKEN, TOKEN), re.IGNORECASE)


def content_type(lines: Sequence[bytes]) -> bytes | None:
    """One well-formed value for all the header's lines. None if they name no type, and the body must tell."""
    if len(lines) == 1 and _PLAIN.fullmatch(lines[0]):
        return lines[0]
    essence, parameters, first_charset = None, {}, None
    for item in _LIST_ITEM.findall(b", ".join(lines)):
        match = _ESSENCE.match(item)
        if not match or match[1] == b"*/*":
            continue
        parameters = _parameters(item)
        if match[1].lower() != essence:
            essence, first_charset = match[1].lower(), parameters.get(b"charset")
        elif first_charset:
            parameters.setdefault(b"charset", first_charset)
    return essence and b"; ".join([essence, *(b"%b=%b" % pair for pair in parameters.items())])


def _parameters(item: bytes) -> dict[bytes, bytes]:
    parameters: dict[bytes, bytes] = {}
    for name, value in _PARAMETER.findall(item):
        if value.strip() and re.fullmatch(TOKEN, name):
            parameters.setdefault(name.lower(), value.rstrip())
    return parameters
