"""How fast one host may be asked, learnt from its answers. Times are seconds, passed in."""

from bisect import bisect_left
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_MARGIN, _STEP_BACK = 1.04, 1.15
_SHORTEST_GAP, _FIRST_GUESS, _SLOWEST_BACKOFF = 0.001, 0.2, 10.0
_TELLING_COUNT = 5
# The surer a slower pace is, the longer it is held before it is tested again.
_GAPS_HELD, _HOLD_AFTER_BURST, _HOLD_AT_LIMIT = 8, 8.0, 30.0
_RECOVERY_PER_SECOND = 1.4

_BASELINE_ANSWERS = 8
_SLOW_FACTOR, _SLOW_MARGIN = 2.5, 0.2
_SLOW_ANSWERS = 3
_BASELINE_DRIFT = 0.02


class Pace:
    # A crawl may know very many hosts.
    __slots__ = (
        "_accepted",
        "_answers",
        "_backoff",
        "_baseline",
        "_concurrency",
        "_held_until",
        "_slow_answers",
        "_slowed_at",
        "delay",
        "window",
    )

    def __init__(self, delay: float, concurrency: int) -> None:
        self.delay = delay
        self.window = self._concurrency = concurrency
        self._backoff = 0.0
        self._slowed_at = self._held_until = float("-inf")
        self._accepted: list[float] = []
        self._answers = self._slow_answers = 0
        self._baseline = 0.0

    def gap(self, now: float) -> float:
        """The least time from one request's start to the next."""
        if self._backoff and now > self._held_until:
            self._backoff *= _RECOVERY_PER_SECOND ** -min(now - self._held_until, 1.0)
            self._held_until = now
            if self._backoff < max(self.delay, _SHORTEST_GAP):
                self._backoff = 0.0
        return max(self.delay, self._backoff)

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
            self.window = min(self._concurrency, self.window + 1)
        # A host that stays slow however little it is asked is simply slow.
        self._baseline += (latency - self._baseline) * _BASELINE_DRIFT

    def throttled(self, now: float, sent_at: float) -> None:
        """The host answered 429 or 503."""
        if sent_at < self._slowed_at:
            return  # Sent at the old pace, which has been corrected already.
        self._forget_before(now - 1)
        gap = max(self.delay, self._backoff)
        accepted = len(self._accepted)
        if accepted > 1 and self._backoff:  # A throttle that ends a recovery has found the limit.
            new_gap, hold = min(_MARGIN / accepted, gap * _STEP_BACK), _HOLD_AT_LIMIT
        elif accepted >= _TELLING_COUNT:
            new_gap, hold = _MARGIN / accepted, _HOLD_AFTER_BURST
        else:  # So few answers say little of the rate that the host accepts.
            new_gap = max(2 * gap, _FIRST_GUESS)
            hold = _GAPS_HELD * new_gap
        self._backoff = min(max(gap * _MARGIN, new_gap), _SLOWEST_BACKOFF)
        self._slowed_at, self._held_until = now, now + hold

    @property
    def backoff(self) -> tuple[float, float, float]:
        """The gap that the last throttle led to, when that came, and until when the gap holds."""
        return self._backoff, self._slowed_at, self._held_until

    @backoff.setter
    def backoff(self, learnt: tuple[float, float, float]) -> None:
        self._backoff, self._slowed_at, self._held_until = learnt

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
