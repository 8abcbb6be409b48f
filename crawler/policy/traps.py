"""Ends traps by what their pages yield.

A page that says nothing new is barren, and its links are suspects. A link from any other page is always
followed. Each URL pattern has a budget to spend on barren suspects, which new pages restore. A trap feeds
on its own barren pages, so it runs dry; real pages don't.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from crawler.core.notes import Counts, Facts, Notes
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


class OpenTrials:
    """How many trials are under way for each pattern, and for each place of a token."""

    def __init__(self) -> None:
        self.own: Counter[str] = Counter()

    async def count(self, name: str) -> int:
        return self.own[name]

    def add(self, name: str, amount: int) -> None:
        self.own[name] += amount
        if not self.own[name]:
            del self.own[name]


class Traps:
    def __init__(self, notes: Notes, open_trials: OpenTrials) -> None:
        self._open = open_trials
        self._spent = Counts(notes, "spent")  # Of each pattern's budget.
        self._copies = Counts(notes, "copies")  # Of each page's content, on each site.
        self._session_evidence = Counts(notes, "session")  # For each place of a token.
        self._first_with_token = Facts(notes, "masked")  # For each URL with its token blanked.
        self._finders = Facts(notes, "finder")  # The pattern of each barren page that led out of it.
        self._gists, self._lines = Facts(notes, "gist"), Facts(notes, "line")  # Sets of what has been said.

    async def trial(self, url: str, referrer: str | None, barren_trail: int) -> Trial:
        trial = Trial(url, referrer, pattern_of(url, referrer), barren_trail)
        # Where paths have proved to be filters, a longer path is one more filter.
        filters = trial.pattern._replace(shape=Shape.FILTER) if trial.pattern.shape is Shape.SUBPATH else None
        if filters and await self._spent.get(str(filters)) > _FINDERS_REWARD:
            trial.pattern = filters
        if masked := without_token(url):
            first = await self._first_with_token.first(masked[0], url)
            trial.token_place = masked[1] if first not in {None, url} else None
        return trial

    async def refusal(self, trial: Trial) -> Skip | None:
        if trial.token_place and await self._session_evidence.get(trial.token_place) >= SESSION_EVIDENCE:
            return Skip.SESSION_ID
        if trial.barren_trail and await self._spent.get(str(trial.pattern)) >= _BUDGET:
            return Skip.BARREN_PATTERN
        return None

    async def must_wait(self, trial: Trial) -> bool:
        """Whether the trials under way may use up what is left, so that this one's fate hangs on theirs."""
        place, pattern = trial.token_place, trial.pattern
        trials = await self._open.count(place) if place else 0
        if place and trials and await self._session_evidence.get(place) + trials >= SESSION_EVIDENCE:
            return True
        if not (trial.barren_trail and (trials := await self._open.count(repr(pattern)))):
            return False
        return await self._spent.get(str(pattern)) + trials * _BUDGET // ALLOWANCE[pattern.shape] >= _BUDGET

    def begin(self, trial: Trial) -> None:
        for name in _names(trial):
            self._open.add(name, 1)

    async def judge(self, trial: Trial, parsed: Parsed) -> bool:
        """Compare a page with those before it. Returns whether it is barren."""
        prints = parsed.fingerprints
        assert prints is not None
        # A short page that quotes its own path is the same page, whatever the path.
        sameness = repr(prints.gist) if prints.quotes_path else prints.content_hash
        trial.copies = await self._copies.add(f"{trial.pattern.site} {sameness}", 1)
        is_first = trial.copies == 1 and not parsed.error
        trial.is_new = is_first and await self._says_something_new(trial.pattern, prints.gist)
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

    async def end(self, trial: Trial) -> None:
        # One page that comes again and again, such as a login form, is no evidence of a session id.
        if trial.token_place and 0 < trial.copies < SESSION_EVIDENCE:
            await self._session_evidence.add(trial.token_place, 1 if trial.copies > 1 else -1)
        if trial.copies and trial.barren_trail:
            await (self._restore(trial) if trial.is_new else self._charge(trial))
        for name in _names(trial):
            self._open.add(name, -1)

    async def _charge(self, trial: Trial) -> None:
        cost = _BUDGET // trial.allowance
        is_dead_end = not (trial.extends_pattern or trial.leaves_pattern or trial.pattern.shape in _WIDE_SHAPES)
        is_cheap = is_dead_end or (trial.leads_to_pages and trial.pattern.shape is not Shape.FILTER)
        if trial.leaves_pattern:
            self._finders.put(trial.url, str(trial.pattern))
        await self._spent.add(str(trial.pattern), cost // _DISCOUNT if is_cheap else cost)

    async def _restore(self, trial: Trial) -> None:
        self._spent.put(str(trial.pattern), 0)
        if finder := await self._finders.get(trial.referrer or ""):
            self._spent.put(finder, max(await self._spent.get(finder) - _FINDERS_REWARD, 0))

    async def _says_something_new(self, pattern: Pattern, gist: list[int]) -> bool:
        if pattern.shape is Shape.FILTER:  # Every selection reads differently, so only what it links to counts.
            return False
        if pattern.shape is Shape.PLAIN:  # Most pages: one note for the whole gist keeps them cheap.
            return await self._gists.first(f"{pattern.site} {gist}", "") is None and bool(gist)
        return None in await self._lines.first_of_each([f"{pattern.site} {line}" for line in gist], "")


def _names(trial: Trial) -> list[str]:
    names = [repr(trial.pattern)] if trial.barren_trail else []
    return [*names, trial.token_place] if trial.token_place else names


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
