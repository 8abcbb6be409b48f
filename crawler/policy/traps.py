"""Ends traps by what their pages yield.

A page that says nothing new is barren, and its links are suspects. A link from any other page is always
followed. Each URL pattern has a budget to spend on barren suspects, which new pages restore. A trap feeds
on its own barren pages, so it runs dry; real pages don't.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from crawler.core.notes import Notes, note_key
from crawler.core.reasons import Skip
from crawler.extract.parsed import Fingerprints, Parsed
from crawler.policy.shapes import Pattern, Shape, pattern_of, without_token

# How many barren suspects in a row use up a pattern's budget. Plain pages that differ only in their
# numbers may well be a real catalogue.
ALLOWANCE = {
    Shape.NESTED: 10,
    Shape.TOKEN: 12,
    Shape.SUBDOMAIN: 25,
    Shape.DATE: 100,
    Shape.FILTER: 100,
    Shape.SUBPATH: 150,
    Shape.QUERY: 1_000,
    Shape.PLAIN: 50_000,
}
# Whatever the shape: for one page under many URLs, and for a counter that leads from each barren page to the next.
COPY_ALLOWANCE = 15
SHORT_COUNTER_ALLOWANCE, LONG_COUNTER_ALLOWANCE = 100, 1_000
SESSION_EVIDENCE = 4

_BUDGET = 300_000
# A site may have a few copies of every page, as versions or twins.
_MANY_COPIES = 10
# No tree is this deep.
_COUNTER_TRAIL = 30
# What a barren page costs when it ends its trail, or leads out of its pattern.
_DISCOUNT = 20
# Calendars and filters have many empty pages, all alike, between those that hold something.
_WIDE_SHAPES = frozenset({Shape.DATE, Shape.FILTER})
# What a barren page's pattern gets back when that page leads to a new one.
_FINDERS_REWARD = _BUDGET // 10


@dataclass
class Trial:
    """One URL on its way through the trap rules."""

    url: str
    referrer: str | None
    pattern: Pattern
    barren_trail: int
    token_place: str | None = None  # Set if the URL was seen before with another token.
    # Known once the page is judged.
    copies: int = 0
    is_new: bool = False
    allowance: int = 0
    extends_pattern: bool = False
    leaves_pattern: bool = False
    leads_to_pages: bool = False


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
        trial = Trial(url, referrer, pattern_of(url, referrer), barren_trail)
        # Where paths have proved to be filters, a longer path is one more filter.
        filters = trial.pattern._replace(shape=Shape.FILTER) if trial.pattern.shape is Shape.SUBPATH else None
        if filters and self._count("spent", str(filters)) > _FINDERS_REWARD:
            trial.pattern = filters
        if masked := without_token(url):
            [first] = self._notes.first([note_key("masked", masked[0])], url)
            trial.token_place = masked[1] if first not in {None, url} else None
        return trial

    def refusal(self, trial: Trial) -> Skip | None:
        if trial.token_place and self._count("session", trial.token_place) >= SESSION_EVIDENCE:
            return Skip.SESSION_ID
        if trial.barren_trail and self._count("spent", str(trial.pattern)) >= _BUDGET:
            return Skip.BARREN_PATTERN
        return None

    def must_wait(self, trial: Trial) -> bool:
        """Whether the trials under way may use up what is left, so that this one's fate hangs on theirs."""
        place, pattern = trial.token_place, trial.pattern
        if place and (trials := self._open.count(place)) and self._count("session", place) + trials >= SESSION_EVIDENCE:
            return True
        if not (trial.barren_trail and (trials := self._open.count(repr(pattern)))):
            return False
        return self._count("spent", str(pattern)) + trials * _BUDGET // ALLOWANCE[pattern.shape] >= _BUDGET

    def begin(self, trial: Trial) -> None:
        for stake in _stakes(trial):
            self._open.add(stake, 1)

    def judge(self, trial: Trial, parsed: Parsed) -> bool:
        """Compare a page with those before it. Returns whether it is barren."""
        prints = parsed.fingerprints
        assert prints is not None
        # A short page that quotes its own path is the same page, whatever the path.
        sameness = repr(prints.gist) if prints.quotes_path else prints.content_hash
        trial.copies = self._notes.add(note_key("copies", f"{trial.pattern.site} {sameness}"), 1)
        trial.is_new = trial.copies == 1 and not parsed.error and self._says_something_new(trial.pattern, prints.gist)
        trial.allowance = _allowance(trial, prints, is_soft_404=bool(parsed.error))
        return not trial.is_new

    @staticmethod
    def follow(trial: Trial, new_links: Iterable[str]) -> None:
        """Note where a barren suspect's links lead, of those that were not known before."""
        for link in islice(new_links, 100 if trial.barren_trail and not trial.is_new else 0):
            pattern = pattern_of(link, trial.url)
            if pattern == trial.pattern:
                trial.extends_pattern = True
            else:
                trial.leaves_pattern = True
                trial.leads_to_pages |= pattern.shape in {Shape.PLAIN, Shape.QUERY}

    def end(self, trial: Trial) -> None:
        # One page that comes again and again, such as a login form, is no evidence of a session id.
        if trial.token_place and 0 < trial.copies < SESSION_EVIDENCE:
            self._notes.add(note_key("session", trial.token_place), 1 if trial.copies > 1 else -1)
        if trial.copies and trial.barren_trail:
            if trial.is_new:
                self._restore(trial)
            else:
                self._charge(trial)
        for stake in _stakes(trial):
            self._open.add(stake, -1)

    def _charge(self, trial: Trial) -> None:
        cost = _BUDGET // trial.allowance
        is_dead_end = not (trial.extends_pattern or trial.leaves_pattern or trial.pattern.shape in _WIDE_SHAPES)
        is_cheap = is_dead_end or (trial.leads_to_pages and trial.pattern.shape is not Shape.FILTER)
        self._notes.add(note_key("spent", str(trial.pattern)), cost // _DISCOUNT if is_cheap else cost)
        if trial.leaves_pattern:
            self._notes.put(note_key("finder", trial.url), str(trial.pattern))

    def _restore(self, trial: Trial) -> None:
        self._notes.put(note_key("spent", str(trial.pattern)), "0")
        if finder := self._notes.get([note_key("finder", trial.referrer or "")])[0]:
            self._notes.put(note_key("spent", finder), str(max(self._count("spent", finder) - _FINDERS_REWARD, 0)))

    def _says_something_new(self, pattern: Pattern, gist: list[int]) -> bool:
        if pattern.shape is Shape.FILTER:  # Every selection reads differently, so only what it links to counts.
            return False
        if pattern.shape is Shape.PLAIN:  # Most pages: one note for the whole gist keeps them cheap.
            return self._notes.first([note_key("gist", f"{pattern.site} {gist}")], "") == [None] and bool(gist)
        keys = [note_key("line", f"{pattern.site} {line}") for line in gist]
        return None in self._notes.first(keys, "")

    def _count(self, topic: str, subject: str) -> int:
        return int(self._notes.get([note_key(topic, subject)])[0] or 0)


def _stakes(trial: Trial) -> list[str]:
    stakes = [repr(trial.pattern)] if trial.barren_trail else []
    return [*stakes, trial.token_place] if trial.token_place else stakes


def _allowance(trial: Trial, prints: Fingerprints, *, is_soft_404: bool) -> int:
    """How many barren pages like this one its pattern may yield."""
    allowances = [ALLOWANCE[trial.pattern.shape]]
    is_wide = trial.pattern.shape in _WIDE_SHAPES or prints.has_date_for_title
    many_copies = 3 if prints.quotes_path else _MANY_COPIES
    if is_soft_404 or (trial.copies >= many_copies and prints.copy_hash and not is_wide):
        allowances.append(COPY_ALLOWANCE)
    if prints.has_date_for_title:
        allowances.append(ALLOWANCE[Shape.DATE])
    if trial.barren_trail > _COUNTER_TRAIL:
        allowances.append(SHORT_COUNTER_ALLOWANCE if prints.is_short else LONG_COUNTER_ALLOWANCE)
    return min(allowances)
