"""Make each note, tip or warning box a block quote that opens with its title in bold."""

import re

from crawler.extract.article.normalize.markup import CODE, PLAIN_FORM, Markup, label, neighbour, show
from crawler.extract.article.words import shows_text
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS, classes_of, texts_in

_BOXES = frozenset({
    "admonition", "theme-admonition", "admonitionblock", "markdown-alert", "custom-block", "custom-container",
    "starlight-aside", "callout", "alert", "notecard", "book-hint", "gdoc-hint", "notice", "notices", "hint",
    "confluence-information-macro", "nextra-callout",
})  # fmt: skip
# These name a callout with no other class beside them.
_PLAIN_KINDS = frozenset({"note", "tip", "warning", "warn", "caution", "important", "danger", "attention"})
_NAMES = _BOXES | _PLAIN_KINDS
_KINDS = {
    **{kind: kind.title() for kind in (*_PLAIN_KINDS, "info", "hint", "success", "error", "example", "question")},
    "warn": "Warning",
    "information": "Info",
    "seealso": "See also",
}
# Shops and blogs give these names to advertisements and banners too.
_VAGUE = frozenset({"callout", "alert", "notice", "hint"})
_TITLE = (
    "[class*=title i], [class*=heading i], [class*=header i], [class*=label], summary, dt, h3, h4, h5, h6, "
    ":is(p, div):has(> :is(b, strong):only-child)"
)
_NO_CALLOUTS = ".footnote, [role=doc-footnote], [role=alert]:not(.alert, .admonition), .alert-dismissible, .hidden"
_WRAPPERS = ("div", "table", "tbody", "tr", "td", "section", "header")
_CONTAINERS = ("div", "aside", "section", "blockquote", "details", "p", "dl")
_OPENING_WORD = re.compile(r"\s*(\w+)(:?)\s*")
_LAST_WORD = re.compile(r"[-_]")
_LONGEST_TITLE = 120
_DEEPEST_TITLE = 5


def quote_callouts(markup: Markup) -> None:
    for box in (*markup.with_class(_NAMES), *markup.with_attribute("[role=note]:is(aside, [aria-label])")):
        if box.tag in _CONTAINERS and not box.attr(PLAIN_FORM) and not box.select_one("h1, form") and box.text.strip():
            _quote(box)


def _quote(box: Element) -> None:
    names = classes_of(box)
    if box.matches(_NO_CALLOUTS):
        return
    kind = _kind(box, names)
    if box.has_class("admonitionblock"):
        _remove_layout_table(box)
    title = _title(box)
    is_sure = not _VAGUE.issuperset(_BOXES.intersection(names))
    # Beside other classes, a bare kind names a tooltip or a caption as often as a callout.
    names_a_kind = kind and (title or len(names) <= 1 or not _BOXES.isdisjoint(names))
    if not (is_sure or names_a_kind or (title and box.has_class("callout"))):
        return
    if box.tag == "p":
        box.wrap_children(Element("p"))
    if title:
        title.strip_tags(f"p, div, b, strong, {HEADINGS}")
        box.insert(0, label(list(title.children)))
        title.decompose()
    elif word := _take_opening_word(box):
        box.insert(0, label([Text(word)]))
    elif kind:
        supplied = label([Text(kind)])
        supplied.attrs["data-supplied"] = ""
        box.insert(0, supplied)
    for folded in box.select(":scope > [class*=content]:is([hidden], [style*=none])"):
        show(folded)
    box.tag = "blockquote"
    box.attrs[PLAIN_FORM] = "callout"


def _remove_layout_table(box: Element) -> None:
    """Asciidoctor has the kind in one cell, and the text, perhaps with a title of its own, in the other."""
    box.strip_tags(":scope > table, :scope > table > tbody, :scope > table > * > tr")
    for cell in box.select(":scope > td"):
        cell.tag = "div"
        if cell.has_class("icon"):
            cell.attrs["class"] = "title"
    box.remove(":scope > .title:has(+ .content > .title)")


def _kind(box: Element, names: list[str]) -> str | None:
    """As in `warning`, `alert-warning` or `aside--warning`."""
    given = [box.attr("data-callout") or "", box.attr("data-callout-type") or "", *names]
    kinds = (_KINDS.get(_LAST_WORD.split(name.lower())[-1]) for name in given)
    return next(filter(None, kinds), None) or (box.attr("aria-label") or "")[:_LONGEST_TITLE] or None


def _title(box: Element) -> Element | None:
    """The first thing in the box that has text, if it looks like a title."""
    part: Element | Text | None = box
    for _ in range(_DEEPEST_TITLE):
        part = neighbour(filter(shows_text, part)) if isinstance(part, Element) else None
        if not isinstance(part, Element):
            break
        text = part.text.strip()
        if part.matches(_TITLE) and len(text) <= _LONGEST_TITLE and not part.select_one("pre, ul, ol, table"):
            bold = part.select_one(":scope > :is(b, strong)")
            if bold is None or part.attr("class") or bold.text.strip() == text:
                return part
        if part.tag not in _WRAPPERS:
            break
    return None


def _take_opening_word(box: Element) -> str | None:
    """In "Note: take care", the first word is the title."""
    first = next(texts_in(box.descendants), None)
    if first and (word := _OPENING_WORD.match(first.data)) and word[1].lower() in _KINDS and not first.closest(CODE):
        rest, bold = first.data[word.end() :], first.closest("b, strong")
        if word[2] or (bold and not rest):
            first.data = rest
            if bold and isinstance(after := bold.next_sibling, Text) and not rest:
                after.data = after.data.removeprefix(":")
            return word[1]
    return None
