"""Replace an icon that carries meaning with its accessible name."""

import re

from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Element, Text
from crawler.extract.tree import whole_number

_NAMED = "svg[aria-label], svg > title, :is(i, span)[role=img]"
_SPOKEN = ".sr-only, .visually-hidden, .screen-reader-text"
_IN_CELL = f"td :is(:is(i, span):is([title], [aria-label]):empty, i[class]:empty, svg[class], img[alt], {_SPOKEN})"
_EMOJI = ("emoji", "twemoji", "emojione", "gemoji", "wp-smiley")
# In these an icon stands for an action, or the page itself says that it means nothing.
_DECORATIVE = "a, button, label, summary, nav, [aria-hidden=true], [role=button], [role=presentation]:not(table)"
_FONT_SIGNS = (
    (re.compile(r"-(?:check|checkmark|tick)\b"), "✓"),
    (re.compile(r"-(?:times|xmark|cross|close|x)(?![\w-])"), "✗"),
)
# Material for MkDocs draws its icons with no name. Each is known here by the first numbers of its outline.
_DRAWN_TICKS = ("21 7 9 19", ".41 13.41 6 19", "9 20.42 6.21 6.21", "13.78 4.22 .75 .75", "21.03 5.72 .75 .75")
_DRAWN_CROSSES = ("19 6.41 17.59 5", "20 6.91 17.09 4", "3.72 3.72 .75 .75", "5.72 5.72 .75 .75")
_DRAWN_SIGNS = dict.fromkeys(_DRAWN_TICKS, "✓") | dict.fromkeys(_DRAWN_CROSSES, "✗")
_NUMBER = re.compile(r"\d*\.?\d+")
_LONGEST_NAME = 80
_WIDEST_ICON = 32


def name_icons(markup: Markup) -> None:
    for emoji in markup.with_class(_EMOJI):
        if emoji.tag == "img" and (sign := emoji.attr("alt")):
            emoji.replace_with(Text(sign))
        elif (outline := emoji.select_one("svg > path")) and not emoji.closest(_DECORATIVE):
            _replace(emoji, _DRAWN_SIGNS.get(" ".join(_NUMBER.findall(outline.attr("d") or "", 0, 40)[:4])))
    for found in markup.with_attribute(_NAMED):
        icon = found.closest("svg") or found
        name = icon.attr("aria-label") or (found.text if found.tag == "title" else icon.attr("title"))
        shows_text = icon.tag != "svg" and icon.text.strip()
        if not shows_text and icon.closest("p, li, td, th, dd, dt") and not icon.closest(_DECORATIVE):
            _replace(icon, name)
    _name_lone_icons(markup)


def _name_lone_icons(markup: Markup) -> None:
    """Whatever is alone in a cell is that cell's value."""
    seen = set()
    tables = [table for table in markup.ever_with_tag("table") if not table.matches("table *")]
    for icon in markup.attached([icon for table in tables for icon in table.select(_IN_CELL)]):
        cell = icon.closest("td")
        if cell and cell not in seen and (name := _name_in_cell(icon)) and not icon.closest("a, button"):
            seen.add(cell)
            spoken = cell.select_one(_SPOKEN) or icon
            if cell.text.strip() == spoken.text.strip():
                _replace(spoken, _name_in_cell(spoken) or name)


def _name_in_cell(icon: Element) -> str | None:
    if icon.tag == "img":
        is_small = 1 < whole_number(icon.attr("width"), 0) <= _WIDEST_ICON
        return icon.attr("alt") if is_small or icon.matches("[class*=icon], [src*=icon]") else None
    if name := icon.attr("aria-label") or icon.attr("title") or icon.text.strip():
        return name
    return next((sign for pattern, sign in _FONT_SIGNS if pattern.search(icon.attr("class") or "")), None)


def _replace(icon: Element, name: str | None) -> None:
    if name and len(name) <= _LONGEST_NAME:
        icon.replace_with(Text(f" {name.strip()} "))
