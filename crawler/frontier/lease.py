"""A URL that has left the frontier and is not yet settled. It travels in its request's meta."""

from dataclasses import dataclass, field

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry
from crawler.policy.traps import Trial

LEASE = "lease"


@dataclass(eq=False, slots=True)
class Lease:
    entry: Entry
    trial: Trial | None = None
    hops: list[str] = field(default_factory=list)  # Every URL that redirects led to, in order.
    claims: list[str] = field(default_factory=list)  # The keys of those that this lease holds.
    needs_claim: bool = False
    has_changed_state: bool = False
    is_cleared: bool = False  # Whether the trap rules have let it through.
    not_before: float = 0.0
    # Known once the response has arrived.
    is_barren: bool = False
    nofollow: bool = False
    leads: list[Entry] = field(default_factory=list)

    @property
    def url(self) -> str:
        return self.hops[-1] if self.hops else self.entry.url

    @property
    def redirects(self) -> list[str]:
        return [self.entry.url, *self.hops][:-1]


def lease_of(request: Request) -> Lease | None:
    """None for a side request, such as one for robots.txt."""
    lease: Lease | None = request.meta.get(LEASE)
    return lease


class Skipped(IgnoreRequest):
    """A rule turned the request away. With no reason: its redirect led to a page that is recorded anyway."""

    def __init__(self, reason: Skip | None = None) -> None:
        super().__init__(reason.meaning if reason else "redirects to a known page")
        self.reason = reason
