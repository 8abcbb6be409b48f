"""Write out the check box of each item of a task list."""

from crawler.extract.article.forms.markup import FORM, Markup, neighbour
from crawler.extract.html import Element, Text

# A box with a name belongs to a form, and one with an id to a menu that folds.
_BOX = "[type=checkbox i]:is(:not([name], [id], [value]), [disabled]:not([name]), [class*=task], [class*=task-list] *)"
_WRAPPERS = ("p", "label", "span")


def mark_tasks(markup: Markup) -> None:
    for box in markup.tagged("input", _BOX):
        start = box
        while not neighbour(start.previous_siblings) and isinstance(parent := start.parent, Element):
            if parent.tag == "li":
                mark = Element("span", {FORM: "task"}, [Text("[x]" if box.checked else "[ ]")])
                (box if start.tag == "p" else start).insert_before(mark, Text(" "))
            if parent.tag not in _WRAPPERS:
                break
            start = parent
