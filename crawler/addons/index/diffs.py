"""A diff with the changed words marked, for a terminal or a report to show."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\s+|.")
_MOST_TOKENS = 3_000  # Matching takes quadratic time.

Pieces = list[tuple[str, bool]]  # Text, and whether it has changed.


class Line(NamedTuple):
    sign: Literal[" ", "-", "+", "@"]  # A line with "@" opens a hunk.
    pieces: Pieces


def marked_lines(old: str, new: str, context: int = 1) -> Iterator[Line]:
    """Blank lines are left out: matching them would part an edited paragraph from its earlier self."""
    before, after = (list(filter(None, text.splitlines())) for text in (old, new))
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(context):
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
    before, after = ([token for line in lines for token in (*_TOKEN.findall(line), "\n")] for lines in (old, new))
    is_too_long = max(len(before), len(after)) > _MOST_TOKENS
    # Spaces would match everywhere, which takes long and says nothing.
    words = [[token for token in tokens if not token.isspace()] for tokens in (before, after)]
    blocks = [] if is_too_long else SequenceMatcher(None, words[0], words[1], autojunk=False).get_matching_blocks()
    return (
        _as_lines(before, {block.a + at for block in blocks for at in range(block.size)}),
        _as_lines(after, {block.b + at for block in blocks for at in range(block.size)}),
    )


def _as_lines(tokens: list[str], unchanged: set[int]) -> list[Pieces]:
    """`unchanged` has the numbers of words. A space counts as changed between two words that are."""
    lines: list[Pieces] = [[]]
    word = 0
    for token in tokens:
        is_space = token.isspace()
        pieces, is_changed = lines[-1], word not in unchanged and not (is_space and word - 1 in unchanged)
        word += not is_space
        if token == "\n":
            lines.append([])
        elif pieces and pieces[-1][1] == is_changed:
            pieces[-1] = pieces[-1][0] + token, is_changed
        else:
            pieces.append((token, is_changed))
    return lines[:-1]
