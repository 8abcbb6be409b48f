"""Whether a doubtful answer is its URL's own, or comes of an outage. Times are passed in.

- An answer is in doubt if a host that is down might give it too. It is held, and nothing is recorded for it.
- It is the URL's own once a page that was asked for later has worked. If none comes, a *canary* is asked: a page
  that has worked before.
- The home page and a cache prove nothing, since they may outlive the rest of the site. Then only time can tell.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.policy.host_states import TRANSITIONS, Event, State
from crawler.policy.login_state import LoginState
from crawler.policy.witnesses import Canary, Section, Witnesses

MANY_ALIKE = 3
_FAILURES_IN_A_ROW = 5
_DETOURS_PER_PAGE = 5  # Hardly any page works if so many URLs lead to one place for each that does.
_TRUSTED_SECTION = 10  # Pages that have worked in it, after which the next is expected to.
# How long URLs are tried again when nothing shows whose failure it is, in units of RETRY_BACKOFF.
LEAST_PATIENCE, _PATIENCE_PER_URL, _MOST_PATIENCE, _LONGEST_INTERVAL = 20, 4, 90, 8
# An answer waits this long, and some gaps of the host's pace, for what other answers show for free.
_WAIT, _GAPS_FOR_PROOF, _GAPS_FOR_ALIKE = 0.5, 1, 12
# On a slow site that is too soon, so it also waits for some answers, or at most so many units of RETRY_BACKOFF.
_ANSWERS_FOR_ALIKE, _LONGEST_HOLD = 4, 10
_HEAD_START = 0.1  # For each try that a URL has had, others go this much sooner.


class Sign(Enum):
    """Why an answer is in doubt."""

    UNAVAILABLE = auto()
    FAILED = auto()
    DETOUR = auto()  # A temporary redirect.
    LOGIN = auto()  # With a login: a form in the page's place, a redirect to one, or a 401.
    LIKENESS = auto()  # A lasting move, a wall or a bare page: suspect only if many URLs give the same.


@dataclass(slots=True, eq=False)
class Doubt:
    url: str
    sign: Sign
    mark: str  # Answers that are alike share it: a status, the place that they lead to, or a hash of their text.
    sent_at: float
    since: float  # When this URL first gave a doubtful answer.
    depth: int | None = None  # Of its URL, if the answer is a redirect.
    outages: int = 0  # How many the host had had.
    tries: int = 0
    may_have_acted: bool = False
    answers: int = 0  # How many the host had given.


class Ruling(Enum):
    WAIT = auto()
    ASK_CANARY = auto()
    TRY_AGAIN = auto()
    OWN = auto()
    UNRESOLVED = auto()  # Hardly any page works, yet nothing has shown an outage.


@dataclass(slots=True)
class Health:
    backoff: float = 0.5
    longest_wait: float = math.inf
    state: State = State.NEW
    witnesses: Witnesses = field(default_factory=Witnesses)
    login: LoginState = field(default_factory=LoginState)
    given_up: str | None = None  # The cause.
    is_failing: bool = False  # No answer has come since the last failure.
    outages: int = 0
    recovered_at: float = -math.inf  # What was sent before this may have met an outage.
    alike: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # The URLs in doubt, by mark.
    _answers: int = 0
    _latest: Doubt | None = None
    _places: set[str] = field(default_factory=set)  # The first two to which redirects have led.
    _usual_mark: str | None = None  # Many URLs have given it while the host was up.
    _unchecked: int = 0  # Failures and detours since the host was last seen to be up.
    # The last canary.
    _checked_at: float = -math.inf
    _is_canary_cached: bool = False
    _outage_mark: str | None = None
    # The tries while only time can tell.
    _tries: int = 0
    _first_try_at: float = math.inf
    _next_try_at: float = -math.inf

    # What has happened.

    def on(self, event: Event) -> None:
        self.state = TRANSITIONS[self.state].get(event, self.state)

    def answered(self) -> None:
        self.on(Event.ANSWERED)
        self.is_failing = False

    def worked(self, page: Canary, sent_at: float, depth: int, *, is_home: bool, is_cached: bool) -> None:
        witnesses = self.witnesses
        self._answers += 1
        self.login.is_on_trial &= self.is_paused or sent_at < self.recovered_at
        if witnesses.home is None or is_home:
            witnesses.home = witnesses.home or page
            return
        self._first_try_at = math.inf
        witnesses.add(page, depth)
        if page.url.partition("?")[0] not in self.login.forms:
            witnesses.add_to_section(page)
        if sent_at > self._checked_at:
            self.login.worked(sent_at)
        elif witnesses.pages == 1:  # The last canary could only be the home page, and now there is a better one.
            self._checked_at = -math.inf
        if is_cached:
            return
        if self._tries or self._checked_at > witnesses.up_at:
            self.recovered_at, self._tries = sent_at, 0
        self._seen_up(page, sent_at)
        # A page that was under way when the doubts began may be older than the outage.
        is_news = witnesses.are_enough and not (self._latest and self._latest.since > sent_at)
        for mark, urls in list(self.alike.items()) if is_news else ():
            if witnesses.section_of(next(iter(urls))) in (None, witnesses.section_of(page.url)):
                del self.alike[mark]

    def doubted(self, doubt: Doubt) -> None:
        if doubt.url not in self.alike[doubt.mark]:
            self.alike[doubt.mark].add(doubt.url)
            self._unchecked += doubt.sign not in {Sign.LIKENESS, Sign.LOGIN}
        self.is_failing |= doubt.sign in {Sign.UNAVAILABLE, Sign.FAILED}
        if doubt.depth is not None and len(self._places) < 2:
            self._places.add(doubt.mark)
        self._answers += 1
        self._latest, doubt.answers = doubt, self._answers
        if doubt.sign is Sign.LOGIN:
            self.login.refused(doubt.url, doubt.sent_at)

    def accepted(self, doubt: Doubt) -> None:
        """It was the URL's own."""
        self.login.clear(doubt.url)
        if self._count(doubt) < MANY_ALIKE:
            self.alike[doubt.mark].discard(doubt.url)
            if not self.alike[doubt.mark]:
                del self.alike[doubt.mark]
        elif doubt.sign is Sign.LIKENESS:
            self._usual_mark = doubt.mark

    def canary_worked(self, canary: Canary, sent_at: float, *, is_cached: bool) -> None:
        self._checked_at, self._unchecked, self._is_canary_cached = sent_at, 0, is_cached
        if self.state is State.DOWN:
            self.outages, self.recovered_at, self._first_try_at = self.outages + 1, sent_at, math.inf
            self.alike.clear()
            self.login.renewed()
        if self.state is State.DOWN or not (canary is self.witnesses.home or is_cached):
            self._seen_up(canary, sent_at)
        self.on(Event.CANARY_WORKED)

    def canary_failed(self, mark: str, *, is_logged_out: bool = False) -> None:
        self._outage_mark = mark
        if is_logged_out and self.state is State.CHECKING:
            self.login.ended()
        self.on(Event.CANARY_FAILED)

    def trying_again(self, now: float) -> None:
        """While nothing shows an outage, one URL at a time finds out whether its failure has passed."""
        self._next_try_at = now + self.backoff * min(2**self._tries, _LONGEST_INTERVAL)
        self._tries, self._first_try_at = self._tries + 1, min(self._first_try_at, now)

    def _seen_up(self, page: Canary, sent_at: float) -> None:
        self.witnesses.seen_up(page.url, sent_at)
        self.is_failing, self._unchecked = False, 0

    # What follows from it.

    def ruling(self, doubt: Doubt, now: float, *, gap: float, is_idle: bool) -> Ruling:
        """`gap` is that of the host's pace. It `is_idle` if no other answer is to be expected."""
        if self.has_met_outage(doubt):
            return Ruling.TRY_AGAIN
        is_explained = doubt.mark == self._usual_mark or doubt.url == self.login.logout_url
        if is_explained or self.given_up or self.state is State.DOWN:
            return Ruling.OWN
        if self.is_paused:
            return Ruling.WAIT
        waited = math.inf if is_idle else now - doubt.since - _WAIT
        if doubt.sign is Sign.LOGIN:  # Other pages show nothing, since they may be open to all.
            if self.login.alive_at > doubt.since or self.witnesses.home is None:
                return Ruling.OWN
            return Ruling.ASK_CANARY if waited >= _GAPS_FOR_ALIKE * gap else Ruling.WAIT
        has_heard = self._answers - doubt.answers >= _ANSWERS_FOR_ALIKE or waited >= _LONGEST_HOLD * self.backoff
        if ruling := self._by_other_answers(doubt, has_waited=has_heard and waited >= _GAPS_FOR_ALIKE * gap):
            return ruling
        if self.needs_check(doubt, at_once=True):
            return Ruling.ASK_CANARY if self.needs_check(doubt) or waited >= _GAPS_FOR_PROOF * gap else Ruling.WAIT
        return self._by_time(doubt, now, is_idle=is_idle)

    @property
    def is_paused(self) -> bool:
        return self.state in {State.CHECKING, State.DOWN}

    def has_met_outage(self, doubt: Doubt) -> bool:
        """What may have been an action is repeated only if the canary, which is none, got the very same answer."""
        if (doubt.may_have_acted and doubt.mark != self._outage_mark) or doubt.url == self.login.logout_url:
            return False
        # A bare page or a move is not asked for again on the mere chance that there was an outage.
        may_have_met = doubt.sign is not Sign.LIKENESS or doubt.outages < self.outages
        return self.state in {State.DOWN, State.GIVEN_UP} or (may_have_met and doubt.sent_at < self.recovered_at)

    def needs_proof(self, doubt: Doubt) -> bool:
        return doubt.sign in {Sign.UNAVAILABLE, Sign.FAILED, Sign.LOGIN} or self._count(doubt) >= MANY_ALIKE

    def needs_check(self, doubt: Doubt, *, at_once: bool = False) -> bool:
        has_many = self._unchecked >= _FAILURES_IN_A_ROW
        return self.witnesses.home is not None and self._checked_at <= doubt.since and (at_once or has_many)

    def hardly_any_works(self, doubt: Doubt) -> bool:
        has_many = self._count(doubt) >= max(MANY_ALIKE, _DETOURS_PER_PAGE * self.witnesses.pages)
        return doubt.sign in {Sign.DETOUR, Sign.LOGIN} and not self.witnesses.are_enough and has_many

    def canary_for(self, doubt: Doubt) -> Canary | None:
        """Never the page that the others are sent to: a login form works when nothing else does."""
        section = self._own_section(doubt)
        choices = [section.latest if section else None, *reversed(self.witnesses.recent)]
        return next((each for each in choices if each and not self.is_destination(each.url)), self.witnesses.home)

    def is_destination(self, url: str) -> bool:
        """Whether a redirect that is in doubt leads to this URL, whatever the query."""
        return bool(self.alike) and url.partition("?")[0] in {mark.partition("?")[0] for mark in self.alike}

    def _by_other_answers(self, doubt: Doubt, *, has_waited: bool) -> Ruling | None:
        """None if they leave it open."""
        if self.hardly_any_works(doubt):
            return None
        is_shown_up = (self._own_section(doubt) or self.witnesses).up_at > doubt.since
        if not is_shown_up and (self.needs_proof(doubt) or (has_waited and self._is_unexpected(doubt))):
            return None
        if doubt.sign is Sign.DETOUR and not self.witnesses.are_enough:  # So few pages may all be a cache's.
            return Ruling.OWN if has_waited else Ruling.WAIT
        latest = self._latest
        has_other = latest is not None and latest.mark != doubt.mark and latest.sent_at > doubt.since
        return Ruling.OWN if has_waited or is_shown_up or has_other else Ruling.WAIT

    def _by_time(self, doubt: Doubt, now: float, *, is_idle: bool) -> Ruling:
        count = self._count(doubt) if self.witnesses.home else 0
        is_behind_cache = self._is_canary_cached and not self.witnesses.are_enough
        deserves_patience = {
            Sign.UNAVAILABLE: True,
            Sign.FAILED: count >= MANY_ALIKE or is_behind_cache,
            Sign.DETOUR: count >= MANY_ALIKE and not (doubt.may_have_acted and is_idle),
        }.get(doubt.sign)
        patience = self.backoff * min(max(count * _PATIENCE_PER_URL, LEAST_PATIENCE), _MOST_PATIENCE)
        if not deserves_patience or now >= min(self._first_try_at, doubt.since) + min(patience, self.longest_wait):
            return Ruling.UNRESOLVED if self.hardly_any_works(doubt) else Ruling.OWN
        is_due = now >= max(self._next_try_at, doubt.since + self.backoff) + _HEAD_START * self.backoff * doubt.tries
        is_next = is_idle or doubt.sign is not Sign.DETOUR  # A closed section may only have come first.
        return Ruling.TRY_AGAIN if is_due and is_next and not doubt.may_have_acted else Ruling.WAIT

    def _is_unexpected(self, doubt: Doubt) -> bool:
        """A redirect or two are worth a canary among many pages that work, or if all the rest may lie behind them."""
        if doubt.sign is not Sign.DETOUR or doubt.depth is None:
            return False
        is_first_place = len(self._places) == 1  # Some sites redirect all the time.
        if not self.witnesses.pages:
            return is_first_place and self._count(doubt) > 1
        section = self.witnesses.section_of(doubt.url)
        is_trusted = is_first_place and section is not None and section.pages >= _TRUSTED_SECTION
        return is_trusted or doubt.depth > self.witnesses.deepest

    def _own_section(self, doubt: Doubt) -> Section | None:
        """A redirect among pages that have worked needs one of those as proof: static files outlive an application."""
        section = self.witnesses.section_of(doubt.url) if doubt.sign is Sign.DETOUR else None
        return section if section and section.pages > 1 else None

    def _count(self, doubt: Doubt) -> int:
        return len(self.alike.get(doubt.mark, ()))
