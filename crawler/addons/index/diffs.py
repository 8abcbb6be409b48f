"""A diff with the changed words marked, for a terminal or a report to show."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\s+|.")
_MOST_TOKENS = 3_000  # Matching takes quadratic time.

Pieces = list[tuple[str, bool]]  # Text, and whether it has changed.


class Line(NamedTuple):
    sign: Literal[" ", "-", "+", "@"]  # A line with "@" opens a hunk, and says where that is.
    pieces: Pieces


def marked_lines(old: str, new: str, context: int = 2) -> Iterator[Line]:
    before, after = old.splitlines(), new.splitlines()
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(context):
        yield Line("@", [(f" line {hunk[0][3] + 1}", False)])
        for tag, start, end, new_start, new_end in hunk:
            removed, added = before[start:end], after[new_start:new_end]
            if tag == "equal":
                yield from (Line(" ", [(line, False)]) for line in removed)
                continue
            pairs = list(map(_mark_words, removed, added))
            yield from (Line("-", pieces) for pieces, _ in pairs)
            yield from (Line("-", [(line, True)]) for line in removed[len(pairs) :])
            yield from (Line("+", pieces) for _, pieces in pairs)
            yield from (Line("+", [(line, True)]) for line in added[len(pairs) :])


def _mark_words(old: str, new: str) -> tuple[Pieces, Pieces]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(len(before), len(after)) > _MOST_TOKENS:
        return [(old, True)], [(new, True)]
    steps = SequenceMatcher(str.isspace, before, after, autojunk=False).get_opcodes()
    return (
        [("".join(before[start:end]), tag != "equal") for tag, start, end, _, _ in steps if end > start],
        [("".join(after[start:end]), tag != "equal") for tag, _, _, start, end in steps if end > start],
    )
