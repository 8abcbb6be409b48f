"""Make each code listing a `<pre>` with its language, its lines, and nothing else."""

import re
from itertools import pairwise
from textwrap import dedent

from crawler.extract.article.normalize import raised, trim
from crawler.extract.article.normalize.languages import language_of
from crawler.extract.article.normalize.markup import HIDDEN, Markup, neighbour
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS, texts_in

_DIAGRAMS = ("mermaid", "plantuml", "graphviz", "wavedrom")
_DIAGRAM_SOURCE = re.compile(r"\S+\s+\S")
# Listings that only a style sheet lays out, by their class, with the element that makes each line.
_WITHOUT_PRE = {
    "fragment": ":scope > div.line",  # Doxygen
    "syntaxhighlighter": "td.code .line",
    "js-file-line-container": "td.blob-code",  # a gist
    "crayon-table": ".crayon-line",
    "urvanov-syntax-highlighter-main": ".crayon-line",
    "cm-content": ".cm-line",
    "CodeMirror": ".CodeMirror-line",
    "ace_editor": ".ace_line",
    "monaco-editor": ".view-line",
    "enlighter-default": ".enlighter > div",
}
_LINE_NAMES = ("line", "code-line", "token-line")
_IN_A_HIGHLIGHTER = "[class*=code i]:not(body, html, main, article), [class*=highlight]"
_LINES = "div, p, li, tr, .line, .code-line, .token-line, [data-line], [style*=flex], [style*=':block']"
_ADDED = ".diff.add, .ec-line.ins, .line-added, .code-block-diff-add-line"
_REMOVED = ".diff.remove, .ec-line.del, .line-removed, .code-block-diff-remove-line"
_MORE_THAN_TEXT = (*trim.EXTRAS, _LINES, "br, sup, sub")
_BREAK_IN_SOURCE = re.compile(r"[ \t]*\n[ \t]*")


def flatten_code(markup: Markup) -> None:
    for cell in dict.fromkeys(pre.closest("td") for pre in markup.ever_with_tag("pre")):
        if cell and cell.matches("td:first-child + td"):
            trim.remove_gutter(cell)
    unmarked = [*_named_listings(markup), *_listings_by_shape(markup)]
    for listing in unmarked:
        listing.tag = "pre"
    listings = list(markup.select("pre") if unmarked else markup.with_tag("pre"))
    if not listings:
        return
    more_than_text = markup.selector_for(_MORE_THAN_TEXT)
    for pre in markup.attached(listings):
        _flatten(pre, more_than_text)
    for (first, earlier), (second, text) in pairwise((pre, pre.text.strip()) for pre in listings):
        if text == earlier and "\n" in text and _repeats(second, first):
            (second if first.attr("data-language") else first).clear()


def _named_listings(markup: Markup) -> list[Element]:
    found = []
    for diagram in markup.with_class(_DIAGRAMS):
        if not diagram.select_one("img, p, figcaption") and _DIAGRAM_SOURCE.match(diagram.text.strip()):
            diagram.attrs["data-language"] = next(name for name in _DIAGRAMS if diagram.has_class(name))
            diagram.text = dedent(diagram.text).strip()
            found.append(diagram)
    for listing in markup.with_class(_WITHOUT_PRE):
        selector = next(lines for name, lines in _WITHOUT_PRE.items() if listing.has_class(name))
        if lines := listing.select(selector):
            trim.remove_extras(listing)
            listing.text = "\n".join(line.text.strip("\n\u200b").rstrip() for line in lines)
            found.append(listing)
    for code in markup.with_class(("code-block", "hl")):
        if code.matches("div.code-block:is([data-lang], [data-language]):not(:has(*)), code.block:not(pre *)"):
            code.text = dedent(code.text).strip("\n")
            found.append(code)
    return found


def _listings_by_shape(markup: Markup) -> list[Element]:
    """A highlighter's box of lines, and a `<code>` of several lines that stands by itself."""
    boxes = dict.fromkeys(line.parent for line in markup.with_class(_LINE_NAMES) if line.matches("div:not(pre *)"))
    found = [box for box in boxes if isinstance(box, Element) and box.closest(_IN_A_HIGHLIGHTER)]
    found = [box for box in found if box.tag in ("div", "code") and box.text.strip() and not box.select_one("p")]
    found += filter(_has_lines, markup.with_attribute("code:not(pre *)"))
    return [listing for listing in found if not listing.select_one("pre")]


def _has_lines(code: Element) -> bool:
    if "pre" in (code.attr("style") or "") and "\n" in code.text.strip():
        return True
    if not code.select_one("br, div, li") or code.closest(f"td, th, dt, a, {HEADINGS}"):
        return False
    if code.select_one(f"p, a, img, {HEADINGS}"):  # It lacks its end tag.
        return False
    if any(isinstance(neighbour(side), Text) for side in (code.previous_siblings, code.next_siblings)):
        return False
    for node in code.descendants if code.select_one("br") else ():
        if isinstance(node, Text):  # Outside `<pre>`, only a `<br>` breaks the line.
            node.data = " ".join(filter(None, _BREAK_IN_SOURCE.split(node.data)))
    return True


def _flatten(pre: Element, more_than_text: str) -> None:
    if next(pre.stripped_strings, "")[:1].isdecimal():
        trim.remove_counting_elements(pre)
    code = pre.select_one("code")
    if language := trim.remove_labels(code or pre, language_of(pre, code)):
        pre.attrs["data-language"] = language
    else:
        pre.attrs.pop("data-language", None)
    if pre.select_one(more_than_text):
        _restore_lines(pre)
    pre.text = pre.text.replace("\xa0", " ")
    if code:
        pre.wrap_children(Element("code"))


def _restore_lines(pre: Element) -> None:
    trim.remove_extras(pre)
    for part in pre.select("br, sup, sub"):
        if part.tag == "br":
            part.replace_with(Text("\n"))
        elif not part.select_one("sup, sub"):
            raised.mark(part)
    for selector, sign in ((_ADDED, "+"), (_REMOVED, "-")):
        for line in pre.select(selector):
            line.insert(0, Text(sign))
    for line in pre.select(_LINES):
        after = line.next_sibling
        is_ended = isinstance(after, Text) and line.tag == "span" and after.data.lstrip(" \r").startswith("\n")
        if not is_ended and not line.select_one(_LINES) and not line.text.endswith("\n"):
            line.append(Text("\n"))


def _repeats(second: Element, first: Element) -> bool:
    """A page may hold a listing twice, for a light and a dark theme, or as highlighted and as written."""
    if any(pre.closest(HIDDEN) for pre in (first, second)):
        return False
    before = next(texts_in(second.preceding), None)
    return before is not None and before.closest("pre") == first
