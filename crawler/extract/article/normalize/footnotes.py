"""Find each footnote, and give its marker a copy, so that the note goes wherever the marker does."""

import re
from itertools import takewhile

from crawler.extract.article.normalize.markup import PLAIN_FORM, Markup, neighbour
from crawler.extract.article.normalize.note_labels import (
    BACKLINKS,
    LABEL,
    follows_a_phrase,
    fragment_of,
    label_of,
    opening_label,
    remove_label,
    text_before,
)
from crawler.extract.article.normalize.unlinked_notes import inline_notes, numbered_notes
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS, elements_in

KEY = "data-plain-note"
COPY = "data-plain-copy"

_NOTE_NAME = re.compile(
    r"(?:\b|_)(?:fn|ftn|edn)(?![a-z])|ft?nref|(?:foot|end|cite_)note|noteref|footref", re.IGNORECASE
)
_BLOCKS = "li, p, div, aside, dd, dt, td, tr, table, section, blockquote"
_LONGEST_NOTE = 20_000
_LONGEST_UNNAMED_NOTE = 3000
_MOST_COPIES = 8


def find_notes(markup: Markup) -> dict[Element, Element]:
    """From each marker to its note."""
    markers = _linked_notes(markup) or numbered_notes(markup)
    markers = markers and _with_later_blocks(markers)
    markers |= inline_notes(markup, markers)
    keys = {note: str(number) for number, note in enumerate(dict.fromkeys(markers.values()))}
    for marker, note in markers.items():
        marker.attrs[PLAIN_FORM], marker.attrs[KEY] = "marker", keys[note]
    for note, key in keys.items():
        note.attrs[PLAIN_FORM], note.attrs[KEY] = "note", key
    return markers


def copy_notes(markers: dict[Element, Element]) -> None:
    copies = {note: note.inner_html for note in set(markers.values())}
    made = dict.fromkeys(copies, 0)
    for marker, note in markers.items():
        made[note] += 1
        if made[note] <= _MOST_COPIES:
            marker.attrs[COPY] = copies[note]


def _linked_notes(markup: Markup) -> dict[Element, Element]:
    likely = {
        link: _is_likely_marker(link, text)
        for link, text in markup.short_links.items()
        if LABEL.fullmatch(text) or (text[0] == "[" and link.matches("[role=doc-noteref], .footnote-reference"))
        if not link.closest(f"pre, {BACKLINKS}")
    }
    links = {link: fragment_of(link) for link, is_likely in likely.items() if is_likely or _is_placed_as_marker(link)}
    if not links:
        return {}
    # Text pasted from Word loses its anchors, but each note still opens with a link back.
    anchors = {name.replace("_ftnref", "_ftn"): link for link, name in links.items() if "_ftnref" in name} | markup.ids
    targets = {anchors.get(name) for name in links.values()}
    markers: dict[Element, Element] = {}
    notes: dict[Element, Element | None] = {}
    marker_ids: set[str | None] = set()
    for link in markup.attached(list(links)):
        target = anchors.get(links[link])
        if target is None or links[link] in marker_ids or target in link.ancestors:
            continue
        if target not in notes:
            notes[target] = _note_at(target, label_of(link), targets)
        if (note := notes[target]) and note not in link.ancestors and (likely[link] or _refers_back(note, link)):
            markers[link] = note
            marker_ids.update(_ids_of(link))
    for note, link in {note: link for link, note in markers.items()}.items():
        remove_label(note, label_of(link), marker_ids)
    return markers


def _is_placed_as_marker(link: Element) -> bool:
    """Whether it directly follows a phrase or a `[`. It is then a marker if its target `_refers_back`."""
    return follows_a_phrase(link) or text_before(link).endswith("[")


def _ids_of(marker: Element) -> set[str | None]:
    parts = (marker, marker.parent, marker.previous_sibling, *marker.children)
    inline = [part for part in parts if isinstance(part, Element) and not part.matches(_BLOCKS)]
    return {part.attr(name) for part in inline for name in ("id", "name")}


