"""Redirects as the frontier sees them.

A lease follows its whole chain, and claims each URL on the way, so that no URL is fetched twice and two
chains with one end give one record.
"""

import msgspec
from scrapy.crawler import Crawler

from crawler.core.errors import FetchError
from crawler.core.notes import note_key
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, identity
from crawler.frontier.entry import Entry, Kind, State
from crawler.frontier.intake import Intake, admission
from crawler.frontier.job import Job
from crawler.frontier.lease import Lease, Skipped
from crawler.services import service


class Hops:
    def __init__(self, crawler: Crawler) -> None:
        self._store = service(crawler, Job).store
        self._intake = service(crawler, Intake)
        self._admission = service(crawler, admission)
        self._most_hops = crawler.settings.getint("REDIRECT_MAX_TIMES")

    def redirect(self, lease: Lease, target: str, status: int, *, changes_state: bool) -> None:
        """Move the lease on to `target`."""
        # After a new cookie or a posted form, a URL may answer otherwise, so such a redirect is never taken as known.
        lease.has_changed_state |= changes_state
        self._store.notes.put(self._move_key(lease), "" if lease.has_changed_state else target)
        try:
            self._step(lease, target, status)
        except FetchError:
            self.arrive(lease)  # Chains that run into one loop give one record, too.
            raise
        lease.needs_claim = hop_entry(lease).key not in [lease.entry.key, *lease.claims]

    def known_target(self, lease: Lease) -> str | None:
        """Where the lease's hop leads, if another chain has been that way."""
        if not lease.hops or lease.has_changed_state:
            return None
        return self._store.notes.get([self._move_key(lease)])[0]

    def claim(self, lease: Lease) -> bool:
        """False if another lease holds the URL: what that one finds decides, so ask again later."""
        entry = hop_entry(lease)
        if self._store.notes.get([self._move_key(lease)]) == [None]:
            state = self._store.claim(entry)
            if state is State.LEASED:
                return False
            if state is State.DONE:
                self._intake.offer([entry])  # This may be the shorter way there.
                if lease.entry.is_seed:  # A resumed job may fetch the target before the seed that led to it.
                    self._intake.move_seed(lease.entry.url, lease.url)
                raise Skipped
            lease.claims.append(entry.key)
        lease.needs_claim = False
        return True

    def arrive(self, lease: Lease) -> None:
        """Chains that pass through known redirects hold no claims, so the last word on who records is here."""
        if self._store.notes.get([self._move_key(lease)]) == [None]:
            return  # It has never redirected, so this lease holds it.
        key = note_key("end of chain", hop_entry(lease).key)
        if self._store.notes.first([key], lease.entry.key)[0] not in {None, lease.entry.key}:
            raise Skipped

    def _step(self, lease: Lease, target: str, status: int) -> None:
        visits = [lease.entry.url, *lease.hops].count(target)
        if visits > (2 if lease.has_changed_state else 0):
            raise FetchError("redirect loop", status=status)
        if len(lease.hops) >= self._most_hops:
            raise FetchError("too many redirects", status=status)
        credentials = self._admission.credentials
        if lease.entry.is_seed and credentials and not credentials.is_own_host(target):
            raise FetchError(f"redirect to another site, {host_of(target)}: the login may have expired", status=status)
        lease.hops.append(target)
        if reason := self._refusal(lease, target):
            raise Skipped(reason)

    def _refusal(self, lease: Lease, target: str) -> Skip | None:
        is_link = lease.entry.kind is Kind.PAGE and not lease.entry.is_seed
        return self._intake.refusal(identity(target)) if is_link else self._admission.hazard(target)

    @staticmethod
    def _move_key(lease: Lease) -> int:
        return note_key("redirect", f"{lease.url} {lease.entry.tag}")


def hop_entry(lease: Lease) -> Entry:
    """The entry of the URL that a lease has been redirected to."""
    return msgspec.structs.replace(lease.entry, url=identity(lease.url))
