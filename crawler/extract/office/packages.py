"""The zip archive of an office file or e-book. It is repaired and packed again, since anydoc reads whole files."""

import html
import io
import re
import zipfile
import zlib
from contextlib import suppress
from html.entities import html5

from lxml import etree

from crawler.extract.converted import decode_xml

Parts = dict[str, bytes]  # By their names in the archive.

_DAMAGE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, ValueError, RuntimeError, EOFError, OSError)
_MOST_UNPACKED = 2**26
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|bmp|tiff?|webp|[ew]mf|mp[34]|m4[av]|wav|[ot]tf|woff2?)$", re.IGNORECASE)
_PROPERTY_PARTS = ("docProps/core.xml", "meta.xml")
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_FIRST_AUTHOR = "{urn:oasis:names:tc:opendocument:xmlns:meta:1.0}initial-creator"
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_STRAY = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\d+;|#x[\da-fA-F]+;)(\w+;)?|<(?![\w/!?])|[\0-\x08\x0b\x0c\x0e-\x1f]", re.DOTALL
)


def unpack(body: bytes) -> Parts:
    """Pictures come back empty, and damaged parts not at all. There are none if it is no zip archive, or too large."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as package:
            texts = [part for part in package.infolist() if not _MEDIA.search(part.filename)]
            if sum(part.file_size for part in texts) > _MOST_UNPACKED:
                return {}
            parts = dict.fromkeys(filter(_MEDIA.search, package.namelist()), b"")
            for part in texts:
                with suppress(*_DAMAGE), package.open(part) as file:
                    parts[part.filename] = file.read(part.file_size)  # No more than the archive states.
            return parts
    except _DAMAGE:
        return {}


def pack(parts: Parts) -> bytes:
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return body.getvalue()


def parse_xml(xml: bytes) -> etree._Element:
    """As much as can be read, which may be an empty element."""
    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, recover=True))
    except etree.XMLSyntaxError:
        root = None
    return etree.Element("empty") if root is None else root


def is_well_formed(xml: bytes) -> bool:
    try:
        etree.fromstring(xml, etree.XMLParser(resolve_entities=False, target=_NoTree()))
    except etree.XMLSyntaxError:
        return False
    return True


class _NoTree:
    def close(self) -> None:
        """The one method that lxml requires of a target."""


def with_strays_escaped(xml: bytes) -> bytes:
    """For one bare `&` or `<`, anydoc would pass over the whole slide or sheet."""
    return xml if is_well_formed(xml) else encode_xml(_STRAY.sub(_escaped, decode_xml(xml)))


def encode_xml(xml: str) -> bytes:
    return b'<?xml version="1.0" encoding="UTF-8"?>' + _DECLARATION.sub("", xml).encode()


def _escaped(stray: re.Match[str]) -> str:
    if stray[1]:
        return stray[1]
    return " " if stray[0] < " " else html.escape(html5.get(stray[2] or "", stray[0]))


def properties(body: bytes, *, is_book: bool) -> tuple[str | None, str | None, str | None]:
    """Title, author and date. Only a book's date says when it was published."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as package:
            names = (name for name in package.namelist() if name.endswith(".opf") or name in _PROPERTY_PARTS)
            with package.open(next(names, "")) as part:
                root = parse_xml(part.read(_MOST_UNPACKED))
    except (KeyError, *_DAMAGE):
        return None, None, None
    authors = root.findall(f".//{_FIRST_AUTHOR}") or root.findall(f".//{_DUBLIN_CORE}creator")
    date = root.findtext(f".//{_DUBLIN_CORE}date") if is_book else None
    return root.findtext(f".//{_DUBLIN_CORE}title"), "; ".join([name.text for name in authors if name.text]), date
