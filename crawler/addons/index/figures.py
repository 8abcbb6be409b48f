"""Finds the figures in which two texts differ, each with the words that label it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from crawler.addons.index.volatile import URL, Times, stable_texts, without_todays_date

# Any word with a digit, such as 1,024, 12k, 19:30 or 7f3a-9c2e. Of a URL, only the query may be a mere figure.
_FIGURE = re.compile(
    rf"({URL.pattern}|(?<![A-Za-z])[A-Za-z]*+\d[\dA-Za-z]*+(?:[.,:'/]\d[\dA-Za-z]*+|[-_][\dA-Za-z]++| \d{{3}}\b)*+)"
)
_COUNT = re.compile(r"\d+(?:[ ,.']\d{3})*")
_ROUNDED_COUNT = re.compile(r"(\d+(?:[.,]\d)?)([kKM])")
_CELL_BORDER = re.compile(r"(?<!\\)\||\t")
_HEADER_RULE = re.compile(r"\|[-:| ]+\|")
_BREAK = re.compile(r"[·•;,，、/⌛]| [-–—] |(?<=[.!?]) |(?<=。)")
_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0900-\u0e7f])*")
_MOST_LABEL_WORDS = 3
_SHORTEST_SENTENCE, _LONGEST_CAPTION = 5, 12  # In words.
_NAME_AND_VALUE = 4  # Two cells and the row's ends. In a wider table a time is data, as in a race's results.
_STEM = 4  # Letters that "1 reply" and "2 replies" share.


class Figure(NamedTuple):
    old: str
    new: str
    label: str  # The words that name it, with `#` in its place: "# views".
    context: str  # All that stands close to it, with the figure.
    cell: str  # Or its line, outside a table.
    is_in_prose: bool
    is_beside_link: bool = False  # It has a cell to itself, in a row that links to a page.

    @property
    def rise(self) -> float | None:
        """By how much it has grown. None unless both values are counts."""
        old, new = count_in(self.old), count_in(self.new)
        return None if old is None or new is None else new - old

    @property
    def key(self) -> str:
        """The same for like figures in other rows and on other pages."""
        words = self.label.split()
        if not self.is_in_prose and "#" in words[:-1]:
            words = words[words.index("#") :][:2]
        return " ".join(word[:_STEM] for word in words) if self.label else self.new.partition("?")[0]


def count_in(text: str) -> float | None:
    """The value of a whole number, such as 1,024 or 1.2k. None if the text is anything else."""
    if _COUNT.fullmatch(text):
        return float(re.sub(r"\D", "", text))
    rounded = _ROUNDED_COUNT.fullmatch(text)
    return float(rounded[1].replace(",", ".")) * (1e6 if rounded[2] == "M" else 1e3) if rounded else None


def differing_figures(old: list[str], new: list[str], times: Times | None) -> list[Figure] | None:
    """Between two lists of lines. None if they differ in more than figures."""
    if " ".join(old).split() == " ".join(new).split():  # However the lines are broken.
        return []
    if len(old) != len(new):
        return None
    figures: list[Figure] = []
    for number, header in enumerate(_headers(new)):
        if old[number] == new[number]:
            continue
        before, after = _CELL_BORDER.split(old[number]), _CELL_BORDER.split(new[number])
        if len(before) != len(after):
            return None
        neighbours = new[max(number - 1, 0) : number] + new[number + 1 : number + 2]
        for column, cells in enumerate(zip(before, after, strict=True)):
            if cells[0] == cells[1]:
                continue
            undated = without_todays_date(*cells, times) if times else cells
            stable_old, stable_new = stable_texts(*undated, has_clocks=len(header) <= _NAME_AND_VALUE)
            found = _in_cell(stable_old, stable_new, _heading(after, header, column, neighbours))
            if found is None:
                return None
            is_beside_link = "](" in new[number] and cells[1].strip().isdecimal()
            figures += [figure._replace(is_beside_link=is_beside_link) for figure in found]
    return figures


def _headers(lines: list[str]) -> Iterator[list[str]]:
    """For each line, the cells of its table's first row."""
    header: list[str] = []
    for line, following in pairwise([*lines, ""]):
        if _HEADER_RULE.fullmatch(following) or not (header and _CELL_BORDER.search(line)):
            yield []
            header = _CELL_BORDER.split(line) if _CELL_BORDER.search(line) else []
        else:
            yield header


def _heading(cells: list[str], header: list[str], column: int, neighbours: list[str]) -> str:
    """What names a cell from outside: its column, the name in a row of two cells, or the short lines around it."""
    filled = [cell for cell in cells if cell.strip()]
    if len(filled) <= 1:
        names = [] if _WORD.search(cells[column]) else neighbours
    elif len(filled) == 2 and cells[column] == filled[1]:
        names = [filled[0], *header[column : column + 1]]
    else:
        names = header[column : column + 1]
    short = (_WORD.findall(name) for name in names if not _FIGURE.search(name))
    return " ".join(word for words in short if len(words) <= _MOST_LABEL_WORDS for word in words)


def _in_cell(old: str, new: str, heading: str) -> list[Figure] | None:
    before, after = (_FIGURE.split(" ".join(cell.split())) for cell in (old, new))  # Words and figures by turns.
    if len(before) != len(after) or before[0] != after[0]:
        return None
    figures = []
    for at in range(1, len(after), 2):
        if before[at : at + 2] == after[at : at + 2]:
            continue
        if before[at] == after[at] or not _is_inflection(before[at + 1], after[at + 1]):
            return None
        if not URL.match(after[at]) and not URL.match(before[at]):
            figures.append(_labelled(before[at], after, at, heading, new))
        elif before[at].partition("?")[0] == after[at].partition("?")[0]:
            figures.append(Figure(before[at], after[at], "", "", "", is_in_prose=True))
        else:
            return None
    return figures


def _is_inflection(old: str, new: str) -> bool:
    """Whether the words after a figure differ at most in the ending of the first."""
    first, second = (_WORD.sub(lambda word: word[0][:_STEM], text, count=1) for text in (old, new))
    return first == second


def _labelled(old: str, parts: list[str], at: int, heading: str, cell: str) -> Figure:
    lefts, rights = _BREAK.split(parts[at - 1]), _BREAK.split(parts[at + 1])
    left, right = lefts[-1], rights[0]
    words_before, words_after = _WORD.findall(left), _WORD.findall(right)
    length = len(words_before) + len(words_after)
    is_in_prose = length > _LONGEST_CAPTION or (length >= _SHORTEST_SENTENCE and right.endswith((".", "!", "?", "。")))
    # In "3 replies 20 views" and "Replies: 3 Views: 20", a word between two figures belongs to only one.
    if not is_in_prose and left.rstrip(" *").endswith((":", "：")):
        words_after = []
    elif not is_in_prose and words_after and at > 1 and len(lefts) == 1:
        words_before = []
    label = [heading, *words_before[-_MOST_LABEL_WORDS:], "#", *words_after[:_MOST_LABEL_WORDS]]
    context = f"{heading} {left}{parts[at]}{right}"
    return Figure(old, parts[at], " ".join(label).strip().lower(), context, cell, is_in_prose)
