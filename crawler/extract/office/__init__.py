"""A Word, PowerPoint, Excel, OpenDocument, RTF or EPUB file as an HTML tree, read by anydoc."""

from collections.abc import Iterator

import anydoc

from crawler.extract.converted import Converted, UnreadableError
from crawler.extract.html import Element, Node, Text
from crawler.extract.office.books import mended_chapters
from crawler.extract.office.damage import mend_slides_and_sheets
from crawler.extract.office.digits import with_raised_digits
from crawler.extract.office.numbering import numbered_headings
from crawler.extract.office.packages import pack, properties, unpack, with_strays_escaped
from crawler.extract.office.sheets import check_density, compact_open_document, compact_xls, compact_xlsx

_NAMES = {
    **dict.fromkeys(("doc", "docx"), "Word"),
    **dict.fromkeys(("ppt", "pptx"), "PowerPoint"),
    **dict.fromkeys(("xls", "xlsx"), "Excel"),
    **dict.fromkeys(("odt", "odp", "ods"), "OpenDocument"),
    "epub": "EPUB",
    "rtf": "RTF",
}
_STYLES = {"code": "code", "strike": "del", "italic": "em", "bold": "strong"}


def convert(body: bytes, extension: str) -> Converted:
    """`extension` is that of the type that the server named. It counts only if the bytes show no known format."""
    found = anydoc.format_from_bytes(body)
    extension = found if found in _NAMES else extension
    name = f"{_NAMES[extension]} file"
    body, damaged = _prepared(body, extension)
    try:
        document = anydoc.to_document(body, anydoc.format_from_extension(extension))
    except anydoc.EncryptedError as error:
        raise UnreadableError(f"encrypted {name}") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"{name} too large to unpack") from error
    except anydoc.ConvertError as error:
        raise UnreadableError(f"broken {name}") from error
    root = _Writer(document, extension).body()
    if not root.text.strip():
        raise UnreadableError(f"{name} with no text")
    root.extend([Element("p", children=[Text(f"({part} is missing or damaged.)")]) for part in damaged])
    return Converted(root, *properties(body, is_book=extension == "epub"))


def _prepared(body: bytes, extension: str) -> tuple[bytes, list[str]]:
    """The file, rewritten where anydoc would lose or misread a part or take far too long, and its damaged parts."""
    if not (original := unpack(body)):
        return compact_xls(body) if _NAMES[extension] == "Excel" and not body.startswith(b"PK") else body, []
    parts = original | (mended_chapters(original) if extension == "epub" else {})
    damaged = mend_slides_and_sheets(parts)
    for name, content in parts.items():
        if name.endswith(("xml", "html", ".htm", ".opf", ".rels")):
            parts[name] = with_raised_digits(with_strays_escaped(content))
        if name == "content.xml":
            parts[name] = compact_open_document(parts[name])
        elif name.startswith("xl/") and b"sheetData" in content:
            parts[name] = compact_xlsx(parts[name])
    parts |= numbered_headings(parts)
    return body if parts == original else pack(parts), damaged


