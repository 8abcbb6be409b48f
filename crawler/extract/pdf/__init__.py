"""A PDF as an HTML tree. PDFium gives the words; the file's tags, or else their places, give the structure."""

from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from pypdfium2 import PdfDocument, PdfiumError, raw

from crawler.extract.converted import Converted, UnreadableError
from crawler.extract.html import Element
from crawler.extract.pdf import tags
from crawler.extract.pdf.layout import Layout
from crawler.extract.pdf.lines import Line
from crawler.extract.pdf.margins import remove_running_lines
from crawler.extract.pdf.text import read_lines, read_links

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_MOST_MARGINAL_LINES = 4


class _Page(NamedTuple):
    lines: list[Line]
    tags: list[tags.Tag]


def convert(body: bytes) -> Converted:
    try:
        with closing(PdfDocument(body)) as document:
            pages, links = _read_pages(document)
            title, author = (_field(document, name) for name in ("Title", "Author"))
    except PdfiumError as error:
        raise UnreadableError("encrypted PDF" if error.err_code in _LOCKED else "broken PDF") from error
    return Converted(Element("body", children=_blocks(pages)), title, author, links=links)


def _read_pages(document: PdfDocument) -> tuple[list[_Page], list[str]]:
    pages: list[_Page] = []
    urls: list[str] = []
    has_images = False
    for number in range(len(document)):
        with closing(document[number]) as page:
            links, tree = list(read_links(document, page)), tags.read(page)
            pages.append(_Page(read_lines(page, number, links, is_tagged=bool(tree)), tree))
            urls += [link.url for link in links]
            if not pages[-1].lines and not has_images:
                has_images = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if not any(page.lines for page in pages):
        raise UnreadableError("scanned PDF, with no text" if has_images else "PDF with no text")
    return pages, urls


def _blocks(pages: list[_Page]) -> list[Element]:
    layout = Layout([line for page in pages for line in page.lines])
    remove_running_lines([page.lines for page in pages], layout.body_size)
    blocks: list[Element] = []
    asides: list[Element] = []  # Stray lines of tagged pages. They go last, so as not to split a table over two pages.
    for is_tagged, run in groupby(pages, lambda page: bool(page.tags)):
        if is_tagged:
            for page in run:
                tagged, others = tags.blocks(page.tags, page.lines, layout)
                tags.continue_with(blocks, tagged)
                (asides if len(others) <= _MOST_MARGINAL_LINES else blocks).extend(layout.blocks(others))
        else:  # Together, so that a paragraph goes on over a page's end.
            blocks += layout.blocks([line for page in run for line in page.lines])
    return blocks + asides


def _field(document: PdfDocument, name: str) -> str:
    try:
        return str(document.get_metadata_value(name))
    except UnicodeDecodeError:
        return ""
