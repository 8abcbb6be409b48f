"""What anydoc does not read in the zip archive of an office file or e-book: its properties, and raised numbers."""

import io
import re
import zipfile
import zlib
from contextlib import suppress

from lxml import etree

_DAMAGE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, ValueError, RuntimeError, EOFError, OSError)
_MOST_UNPACKED = 2**26
_PROPERTY_PARTS = ("docProps/core.xml", "meta.xml")
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_FIRST_AUTHOR = "{urn:oasis:names:tc:opendocument:xmlns:meta:1.0}initial-creator"
_DEFAULT_TITLES = frozenset({"PowerPoint Presentation", "Slide 1", "Untitled", "UNTITLED"})

_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_LOWERED = str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋")
_NUMBER = rb"([-+]?\d{1,9}[-+]?)(?=<)"
# The markup that opens a raised or lowered run: in Word, in PowerPoint and in EPUB.
_OPENINGS = [
    (opening % place, digits)
    for opening, places in [
        (rb'<w:vertAlign w:val="%s" ?/>(?:<w:\w+ [^>]*/>)*</w:rPr><w:t(?: [^>]*)?>', (b"superscript", b"subscript")),
        (rb' baseline="%s[1-9]\d*"[^>]*>(?:<(?!a:t>|/a:r>)[^>]*>){0,20}<a:t>', (b"", b"-")),
        (rb"<%s>", (b"sup", b"sub")),
    ]
    for place, digits in zip(places, (_RAISED, _LOWERED), strict=True)
]
_OPEN_DOCUMENT_STYLE = re.compile(
    rb'<style:style style:name="(\w+)"[^>]*>\s*<[^>]*style:text-position="(super|sub|-?[1-9])'
)


def properties(body: bytes, *, is_book: bool) -> tuple[str | None, str | None, str | None]:
    """Title, author and date. Only a book's date says when it was published."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as package:
            names = (name for name in package.namelist() if name.endswith(".opf") or name in _PROPERTY_PARTS)
            with package.open(next(names, "")) as part:
                root = etree.fromstring(part.read(_MOST_UNPACKED), etree.XMLParser(resolve_entities=False))
    except _DAMAGE:
        return None, None, None
    title = root.findtext(f".//{_DUBLIN_CORE}title")
    authors = root.findall(f".//{_FIRST_AUTHOR}") or root.findall(f".//{_DUBLIN_CORE}creator")
    date = root.findtext(f".//{_DUBLIN_CORE}date") if is_book else None
    return None if title in _DEFAULT_TITLES else title, "; ".join([name.text for name in authors if name.text]), date


def with_raised_digits(body: bytes) -> bytes:
    """The file with Unicode's digits in its raised and lowered numbers, or else 10³ would be read as 103."""
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(body)) as package:
        if sum(part.file_size for part in package.infolist()) > _MOST_UNPACKED:
            return body
        texts = {name: _read(package, name) for name in package.namelist() if name.endswith(("xml", "html"))}
        if changed := {name: new for name, old in texts.items() if (new := _with_digits(old)) != old}:
            rewritten = io.BytesIO()
            with zipfile.ZipFile(rewritten, "w") as copy:
                for name in dict.fromkeys(package.namelist()):
                    copy.writestr(name, changed.get(name) or _read(package, name))
            return rewritten.getvalue()
    return body


def _read(package: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than the archive states."""
    with package.open(name) as part:
        return part.read(package.getinfo(name).file_size)


def _with_digits(xml: bytes) -> bytes:
    styles = [
        (rb'<text:span text:style-name="%s">' % name, _LOWERED if place.startswith((b"sub", b"-")) else _RAISED)
        for name, place in _OPEN_DOCUMENT_STYLE.findall(xml)
    ]
    for opening, digits in [*_OPENINGS, *styles]:
        pieces = re.split(b"(%s)%s" % (opening, _NUMBER), xml)
        pieces[2::3] = [number.decode().translate(digits).encode() for number in pieces[2::3]]
        xml = b"".join(pieces)
    return xml