class _Writer:
    def __init__(self, document: anydoc.Document, extension: str) -> None:
        self._document = document
        self._is_open_document = _NAMES[extension] == "OpenDocument"
        self._is_spreadsheet = extension in {"xls", "xlsx", "ods"}
        self._note_numbers: dict[str | None, int] = {}

    def body(self) -> Element:
        body = Element("body", children=self._blocks(self._document.blocks))
        notes = [
            Element("li", {"id": f"footnote-{note.id}"}, children=self._blocks(note.blocks))
            for note in self._document.notes
        ]
        body.extend([Element("ol", children=notes)] if notes else [])
        return body

    def _blocks(self, blocks: list[anydoc.Block] | None) -> list[Element]:
        return [self._block(block) for block in blocks or ()]

    def _block(self, block: anydoc.Block) -> Element:
        match block.kind:
            case "paragraph":
                return Element("p", children=self._inlines(block.content))
            case "heading":
                return Element(f"h{min(block.level or 1, 6)}", children=self._inlines(block.content))
            case "list" if items := block.list:
                return self._list(items)
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote":
                return Element("blockquote", children=self._blocks(block.blocks))
            case "code_block":
                return Element("pre", {"class": f"language-{block.lang or ''}"}, children=[_text(block.text)])
            case "math":
                return Element("p", children=[_formula(block.text, "math/tex; mode=display")])
        return Element("hr")

    def _list(self, items: anydoc.List) -> Element:
        element = Element("ul") if items.marker == "bullet" else Element("ol", {"start": str(items.start)})
        for item in items.items:
            blocks = self._blocks(item.blocks)
            if item.marker_label and items.marker != "bullet" and blocks:  # Such as `2.1`, by which a text cites it.
                element.tag = "ul"
                blocks[0].insert(0, _text(f"{item.marker_label} "))
            element.append(Element("li", children=_tight(blocks)))
        return element

    def _table(self, table: anydoc.Table) -> Element:
        element = Element("table", {"role": "presentation"} if table.kind == "layout" else {})
        rows = [_filled_cells(slots) for slots in table.grid]
        if self._is_spreadsheet:
            rows, columns = list(filter(None, rows)), sorted({column for row in rows for column in row})
        else:
            columns = list(range(max(map(len, table.grid), default=0)))
        check_density(len(rows) * len(columns), sum(map(len, rows)))
        for number, row in enumerate(rows):
            cells = (self._blocks(row.get(column)) for column in columns)
            tag = "td" if number else "th"  # Markdown has no table without a heading row.
            element.append(Element("tr", children=[Element(tag, children=_tight(blocks)) for blocks in cells]))
        return element

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> list[Node]:
        return [node for inline in inlines or () for node in self._inline(inline)]

    def _inline(self, inline: anydoc.Inline) -> Iterator[Node]:
        match inline.kind:
            case "text":
                yield _styled(inline)
            case "link" if target := inline.target:
                yield Element("a", {"href": self._href(target)}, children=self._inlines(inline.content))
            case "image":
                source = inline.source
                yield Element("img", {"src": (source and source.url) or "", "alt": inline.alt or ""})
            case "anchor":
                yield Element("span", {"id": inline.anchor or ""})
            case "note_ref":
                number = self._note_numbers.setdefault(inline.note_id, len(self._note_numbers) + 1)
                yield Element("a", {"href": f"#footnote-{inline.note_id}"}, children=[Text(str(number))])
            case "line_break":
                yield Element("br")
            case "math":
                yield _formula(inline.text, "math/tex")
            case "checkbox":
                yield Text("☑ " if inline.checked else "☐ ")

    def _href(self, target: anydoc.LinkTarget) -> str:
        if target.kind == "anchor":
            return f"#{target.value}"
        # OpenDocument takes the file for a folder, so `../a.html` lies beside it.
        return target.value.removeprefix("../") if self._is_open_document else target.value


def _filled_cells(slots: list[anydoc.CellSlot]) -> dict[int, list[anydoc.Block]]:
    cells = ((column, cell.blocks) for column, slot in enumerate(slots) if (cell := slot.cell))
    return {column: blocks for column, blocks in cells if blocks}


def _text(text: str | None) -> Text:
    return Text((text or "").replace("\0", ""))


def _styled(inline: anydoc.Inline) -> Node:
    node: Node = _text(inline.text)
    style = inline.style
    for name, tag in _STYLES.items():
        if getattr(style, name, False):
            node = Element(tag, children=[node])
    return node


def _formula(tex: str | None, script_type: str) -> Element:
    return Element("script", {"type": script_type}, children=[_text(tex)])


def _tight(blocks: list[Element]) -> list[Node]:
    """An item's or a cell's first paragraph needs no element of its own."""
    return [*blocks[0], *blocks[1:]] if blocks and blocks[0].tag == "p" else list(blocks)
