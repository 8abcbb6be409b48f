"""A URL that has left the frontier, and how it ends."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from scrapy.exceptions import IgnoreRequest

from crawler.core.reasons import PASSING_REASONS, Skip
from crawler.core.urls import identity
from crawler.frontier.entry import Entry
from crawler.frontier.learning import Visit


@dataclass(eq=False, slots=True, weakref_slot=True)
class Lease:
    entry: Entry
    visit: Visit | None = None  # None where the rules for traps and variants don't apply.
    shape: str | None = None  # Of its URL, if it is on probation.
    hops: list[str] = field(default_factory=list)  # Every URL that redirects led to, in order.
    claims: list[str] = field(default_factory=list)  # The keys of those that this lease holds.
    needs_claim: bool = False  # Of the last hop, before that is fetched.
    has_changed_state: bool = False  # By a new cookie or a posted form, after which a URL may answer otherwise.
    # When the request that met its first temporary redirect was sent. None if that request cannot be sent again.
    detoured_at: float | None = None
    may_have_acted: bool = False  # A redirect of it looks like the answer to an action, which must not be repeated.
    is_unresolved: bool = False  # Its redirect may come of an outage, so its first URL is to be tried again.
    is_cleared: bool = False  # Whether the rules have let it through, so that a retry need not ask them again.
    not_before: float = 0.0  # For a retry, by `time.monotonic()`.
    # Known once the response has arrived.
    nofollow: bool = False
    controls: Collection[str] = ()  # Those of its links that a login forbids, as they are spelled and by identity.
    priorities: Mapping[str, int] = field(default_factory=dict)  # With `about`: those of its links.
    leads: list[Entry] = field(default_factory=list)  # Its links, kept in case a shorter way to it turns up.
    repeatable_requests: int = 0  # How many `dont_filter` requests its callback has made.

    @property
    def url(self) -> str:
        return self.hops[-1] if self.hops else self.entry.url

    @property
    def redirects(self) -> list[str]:
        return [self.entry.url, *self.hops][:-1]

    @property
    def last_entry(self) -> Entry:
        """The entry of the URL that it has been redirected to."""
        return msgspec.structs.replace(self.entry, url=identity(self.url)) if self.hops else self.entry

    @property
    def keys(self) -> list[str]:
        """All that it holds in the store."""
        return [self.entry.key, *self.claims]


class Ending(NamedTuple):
    """With neither `skip` nor `is_fetched`, the lease redirected to a page that another lease records."""

    lease: Lease
    is_fetched: bool  # Well or badly. If it is a page, it has used one of the budget.
    skip: Skip | None = None  # It belongs to the last URL of the chain.
    error: BaseException | None = None  # Why the download failed, or the HttpError for its status.

    def skip_of(self, key: str) -> Skip | None:
        """What the store is to say of one URL of the chain. None means done."""
        lease, skip = self.lease, self.skip
        is_first = key == lease.entry.key
        if lease.is_unresolved and is_first:
            return Skip.DETOUR
        if skip is Skip.HOST_DOWN and lease.detoured_at and not is_first:
            return Skip.STAND_IN
        if skip is Skip.UNSAVED:  # A resume gives one page of the budget back for each such URL.
            return skip if key == lease.keys[-1] else None
        # A host may come back, and then the whole chain is to be followed again.
        return skip if skip and (skip in PASSING_REASONS or key == lease.last_entry.key) else None


class Skipped(IgnoreRequest):
    """A rule turned the request away. With no reason: its redirect led to a page that is recorded anyway."""

    def __init__(self, reason: Skip | None = None) -> None:
        super().__init__(reason.meaning if reason else "redirects to a known page")
        self.reason = reason
