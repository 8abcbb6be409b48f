"""Set raised and lowered text apart from its base, or 10² would read 102."""

import re

from crawler.extract.article.normalize.markup import PLAIN_FORM, Markup
from crawler.extract.html import Element, Node, Text

_ORDINAL = re.compile(r"st|nd|rd|th|er|re|ère|ème|eme", re.IGNORECASE)
_ONE_TERM = re.compile(r"[-−+]?(?:\d+(?:\.\d+)?|[^\W\d_]+)|\d*[-−+]")
_LONGEST_SCRIPT = 30


def mark_raised_text(markup: Markup) -> None:
    for tag in ("sub", "sup"):
        for script in markup.with_tag(tag):
            if not script.closest(f"[{PLAIN_FORM}=marker]"):
                mark(script)


def mark(script: Element) -> None:
    text = script.text.strip()
    # Signs such as ®, † and [1] already stand apart.
    if not text or text[0] in "[^_" or not any(char.isalnum() or char in "+-−" for char in text[:_LONGEST_SCRIPT]):
        return
    before, after = _text(script.previous_sibling)[-1:], _text(script.next_sibling)[:1]
    if script.select_one(f"[{PLAIN_FORM}=marker]") or (before.isdecimal() and _ORDINAL.fullmatch(text)):
        return
    if len(text) > _LONGEST_SCRIPT or (" " in text and not before.strip()):  # small print
        script.insert(0, Text(" "))
        return
    sign = "^" if script.tag == "sup" else "_"
    runs_on = after.isalnum() and (after.isdecimal() == text[-1].isdecimal() or not before.strip())
    if _ONE_TERM.fullmatch(text) and not runs_on and not script.select_one("a"):
        script.insert(0, Text(sign))
    else:
        script.insert(0, Text(sign + "{"))
        script.append(Text("}"))


def _text(node: Node | None) -> str:
    return node.text if isinstance(node, Element | Text) else ""
