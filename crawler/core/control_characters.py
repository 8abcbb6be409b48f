"""Control characters, which a page does not show and a terminal would obey."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_OTHER_BYTES = bytes(byte for byte in range(256) if byte > 0x7F or not _CONTROL.match(chr(byte)))
_WIDE_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")


def has_controls(text: str) -> bool:
    """To go through the bytes is several times as quick as to search the text."""
    encoded = text.encode(errors="replace")
    return bool(encoded.translate(None, _OTHER_BYTES) or _WIDE_CONTROL.search(encoded))


def without_controls(text: str) -> str:
    """Tabs and line feeds stay. Any other that parts words becomes a space."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "", text.replace("\r\n", "\n"))
