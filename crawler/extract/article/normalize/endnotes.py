"""Once the content is chosen, list at its end the notes whose markers it has."""

import re
from itertools import count

from crawler.extract.article.normalize.footnotes import COPY, KEY
from crawler.extract.article.normalize.markup import PLAIN_FORM, neighbour
from crawler.extract.article.normalize.note_labels import label_of, numbered_items
from crawler.extract.html import Element, Text

_MARKERS = f"[{PLAIN_FORM}=marker]"
_USABLE_LABEL = re.compile(r"[A-Za-z0-9]{1,16}")


def list_notes(root: Element, marked: list[Element]) -> list[tuple[str, Element]]:
    """Each note's label and text. Markers come to read `[^label]`, and the notes leave their places.

    `marked` includes all the markers and notes in `root`.
    """
    markers = [marker for marker in marked if marker.attr(PLAIN_FORM) == "marker" and marker.text.strip()]
    copies = {marker.attr(KEY): copy for marker in markers if (copy := marker.attr(COPY))}
    if not copies:
        return []
    _remove([note for note in marked if note.attr(PLAIN_FORM) == "note" and note.attr(KEY) in copies], root)
    taken = {label_of(marker) for marker in markers}
    spare_labels = (str(number) for number in count(1) if str(number) not in taken)
    labels: dict[str | None, str] = {}
    notes: dict[str, Element] = {}
    for marker in markers:  # The loop appends the markers that it finds inside notes.
        key = marker.attr(KEY)
        if key not in copies:
            continue
        if key not in labels:
            label = label_of(marker)
            labels[key] = label if _USABLE_LABEL.fullmatch(label) and label not in notes else next(spare_labels)
            note = notes[labels[key]] = Element("div")
            note.set_inner_html(copies[key])
            _trim(note)
            markers.extend(note.select(_MARKERS))
        _make_reference(marker, labels[key])
    return list(notes.items())


def _make_reference(marker: Element, label: str) -> None:
    before, after = marker.previous_sibling, marker.next_sibling
    if isinstance(before, Text) and isinstance(after, Text) and before.data[-1:] + after.data[:1] == "[]":
        before.data, after.data = before.data[:-1], after.data[1:]
    marker.tag, marker.text = "span", f"[^{label}]"
    marker.attrs[PLAIN_FORM] = "reference"


def _remove(notes: list[Element], root: Element) -> None:
    gone = set(notes)
    parents = dict.fromkeys(note.parent for note in notes)
    for items in parents:
        if isinstance(items, Element) and items.tag == "ol":
            _keep_numbers(items, gone)
    for note in notes:
        _extract(note)
    while parents:  # What held only notes goes too.
        emptied = [box for box in parents if isinstance(box, Element) and box != root and _is_empty(box)]
        parents = dict.fromkeys(box.parent for box in emptied)
        for box in emptied:
            _extract(box)


def _extract(element: Element) -> None:
    """Remove it, together with an `<hr>` just before it."""
    if isinstance(rule := neighbour(element.previous_siblings), Element) and rule.tag == "hr":
        rule.extract()
    element.extract()


def _trim(note: Element) -> None:
    """A no-break space often stood between the text and its number or backlink."""
    texts = [node for node in note.descendants if isinstance(node, Text) and not node.closest("pre")]
    for nodes, strip in ((texts, str.lstrip), (texts[::-1], str.rstrip)):
        for node in nodes:
            node.data = strip(node.data)
            if node.data:
                break


def _is_empty(element: Element) -> bool:
    if element.tag in ("td", "th"):
        return False
    parts = (part for part in element if isinstance(part, Element | Text))
    return not any(part.text.strip() or (type(part) is Element and part.matches("img, :has(img)")) for part in parts)


def _keep_numbers(items: Element, gone: set[Element]) -> None:
    """Entries that no marker points to stay, each under its own number."""
    for number, item in numbered_items(items):
        if item not in gone:
            item.wrap(Element("ol", {"start": str(number)}))
    items.tag = "div"
