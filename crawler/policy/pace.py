"""How fast one host may be asked, learnt from its answers. Times are seconds, passed in."""

from collections import deque
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_MARGIN, _STEP_BACK = 1.05, 1.18
_SHORTEST_GAP, _FIRST_GUESS, _SLOWEST_BACKOFF = 0.001, 0.2, 10.0
# The first throttle gives a guess, which is soon tested. One that ends a recovery has found the limit.
_HOLD_AFTER_GUESS, _GAPS_HELD, _HOLD_AT_LIMIT = 2.0, 10, 30.0
_RECOVERY_PER_SECOND = 1.5

_BASELINE_ANSWERS = 8
_SLOW_FACTOR, _SLOW_MARGIN = 2.5, 0.2
_SLOW_ANSWERS = 3
_BASELINE_DRIFT = 0.02


class Pace:
    def __init__(self, delay: float, concurrency: int) -> None:
        self.delay = delay
        self.window = self._concurrency = concurrency
        self._backoff = 0.0
        self._slowed_at = self._held_until = float("-inf")
        self._accepted: deque[float] = deque()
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
        # One answer in a second says little of the rate that the host accepts.
        accepted_gap = _MARGIN / len(self._accepted) if len(self._accepted) > 1 else max(2 * gap, _FIRST_GUESS)
        has_found_limit = self._backoff > 0 and len(self._accepted) > 1
        if has_found_limit:
            accepted_gap = min(accepted_gap, gap * _STEP_BACK)
        self._backoff = min(max(gap * _MARGIN, accepted_gap), _SLOWEST_BACKOFF)
        hold = _HOLD_AT_LIMIT if has_found_limit else max(_HOLD_AFTER_GUESS, _GAPS_HELD * self._backoff)
        self._slowed_at, self._held_until = now, now + hold

    def _forget_before(self, moment: float) -> None:
        while self._accepted and self._accepted[0] < moment:
            self._accepted.popleft()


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
