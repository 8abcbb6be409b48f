"""Write out the check box of each item of a task list."""

from crawler.extract.article.normalize.markup import PLAIN_FORM, Markup, neighbour
from crawler.extract.html import Element, Text

# A box with a name or a label belongs to a form, and one with an id to a menu that folds.
_BOX = (
    "[type=checkbox i]:is(:not([name], [id], [value], label *, :has(+ label)), [disabled]:not([name], [id]), "
    "[class*=task], [class*=task-list] *)"
)
_DRAWN_BOX = ".checklist i:is(.fa-check-square-o, .fa-square-o)"  # Asciidoctor
_WRAPPERS = ("p", "label", "span")


def mark_tasks(markup: Markup) -> None:
    drawn = markup.select(_DRAWN_BOX) if "checklist" in markup.classes else ()
    for box in (*markup.with_tag("input", _BOX), *drawn):
        if not box.closest("li"):
            continue
        start = box
        while not neighbour(start.previous_siblings) and isinstance(parent := start.parent, Element):
            if parent.tag == "li":
                is_done = box.matches("[checked], .fa-check-square-o")
                mark = Element("span", {PLAIN_FORM: "task"}, [Text("[x]" if is_done else "[ ]")])
                (box if start.tag == "p" else start).insert_before(mark, Text(" "))
            if parent.tag not in _WRAPPERS:
                break
            start = parent
