"""Ends traps by what their pages yield.

A page that says nothing new is barren, and its links are suspects. A link from any other page is always
followed. Each URL pattern may spend an allowance on barren suspects, and one new page restores it. A trap
feeds on its own barren pages, so it runs dry; real pages don't.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from crawler.extract.parsed import Parsed
from crawler.notes import Notes, note_key
from crawler.policy.shapes import Pattern, Shape, pattern_of, without_token
from crawler.reasons import Skip

# How many barren suspects in a row a pattern may yield. Plain pages that differ only in their numbers
# may be a real catalogue, so there only the length of the trail is limited.
ALLOWANCE = {
    Shape.NESTED: 10,
    Shape.TOKEN: 12,
    Shape.SUBDOMAIN: 25,
    Shape.DATE: 100,
    Shape.FILTER: 100,
    Shape.QUERY: 150,
}
COPY_ALLOWANCE = 25
LONGEST_BARREN_TRAIL = 1_000
SESSION_EVIDENCE = 5

_BUDGET = 6_000
_FILTER_REFUND = _BUDGET // 20
# A site may have a few copies of every page, as versions or twins; one page under this many URLs is a trap.
_MANY_COPIES = 12
# What a barren page costs when it ends its trail, or leads out of its pattern.
_DISCOUNT = 20


class Yield(Enum):
    NEW = auto()
    VARIANT = auto()
    COPY = auto()


@dataclass
class Trial:
    """One URL on its way through the trap rules."""

    url: str
    pattern: Pattern
    is_suspect: bool
    token_place: str | None = None  # Set if the URL was seen before with another token.
    result: Yield | None = None
    is_repeat: bool = False
    extends_pattern: bool = False
    leaves_pattern: bool = False


class Stakes:
    """How many trials are under way for each pattern, and for each place of a token."""

    def __init__(self) -> None:
        self._open: Counter[str] = Counter()

    def count(self, name: str) -> int:
        return self._open[name]

    def add(self, name: str, amount: int) -> None:
        self._open[name] += amount
        if not self._open[name]:
            del self._open[name]


class Traps:
    def __init__(self, notes: Notes, stakes: Stakes) -> None:
        self._notes = notes
        self._open = stakes

    def trial(self, url: str, referrer: str | None, barren_trail: int) -> Trial:
        trial = Trial(url, pattern_of(url, referrer), is_suspect=barren_trail > 0)
        if masked := without_token(url):
            [first] = self._notes.first([note_key("masked", masked[0])], url)
            trial.token_place = masked[1] if first not in {None, url} else None
        return trial

    def refusal(self, trial: Trial, barren_trail: int) -> Skip | None:
        if trial.token_place and self._count("session", trial.token_place) >= SESSION_EVIDENCE:
            return Skip.SESSION_ID
        if trial.is_suspect and self._count("spent", str(trial.pattern)) >= _BUDGET:
            return Skip.BARREN_PATTERN
        return Skip.BARREN_PATTERN if barren_trail > LONGEST_BARREN_TRAIL else None

    def must_wait(self, trial: Trial) -> bool:
        """Whether the trials under way may use up what is left, so that this one's fate hangs on theirs."""
        place, pattern = trial.token_place, trial.pattern
        if place and (trials := self._open.count(place)) and self._count("session", place) + trials >= SESSION_EVIDENCE:
            return True
        if not (trial.is_suspect and pattern.shape in ALLOWANCE and (trials := self._open.count(repr(pattern)))):
            return False
        at_stake = trials * _BUDGET // ALLOWANCE[pattern.shape]
        return self._count("spent", str(pattern)) + at_stake >= _BUDGET

    def begin(self, trial: Trial) -> None:
        for stake in self._stakes(trial):
            self._open.add(stake, 1)

    def judge(self, trial: Trial, parsed: Parsed) -> bool:
        """Compare a page with those before it. Returns whether its links are suspects."""
        prints = parsed.fingerprints
        assert prints is not None
        copies = self._notes.add(note_key("copies", prints.content_hash), 1)
        trial.is_repeat = copies > 1
        if parsed.error or (copies >= _MANY_COPIES and prints.copy_hash):
            trial.result = Yield.COPY
        elif trial.is_repeat or not self._says_something_new(trial.pattern, prints.gist):
            trial.result = Yield.VARIANT
        else:
            trial.result = Yield.NEW
        # Once filters have proved barren, one that shows a new product vouches for no further filters.
        is_doubted = trial.pattern.shape is Shape.FILTER and self._count("spent", str(trial.pattern)) > _FILTER_REFUND
        return trial.result is not Yield.NEW or is_doubted

    @staticmethod
    def follow(trial: Trial, new_links: Iterable[str]) -> None:
        """Note where a barren suspect's links lead, of those that were not known before."""
        if trial.is_suspect and trial.result is not Yield.NEW:
            for link in islice(new_links, 100):
                pattern = pattern_of(link, trial.url)
                trial.extends_pattern |= pattern == trial.pattern
                trial.leaves_pattern |= pattern != trial.pattern and pattern.shape in {
                    Shape.PLAIN,
                    Shape.QUERY,
                }

    def end(self, trial: Trial) -> None:
        if trial.result and trial.token_place:
            self._notes.add(note_key("session", trial.token_place), 1 if trial.is_repeat else -1)
        if trial.result and trial.is_suspect:
            spent = note_key("spent", str(trial.pattern))
            if trial.result is Yield.NEW:
                # A catalogue shows through its filters bit by bit, so there a new page restores only a part.
                is_filter = trial.pattern.shape is Shape.FILTER
                left = self._count("spent", str(trial.pattern)) - _FILTER_REFUND if is_filter else 0
                self._notes.put(spent, str(max(left, 0)))
            elif cost := _cost(trial):
                self._notes.add(spent, cost)
        for stake in self._stakes(trial):
            self._open.add(stake, -1)

    def _says_something_new(self, pattern: Pattern, gist: list[int]) -> bool:
        if pattern.shape is Shape.PLAIN:  # Most pages: one note for the whole gist keeps them cheap.
            return self._notes.first([note_key("gist", repr(gist))], "") == [None] and bool(gist)
        # Filters deal the same lines out in ever new selections, often under a heading of their own.
        keys = [note_key("line", f"{pattern.where.partition('/')[0]} {line}") for line in gist]
        new_lines = self._notes.first(keys, "").count(None)
        return new_lines >= (2 if pattern.shape is Shape.FILTER else 1)

    def _count(self, topic: str, subject: str) -> int:
        return int(self._notes.get([note_key(topic, subject)])[0] or 0)

    @staticmethod
    def _stakes(trial: Trial) -> list[str]:
        stakes = [repr(trial.pattern)] if trial.is_suspect else []
        return [*stakes, trial.token_place] if trial.token_place else stakes


def _cost(trial: Trial) -> int:
    shape = trial.pattern.shape
    cost = _BUDGET // ALLOWANCE[shape] if shape in ALLOWANCE else 0
    if trial.result is Yield.COPY:
        return max(cost, _BUDGET // COPY_ALLOWANCE) if trial.extends_pattern else cost
    is_dead_end = not trial.extends_pattern and shape in {Shape.QUERY, Shape.TOKEN}
    return cost // _DISCOUNT if trial.leaves_pattern or is_dead_end else cost
