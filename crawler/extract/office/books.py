"""An EPUB's chapters. anydoc reads them as XML, and passes over any that is sloppy or missing silently."""

import posixpath
from urllib.parse import unquote

from crawler.extract.converted import UnreadableError, decode_xml
from crawler.extract.decoding import XHTML, as_html
from crawler.extract.html import Element, Html, Text, parse
from crawler.extract.office.packages import Parts, encode_xml, is_well_formed, parse_xml, with_strays_escaped


def mended_chapters(parts: Parts) -> Parts:
    """Sloppy chapters as a browser reads them, and a note in place of each that is missing."""
    chapters = _chapter_names(parts)
    locks = parse_xml(parts.get("META-INF/encryption.xml", b"")).iter("{*}CipherReference")
    if not {unquote(lock.get("URI", "")) for lock in locks}.isdisjoint(chapters):
        raise UnreadableError("encrypted EPUB file")
    any_case = {name.lower(): content for name, content in parts.items()}
    found = {name: parts.get(name, any_case.get(name.lower())) for name in chapters}
    if not any(found.values()):
        return {}
    return {name: _note(name) if content is None else _as_xhtml(content) for name, content in found.items()}


def _chapter_names(parts: Parts) -> list[str]:
    container = parse_xml(parts.get("META-INF/container.xml", b""))
    path = next((file.get("full-path", "") for file in container.iter("{*}rootfile")), "")
    contents = parse_xml(with_strays_escaped(parts.get(path, b"")))
    spine = {reference.get("idref") for reference in contents.iter("{*}itemref")}
    return [
        posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(href.partition("#")[0]))).lstrip("/")
        for item in contents.iter("{*}item")
        if item.get("id") in spine and (href := item.get("href")) and not item.get("media-type", "").startswith("image")
    ]


def _as_xhtml(chapter: bytes) -> bytes:
    escaped = with_strays_escaped(chapter)
    if is_well_formed(escaped) and parse_xml(escaped).find("{*}body") is not None:
        return escaped
    document = parse(as_html(decode_xml(chapter).encode(), XHTML).decode())
    return encode_xml(document.select("html")[0].serialize(Html(xml=True)))


def _note(name: str) -> bytes:
    note = Element("p", children=[Text(f"(The chapter {name} is missing or damaged.)")])
    return f"<html><body>{note.serialize(Html(xml=True))}</body></html>".encode()
