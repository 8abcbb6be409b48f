"""Leave out what a page holds but does not show as text, and keep what it shows only to those without scripts."""

import re

from crawler.extract.article.normalize.markup import CODE, Markup
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS, texts_in

# Their text is the name of an icon, which the font draws in its place.
_LIGATURE_FONTS = (
    "material-icons", "material-icons-outlined", "material-icons-round", "material-symbols-outlined",
    "material-symbols-rounded", "material-symbols-sharp", "google-symbols",
)  # fmt: skip
# Other icon fonts use the private code points.
_GLYPHS = re.compile("[\ue000-\uf8fe\ufeff\U000f0000-\U0010fffd]")
_INVISIBLE = re.compile(r"visibility\s*:\s*hidden", re.IGNORECASE)
_ASKS_FOR_SCRIPTS = re.compile(r"(?:java|\b)script|browser|\bJS\b", re.IGNORECASE)
# In characters. A notice may go on after the sentence that asks for scripts.
_LONGEST_NOTICE, _LONGEST_REMARK = 400, 80


def remove_icon_fonts(markup: Markup, text: str) -> None:
    """`text` is the body's."""
    for icon in markup.with_class(_LIGATURE_FONTS):
        cell, name = icon.closest("td"), icon.text.strip()
        if name.isidentifier() and not (cell and cell.text.strip() == name):
            icon.clear()
    encoded = b"" if text.isascii() else text.encode(errors="replace")  # A search for a first byte is far quicker.
    has_glyphs = any(byte in encoded for byte in b"\xee\xef\xf3\xf4") and _GLYPHS.search(text)
    for node in markup.body.descendants if has_glyphs else ():
        if type(node) is Text and _GLYPHS.fullmatch(node.data.strip()) and not node.closest(CODE):
            node.data = _GLYPHS.sub("", node.data)


def remove_invisible(markup: Markup, text: str) -> None:
    """Empty the boxes with `visibility: hidden`, unless they wait for an animation or hold most of the page."""
    for box in markup.with_attribute("[style*=visibility]:not([style*=anim], [class*=anim], .wow, [data-plain])"):
        is_small = 2 * len(box.text) < len(text) and not box.select_one("h1")
        if is_small and _INVISIBLE.search(box.attr("style") or ""):
            box.clear()


def settle_noscripts(markup: Markup) -> None:
    """Where a page has little else, as with some forums, `<noscript>` holds its content."""
    boxes = [(box, _length_of_content(box)) for box in markup.with_tag("noscript")]
    length = sum(length for _, length in boxes)
    is_all_there_is = length > 0 and length > 2 * _length_outside(markup.body)
    for box, own_length in boxes:
        if is_all_there_is and own_length:
            box.tag = "div"
        else:
            box.decompose()


def _length_of_content(box: Element) -> int:
    lines = list(box.stripped_strings)
    others = [line for line in lines if not _ASKS_FOR_SCRIPTS.search(line)]
    has_parts = box.select_one(f"{HEADINGS}, li, p + p")
    is_a_page = has_parts and (len(others) == len(lines) or len(box.select("a[href]")) > 3)
    length = sum(map(len, others))
    return length if length > (_LONGEST_REMARK if is_a_page else _LONGEST_NOTICE) else 0


def _length_outside(body: Element) -> int:
    frame = "noscript, a, nav, header, footer, [hidden]"
    return sum(len(node.data.strip()) for node in texts_in(body.descendants) if not node.closest(frame))
