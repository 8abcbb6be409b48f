"""Decides whether a bad answer is the fault of its URL, or of a host that is down. Times are passed in.

- An answer is *in doubt* if a host that is down might give it too. It is held, and nothing is recorded for it.
- It is the URL's *own* answer once a page that was requested later has worked. If there is no such page, we request a
  *canary*: a page that has worked before.
- A working home page or a cached page proves nothing, since those may stay up when the rest of the site is down.
  With no better canary, the URL is tried again for a while, and then its answer is accepted.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.policy.host_states import TRANSITIONS, Event, State
from crawler.policy.login_state import LoginState
from crawler.policy.witnesses import Canary, Section, Witnesses

MANY_ALIKE = 3  # URLs that give the same answer, from which on it needs proof that the host is up.
_FAILURES_IN_A_ROW = 5  # After so many, a canary is sent without waiting.
_DETOURS_PER_PAGE = 5  # "Hardly any page works" if so many URLs lead to one place for each page that works.
_TRUSTED_SECTION = 10  # After so many good pages in a section, a redirect there is a surprise.

# How long URLs are tried again when nothing shows whose fault it is. All are in units of RETRY_BACKOFF.
LEAST_PATIENCE, _MOST_PATIENCE = 20, 90
_PATIENCE_PER_URL = 4
_LONGEST_INTERVAL = 8  # Between two tries.
_HEAD_START = 0.1  # A URL waits this much longer for each try that it has had, so that URLs take turns.

# A held answer waits for the answers of other URLs, which may settle it at no cost.
_WAIT = 0.5  # Seconds, plus some of the gaps between the host's requests:
_GAPS_FOR_PROOF = 1  # before a canary is sent,
_GAPS_FOR_ALIKE = 12  # or before we conclude that no other URL gives the same.
# On a slow site that is too soon, so a redirect also waits for some answers: at most so many RETRY_BACKOFFs.
_ANSWERS_FOR_ALIKE, _LONGEST_HOLD = 4, 10


class Sign(Enum):
    """Why an answer is in doubt."""

    UNAVAILABLE = auto()  # As the verdict of this name.
    FAILED = auto()  # Likewise.
    DETOUR = auto()  # A temporary redirect.
    LOGIN = auto()  # With a login: a form in the page's place, a redirect to one, or a 401.
    LIKENESS = auto()  # A permanent redirect, a wall or a nearly empty page. It matters only if many URLs give it.


@dataclass(slots=True, eq=False)
class Doubt:
    """One answer that is in doubt."""

    url: str
    sign: Sign
    mark: str  # Answers that are alike share it: a status, the place that they lead to, or a hash of their text.
    sent_at: float
    since: float  # When this URL first gave a doubtful answer.
    depth: int | None = None  # Of its URL, if the answer is a redirect.
    outages: int = 0  # The host's count of outages when the answer came.
    tries: int = 0
    may_have_acted: bool = False  # The request may have changed something, so it is not repeated lightly.
    answers: int = 0  # The host's count of answers, this one included.


class Ruling(Enum):
    WAIT = auto()
    ASK_CANARY = auto()
    TRY_AGAIN = auto()
    OWN = auto()  # The answer is the URL's own, and goes on to the spider.
    UNRESOLVED = auto()  # Hardly any page works, yet nothing has shown an outage.


@dataclass(slots=True)
class Health:
    """What is known of one host."""

    backoff: float = 0.5
    longest_wait: float = math.inf
    state: State = State.NEW
    witnesses: Witnesses = field(default_factory=Witnesses)
    login: LoginState = field(default_factory=LoginState)
    given_up: str | None = None  # The cause.
    is_failing: bool = False  # No answer has come since the last failure.
    outages: int = 0
    recovered_at: float = -math.inf  # What was sent before this may have met an outage.
    # The URLs in doubt, by mark.
    alike: defaultdict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    _answers: int = 0
    _latest: Doubt | None = None
    _places: set[str] = field(default_factory=set)  # The first two targets of doubtful redirects.
    _usual_mark: str | None = None  # An answer that many URLs gave while the host was up, so it is no longer doubted.
    _failures: int = 0  # Failures and detours since the host was last seen to be up.
    # The last canary.
    _checked_at: float = -math.inf
    _is_canary_cached: bool = False
    _outage_mark: str | None = None
    # The tries that are made while no canary can prove anything.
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
        """A page has worked. It may serve as a canary and, unless it is cached, it shows that the host is up."""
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
        # Forget the doubts that this page settles. If it was requested before they began, it settles none.
        is_proof = witnesses.are_enough and not (self._latest and self._latest.since > sent_at)
        for mark, urls in list(self.alike.items()) if is_proof else ():
            if witnesses.section_of(next(iter(urls))) in (None, witnesses.section_of(page.url)):
                del self.alike[mark]

    def doubted(self, doubt: Doubt) -> None:
        if doubt.url not in self.alike[doubt.mark]:
            self.alike[doubt.mark][doubt.url] = None
            self._failures += doubt.sign not in {Sign.LIKENESS, Sign.LOGIN}
        self.is_failing |= doubt.sign in {Sign.UNAVAILABLE, Sign.FAILED}
        if doubt.depth is not None and len(self._places) < 2:
            self._places.add(doubt.mark)
        self._answers += 1
        self._latest, doubt.answers = doubt, self._answers
        if doubt.sign is Sign.LOGIN:
            self.login.refused(doubt.url, doubt.sent_at)

    def accepted(self, doubt: Doubt) -> None:
        """The answer was ruled to be the URL's own."""
        self.login.clear(doubt.url)
        if self._count(doubt) < MANY_ALIKE:
            self.alike[doubt.mark].pop(doubt.url, None)
            if not self.alike[doubt.mark]:
                del self.alike[doubt.mark]
        elif doubt.sign is Sign.LIKENESS:
            self._usual_mark = doubt.mark

    def canary_worked(self, canary: Canary, sent_at: float, *, is_cached: bool) -> None:
        self._checked_at, self._failures, self._is_canary_cached = sent_at, 0, is_cached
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
        """A URL is tried again with no proof of an outage. The host's next such try comes after a longer wait."""
        self._next_try_at = now + self.backoff * min(2**self._tries, _LONGEST_INTERVAL)
        self._tries, self._first_try_at = self._tries + 1, min(self._first_try_at, now)

    def _seen_up(self, page: Canary, sent_at: float) -> None:
        self.witnesses.seen_up(page.url, sent_at)
        self.is_failing, self._failures = False, 0

    # What follows from it.

    def ruling(self, doubt: Doubt, now: float, *, gap: float, is_idle: bool) -> Ruling:
        """What to do with a held answer now.

        `gap` is the time between two requests to the host. The host `is_idle` if no other answer is to be expected.
        """
        if self.has_met_outage(doubt):
            return Ruling.TRY_AGAIN
        is_explained = doubt.mark == self._usual_mark or doubt.url == self.login.logout_url
        if is_explained or self.given_up or self.state is State.DOWN:
            return Ruling.OWN
        if self.is_paused:
            return Ruling.WAIT
        waited = math.inf if is_idle else now - doubt.since - _WAIT
        if doubt.sign is Sign.LOGIN:  # Other pages that work prove nothing, since they may need no login.
            if self.login.alive_at > doubt.since or self.witnesses.home is None:
                return Ruling.OWN
            return Ruling.ASK_CANARY if waited >= _GAPS_FOR_ALIKE * gap else Ruling.WAIT
        has_heard = self._answers - doubt.answers >= _ANSWERS_FOR_ALIKE or waited >= _LONGEST_HOLD * self.backoff
        has_waited = waited >= _GAPS_FOR_ALIKE * gap and (has_heard or doubt.sign is not Sign.DETOUR)
        if ruling := self._by_other_answers(doubt, has_waited=has_waited):
            return ruling
        if self.needs_check(doubt, at_once=True):
            return Ruling.ASK_CANARY if self.needs_check(doubt) or waited >= _GAPS_FOR_PROOF * gap else Ruling.WAIT
        return self._by_time(doubt, now, is_idle=is_idle)

    @property
    def is_paused(self) -> bool:
        return self.state in {State.CHECKING, State.DOWN}

    def has_met_outage(self, doubt: Doubt) -> bool:
        """Whether the request was sent during an outage, and so is to be repeated."""
        # A possible action is repeated only if the canary got the very same answer: then it has not acted.
        if (doubt.may_have_acted and doubt.mark != self._outage_mark) or doubt.url == self.login.logout_url:
            return False
        # A LIKENESS is repeated only after an outage that a canary has confirmed.
        may_have_met = doubt.sign is not Sign.LIKENESS or doubt.outages < self.outages
        return self.state in {State.DOWN, State.GIVEN_UP} or (may_have_met and doubt.sent_at < self.recovered_at)

    def needs_proof(self, doubt: Doubt) -> bool:
        return doubt.sign in {Sign.UNAVAILABLE, Sign.FAILED, Sign.LOGIN} or self._count(doubt) >= MANY_ALIKE

    def needs_check(self, doubt: Doubt, *, at_once: bool = False) -> bool:
        """Whether to send a canary: there is one, and none has been sent since the doubt began."""
        has_many = self._failures >= _FAILURES_IN_A_ROW
        return self.witnesses.home is not None and self._checked_at <= doubt.since and (at_once or has_many)

    def hardly_any_works(self, doubt: Doubt) -> bool:
        has_many = self._count(doubt) >= max(MANY_ALIKE, _DETOURS_PER_PAGE * self.witnesses.pages)
        return doubt.sign in {Sign.DETOUR, Sign.LOGIN} and not self.witnesses.are_enough and has_many

    def canary_for(self, doubt: Doubt) -> Canary | None:
        """The best page to request. Not a doubtful redirect's target: a login form works when nothing else does."""
        section = self._own_section(doubt)
        choices = [section.latest if section else None, *reversed(self.witnesses.recent)]
        return next((each for each in choices if each and not self.is_destination(each.url)), self.witnesses.home)

    def is_destination(self, url: str) -> bool:
        """Whether a redirect that is in doubt leads to this URL, whatever the query."""
        return bool(self.alike) and url.partition("?")[0] in {mark.partition("?")[0] for mark in self.alike}

    def _by_other_answers(self, doubt: Doubt, *, has_waited: bool) -> Ruling | None:
        """The ruling that the answers of other URLs allow. None if it takes a canary, or more tries."""
        if self.hardly_any_works(doubt):
            return None
        is_shown_up = (self._own_section(doubt) or self.witnesses).up_at > doubt.since
        if not is_shown_up and (self.needs_proof(doubt) or (has_waited and self._is_unexpected(doubt))):
            return None
        if doubt.sign is Sign.DETOUR and not self.witnesses.are_enough:  # So few pages may all come from a cache.
            return Ruling.OWN if has_waited else Ruling.WAIT
        latest = self._latest
        has_other = latest is not None and latest.mark != doubt.mark and latest.sent_at > doubt.since
        return Ruling.OWN if has_waited or is_shown_up or has_other else Ruling.WAIT

    def _by_time(self, doubt: Doubt, now: float, *, is_idle: bool) -> Ruling:
        """No canary can prove more, so try the URL again until the patience for its kind of answer runs out."""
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
        # A redirect waits until the other URLs have been tried: it may belong to a section that is closed for good.
        is_next = is_idle or doubt.sign is not Sign.DETOUR
        return Ruling.TRY_AGAIN if is_due and is_next and not doubt.may_have_acted else Ruling.WAIT

    def _is_unexpected(self, doubt: Doubt) -> bool:
        """Whether a lone redirect is worth a canary: its section has worked well, or all deeper pages hang on it."""
        if doubt.sign is not Sign.DETOUR or doubt.depth is None:
            return False
        is_first_place = len(self._places) == 1  # Some sites redirect all the time.
        if not self.witnesses.pages:
            return is_first_place and self._count(doubt) > 1
        section = self.witnesses.section_of(doubt.url)
        is_trusted = is_first_place and section is not None and section.pages >= _TRUSTED_SECTION
        return is_trusted or doubt.depth > self.witnesses.deepest

    def _own_section(self, doubt: Doubt) -> Section | None:
        """The section from which a redirect's proof must come. Static pages elsewhere stay up when an app is down."""
        section = self.witnesses.section_of(doubt.url) if doubt.sign is Sign.DETOUR else None
        return section if section and section.pages > 1 else None

    def _count(self, doubt: Doubt) -> int:
        return len(self.alike.get(doubt.mark, ()))
