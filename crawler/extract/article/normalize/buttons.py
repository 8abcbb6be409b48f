"""Keep as text the buttons that are content, such as a question in an FAQ. Commands such as "Copy" are left to go."""

import re

from crawler.extract.article.normalize.markup import MENUS, Markup, neighbour
from crawler.extract.article.words import count_words
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS

_SPOKEN_OR_HIDDEN = "[hidden], [class*=sr-only], [class*=hidden], [style*=none], [role=tooltip]"
_PATH = re.compile(r"/(?:[^\s\d]\S*)?")
_REQUEST_OR_STATUS = re.compile(
    r"(?i:get|post|put|patch|delete|head|options) /|(?:[2-5]0\d|4[12]\d)\W+[^\W\d]+ \w|200 OK"
)
_FEWEST_WORDS = 3


def open_buttons(markup: Markup) -> None:
    for button in markup.attached([button for button in markup.ever_with_tag("button") if _is_content(button)]):
        button.tag = "span" if button.closest(f"{HEADINGS}, p, td, th") or _is_in_a_sentence(button) else "div"
        for part in button.select("div, p, :scope > *"):  # A style sheet sets them apart, on one line.
            part.insert_before(Text(" "))
            part.insert_after(Text(" "))
            if part.tag in ("div", "p"):
                part.tag = "span"


def _is_content(button: Element) -> bool:
    text = button.text.strip()
    if button.tag != "button" or not text or button.closest(f"{MENUS}, pre, [role=tab], [aria-haspopup]"):
        return False
    if (name := button.closest(f"{HEADINGS}, dt, th, td:first-child:not(:last-child)")) and name.text.strip() == text:
        return True
    parts = list(button.stripped_strings)
    line = " ".join(parts)
    if _is_in_a_sentence(button) or (_REQUEST_OR_STATUS.match(line) and not button.closest("form")):
        return True
    has_words = count_words(line) >= _FEWEST_WORDS
    if len(parts) == 1:
        return has_words and text[-1] in "?？؟" and isinstance(neighbour(button.next_siblings), Element)
    has_path = any(map(_PATH.fullmatch, parts[1:]))
    is_entry = has_path or button.select_one(f"{HEADINGS}, p, code") or (has_words and button.select_one("div + div"))
    return bool(is_entry) and not button.closest("form") and not button.select_one(_SPOKEN_OR_HIDDEN)


def _is_in_a_sentence(button: Element) -> bool:
    sides = neighbour(button.previous_siblings), neighbour(button.next_siblings)
    return all(isinstance(side, Text) for side in sides) and button.matches("p > *, li > *, dd > *")
