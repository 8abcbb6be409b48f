"""Cuts Markdown into parts of a given size: between blocks, else inside one, so that each part is valid by itself."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from crawler.output.formats.sentences import cut_at, ends_sentence
from crawler.output.markdown import BLOCK_START, FENCE, ITEM_MARKER, LINK_TARGET, blocks_of

_TABLE_HEAD = re.compile(r"\|[^\n]*+\n\|[-:| ]++(?=\n)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ITEM = re.compile(ITEM_MARKER)
_FENCE = re.compile(FENCE)
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} [^\n]*")
# A signature, a label in bold, or a line that ends in a colon.
_INTRODUCTION = re.compile(r"`[^\n]*`|\*\*[^\n]*\*\*|[^\n]*[:：]")
_OPENS_BLOCK = re.compile(rf"{BLOCK_START}|\$\$|!\[")
_LINK_TARGET = re.compile(LINK_TARGET)
_LONGEST_TERM = 300
_LEAST_BUDGET = 20  # With less left for its text, a block is cut as prose instead of repeating its marks.


class ChunkBudget(NamedTuple):
    first: int  # For the first part, which may have to share its chunk with headings.
    later: int
    margin: int = 0  # What the marks of the quotes and lists around the text will add to each line.
    length: Callable[[str], int] = len

    def need(self, text: str) -> int:
        return self.length(text) + (self.margin and self.margin * (text.count("\n") + 1))

    def less(self, size: int) -> "ChunkBudget":
        return self._replace(first=self.first - size, later=self.later - size)

    def reach(self, text: str, start: int, size: int) -> int:
        """How many characters from `start` on fit in `size`. At least one."""
        most = max(size, 1)
        while start + most < len(text) and self.need(text[start : start + most]) < size:
            most *= 2
        return max(bisect_right(range(1, most + 1), size, key=lambda count: self.need(text[start : start + count])), 1)

    def of_part(self, number: int) -> int:
        return self.later if number else self.first


def cut(text: str, budget: ChunkBudget, *, headings_end: int = 0) -> list[str]:
    """What lies before `headings_end` are headings, which plain text does not show by itself."""
    if budget.need(text) <= budget.first:
        return [text]
    parts: list[str] = []
    blocks = list(blocks_of(text))
    terms = _terms(text, blocks)
    first = 0  # The first block that is in no part yet.
    opening = ""  # The last piece of a block that was cut. It opens the next part.

    def joined(last: int) -> str:
        start = blocks[first - 1][1] if opening else blocks[first][0]
        return opening + text[start : blocks[last][1]]

    for number, (start, end) in enumerate(blocks):
        if budget.need(joined(number)) <= budget.of_part(len(parts)):
            continue
        lead = number - _leading_blocks(text, blocks[first : number + 1], budget, headings_end, terms)
        if lead > first or opening:
            parts.append(joined(lead - 1))
            first, opening = lead, ""
        if budget.need(joined(number)) > budget.of_part(len(parts)):
            headings = text[blocks[first][0] : start]
            left = budget.of_part(len(parts)) - budget.need(headings) + budget.margin
            if headings and left < _LEAST_BUDGET:
                parts.append(headings.rstrip())
                headings, left = "", budget.later
            pieces = _cut_block(text[start:end], budget._replace(first=left))
            *whole, opening = [headings + pieces[0], *pieces[1:]]
            parts += whole
            first = number + 1
    if opening or first < len(blocks):
        parts.append(joined(len(blocks) - 1))
    return parts


def _leading_blocks(
    text: str, blocks: list[tuple[int, int]], budget: ChunkBudget, headings_end: int, terms: set[int]
) -> int:
    """How many of the blocks before the last must not be parted from it."""
    *others, (last_start, last_end) = blocks
    for count, (start, end) in enumerate(reversed(others)):
        is_heading = end <= headings_end or _HEADING.fullmatch(text, start, end)
        fits = budget.need(text[start:last_end]) <= budget.later
        is_short = 2 * budget.need(text[start:last_start]) <= budget.later
        if not (is_heading or (fits and _INTRODUCTION.fullmatch(text, start, end)) or (is_short and start in terms)):
            return count
    return len(others)


def is_term(block: str) -> bool:
    """Markdown has no mark for the term of a definition. It is a short line that is a question, or no sentence."""
    is_line = len(block) <= _LONGEST_TERM and "\n" not in block.replace("  \n", "") and not _OPENS_BLOCK.match(block)
    return is_line and (block.rstrip("*").endswith(("?", "？", "؟", "..")) or not ends_sentence(block))


def _terms(text: str, blocks: list[tuple[int, int]]) -> set[int]:
    """Where they start. A definition with no full stop looks like a term too, but is longer than its own."""
    terms: set[int] = set()
    longest = definition = 0
    for start, end in reversed(blocks):
        block = _LINK_TARGET.sub("", text[start:end])
        if is_term(block) and len(block) <= longest:
            terms.add(start)
            longest = min(definition // 2, 2 * len(block) + _LEAST_BUDGET)  # For another name of the same thing.
        else:
            longest = definition = len(block) if is_term(block) else _LONGEST_TERM
    return terms


def _cut_block(block: str, budget: ChunkBudget) -> list[str]:
    if budget.need(block) <= budget.first:
        return [block]
    pieces = None
    if fence := _FENCE.match(block):
        pieces = _cut_code(block, fence[0], budget)
    elif head := _TABLE_HEAD.match(block):
        pieces = _cut_table(head[0], block[head.end() + 1 :].split("\n"), budget)
    elif block.startswith(">"):
        pieces = _cut_quote(block, budget)
    elif item := _ITEM.match(block):
        pieces = _cut_item(item[0], block[item.end() :], budget)
    return pieces or _cut_prose(block, budget)


def _cut_code(block: str, fence: str, budget: ChunkBudget) -> list[str] | None:
    opener, *lines = block.split("\n")
    if lines and lines[-1].startswith(fence) and not lines[-1].strip("`~ "):
        lines.pop()
    inner = budget.less(budget.need(f"{opener}\n{fence}") + 1)
    if inner.first - budget.margin < 1:
        return None
    return [f"{opener}\n{code}\n{fence}" for code in _pack_lines(lines, inner)]


def _pack_lines(lines: list[str], budget: ChunkBudget) -> list[str]:
    parts: list[list[str]] = [[]]
    used = -1
    for line in lines:
        while used + 1 + budget.need(line) > (size := budget.of_part(len(parts) - 1)):
            if not parts[-1]:
                end = cut_at(line, 0, budget.reach(line, 0, size), is_code=True)
                parts[-1].append(line[:end])
                line = line[end:]
            parts.append([])
            used = -1
        parts[-1].append(line)
        used += 1 + budget.need(line)
    return ["\n".join(part) for part in parts]


def _cut_table(head: str, rows: list[str], budget: ChunkBudget) -> list[str] | None:
    inner = budget.less(budget.need(head) + 1)
    empty_row = 3 * len(_CELL_BORDER.findall(head.partition("\n")[0]))
    if inner.first - budget.margin - empty_row < _LEAST_BUDGET:
        return None
    short_rows: list[str] = []
    for row in rows:
        size = inner.of_part(len(short_rows)) - budget.margin
        short_rows += [row] if budget.length(row) <= size else _cut_row(row, size, budget.length)
    return [f"{head}\n{part}" for part in _pack_lines(short_rows, inner)]


def _cut_row(row: str, size: int, length: Callable[[str], int]) -> list[str]:
    """Into several rows, in which each piece stays in its column."""
    cells = [cell.strip() for cell in _CELL_BORDER.split(row.removeprefix("|").removesuffix(" |"))]
    left = most = max(size - 3 * len(cells) - 1, 1)
    rows = [[""] * len(cells)]
    for column, cell in enumerate(cells):
        first = left if length(cell) > most and left > _LEAST_BUDGET else most
        for piece in _cut_prose(cell, ChunkBudget(first, most, length=length)):
            if length(piece) > left or rows[-1][column]:
                rows.append([""] * len(cells))
                left = most
            rows[-1][column] = piece
            left -= length(piece)
    return [f"| {' | '.join(each)} |" for each in rows]


def _cut_quote(block: str, budget: ChunkBudget) -> list[str] | None:
    inner = budget._replace(margin=budget.margin + 2)
    if inner.first - inner.margin < _LEAST_BUDGET:
        return None
    parts = cut(_QUOTE_MARK.sub("", block), inner)
    return ["\n".join(f"> {line}" if line else ">" for line in part.split("\n")) for part in parts]


def _cut_item(marker: str, content: str, budget: ChunkBudget) -> list[str] | None:
    """Only the first part is an item. Indented, the others would read as code."""
    indent = " " * (4 if marker.startswith("[") else len(marker))
    inner = budget._replace(first=budget.first - len(marker) + len(indent), margin=budget.margin + len(indent))
    if inner.first - inner.margin < _LEAST_BUDGET or inner.margin > 4 * _LEAST_BUDGET:
        return None
    parts = cut(content.replace(f"\n{indent}", "\n"), inner)
    return [marker + re.sub(r"\n(?=.)", f"\n{indent}", first) for first in parts[:1]] + parts[1:]


def _cut_prose(text: str, budget: ChunkBudget) -> list[str]:
    cuts = [0]
    while cuts[-1] < len(text):
        cuts.append(cut_at(text, cuts[-1], budget.reach(text, cuts[-1], budget.of_part(len(cuts) - 1))))
    return [piece for start, end in pairwise(cuts) if (piece := _trimmed(text[start:end]))]


def _trimmed(piece: str) -> str:
    """A backslash on a line of its own is a line break, which means nothing at either end."""
    piece = piece.strip()
    while piece.startswith("\\\n") or piece.endswith("\n\\"):
        piece = piece.removeprefix("\\\n").removesuffix("\n\\").strip()
    return piece
