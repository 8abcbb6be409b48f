"""Diffs of two texts: unified, or with the changed words marked for a terminal or a report to show."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from crawler.addons.index.matching import Matcher

_WORD = re.compile(r"([^\W\u3040-\u9fff]+|\S)")

Pieces = list[tuple[str, bool]]  # Text, and whether it has changed.


class Line(NamedTuple):
    sign: Literal[" ", "-", "+", "@"]  # A line with "@" opens a hunk.
    pieces: Pieces


def unified_diff(old: str, new: str, name: str) -> str:
    """What `difflib.unified_diff` writes, which takes no other matcher."""
    before, after = old.splitlines(), new.splitlines()
    lines = []
    for hunk in Matcher(before, after).get_grouped_opcodes():
        lines.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@")
        for tag, start, end, new_start, new_end in hunk:
            lines += [(" " if tag == "equal" else "-") + line for line in before[start:end]]
            lines += [] if tag == "equal" else [f"+{line}" for line in after[new_start:new_end]]
    return "\n".join([f"--- {name}", f"+++ {name}", *lines, ""]) if lines else ""


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{min(start + 1, end)},{end - start}"


def marked_lines(old: str, new: str, context: int = 1) -> Iterator[Line]:
    """Blank lines are left out: matching them would part an edited paragraph from its earlier self."""
    before, after = (list(filter(None, text.splitlines())) for text in (old, new))
    for hunk in Matcher(before, after).get_grouped_opcodes(context):
        yield Line("@", [("@", False)])
        for tag, start, end, new_start, new_end in hunk:
            removed, added = before[start:end], after[new_start:new_end]
            if tag == "equal":
                yield from (Line(" ", [(line, False)]) for line in removed)
                continue
            old_lines, new_lines = _mark_words(removed, added)
            yield from (Line("-", pieces) for pieces in old_lines)
            yield from (Line("+", pieces) for pieces in new_lines)


def _mark_words(old: list[str], new: list[str]) -> tuple[list[Pieces], list[Pieces]]:
    """The lines are matched as one text, since some may have been added between those that were edited."""
    before, after = (_WORD.split("\n".join(lines)) for lines in (old, new))
    # Spaces would match everywhere, which takes long and says nothing.
    blocks = Matcher(before[1::2], after[1::2]).get_matching_blocks()[:-1]
    return (
        _as_lines(before, [(block.a, block.a + block.size) for block in blocks]),
        _as_lines(after, [(block.b, block.b + block.size) for block in blocks]),
    )


def _as_lines(tokens: list[str], unchanged: list[tuple[int, int]]) -> list[Pieces]:
    """Spaces and words take turns in `tokens`. `unchanged` has ranges of words, which keep the spaces around them."""
    borders = [0]  # Changed and unchanged tokens take turns between these.
    for start, end in unchanged:
        if 2 * start < borders[-1]:  # Only the other text has words between this range and the last.
            borders[-1] = 2 * end + 1
        else:
            borders += [2 * start, 2 * end + 1]
    lines: list[Pieces] = [[]]
    for turn, (start, end) in enumerate(pairwise([*borders, len(tokens)])):
        for number, text in enumerate("".join(tokens[start:end]).split("\n")):
            if number:
                lines.append([])
            if text:
                lines[-1].append((text, turn % 2 == 0))
    return list(filter(None, lines))