def _refers_back(note: Element, marker: Element) -> bool:
    """Whether the note opens with the marker's label, or links back to it."""
    links_back = not _ids_of(marker).isdisjoint(map(fragment_of, note.select('a[href*="#"]')))
    return links_back or opening_label(note) == label_of(marker)


def _is_likely_marker(link: Element, text: str) -> bool:
    names = " ".join(filter(None, map(link.attr, ("href", "class", "role", "rel"))))
    is_set_apart = text[0] == "[" or link.closest("sup") or link.select_one("sup")
    return bool(_NOTE_NAME.search(names) or (is_set_apart and names.startswith("#")))


def _note_at(target: Element, label: str, targets: set[Element | None]) -> Element | None:
    """The target is the note, or an anchor or a number at its start."""
    note = target
    if not target.matches(_BLOCKS) and len(target.text.strip()) <= len(label) + 3:
        if isinstance(bracket := target.previous_sibling, Text) and bracket.data.strip() == "[":
            target.insert(0, bracket.extract())
        while (before := neighbour(note.previous_siblings)) is None and isinstance(note.parent, Element):
            note = note.parent
            if note.matches(_BLOCKS):
                break
        else:
            return _line_from(note) if isinstance(before, Element) and before.tag in ("br", "hr") else None
        if _holds_another(note, target, targets) and target.parent == note:
            return _line_from(target)
    if note.matches("li > :first-child, .footnote > :first-child") and isinstance(item := note.parent, Element):
        note = note if _holds_another(item, target, targets) else item
    if note.text.strip(" \n[]().:") in ("", label) and isinstance(text := neighbour(note.next_siblings), Element):
        note = note.wrap_siblings(Element("div"), until=text)
        for part in note.select(":scope > :is(dt, dd, td)"):
            part.tag = "div"
    if note.closest(HEADINGS) or note.select_one(HEADINGS) or _holds_another(note, target, targets):
        return None
    is_surely_a_note = note.tag == "li" or _NOTE_NAME.search(target.attr("id") or target.attr("name") or "")
    longest = _LONGEST_NOTE if is_surely_a_note else _LONGEST_UNNAMED_NOTE
    return note if 0 < len(note.text.strip().removeprefix(label)) <= longest else None


def _holds_another(note: Element, target: Element, targets: set[Element | None]) -> bool:
    """Anchors that markers inside the note carry are the targets of backlinks, and don't count."""
    inner = (part for part in note.iter_elements() if part != target and part in targets)
    return any(not neighbour(part.previous_siblings) or part.matches(f"br + *, {_BLOCKS}") for part in inner)


def _line_from(start: Element) -> Element:
    """Notes that share a paragraph, one to a line."""
    line = takewhile(lambda node: not (type(node) is Element and node.matches(f"br, {_BLOCKS}")), start.next_siblings)
    return start.wrap_siblings(Element("span"), until=[start, *line][-1])


def _with_later_blocks(markers: dict[Element, Element]) -> dict[Element, Element]:
    """Where notes are paragraphs in a row, each goes on up to the next."""
    notes = dict.fromkeys(note for note in markers.values() if note.tag == "p")
    citing = {above for marker in markers for above in marker.ancestors} if len(notes) > 1 else set()
    wholes: dict[Element, Element] = {}
    for note in notes if citing else ():
        blocks = takewhile(_may_continue, elements_in(note.next_siblings))
        later = list(takewhile(lambda block: block not in notes and block not in citing, blocks))
        after = neighbour((later or [note])[-1].next_siblings)
        # No next note ends the last one, so it takes later blocks only if an earlier note did.
        if later and (after in notes or (wholes and after is None)):
            wholes[note] = note.wrap_siblings(Element("div"), until=later[-1])
    return {marker: wholes.get(note, note) for marker, note in markers.items()}


def _may_continue(block: Element) -> bool:
    """A block that opens with a number, or has an id, is a note that nothing cites."""
    return block.matches(":is(p, ul, ol, pre, blockquote):not([id])") and not opening_label(block)
