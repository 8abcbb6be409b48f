"""Cut a page into blocks of text, and remove the unwanted ones again."""

from collections.abc import Sequence
from itertools import accumulate, islice

import msgspec

from crawler.extract.article.words import squeeze
from crawler.extract.html import Element, Node, Text

BLOCK_TAGS = frozenset({
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header",
    "hgroup", "hr", "legend", "li", "main", "menu", "nav", "noscript", "ol", "p", "pre", "section", "summary",
    "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul",
})  # fmt: skip
BLOCKS = ", ".join(sorted(BLOCK_TAGS))
_CONTROLS = frozenset({"a", "button", "label"})


class Box(msgspec.Struct, gc=False):
    """An element that starts a new line. It holds the blocks from `start` up to `end`."""

    element: Element
    tag: str
    parent: int
    start: int
    end: int = 0


class Block(msgspec.Struct, gc=False):
    """A run of text with no box starting or ending inside it."""

    box: int
    first_node: Node
    node_count: int
    text: str
    link_length: int
    inlines: int
    pictures_before: int


class Layout(msgspec.Struct):
    boxes: list[Box]
    """In document order; the first is the root, and is its own parent."""
    blocks: list[Block]


def cut(root: Element) -> Layout:
    cutter = _Cutter(root)
    cutter.visit(root, 0, in_link=False)
    cutter.end_block(0)
    cutter.boxes[0].end = len(cutter.blocks)
    return Layout(cutter.boxes, cutter.blocks)


class _Cutter:
    def __init__(self, root: Element) -> None:
        self.boxes = [Box(root, root.tag, 0, 0)]
        self.blocks: list[Block] = []
        self._first: Node = root
        self._texts: list[str] = []  # one for each node of the block so far
        self._link_length = self._inlines = self._pictures = 0

    def visit(self, parent: Element, box: int, in_link: bool) -> None:  # noqa: C901
        """The parser nests elements at most 512 deep, so Python's stack has room for one call a level, but not two."""
        texts = self._texts
        for node in parent:
            if type(node) is Text:
                data = node.data
                if not texts:
                    if data.isspace() or not data:
                        continue
                    self._first = node
                texts.append(data)
                if in_link:
                    self._link_length += len(data.strip())
            elif type(node) is Element:
                tag = node.tag
                if tag in BLOCK_TAGS or ("-" in tag and not texts):
                    self.end_block(box)
                    self._inlines, number = 0, len(self.boxes)
                    self.boxes.append(inner := Box(node, tag, box, len(self.blocks)))
                    self.visit(node, number, in_link)
                    self.end_block(number)
                    inner.end = len(self.blocks)
                elif tag == "img":
                    self._pictures += 1
                elif tag == "br":
                    if texts and not texts[-1].endswith(" "):
                        texts[-1] += " "
                else:
                    self._inlines += 1
                    self.visit(node, box, in_link or tag in _CONTROLS)

    def end_block(self, box: int) -> None:
        if texts := self._texts:
            line = squeeze("".join(texts))
            linked = self._link_length and min(self._link_length, len(line))
            self.blocks.append(Block(box, self._first, len(texts), line, linked, self._inlines, self._pictures))
            texts.clear()
            self._link_length = self._inlines = self._pictures = 0


def keep_only(layout: Layout, keep: Sequence[bool]) -> None:
    """Remove the other blocks from the tree. Table cells stay, and so do pictures and rules amid kept text."""
    kept_before = [0, *accumulate(keep)]
    gone = [False] * len(layout.boxes)
    for index, box in enumerate(layout.boxes[1:], 1):
        if gone[box.parent]:
            gone[index] = True
        elif kept_before[box.start] == kept_before[box.end]:
            amid_text = 0 < kept_before[box.start] < kept_before[-1]
            may_stay = amid_text and (box.start == box.end or box.tag == "figure")
            if box.tag in ("td", "th"):
                if not amid_text:
                    _remove_logos(box.element)
            elif not (may_stay and (box.tag == "hr" or box.element.select_one("img"))):
                gone[index] = True
                box.element.decompose()
    for block, kept in zip(layout.blocks, keep, strict=True):
        if not kept and not gone[block.box]:
            later = (node for node in block.first_node.following if type(node) is Text)
            for node in [block.first_node, *islice(later, block.node_count - 1)]:
                node.decompose()


def _remove_logos(cell: Element) -> None:
    """In a table that lays out the page, pictures that link to other sites are logos and badges."""
    logos = cell.select("a[href*='//'] img")
    if logos and (table := cell.closest("table")) and table.select_one("table, h1, h2"):
        for logo in logos:
            logo.decompose()
