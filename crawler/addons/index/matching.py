"""Matches two lists of lines or words, in time that grows with their length. difflib's grows with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from difflib import Match, SequenceMatcher
from itertools import compress, count
from operator import itemgetter, ne

_WINDOW = 100  # The most items of each list that difflib sees at once.

_Pair = tuple[int, int]  # The places of an item in the old list and in the new.
_Run = tuple[int, int, int]  # Those places, and how many items match from there on.


class Matcher(SequenceMatcher[str]):
    """Items that each list has once are paired first, as in a patience diff. difflib matches what lies between them."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()  # Given the lists, it would index one of them for nothing.
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for a, b, size in _with_common_ends(self._old, self._new, _by_anchors):
            if blocks and a - blocks[-1].a == b - blocks[-1].b == blocks[-1].size:
                blocks[-1] = Match(blocks[-1].a, blocks[-1].b, blocks[-1].size + size)
            elif size:
                blocks.append(Match(a, b, size))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _with_common_ends(
    old: list[str], new: list[str], match_rest: Callable[[list[str], list[str]], Iterator[_Run]]
) -> Iterator[_Run]:
    """Most edits leave the start and the end as they were, and those need no search."""
    shorter = min(len(old), len(new))
    head = _first_difference(old, new, shorter)
    tail = min(_first_difference(reversed(old), reversed(new), shorter), shorter - head)
    end_a, end_b = len(old) - tail, len(new) - tail
    yield 0, 0, head
    yield from ((head + a, head + b, size) for a, b, size in match_rest(old[head:end_a], new[head:end_b]))
    yield end_a, end_b, tail


def _first_difference(old: Iterable[str], new: Iterable[str], default: int) -> int:
    return next(compress(count(), map(ne, old, new)), default)


def _by_anchors(old: list[str], new: list[str]) -> Iterator[_Run]:
    anchors = _anchors(old, new) if max(len(old), len(new)) > _WINDOW else []
    a = b = 0
    for end_a, end_b in [*anchors, (len(old), len(new))]:
        if a < end_a and b < end_b:
            between = _with_common_ends(old[a:end_a], new[b:end_b], _by_windows)
            yield from ((a + i, b + j, size) for i, j, size in between)
        if end_a < len(old):
            yield end_a, end_b, 1
        a, b = end_a + 1, end_b + 1


def _anchors(old: list[str], new: list[str]) -> list[_Pair]:
    """Of the items that each list has once, the most that stand in the same order in both."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: b for b, item in enumerate(new) if in_old[item] == in_new[item] == 1}
    ends: list[_Pair] = []  # For each length of a rising chain, the lowest pair that ends one.
    previous: dict[_Pair, _Pair | None] = {}
    for pair in ((a, places[item]) for a, item in enumerate(old) if item in places):
        length = bisect_left(ends, pair[1], key=itemgetter(1))
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _by_windows(old: list[str], new: list[str]) -> Iterator[_Run]:
    a = b = 0
    while a < len(old) and b < len(new):
        windows = old[a : a + _WINDOW], new[b : b + _WINDOW]
        blocks = SequenceMatcher(None, *windows, autojunk=False).get_matching_blocks()[:-1]
        yield from ((a + i, b + j, size) for i, j, size in blocks)
        # The next windows start after the last match, unless that gains little.
        i, j, size = blocks[-1] if blocks else (0, 0, 0)
        size = max(size, _WINDOW // 2 - max(i, j))
        a, b = a + i + size, b + j + size
