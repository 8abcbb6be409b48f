"""Ends traps, by the evidence of their own pages.

A page with no new words is barren, and its links are suspects. So is a link that repeats more of its path than its
page did. Other links are always followed, and so is all that a sitemap lists.

Each URL pattern has a budget. A barren suspect spends some of it, and a suspect with new words restores it. A trap
feeds on its own barren pages, so it runs dry, and its remaining suspects are cut. Real pages don't run dry.

A session id is cut sooner: once several pages have come back unchanged under another token.

The frontier calls `trial`, `refusal`, `must_wait`, `begin`, `judge`, `follow` and `end`, in that order.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from crawler.core.notes import Counts, Facts, Notes
from crawler.core.reasons import Skip
from crawler.extract.parsed import Fingerprints, Parsed
from crawler.policy.novelty import Novelty, SiteMemory
from crawler.policy.shapes import Pattern, Shape, is_overgrown, pattern_of, without_token

# An allowance is how many barren suspects in a row use up a budget. The less often real sites have URLs of a shape,
# the smaller it is.
_ALLOWANCE_BY_SHAPE = {
    Shape.REPEATING: 10,
    Shape.NESTED: 10,
    Shape.TOKEN: 12,
    Shape.SUBDOMAIN: 25,
    Shape.DATE: 100,
    Shape.FILTER: 100,
    Shape.SUBPATH: 150,
    Shape.QUERY: 1_000,
    Shape.PLAIN: 50_000,
}
# One page under many URLs. At plain URLs, it may be the frame of a site whose pages differ in their links alone.
_COPY_ALLOWANCE, _PLAIN_COPY_ALLOWANCE = 15, 200
# A chain in which each barren page leads to the next, by the length of the pages.
_SHORT_CHAIN_ALLOWANCE, _LONG_CHAIN_ALLOWANCE = 100, 1_000
# Pages with a figure or two of their own, and with a picture or more figures: invoices, a comic, the weather.
_LITTLE_DATA_ALLOWANCE, _DATA_ALLOWANCE = 2_000, 20_000
# Paths that go on repeating themselves, although each page has new words.
_GROWTH_ALLOWANCE = 50

_BUDGET = 300_000  # Jobs store what has been spent in these units.
# What a pattern gets back when one of its barren pages leads to a page with new words.
_REFUND = _BUDGET // 10
# A barren page is weak evidence if it has no new links, or links to other kinds of page.
_WEAK_EVIDENCE_DISCOUNT = 20
# In barren pages on the way to a URL: as deep as most trees are, and deeper than any.
_TREE_DEPTH, _CHAIN_DEPTH = 5, 30
_MANY_COPIES = 10  # A site may have a few copies of every page, as versions or twins.
_MANY_FIGURES = 4
_MOST_LINKS_READ = 100
# Calendars and filters have many empty pages, all alike, between those that hold something.
_SPARSE_SHAPES = frozenset({Shape.DATE, Shape.FILTER})
# The URLs at which archives of data are found. Elsewhere, figures only count results or vary by chance.
_DATA_SHAPES = frozenset({Shape.PLAIN, Shape.QUERY, Shape.SUBPATH, Shape.DATE, Shape.TOKEN})

# A token is a session id at this score. A page that it leaves unchanged adds one, and one that it changes takes away.
_SESSION_PROOF = 4
# One page that comes again and again, such as a login form, must not prove it alone.
_MOST_PROOF_FROM_ONE_PAGE = 2
# A login form comes under as many URLs as there are pages to return to.
_WAY_BACK = re.compile(r" (?:(?:return|redirect|back)[-_]?(?:to\w*|url|uri)|came_from)=$", re.IGNORECASE)


@dataclass(slots=True)
class Trial:
    """One URL on its way through the trap rules."""

    url: str
    referrer: str | None
    pattern: Pattern
    barren_trail: int  # How many barren pages in a row led here.
    is_suspect: bool
    blanked: str | None = None  # The URL with its token blanked, if it has one.
    token_place: str | None = None  # Where the token stands, if the URL has been seen with another.
    # Known once the page is judged.
    novelty: Novelty | None = None
    allowance: int = 0
    session_score: int = 0
    # Where its new links lead.
    extends_pattern: bool = False
    leaves_pattern: bool = False
    leads_to_pages: bool = False

    @property
    def is_barren(self) -> bool:
        return self.novelty is not None and not self.novelty.has_new_words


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
        self._memory = SiteMemory(notes)
        self._spent = Counts(notes, "spent")  # Of each pattern's budget.
        self._session_scores = Counts(notes, "session")  # For each place of a token.
        self._first_with_token = Facts(notes, "masked")  # For each URL with its token blanked.
        self._exits = Facts(notes, "finder")  # The pattern of each barren page that has links out of it.
        self._listed = Facts(notes, "listed")  # The set of URLs that sitemaps list.

    async def note_listed(self, urls: Sequence[str]) -> None:
        await self._listed.first_of_each(urls, "")

    async def is_listed(self, url: str) -> bool:
        return await self._listed.get(url) is not None

    async def trial(self, url: str, referrer: str | None, barren_trail: int) -> Trial:
        pattern = pattern_of(url, referrer)
        trial = Trial(url, referrer, pattern, barren_trail, barren_trail > 0 or pattern.shape is Shape.REPEATING)
        if barren_trail and trial.pattern.shape is Shape.SUBPATH:
            # Where paths have proved to be filters, a longer path is one more filter.
            filters = trial.pattern._replace(shape=Shape.FILTER)
            if await self._spent.get(str(filters)) > _REFUND:
                trial.pattern = filters
        if token := without_token(url):
            trial.blanked, place = token
            if await self._first_with_token.first(trial.blanked, url) not in {None, url}:
                trial.token_place = place
        return trial

    async def refusal(self, trial: Trial) -> Skip | None:
        reason = await self._objection(trial) if trial.is_suspect or trial.token_place else None
        return None if reason and await self.is_listed(trial.url) else reason

    async def must_wait(self, trial: Trial) -> bool:
        """Whether the trials under way may use up what is left, so that this one's fate hangs on theirs."""
        place, pattern = trial.token_place, trial.pattern
        trials = await self._open.count(place) if place else 0
        if place and trials and await self._session_scores.get(place) + trials >= _SESSION_PROOF:
            return True
        if not (trial.is_suspect and (trials := await self._open.count(repr(pattern)))):
            return False
        return await self._spent.get(str(pattern)) + trials * _BUDGET // _ALLOWANCE_BY_SHAPE[pattern.shape] >= _BUDGET

    def begin(self, trial: Trial) -> None:
        self._count_open(trial, 1)

    async def judge(self, trial: Trial, parsed: Parsed, prints: Fingerprints) -> None:
        """Compare the page with those before it."""
        novelty = trial.novelty = await self._memory.compare(trial.url, trial.pattern, parsed, prints)
        if trial.is_suspect:
            trial.allowance = _COPY_ALLOWANCE if parsed.error else _allowance(trial, novelty, prints)
        if trial.blanked and not parsed.error:
            unchanged = await self._memory.times_unchanged(trial.url, trial.blanked, prints)
            if unchanged == 0:
                trial.session_score = -_SESSION_PROOF if novelty.has_new_words else -1
            elif unchanged and unchanged <= _MOST_PROOF_FROM_ONE_PAGE:
                trial.session_score = 1

    @staticmethod
    def follow(trial: Trial, new_links: Iterable[str]) -> None:
        """Note where a suspect's links lead, of those that were not known before."""
        if not (trial.is_suspect and (trial.is_barren or trial.pattern.shape is Shape.REPEATING)):
            return
        for link in islice(new_links, _MOST_LINKS_READ):
            pattern = pattern_of(link, trial.url)
            if pattern == trial.pattern:
                trial.extends_pattern = True
            else:
                trial.leaves_pattern = True
                trial.leads_to_pages |= pattern.shape in {Shape.PLAIN, Shape.QUERY}

    async def end(self, trial: Trial) -> None:
        if trial.token_place and trial.session_score:
            await self._session_scores.add(trial.token_place, trial.session_score)
        if trial.novelty and trial.is_suspect:
            if trial.is_barren or trial.extends_pattern:
                await self._charge(trial, trial.novelty)
            else:
                await self._restore(trial)
        self._count_open(trial, -1)

    async def _objection(self, trial: Trial) -> Skip | None:
        if trial.token_place and await self._session_scores.get(trial.token_place) >= _SESSION_PROOF:
            return Skip.SESSION_ID
        is_repeating = trial.pattern.shape is Shape.REPEATING
        if is_repeating and is_overgrown(trial.url):
            return Skip.REPEATING_PATH
        if trial.is_suspect and await self._spent.get(str(trial.pattern)) >= _BUDGET:
            return Skip.REPEATING_PATH if is_repeating else Skip.BARREN_PATTERN
        return None

    async def _charge(self, trial: Trial, novelty: Novelty) -> None:
        if trial.leaves_pattern:
            self._exits.put(trial.url, str(trial.pattern))
        if cost := _cost(trial, novelty):
            await self._spent.add(str(trial.pattern), cost)

    async def _restore(self, trial: Trial) -> None:
        self._spent.put(str(trial.pattern), 0)
        if led_here := await self._exits.get(trial.referrer or ""):
            self._spent.put(led_here, max(await self._spent.get(led_here) - _REFUND, 0))

    def _count_open(self, trial: Trial, amount: int) -> None:
        if trial.is_suspect:
            self._open.add(repr(trial.pattern), amount)
        if trial.token_place:
            self._open.add(trial.token_place, amount)


