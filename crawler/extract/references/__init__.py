"""Finds every URL in HTML, CSS and JavaScript modules, and turns the file into a `Template`."""

import codecs
from contextlib import suppress
from functools import cache

from crawler.core.media import HTML_TYPES
from crawler.extract.decoding import parse_document
from crawler.extract.html import Document, decode_as
from crawler.extract.links import base_url
from crawler.extract.parsed import Source
from crawler.extract.references.css import mark_css
from crawler.extract.references.javascript import guess_images, mark_module
from crawler.extract.references.markup import as_utf8, decode, mark_html, strip_scripts
from crawler.extract.references.slots import Slots
from crawler.extract.routes import heading_remover
from crawler.extract.template import MARK, Template

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}


def page_template(document: Document, base: str, source: Source) -> Template:
    """For `Source.extras`."""
    remover = cache(lambda: heading_remover(document, source.url))  # Few pages have a link that needs it.
    slots = Slots(source.url, base, document.encoding or "utf-8", lambda url: remover()(url) if "?id=" in url else url)
    try:
        html = mark_html(decode(source, document), slots, document)
    except ValueError:  # Nested too deep to stream. The tree has flattened it, as a browser would.
        html = mark_html(document.serialize(), slots, document)
    return slots.template(as_utf8(html))


def file_template(source: Source, is_module: bool) -> Template:
    """The template of a page, a stylesheet or a script that the crawl has not parsed."""
    if source.media_type in HTML_TYPES:
        document = parse_document(source.body, source.media_type, source.charset)
        return page_template(document, base_url(document, source.url), source)
    slots = Slots(source.url, source.url)
    text = decode_code(source.body, source.charset)
    if source.media_type == "text/css":
        return slots.template(mark_css(text.replace(MARK, "\ufffd"), slots))
    guess_images(source.body, slots)
    if is_module:  # Only a string can hold the character, and there the escape means the same.
        return slots.template(mark_module(text.replace(MARK, r"\x00"), slots))
    return slots.template(text)


def without_scripts(source: Source) -> bytes:
    """A rendered page, in UTF-8. Its scripts have done their work, and a second run would undo it."""
    document = parse_document(source.body, source.media_type, source.charset)
    return as_utf8(strip_scripts(decode(source, document))).encode()


def decode_code(body: bytes, charset: str | None) -> str:
    """On disk a file has no header to name its charset, so a byte-order mark takes over."""
    label = next((label for mark, label in _BYTE_ORDER_MARKS.items() if body.startswith(mark)), charset)
    if label and not body.isascii():
        with suppress(LookupError):
            return "\ufeff" + decode_as(body, label).removeprefix("\ufeff")
    # Its own `@charset`, or the page that uses it, decides how a browser reads it: the bytes must stay.
    return body.decode(errors="surrogateescape")
