"""How fast one host may be asked, learnt from its answers. Times are seconds, passed in."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_MARGIN = 1.04  # A new gap is this much wider than the one that the host accepted.
_STEP_BACK = 1.15  # The most that a gap grows when the host throttles us as we speed up again.
_SHORTEST_GAP, _FIRST_GUESS, _SLOWEST_BACKOFF = 0.001, 0.2, 10.0
_ENOUGH_ANSWERS = 5  # In one second, to show a rate.
# The surer a slower pace is, the longer it is held before it is tested again.
_GAPS_HELD, _HOLD_AFTER_BURST, _HOLD_AT_LIMIT = 8, 8.0, 30.0
_RECOVERY_PER_SECOND = 1.4

# An answer is slow if it exceeds the usual latency both by this factor and by these seconds.
_SLOW_FACTOR, _SLOW_MARGIN = 2.5, 0.2
_SLOW_ANSWERS = 3  # In a row, to halve the window.
_BASELINE_ANSWERS = 8
_BASELINE_DRIFT = 0.02


@dataclass(slots=True)
class Pace:
    delay: float
    concurrency: int
    window: int = field(init=False)  # How many requests may be in flight now.
    # The gap that the last throttle led to, when that came, and until when the gap holds.
    backoff: float = 0.0
    slowed_at: float = -math.inf
    held_until: float = -math.inf
    _accepted: list[float] = field(default_factory=list)  # The times of the last second's answers.
    _answers: int = 0
    _slow_answers: int = 0
    _baseline: float = 0.0  # The usual latency.

    def __post_init__(self) -> None:
        self.window = self.concurrency

    def gap(self, now: float) -> float:
        """The least time from one request's start to the next."""
        if self.backoff and now > self.held_until:
            self.backoff *= _RECOVERY_PER_SECOND ** -min(now - self.held_until, 1.0)
            self.held_until = now
            if self.backoff < max(self.delay, _SHORTEST_GAP):
                self.backoff = 0.0
        return max(self.delay, self.backoff)

    def answered(self, now: float, latency: float) -> None:
        self._accepted.append(now)
        self._forget_before(now - 1)
        self._answers += 1
        if self._answers <= _BASELINE_ANSWERS:
            self._baseline += (latency - self._baseline) / self._answers
            return
        if latency > max(self._baseline * _SLOW_FACTOR, self._baseline + _SLOW_MARGIN):
            self._slow_answers += 1
            if self._slow_answers % _SLOW_ANSWERS == 0:
                self.window = max(1, self.window // 2)
        else:
            self._slow_answers = 0
            self.window = min(self.concurrency, self.window + 1)
        # A host that stays slow however little it is asked is simply slow.
        self._baseline += (latency - self._baseline) * _BASELINE_DRIFT

    def throttled(self, now: float, sent_at: float) -> None:
        """The host answered 429 or 503."""
        if sent_at < self.slowed_at:
            return  # Sent at the old pace, which has been corrected already.
        self._forget_before(now - 1)
        gap = max(self.delay, self.backoff)
        accepted = len(self._accepted)
        if accepted > 1 and self.backoff:  # A throttle that ends a recovery has found the limit.
            new_gap, hold = min(_MARGIN / accepted, gap * _STEP_BACK), _HOLD_AT_LIMIT
        elif accepted >= _ENOUGH_ANSWERS:
            new_gap, hold = _MARGIN / accepted, _HOLD_AFTER_BURST
        else:  # So few answers say little of the rate that the host accepts.
            new_gap = max(2 * gap, _FIRST_GUESS)
            hold = _GAPS_HELD * new_gap
        self.backoff = min(max(gap * _MARGIN, new_gap), _SLOWEST_BACKOFF)
        self.slowed_at, self.held_until = now, now + hold

    def answered_others(self, count: int, since: float, now: float) -> None:
        """The host has also answered other workers, and its limit is for all of us together."""
        step = (now - since) / count
        recent = (now - number * step for number in range(count if now - since <= 1 else int(1 / step)))
        self._accepted = sorted([*self._accepted, *recent])
        self._forget_before(now - 1)

    def _forget_before(self, moment: float) -> None:
        del self._accepted[: bisect_left(self._accepted, moment)]


def retry_after(header: str, server_date: str, now: datetime) -> float | None:
    """The seconds that a `Retry-After` asks for. A date is read by the server's own clock if it gave that."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    until = _http_date(header)
    return max((until - (_http_date(server_date) or now)).total_seconds(), 0.0) if until else None


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
