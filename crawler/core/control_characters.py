"""Control characters, which a page does not show and a terminal would obey."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_OTHER_BYTES = bytes(byte for byte in range(256) if byte > 0x7F or not _CONTROL.match(chr(byte)))
_WIDE_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
# Control codes, line breaks, marks that reorder a line, and the halves of a character that no encoding has.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def has_controls(text: str) -> bool:
    """To go through the bytes is several times as quick as to search the text."""
    encoded = text.encode(errors="replace")
    return bool(encoded.translate(None, _OTHER_BYTES) or _WIDE_CONTROL.search(encoded))


def without_controls(text: str) -> str:
    """Tabs and line feeds stay. Any other that parts words becomes a space."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "", text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """One line, with whatever could steer a terminal spelled out instead of sent."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
