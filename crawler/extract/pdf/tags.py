"""The structure that a tagged PDF states, as Word and browsers write it."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

from crawler.extract.html import Element, Text
from crawler.extract.pdf.layout import Layout
from crawler.extract.pdf.lines import Line, Word, running_text

_HEADINGS = {"Title": "h1", "H": "h2", **{f"H{level}": f"h{level}" for level in range(1, 7)}}
_CONTAINERS = {"LI": "li", "Table": "table", "TR": "tr", "TH": "th", "TD": "td", "BlockQuote": "blockquote"}
_PARAGRAPHS = frozenset({"P", "Caption", "TOCI", "Note"})
_BLOCKS = {*_HEADINGS, *_CONTAINERS, *_PARAGRAPHS, "L"}
_NUMBER = re.compile(r"\(?(\d{1,6})[.)]?")
_DEEPEST = 60


class Tag(NamedTuple):
    role: str
    children: list["Tag | int"]  # A number stands for the words with that `content_id`.
    spans: dict[str, str]


def read(page: PdfPage) -> list[Tag]:
    """The page's tags; none if the file has no tags."""
    if not (tree := raw.FPDF_StructTree_GetForPage(page)):
        return []
    try:
        roots = (raw.FPDF_StructTree_GetChildAtIndex(tree, n) for n in range(raw.FPDF_StructTree_CountChildren(tree)))
        return [_tag(root, 0) for root in roots if root]
    finally:
        raw.FPDF_StructTree_Close(tree)


def _tag(element: Any, depth: int) -> Tag:
    name = ctypes.create_string_buffer(64)
    raw.FPDF_StructElement_GetType(element, name, len(name))
    role = name.raw.decode("utf-16-le", "replace").rstrip("\0")
    children: list[Tag | int] = []
    for number in range(raw.FPDF_StructElement_CountChildren(element) if depth < _DEEPEST else 0):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, number):
            children.append(_tag(child, depth + 1))
        elif (content_id := raw.FPDF_StructElement_GetChildMarkedContentID(element, number)) >= 0:
            children.append(content_id)
        elif role == "TR":  # PDFium gives no element that has nothing on this page, such as an empty cell.
            children.append(Tag("TD", [], {}))
    return Tag(role, children, dict(_spans(element)) if role in ("TD", "TH") else {})


def _spans(cell: Any) -> Iterator[tuple[str, str]]:
    span = ctypes.c_float()
    for number in range(raw.FPDF_StructElement_GetAttributeCount(cell)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(cell, number)
        for name in (b"ColSpan", b"RowSpan"):
            value = raw.FPDF_StructElement_Attr_GetValue(attributes, name)
            if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, span) and span.value > 1:
                yield name.decode().lower(), f"{span.value:.0f}"


def blocks(tags: list[Tag], lines: list[Line], layout: Layout) -> tuple[list[Element], list[Line]]:
    """A page's blocks, and the text that no tag claims."""
    page = _Builder(lines, layout)
    return page.blocks(list(tags)), page.take(list(page.unclaimed))


def continue_with(earlier: list[Element], page: list[Element]) -> None:
    """Add a page's blocks. A table that the page's end has cut is joined again, less a repeated heading row."""
    if earlier and page and earlier[-1].tag == page[0].tag == "table":
        heading, rows = earlier[-1].select_one("tr"), page[0].select(":scope > tr")
        if heading and rows and len(heading) == len(rows[0]):
            repeats_heading = rows[0].text == heading.text
            if repeats_heading or rows[0].select_one("td"):
                earlier[-1].extend(rows[repeats_heading:])
                page = page[1:]
    earlier += page


class _Builder:
    def __init__(self, lines: list[Line], layout: Layout) -> None:
        self._lines = lines
        self._layout = layout
        self.unclaimed: defaultdict[int, list[tuple[int, int, Word]]] = defaultdict(list)
        for number, line in enumerate(lines):
            for place, word in enumerate(line.words):
                self.unclaimed[word.content_id].append((number, place, word))

    def take(self, content_ids: list[int]) -> list[Line]:
        words = sorted(word for content_id in content_ids for word in self.unclaimed.pop(content_id, ()))
        by_line = groupby(words, lambda placed: placed[0])
        return [self._lines[number].only([word for _, _, word in run]) for number, run in by_line]

    def blocks(self, children: list[Tag | int]) -> list[Element]:
        found: list[Element] = []
        for is_text, run in groupby(_flattened(children), lambda child: isinstance(child, int)):
            if is_text:
                found += self._layout.blocks(self.take(_content_ids(list(run))))
            else:
                found += [block for tag in run if isinstance(tag, Tag) for block in self._blocks_of(tag)]
        return found

    def _blocks_of(self, tag: Tag) -> list[Element]:
        if tag.role in _PARAGRAPHS:
            return self.blocks(tag.children)
        if tag.role in _HEADINGS:
            element = Element(_HEADINGS[tag.role], children=running_text(self.take(_content_ids(tag.children))))
        elif tag.role == "L":
            element = self._list(tag)
        elif tag.role in ("TD", "TH") and not any(child.role == "Table" for child in _tags(tag.children)):
            text = running_text(self.take(_content_ids(tag.children)))
            return [Element(_CONTAINERS[tag.role], tag.spans, children=text)]
        else:
            element = Element(_CONTAINERS[tag.role], children=self.blocks(tag.children))
        return [element] if element.text else []

    def _list(self, tag: Tag) -> Element:
        element = Element("ul")
        for child in _tags(tag.children):
            labels = [part for part in child.children if isinstance(part, Tag) and part.role == "Lbl"]
            label = " ".join([line.text for line in self.take(_content_ids(list(labels)))])
            parts = self.blocks(child.children if child.role == "LI" else [child])
            if len(parts) == 1 and parts[0].tag in ("ul", "ol") and child.role == "LI":  # Its marker had no tag.
                label, parts = parts[0].attr("start") or "", list(parts[0].select(":scope > li"))
                for part in parts:
                    part.tag = "p"
            if number := _NUMBER.fullmatch(label):
                if not len(element):
                    element = Element("ol", {"start": number[1]})
            elif any(map(str.isalnum, label)) and label != "o":  # Such as `a)`, which Markdown cannot count in.
                parts = parts or [Element("p")]
                parts[0].insert(0, Text(f"{label} "))
            if parts:
                parts[0].tag = "span" if parts[0].tag == "p" else parts[0].tag
                element.append(Element("li", children=parts))
        return element


def _flattened(children: list[Tag | int]) -> Iterator[Tag | int]:
    """Without the tags that only group or style their children."""
    for child in children:
        if isinstance(child, int) or child.role in _BLOCKS:
            yield child
        else:
            yield from _flattened(child.children)


def _tags(children: list[Tag | int]) -> list[Tag]:
    return [child for child in _flattened(children) if isinstance(child, Tag)]


def _content_ids(children: list[Tag | int]) -> list[int]:
    parts = ([child] if isinstance(child, int) else _content_ids(child.children) for child in children)
    return [found for part in parts for found in part]
