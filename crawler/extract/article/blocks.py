"""Cut a page into blocks of text, and remove the unwanted ones again."""

from collections.abc import Iterator, Sequence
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


def cut(root: Element) -> Layout:  # noqa: C901 - one loop, with no call for each node
    boxes = [Box(root, root.tag, 0, 0)]
    blocks: list[Block] = []
    first: Node = root
    texts: list[str] = []  # one for each node of the block so far
    link_length = inlines = pictures = 0

    def end_block(box: int) -> None:
        nonlocal link_length, inlines, pictures
        line = squeeze("".join(texts))
        linked = link_length and min(link_length, len(line))
        blocks.append(Block(box, first, len(texts), line, linked, inlines, pictures))
        texts.clear()
        link_length = inlines = pictures = 0

    # Each entry: the children still to visit, their box, whether they are in a link, whether they end the box.
    stack: list[tuple[Iterator[Node], int, bool, bool]] = [(iter(root), 0, False, True)]
    while stack:
        children, box, in_link, ends_box = stack[-1]
        for node in children:
            if type(node) is Text:
                data = node.data
                if not texts:
                    if not data.strip():
                        continue
                    first = node
                texts.append(data)
                if in_link:
                    link_length += len(data.strip())
            elif type(node) is Element:
                tag = node.tag
                if tag in BLOCK_TAGS or ("-" in tag and not texts):
                    if texts:
                        end_block(box)
                    inlines = 0
                    stack.append((iter(node), len(boxes), in_link, True))
                    boxes.append(Box(node, tag, box, len(blocks)))
                    break
                if tag == "img":
                    pictures += 1
                elif tag == "br":
                    if texts and not texts[-1].endswith(" "):
                        texts[-1] += " "
                else:
                    inlines += 1
                    if len(node):
                        stack.append((iter(node), box, in_link or tag in _CONTROLS, False))
                        break
        else:
            stack.pop()
            if ends_box:
                if texts:
                    end_block(box)
                boxes[box].end = len(blocks)
    return Layout(boxes, blocks)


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
