"""Find the footnotes that no link leads to: by their numbers, or since they stand in the sentence."""

import re
from collections import Counter
from itertools import islice, pairwise

from crawler.extract.article.normalize.markup import Markup, neighbour
from crawler.extract.article.normalize.note_labels import (
    LABEL,
    follows_a_phrase,
    label_of,
    numbered_items,
    opening_label,
    remove_label,
)
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import HEADINGS, elements_in

_NAMED_AS_NOTES = "[class*=footnote i], [class*=endnote i], [id*=footnote i], [role=doc-endnotes]"
_LISTS_OF_NOTES = f":is({_NAMED_AS_NOTES}) ol:not(li *), ol:is({_NAMED_AS_NOTES}), aside > ol[start]"
_NOTES_HEADING = re.compile(r"not(?:e|a|en)s?\b|anmerk|references|sources|примечан|[注註]", re.IGNORECASE)
_INLINE_NOTE = re.compile(r"(?=[a-z])[\w-]*(?:side|margin|foot)[-_]?note[\w-]*", re.IGNORECASE | re.ASCII)
_MOST_NEIGHBOURS = 200


def numbered_notes(markup: Markup) -> dict[Element, Element]:
    """A raised number after a phrase is a marker if exactly one note has that number."""
    raised = [sup for sup in markup.ever_with_tag("sup") if label_of(sup).isdecimal()]
    markers = {
        sup: label_of(sup) for sup in markup.attached(raised) if not _opens_its_block(sup) and follows_a_phrase(sup)
    }
    if not markers:
        return {}
    labels = set(markers.values())
    listed = _listed_notes(markup, labels)
    notes = listed or _numbered_blocks(markup, labels)
    counts = Counter(label for label, _ in notes)
    unique = {label: note for label, note in notes if counts[label] == 1 and note.select_one("sup ~ sup, br") is None}
    found = {sup: note for sup, label in markers.items() if (note := unique.get(label)) and note not in sup.ancestors}
    for note, marker in {note: marker for marker, note in found.items()}.items():
        remove_label(note, label_of(marker), set(), is_first=not listed)
    return found


def _opens_its_block(element: Element) -> bool:
    block = element.closest(f"p, li, div, td, dd, blockquote, {HEADINGS}")
    return block is not None and next(block.stripped_strings, "") == next(element.stripped_strings, "")


def _listed_notes(markup: Markup, labels: set[str]) -> list[tuple[str, Element]]:
    """The items of lists that are named as notes, or of a last list that stands apart and has just these numbers."""
    if lists := markup.body.select(_LISTS_OF_NOTES):
        return [(str(number), item) for items in lists for number, item in numbered_items(items)]
    lists = markup.body.select(f":is(hr, {HEADINGS}) + ol")[-1:]
    last = [(str(number), item) for items in lists for number, item in numbered_items(items)]
    return last if _has_exactly(last, labels) else []


def _has_exactly(notes: list[tuple[str, Element]], labels: set[str]) -> bool:
    return len(labels) > 1 and sorted(labels) == sorted(label for label, _ in notes)


def _numbered_blocks(markup: Markup, labels: set[str]) -> list[tuple[str, Element]]:
    blocks = markup.body.select("p, :is(li, div):not(:has(p, li, div))")
    numbered = [(label, block) for block in blocks if (label := opening_label(block))]
    if notes := [(label, block) for label, block in numbered if _stands_as_a_note(block)]:
        return notes
    last = [(label, block) for label, block in numbered if block.tag == "p"][-len(labels) :]
    is_a_run = all(neighbour(one.next_siblings) == other for (_, one), (_, other) in pairwise(last))
    return last if is_a_run and _has_exactly(last, labels) else []


def _stands_as_a_note(block: Element) -> bool:
    """Its number is raised or in brackets, or it is named as a note, or comes after a rule or under "Notes"."""
    raised = block.select_one("sup")
    if (raised and _opens_its_block(raised)) or block.text.lstrip().startswith("[") or block.closest(_NAMED_AS_NOTES):
        return True
    before = elements_in(islice(block.previous_siblings, _MOST_NEIGHBOURS))
    divider = next((node for node in before if node.matches(f"hr, {HEADINGS}")), None)
    return bool(divider and (divider.tag == "hr" or _NOTES_HEADING.search(divider.text)))


def inline_notes(markup: Markup, others: dict[Element, Element]) -> dict[Element, Element]:
    """A note that stands in the sentence, for a style sheet to move aside or to show on a click."""
    names = [name for name in markup.classes if "ote" in name and _INLINE_NOTE.fullmatch(name)]
    if not names:
        return {}
    named = [span for span in markup.with_class(names) if span.matches("span, small") and _has_words(span)]
    wrappers = {above for span in named for above in span.ancestors}
    markers, listed = {}, set(others.values())
    for note in named:
        if note in wrappers or not listed.isdisjoint((note, *note.ancestors)) or _opens_its_block(note):
            continue
        before = next((node for node in islice(note.previous_siblings, 6) if _is_shown(node)), None)
        if isinstance(before, Element) and not others.keys().isdisjoint(before.iter_elements(include_self=True)):
            note.extract()  # a copy of a note that is listed elsewhere
        elif not (isinstance(before, Element) and _opens_its_block(before) and not _has_words(before)):
            markers[_make_marker(note, before)] = note
    return markers


def _has_words(node: Node) -> bool:
    return not LABEL.fullmatch(node.text.strip() or "*")


def _is_shown(node: Node) -> bool:
    """An empty `<label>` gets its number from the style sheet."""
    return isinstance(node, Element | Text) and bool(node.text.strip() or _is_toggle(node))


def _is_toggle(node: Node) -> bool:
    return isinstance(node, Element) and node.tag == "label"


def _make_marker(note: Element, before: Node | None) -> Element:
    """Put a marker before the note. It replaces the page's own marker, which stands there or at the note's start."""
    is_apart = isinstance(before, Element) or note.matches("span > *")
    label = before.extract().text if before and (_is_toggle(before) or (is_apart and not _has_words(before))) else ""
    if not label.strip() and (own := note.select_one("sup:first-child")) and not _has_words(own):
        label = own.text
    if label := label.strip(" \n[]()"):
        remove_label(note, label, set())
    marker = Element("sup", children=[Text(label or "*")])
    note.insert_before(marker)
    return marker
