"""Decides whether a bad answer is the fault of its URL, or of a host that is down. Times are passed in.

- An answer is *in doubt* if a host that is down might give it too. It is held, and nothing is recorded for it.
- It is the URL's *own* answer once a page that was requested later has worked. If there is no such page, we request a
  *canary*: a page that has worked before.
- An outage may have ended just before that page. So if many URLs gave the answer, one of them is *rechecked*. If it
  answers otherwise now, all are tried again.
- A working home page or a cached page proves nothing, since those may stay up when the rest of the site is down.
  With no better canary, the URL is tried again for a while, and then its answer is accepted.
"""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.policy.doubtful_answers import Alike, Doubt, Sign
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

# A held answer waits for those of other URLs, which may settle it at no cost. It stops waiting when none is to come,
# or after so many seconds and so many gaps between the host's requests. The short hold applies when no URL is waiting.
_HOLD, _SHORT_HOLD, _GAPS = 5.0, 0.5, 12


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
    alike: dict[str, Alike] = field(default_factory=dict)  # The URLs in doubt, by mark.
    _latest: Doubt | None = None
    _places: set[str] = field(default_factory=set)  # The first two targets of doubtful redirects.
    _usual_mark: str | None = None  # An answer that many URLs gave while the host was up, so it is no longer doubted.
    _failures: int = 0  # Failures and detours since the host was last seen to be up.
    # The last canary.
    _checked_at: float = -math.inf
    _vain_check_at: float = -math.inf  # The last that proved nothing.
    _is_canary_cached: bool = False
    _outage_mark: str | None = None
    # The tries that are made with no proof of an outage.
    _tried: dict[str, Doubt] = field(default_factory=dict)  # By URL, until the answer has come.
    _first_try_at: float = math.inf

    # What has happened.

    def on(self, event: Event) -> None:
        self.state = TRANSITIONS[self.state].get(event, self.state)

    def answered(self) -> None:
        self.on(Event.ANSWERED)
        self.is_failing = False

    def worked(self, page: Canary, sent_at: float, depth: int, *, is_home: bool, is_cached: bool) -> None:
        """A page has worked. It may serve as a canary and, unless it is cached, it shows that the host is up."""
        witnesses = self.witnesses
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
        witnesses.new_url_at = max(witnesses.new_url_at, sent_at)
        self._seen_up(page, sent_at)
        # Forget the doubts that this page settles. If it was requested before they began, it settles none.
        is_proof = witnesses.are_enough and not (self._latest and self._latest.since > sent_at)
        for mark, alike in list(self.alike.items()) if is_proof else ():
            if witnesses.section_of(alike.first) in (None, witnesses.section_of(page.url)):
                del self.alike[mark]

    def doubted(self, doubt: Doubt) -> None:
        is_as_before = doubt.url in self._tried and self._tried[doubt.url].mark == doubt.mark
        alike = self._tried.pop(doubt.url).alike if is_as_before else self.alike.setdefault(doubt.mark, doubt.alike)
        self._failures += doubt.url not in alike.urls and doubt.sign not in {Sign.LIKENESS, Sign.LOGIN}
        doubt.join(alike)
        if self._needs_recheck(doubt) and doubt.since < self._shown_up_at(doubt) <= doubt.sent_at:
            alike.rechecked_at = min(alike.rechecked_at, doubt.sent_at)  # An ordinary retry has done it.
        self.is_failing |= doubt.sign in {Sign.UNAVAILABLE, Sign.FAILED}
        if doubt.depth is not None and len(self._places) < 2:
            self._places.add(doubt.mark)
        self._latest = doubt
        if doubt.sign is Sign.LOGIN and doubt.sent_at >= self.recovered_at:  # Or it belongs to the last session.
            self.login.refused(doubt.url, doubt.sent_at)

    def accepted(self, doubt: Doubt) -> None:
        """The answer was ruled to be the URL's own."""
        self.login.clear(doubt.url)
        if doubt.count < MANY_ALIKE:
            doubt.alike.urls.pop(doubt.url, None)
            if not doubt.alike.urls and self.alike.get(doubt.mark) is doubt.alike:
                del self.alike[doubt.mark]
        elif doubt.sign is Sign.LIKENESS:
            self._usual_mark = doubt.mark

    def ended(self, url: str, sent_at: float) -> None:
        """The URL has its final answer. If it was tried again and has not answered as before, an outage is over."""
        if self._tried.pop(url, None):
            self.recovered_at = max(self.recovered_at, sent_at)

    def canary_worked(self, canary: Canary, sent_at: float, *, is_cached: bool) -> None:
        self._checked_at, self._failures, self._is_canary_cached = sent_at, 0, is_cached
        if self.state is State.DOWN:
            self.outages, self.recovered_at, self._first_try_at = self.outages + 1, sent_at, math.inf
            self.alike.clear()
            self._tried.clear()
            self.login.renewed()
        if self.state is State.DOWN or not (canary is self.witnesses.home or is_cached):
            self._seen_up(canary, sent_at)
        else:
            self._vain_check_at = sent_at
        self.on(Event.CANARY_WORKED)

    def canary_failed(self, mark: str, *, is_logged_out: bool = False) -> None:
        self._outage_mark = mark
        if is_logged_out and self.state is State.CHECKING:
            self.login.ended()
        self.on(Event.CANARY_FAILED)

    def trying_again(self, doubt: Doubt, now: float) -> None:
        """A URL is tried again with no proof of an outage. The next of its like comes after a longer wait."""
        alike = doubt.alike
        if self._is_shown_up(doubt):
            alike.rechecked_at = min(alike.rechecked_at, now)
        alike.tries, alike.next_try_at = alike.tries + 1, now + self.backoff * min(2**alike.tries, _LONGEST_INTERVAL)
        self._tried[doubt.url], self._first_try_at = doubt, min(self._first_try_at, now)

    def _seen_up(self, page: Canary, sent_at: float) -> None:
        self.witnesses.seen_up(page.url, sent_at)
        self.is_failing, self._failures = False, 0

    # What follows from it.

    def ruling(self, doubt: Doubt, now: float, *, gap: float, has_waiting: bool, is_idle: bool) -> Ruling:
        """What to do with a held answer now.

        `gap` is the time between two requests to the host. It `has_waiting` URLs that are yet to be asked for, and
        `is_idle` if no other answer at all is to be expected.
        """
        if self.has_met_outage(doubt):
            return Ruling.TRY_AGAIN
        is_explained = doubt.mark == self._usual_mark or doubt.url == self.login.logout_url
        if is_explained or self.given_up or self.state is State.DOWN:
            return Ruling.OWN
        if self.is_paused:
            return Ruling.WAIT
        waited = math.inf if is_idle else doubt.held_for - _GAPS * gap
        has_waited = waited >= (_HOLD if has_waiting and doubt.sign is not Sign.LOGIN else _SHORT_HOLD)
        if doubt.sign is Sign.LOGIN:  # Other pages that work prove nothing, since they may need no login.
            if self.login.alive_at > doubt.since or self.witnesses.home is None:
                return Ruling.OWN
            return Ruling.ASK_CANARY if has_waited else Ruling.WAIT
        if ruling := self._by_other_answers(doubt, has_waited=has_waited, has_waited_long=waited >= _HOLD):
            return ruling
        if self._is_shown_up(doubt):  # A second is rechecked only if the first has brought no word.
            is_due = is_idle or doubt.alike.rechecked_at > now or (waited >= _HOLD and doubt.alike.next_try_at <= now)
            return Ruling.TRY_AGAIN if is_due else Ruling.WAIT
        if self.needs_check(doubt, at_once=True):
            return Ruling.ASK_CANARY if has_waited or self.needs_check(doubt) else Ruling.WAIT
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
        return doubt.sign in {Sign.UNAVAILABLE, Sign.FAILED, Sign.LOGIN} or doubt.count >= MANY_ALIKE

    def needs_check(self, doubt: Doubt, *, at_once: bool = False) -> bool:
        """Whether to send a canary: there is one, and none has been sent since the doubt began."""
        has_many = self._failures >= _FAILURES_IN_A_ROW
        return self.witnesses.home is not None and self._checked_at <= doubt.since and (at_once or has_many)

    def needs_new_url(self, doubt: Doubt) -> bool:
        """Whether many URLs fail where others have worked. A cache may then hold the canary, and not say so."""
        is_sudden = doubt.count >= _FAILURES_IN_A_ROW and self.witnesses.section_of(doubt.alike.first) is not None
        return is_sudden and self._needs_recheck(doubt)

    def hardly_any_works(self, doubt: Doubt) -> bool:
        has_many = doubt.count >= max(MANY_ALIKE, _DETOURS_PER_PAGE * self.witnesses.pages)
        return doubt.sign in {Sign.DETOUR, Sign.LOGIN} and not self.witnesses.are_enough and has_many

    def canary_for(self, doubt: Doubt) -> Canary | None:
        """The best page to request. Not a doubtful redirect's target: a login form works when nothing else does."""
        section = self._own_section(doubt)
        choices = [section.latest if section else None, *reversed(self.witnesses.recent)]
        return next((each for each in choices if each and not self.is_destination(each.url)), self.witnesses.home)

    def is_destination(self, url: str) -> bool:
        """Whether a redirect that is in doubt leads to this URL, whatever the query."""
        return bool(self.alike) and url.partition("?")[0] in {mark.partition("?")[0] for mark in self.alike}

    def _by_other_answers(self, doubt: Doubt, *, has_waited: bool, has_waited_long: bool) -> Ruling | None:
        """The ruling that the answers of other URLs allow. None if it takes a canary, a recheck or more tries."""
        if self.hardly_any_works(doubt):
            return None
        is_shown_up = self._is_shown_up(doubt)
        if is_shown_up and self._needs_recheck(doubt):
            return None
        if not is_shown_up and (self.needs_proof(doubt) or (has_waited and self._is_unexpected(doubt))):
            return None
        # A redirect waits longer, since on a slow site others like it may still be under way.
        has_waited_enough = has_waited_long if doubt.sign is Sign.DETOUR else has_waited
        if doubt.sign is Sign.DETOUR and not self.witnesses.are_enough:  # So few pages may all come from a cache.
            return Ruling.OWN if has_waited_enough else Ruling.WAIT
        latest = self._latest
        has_other = latest is not None and latest.mark != doubt.mark and latest.sent_at > doubt.since
        return Ruling.OWN if has_waited_enough or is_shown_up or has_other else Ruling.WAIT

    def _by_time(self, doubt: Doubt, now: float, *, is_idle: bool) -> Ruling:
        """No canary can prove more, so try the URL again until the patience for its kind of answer runs out."""
        alike, count = doubt.alike, doubt.count if self.witnesses.home else 0
        is_behind_cache = self._is_canary_cached and not self.witnesses.are_enough
        deserves_patience = {
            Sign.UNAVAILABLE: True,
            Sign.FAILED: count >= MANY_ALIKE or is_behind_cache,
            Sign.DETOUR: count >= MANY_ALIKE and not (doubt.may_have_acted and is_idle),
        }.get(doubt.sign)
        patience = self.backoff * min(max(count * _PATIENCE_PER_URL, LEAST_PATIENCE), _MOST_PATIENCE)
        deadline = min(self._first_try_at, doubt.since) + min(patience, self.longest_wait)
        # Only a request that was sent after the deadline shows that the answer has lasted so long.
        if not deserves_patience or (now if doubt.may_have_acted else alike.sent_at) >= deadline:
            return Ruling.UNRESOLVED if self.hardly_any_works(doubt) else Ruling.OWN
        is_due = now >= max(alike.next_try_at, doubt.since + self.backoff) + _HEAD_START * self.backoff * doubt.tries
        # A redirect waits until the other URLs have been tried: it may belong to a section that is closed for good.
        is_next = is_idle or doubt.sign is not Sign.DETOUR or now >= deadline
        return Ruling.TRY_AGAIN if is_due and is_next and not doubt.may_have_acted else Ruling.WAIT

    def _is_shown_up(self, doubt: Doubt) -> bool:
        return self._shown_up_at(doubt) > doubt.since and not self.hardly_any_works(doubt)

    def _shown_up_at(self, doubt: Doubt) -> float:
        """When the last request was sent whose answer speaks against an outage."""
        up_at = (self._own_section(doubt) or self.witnesses).up_at
        return min(up_at, self.witnesses.new_url_at) if self.needs_new_url(doubt) else up_at

    def _needs_recheck(self, doubt: Doubt) -> bool:
        has_waited_for_proof = doubt.count >= MANY_ALIKE or self._vain_check_at > doubt.since
        is_excused = doubt.sign is Sign.LIKENESS or doubt.may_have_acted or doubt.alike.is_lasting
        return has_waited_for_proof and not is_excused

    def _is_unexpected(self, doubt: Doubt) -> bool:
        """Whether a lone redirect is worth a canary: its section has worked well, or all deeper pages hang on it."""
        if doubt.sign is not Sign.DETOUR or doubt.depth is None:
            return False
        is_first_place = len(self._places) == 1  # Some sites redirect all the time.
        if not self.witnesses.pages:
            return is_first_place and doubt.count > 1
        section = self.witnesses.section_of(doubt.url)
        is_trusted = is_first_place and section is not None and section.pages >= _TRUSTED_SECTION
        return is_trusted or doubt.depth > self.witnesses.deepest

    def _own_section(self, doubt: Doubt) -> Section | None:
        """The section from which a redirect's proof must come. Static pages elsewhere stay up when an app is down."""
        section = self.witnesses.section_of(doubt.url) if doubt.sign is Sign.DETOUR else None
        return section if section and section.pages > 1 else None
