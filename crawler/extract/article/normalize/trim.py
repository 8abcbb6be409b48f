"""Remove what highlighters set around and amid a listing: line numbers, the language's name, "Copy"."""

import re
from itertools import islice

from crawler.extract.article.normalize.languages import COMMON_LANGUAGE
from crawler.extract.article.normalize.markup import HIDDEN, PLAIN_FORM
from crawler.extract.article.words import shows_text
from crawler.extract.html import Element, Text
from crawler.extract.tree import texts_in

_NUMBERS = re.compile(r"[\d\s.:|]*")
_ONE_NUMBER = re.compile(r"\s*(\d{1,6})[.:|]?\s*")
_NAMED_NUMBERS = (
    ".linenos", ".lineno", ".gutter", ".lnt", ".ln", ".hljs-ln-numbers", ".linenumber", ".line-number", ".select-none",
    "[style*=user-select]", "[aria-hidden=true]",
)  # fmt: skip
_NOT_CODE = (
    "button", ".code__header", ".sr-only", "[role=tooltip]", ".twoslash-popup-container", ".ttc", ".boring",
    ".hidden:is(span)", f"span:is({HIDDEN})",
)  # fmt: skip
EXTRAS = (*_NOT_CODE, *_NAMED_NUMBERS)
_COPY = re.compile(r"cop(?:y|ied)(?: code| to clipboard)?!?", re.IGNORECASE)
_OPENS_CODE = re.compile(r"[^\W\d]|[<#$]")
_MOST_WRAPPERS, _MOST_SIBLINGS, _LONGEST_LABEL = 3, 12, 30


def remove_extras(listing: Element) -> None:
    listing.remove(", ".join(_NOT_CODE))
    for number in listing.select(", ".join(_NAMED_NUMBERS)):
        if _NUMBERS.fullmatch(number.text) and (number.text.strip() or number.tag != "span"):
            number.extract()


def remove_gutter(cell: Element) -> None:
    """Replace a table of line numbers beside code with the code, and its caption if it has one."""
    if table := cell.closest("table"):
        cells = list(islice(table.iter_elements(("td", "th")), 4))
        if len(cells) in (2, 3) and cells[-1] == cell and _NUMBERS.fullmatch(cells[-2].text):
            titles = [Element("div", children=title.children) for title in cells[:-2]]
            table.replace_with(*titles, *cell.children)


def remove_counting_elements(pre: Element) -> None:
    """Remove line numbers of any class: elements with the same markup that count up from the listing's start."""
    texts = list(texts_in(pre.descendants))
    markup = _markup_of(texts[0])
    alike = (text for text in texts if _markup_of(text) == markup)
    numbers = [(text, found) for text in alike if (found := _ONE_NUMBER.fullmatch(text.data))]
    values = [int(found[1]) for _, found in numbers]
    if len(values) < 2 or numbers[0][0] != texts[0] or values != list(range(values[0], values[0] + len(values))):
        return
    # Numbered data has a space or a sign after each number.
    after = (next((node.data for node in text.following if isinstance(node, Text)), "") for text, _ in numbers)
    if any(map(_OPENS_CODE.match, after)):
        has_breaks = "\n" in pre.text.strip()
        for number in (text.parent for text, _ in numbers if isinstance(text.parent, Element)):
            if not has_breaks and isinstance(number.parent, Element):
                number.parent.add_class("line")
            number.extract()


def _markup_of(text: Text) -> object:
    """The tag, class and style of the text's own element. Without one, a value that equals no other."""
    holder = text.parent
    if not isinstance(holder, Element) or holder.tag in ("pre", "code") or text.previous_sibling or text.next_sibling:
        return text
    return holder.tag, holder.attr("class"), holder.attr("style")


def remove_labels(code: Element, language: str | None) -> str | None:
    """Remove labels and columns of numbers beside the code. Returns the language, which a label may give."""
    for box in (code, *islice(code.ancestors, _MOST_WRAPPERS)):
        if not isinstance(box.parent, Element) or box.parent.tag not in ("div", "pre", "figure"):
            break
        for other in list(islice(box.parent, _MOST_SIBLINGS)):
            if other == box or not shows_text(other):
                continue
            if not isinstance(other, Element) or (name := _label_in(other, language)) is None:
                return language
            language = language or name or None
            other.extract()
    return language


def _label_in(element: Element, language: str | None) -> str | None:
    """The language that it names, or "" for numbers and "Copy". None if it is content."""
    if element.attr(PLAIN_FORM) or element.matches("pre, code, :has(pre)"):
        return None
    if (first := next(element.stripped_strings)).startswith("1"):
        numbers = " ".join(element.stripped_strings).split()
        is_column = len(numbers) > 1 or element.matches("[class*=line], [class*=gutter]")
        return "" if is_column and numbers == [str(count + 1) for count in range(len(numbers))] else None
    if element.tag not in ("div", "span", "button") or len(first) > _LONGEST_LABEL:
        return None
    name = _COPY.sub("", " ".join(islice(element.stripped_strings, 5))).strip().lower()
    return name if name in ("", (language or "").lower()) or COMMON_LANGUAGE.fullmatch(name) else None
