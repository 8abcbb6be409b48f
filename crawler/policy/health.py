"""Tells a host that has gone down from a URL that is broken. Times are seconds, passed in."""

import math
from dataclasses import dataclass

FAILURES_IN_A_ROW = 5
# What a proxy or CDN answers when the server behind it is down.
GATEWAY_STATUSES = frozenset({502, 503, 504, *range(520, 531)})
# A whole host may answer so for a while: a firewall's ban gives 403, and a full disk or used-up quota 507 to 509.
OUTAGE_STATUSES = GATEWAY_STATUSES | {403, 500, 507, 508, 509}

# How long a failure is tried again when nothing shows whose it is, in units of RETRY_BACKOFF.
LEAST_PATIENCE, _PATIENCE_PER_URL, _MOST_PATIENCE = 20, 4, 90


@dataclass(slots=True)
class Health:
    canary: str | None = None  # A page that worked, to be fetched again when the host is in doubt.
    is_canary_home: bool = True  # A cache may go on serving a home page while all else is down.
    has_answered: bool = False
    given_up: str | None = None  # The cause.
    is_failing: bool = False  # No answer has come since the last failure.
    is_down: bool = False
    outages: int = 0
    failures: int = 0  # URLs that have failed since the host was last seen to be up.
    up_at: float = -math.inf  # When the last request was sent that the server itself answered with a page.
    checked_at: float = -math.inf  # The same for the canary, which a cache may have answered.
    recovered_at: float = -math.inf  # What was sent before this may have met an outage.
    _unchecked: int = 0

    def answered(self) -> None:
        self.has_answered, self.is_failing = True, False

    def worked(self, url: str, sent_at: float, *, is_home: bool, is_cached: bool) -> None:
        if self.canary is None or not is_home:
            self.canary, self.is_canary_home = url, is_home or self.canary is None
        if not (is_home or is_cached):
            if self.checked_at > self.up_at:
                self.recovered_at = sent_at
            self._seen_up(sent_at)

    def failed(self) -> None:
        """A URL has failed for the first time."""
        self.is_failing = True
        self.failures += 1
        self._unchecked += 1

    def needs_check(self, failing_since: float, *, unreachable: bool) -> bool:
        if self.canary is None or failing_since < self.checked_at:
            return False
        return unreachable or self._unchecked >= FAILURES_IN_A_ROW

    def canary_worked(self, sent_at: float, *, is_cached: bool) -> None:
        self.checked_at, self._unchecked = sent_at, 0
        if self.is_down:
            self.is_down, self.recovered_at = False, sent_at
            self.outages += 1
            self._seen_up(sent_at)
        elif not (self.is_canary_home or is_cached):
            self._seen_up(sent_at)

    @property
    def patience(self) -> int:
        """The more URLs fail while only a cache answers, the likelier it is that the server is down."""
        by_failures = self.failures * _PATIENCE_PER_URL if self.canary else 0
        return min(max(by_failures, LEAST_PATIENCE), _MOST_PATIENCE)

    def _seen_up(self, sent_at: float) -> None:
        self.up_at = max(self.up_at, sent_at)
        self.is_failing, self.failures, self._unchecked = False, 0, 0
