"""Get formulas, footnote markers and check boxes past the Markdown writer's escapes, and keep dollar signs text."""

import re

from crawler.extract.article.normalize.markup import CODE, PLAIN_FORM, holders_of, neighbour
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS

# The tree has no control characters left, so no page can forge a placeholder.
_PLACEHOLDER = re.compile(r"\0(\d+)\0")
_KEPT_AS_WRITTEN = f"math, [{PLAIN_FORM}=reference], [{PLAIN_FORM}=task]"
_SIGN = re.compile(r"\[[x ]\]|\[\^[A-Za-z0-9]+\]")
# What a reader that knows no formulas would take for a tag, a link or a footnote. TeX ignores a space there.
_MARKUP_IN_TEX = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(:\[])|\[(?=\^)")
# Readers that know formulas take a dollar sign to open one before text, and to close one after text.
_DOLLAR_PAIR = re.compile(r"\$(?:\$|[^\s$][^$\n]*+(?<!\s)\$(?!\d))")


class Verbatim:
    """Puts placeholders in the tree, and their texts in the Markdown that was written from it."""

    def __init__(self, root: Element, plain: str, marked: list[Element]) -> None:
        """`marked` includes all the formulas, markers and check boxes in `root`."""
        self._texts: list[str] = []
        if "$" in plain and _DOLLAR_PAIR.search(plain):
            self._escape_dollars(root)
        for element in marked:
            if not element.matches(_KEPT_AS_WRITTEN) or element.closest(CODE) or element.parent is None:
                continue
            if text := _formula(element) if element.tag == "math" else _sign(element):
                element.replace_with(Text(self._hold(text)))

    def restore(self, markdown: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._texts[int(found[1])], markdown) if self._texts else markdown

    def _hold(self, text: str) -> str:
        self._texts.append(text)
        return f"\0{len(self._texts) - 1}\0"

    def _escape_dollars(self, root: Element) -> None:
        """Prices stay as they are, unless a dollar sign near them could be taken to close a formula."""
        in_doubt: dict[Element, bool] = {}
        escaped = self._hold("\\$")
        for holder in holders_of(root, "$"):
            block = holder.closest(f"p, li, td, th, dd, dt, div, {HEADINGS}") or root
            if block not in in_doubt:
                in_doubt[block] = _DOLLAR_PAIR.search(block.text.replace("\n", " ")) is not None
            for node in holder if in_doubt[block] else ():
                if isinstance(node, Text):
                    node.data = node.data.replace("$", escaped)


def _formula(math: Element) -> str | None:
    text = " ".join(math.text.split())
    if not (text.startswith("$") and text.endswith("$")):
        return None
    text = _MARKUP_IN_TEX.sub(r"\g<0> ", text).replace("`", "\\lq{}")
    if math.closest("td, th"):  # A bar would end the cell.
        text = text.replace("\\|", "\\Vert{}").replace("|", "\\vert{}")
    runs_on = (after := math.next_sibling) and after.text[:1] in tuple("$0123456789")
    return f"{text} " if runs_on else text


def _sign(element: Element) -> str | None:
    if not _SIGN.fullmatch(text := element.text):
        return None
    outer = element.closest("sup") or element
    before, after = neighbour(outer.previous_siblings), outer.next_sibling
    # Before a bracket it would read as a link, and before a colon at the start of a line as a note.
    needs_escape = isinstance(after, Text) and after.data.startswith("(" if before and before.text else ("(", ":"))
    return f"{text}\\" if needs_escape else text
