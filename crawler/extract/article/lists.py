"""Keep the lists that an author wrote amid the text. To the model, a list of links looks like a menu."""

from itertools import accumulate

from crawler.extract.article.blocks import Box, Layout

_LIST_PARTS = ("ul", "ol", "li")
_EDITORS_CLASSES = (None, "", "wp-block-list", "simple")
_THEMES_PARTS = "div, img, time, button, h2, h3, h4, span[class], a[href^='#']"


def keep_lists(layout: Layout, keep: list[bool]) -> None:
    kept_before = [0, *accumulate(keep)]
    for box in layout.boxes:
        if box.tag in _LIST_PARTS and 0 < (before := kept_before[box.start]) == kept_before[box.end] < kept_before[-1]:
            parent = layout.boxes[box.parent]
            sides = (kept_before[parent.start] < before, before < kept_before[parent.end])
            is_introduced = keep[box.start - 1] and layout.blocks[box.start - 1].text.endswith((":", "："))
            is_amid = all(sides) or (any(sides) and (parent.tag in _LIST_PARTS or is_introduced))
            if is_amid and _is_plain(box):
                keep[box.start : box.end] = [True] * (box.end - box.start)


def _is_plain(box: Box) -> bool:
    """An author's list has no class of its own, and no pictures, dates or links to headings. A theme's list does."""
    return box.element.attr("class") in _EDITORS_CLASSES and box.element.select_one(_THEMES_PARTS) is None
