"""Measure and compare text in any script, and read an element's names: its classes and its id."""

import re
from typing import cast

from crawler.core.control_characters import without_controls
from crawler.extract.html import Element, Node, Text

# Han and kana are counted by the character, as word processors do.
_IDEOGRAPHS = "\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Thai, Lao, Myanmar and Khmer: a word has about five characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED_WORD = re.compile(f"[{_IDEOGRAPHS}]|[{_UNSPACED}]{{1,5}}")
_UNSPACED_OR_ITS_PUNCTUATION = re.compile(f"[{_IDEOGRAPHS}{_UNSPACED}\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]+")
# In UTF-8 each of those characters starts with one of these bytes, and a byte search is far quicker.
_LEAD_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"
_SPACE_OR_NOT = bytes(32 if byte <= 32 else 120 for byte in range(256))
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ASCII_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_QUICKER_IN_XPATH = 2000  # characters


def count_words(text: str) -> int:
    """Runs of characters between spaces, or an estimate for scripts that are written without spaces."""
    encoded = text.encode(errors="replace")
    unspaced = 0
    if not text.isascii() and any(byte in encoded for byte in _LEAD_BYTES):
        unspaced = _UNSPACED_WORD.subn("", text)[1]
        encoded = _UNSPACED_OR_ITS_PUNCTUATION.sub(" ", text).encode(errors="replace")
    return unspaced + (b" " + encoded.translate(_SPACE_OR_NOT)).count(b" x")


def squeeze(text: str) -> str:
    """With one space for each run of white space, and none at the ends."""
    text = text.strip()
    # Of all white space, only the plain space is printable. Most texts need no change, and splitting is slow.
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def one_line(text: str) -> str:
    """Like `squeeze`, and without control characters."""
    return line if (line := squeeze(text)).isprintable() else squeeze(without_controls(line))


def length_of(element: Node) -> int:
    text = element.text
    if len(text) < _QUICKER_IN_XPATH:
        return len(squeeze(text))
    return int(cast("float", element.xpath("string-length(normalize-space())")))


def shows_text(node: Node) -> bool:
    if type(node) is Text:
        return bool(node.data.strip())
    return type(node) is Element and next(node.stripped_strings, None) is not None


def link_length(element: Element) -> int:
    return len(squeeze("".join([link.text for link in element.iter_elements("a", include_self=True)])))


def prose_length(element: Element) -> int:
    return length_of(element) - link_length(element)


def is_mostly_links(element: Element) -> bool:
    return 2 * link_length(element) > length_of(element)


def class_names(body: Element) -> set[str]:
    """Every class name in the page. To look one up here is far quicker than to search the tree for it."""
    return set(" ".join({body.attr("class") or "", *cast("list[str]", body.xpath(".//@class"))}).split())


def key_of(text: str) -> str:
    """What is left to compare when case, spacing and punctuation are set aside."""
    key = text.encode(errors="ignore").translate(None, _ASCII_SIGNS).decode().casefold()
    return key if key.isascii() or key.isalnum() else NOT_ALPHANUMERIC.sub("", key)


def names_of(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('id') or ''}"


def name_words(names: str) -> list[str]:
    """`mainNav site-footer2` gives main, nav, site, footer."""
    return " ".join(_NAME_WORD.findall(names)).lower().split()