def name_of_cut(url: str, referrer: str | None, reason: Skip | None) -> str | None:
    """The pattern with which a URL was cut, for the user. None if no page can have been lost to it."""
    if reason is Skip.SESSION_ID and (token := without_token(url)):
        return None if _WAY_BACK.search(token[1]) else f"session ids at {token[1]}"
    return str(pattern_of(url, referrer))


def _allowance(trial: Trial, novelty: Novelty, prints: Fingerprints) -> int:
    """How many pages like this one its pattern may yield in a row."""
    shape = trial.pattern.shape
    if novelty.has_new_words:
        return _GROWTH_ALLOWANCE
    if novelty.has_own_data and shape in _DATA_SHAPES:
        return _DATA_ALLOWANCE if prints.pictures_hash or prints.figures >= _MANY_FIGURES else _LITTLE_DATA_ALLOWANCE
    allowances = [_ALLOWANCE_BY_SHAPE[shape]]
    if prints.has_date_for_title:
        allowances.append(_ALLOWANCE_BY_SHAPE[Shape.DATE])
    elif novelty.is_copy and shape not in _SPARSE_SHAPES:
        if prints.quotes_path and novelty.copies > 1:  # An apology for a missing page, in words that we don't know.
            allowances.append(_COPY_ALLOWANCE)
        elif novelty.copies >= _MANY_COPIES:
            allowances.append(_PLAIN_COPY_ALLOWANCE if shape is Shape.PLAIN else _COPY_ALLOWANCE)
    if trial.barren_trail > _CHAIN_DEPTH:
        allowances.append(_SHORT_CHAIN_ALLOWANCE if prints.is_short else _LONG_CHAIN_ALLOWANCE)
    return min(allowances)


def _cost(trial: Trial, novelty: Novelty) -> int:
    """What a suspect spends of its pattern's budget: the more that it shows the pattern to have no end, the more."""
    shape, cost = trial.pattern.shape, _BUDGET // trial.allowance
    if trial.extends_pattern or trial.leaves_pattern:
        is_weak = trial.leads_to_pages and shape not in {Shape.FILTER, Shape.REPEATING}
        return cost // _WEAK_EVIDENCE_DISCOUNT if is_weak else cost
    if shape in _SPARSE_SHAPES and not (novelty.has_own_data and shape in _DATA_SHAPES):
        return cost
    return 0 if trial.barren_trail <= _TREE_DEPTH else cost // _WEAK_EVIDENCE_DISCOUNT
