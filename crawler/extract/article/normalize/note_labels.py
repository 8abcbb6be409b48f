"""The number or sign that ties a footnote to its marker."""

import re
from itertools import islice
from urllib.parse import unquote

from crawler.extract.article.normalize.markup import LONGEST_SIGN
from crawler.extract.html import Element, Text
from crawler.extract.tree import whole_number

LABEL = re.compile(r"[\[(]?+\s*+((?:[^\W\d]{1,9}+ ?)?\d{1,4}+(?:[:.]\d\d?)?|[a-z]{1,2}|[ivx]{3,5}|[*†‡]{1,3})\s*[\])]?")
BACKLINKS = (
    "[class*=backref i], [class*=backlink], [class*=footnote-back], .reversefootnote, .footnote-return, "
    ".easy-footnote-to-top"
)
_BACK_SIGNS = "↩↑^⤴↵⏎\ufe0e\ufe0f \xa0\n"
_OPENING = re.compile(r"\s*[\[(]?(\d{1,3}|[*†‡]{1,3})(?![\d,%]|[.:]\d)")
_END_OF_LABEL = re.compile(r"[\]).:]+(?!\d)")
_LEFT_OF_LABEL = re.compile(r"[.:](?=\s)|\[\]")  # where its number was a link back, which has gone
_ENDS_A_PHRASE = re.compile(r"(?:[^\W\d]{4}|\D[.,;:!?”\"’»] ?|[^\W\d]{3}\)|\d{3}[.,]|[\u3001-\u9fff\uff01-\uff1f])$")


def label_of(marker: Element) -> str:
    return marker.text.strip().strip("[]() ").partition(":")[0]


def opening_label(block: Element) -> str | None:
    opening = _OPENING.match(block.text)
    return opening[1] if opening else None


def text_before(marker: Element) -> str:
    return next((node.data for node in islice(marker.preceding, 4) if isinstance(node, Text)), "")


def follows_a_phrase(marker: Element) -> bool:
    """Whether it comes right after a word or a sentence, unlike the numbers in "see figure 2" and "20 m²"."""
    return _ENDS_A_PHRASE.search(text_before(marker)[-4:]) is not None


def fragment_of(link: Element) -> str:
    return unquote((link.attr("href") or "").partition("#")[2])


def numbered_items(items: Element) -> list[tuple[int, Element]]:
    return list(enumerate(items.select(":scope > li"), whole_number(items.attr("start"), 1)))


def remove_label(note: Element, label: str, marker_ids: set[str | None], *, is_first: bool = False) -> None:
    """Take out the note's own number and its links back to the markers. With `is_first`, the number opens it."""
    note.remove(f"{BACKLINKS}, [role=doc-backlink]:not(.footref), :scope > .label")
    for link in note.select('a[href*="#"]'):
        text = link.text.strip()
        if (fragment_of(link) in marker_ids and len(text) <= LONGEST_SIGN) or (text and not text.strip(_BACK_SIGNS)):
            link.decompose()
    note.normalize()
    texts = (node for node in note.descendants if isinstance(node, Text) and node.data.strip(" \n\t\xa0[("))
    if first := next(texts, None):
        first.data = _without_label(first.data, label, is_first=is_first, is_apart=first.parent != note)
        if not first.data.strip() and (second := next(texts, None)):
            second.data = second.data.removeprefix("]")


def _without_label(text: str, label: str, *, is_first: bool, is_apart: bool) -> str:
    """A bare number is the label if it has an element to itself. Otherwise it may open the sentence."""
    start = text.lstrip()
    number = start[1:] if start.startswith(("[", "(")) else start
    if number.startswith(label):
        rest = number.removeprefix(label)
        if end := _END_OF_LABEL.match(rest):
            return rest[end.end() :]
        if is_first:
            return rest
        if is_apart and not rest.strip():
            return ""
    return start[left.end() :] if (left := _LEFT_OF_LABEL.match(start)) else text
