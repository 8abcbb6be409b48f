"""Read a PDF with PDFium."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

__all__ = ["LOCKED", "Pdf", "PdfiumError", "read"]

LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
# PDFium joins a word that was hyphenated at a line's end, and leaves one of these where the hyphen was.
_WITHOUT_MARKS = str.maketrans("", "", "\x00\x02\ufffe\r")


class Pdf(NamedTuple):
    title: str
    author: str
    text: str
    links: list[str]
    has_images: bool


def read(body: bytes) -> Pdf:
    texts: list[str] = []
    links: list[str] = []
    has_images = False
    with closing(PdfDocument(body)) as document:
        for number in range(len(document)):
            with closing(document[number]) as page:
                texts.append(page.get_textpage().get_text_range().translate(_WITHOUT_MARKS).strip())
                links += _links(document, page)
                if not texts[-1] and not has_images:
                    has_images = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        title, author = (_field(document, name) for name in ("Title", "Author"))
    return Pdf(title, author, "\n\n".join(filter(None, texts)), links, has_images)


def _field(document: PdfDocument, name: str) -> str:
    try:
        return str(document.get_metadata_value(name))
    except UnicodeDecodeError:
        return ""


def _links(document: PdfDocument, page: PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            address = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, address, size)
            yield address.value.decode(errors="replace")
