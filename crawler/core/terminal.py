"""Text from pages, made safe to print."""

import re

# Control codes, line breaks, marks that reorder a line, and the halves of a character that no encoding has.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with whatever could steer a terminal spelled out instead of sent."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
