"""Redirects as the frontier sees them.

A lease follows its whole chain, and claims each URL on the way, so that no URL is fetched twice and two
chains with one end give one record.
"""

from crawler.core.errors import FetchError
from crawler.core.notes import Facts, Notes
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, identity
from crawler.frontier.entry import Kind, State
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Lease, Skipped
from crawler.frontier.store import Store
from crawler.policy.admission import Admission

_MOST_RETURNS = 2  # To a URL of the chain, once a new cookie may have changed its answer.


class Redirects:
    def __init__(self, store: Store, notes: Notes, intake: Intake, admission: Admission, most_hops: int) -> None:
        self._store = store
        self._intake = intake
        self._admission = admission
        self.most_hops = most_hops
        # For each URL that has redirected: where to, or "" if it may lead elsewhere next time.
        self._targets = Facts(notes, "redirect")
        # For such a URL at which a chain has ended: the key of the lease that records it.
        self._recorders = Facts(notes, "end of chain")

    async def follow(self, lease: Lease, target: str, status: int, *, changes_state: bool) -> None:
        """Move the lease on to `target`. Raises FetchError or Skipped if the chain ends here."""
        lease.has_changed_state |= changes_state
        self._targets.put(_subject(lease), "" if lease.has_changed_state else target)
        try:
            self._check_chain(lease, target, status)
        except FetchError:
            await self.arrive(lease)  # Chains that run into one loop give one record, too.
            raise
        lease.hops.append(target)
        if reason := await self._refusal(lease, target):
            raise Skipped(reason)
        lease.needs_claim = lease.last_entry.key not in lease.keys

    def start_again(self, lease: Lease) -> None:
        """Take the lease back to its first URL. The URLs on the way are free for others to claim."""
        for url in lease.redirects:
            self._targets.put(f"{url} {lease.entry.tag}", "")
        for key in lease.claims:
            self._store.settle(key, skip=Skip.STAND_IN)
        lease.hops, lease.claims, lease.needs_claim, lease.detoured_at = [], [], False, None
        lease.is_unresolved = False

    async def known_target(self, lease: Lease) -> str | None:
        """Where the lease's hop leads, if another chain has been that way."""
        return None if lease.has_changed_state else await self._targets.get(_subject(lease))

    async def claim(self, lease: Lease) -> bool:
        """False if another lease holds the URL: what that one finds decides, so ask again later."""
        entry = lease.last_entry
        if await self._targets.get(_subject(lease)) is None:
            state = await self._store.claim(entry)
            if state is State.LEASED:
                return False
            if state is State.DONE:
                await self._intake.offer([entry])  # This may be the shorter way there.
                if lease.entry.is_seed:  # A resumed job may fetch the target before the seed that led to it.
                    await self._intake.move_seed(lease.entry.url, lease.url)
                raise Skipped
            lease.claims.append(entry.key)
        lease.needs_claim = False
        return True

    async def arrive(self, lease: Lease) -> None:
        """Raises Skipped if another lease records this URL. A URL that has redirected before is claimed by none."""
        if await self._targets.get(_subject(lease)) is None:
            return
        if await self._recorders.first(lease.last_entry.key, lease.entry.key) not in {None, lease.entry.key}:
            raise Skipped

    def _check_chain(self, lease: Lease, target: str, status: int) -> None:
        visits = [lease.entry.url, *lease.hops].count(target)
        if visits > (_MOST_RETURNS if lease.has_changed_state else 0):
            raise FetchError("redirect loop", status=status)
        if len(lease.hops) >= self.most_hops:
            raise FetchError("too many redirects", status=status)
        credentials = self._admission.credentials
        if lease.entry.is_seed and credentials.has_secrets and not credentials.is_own_host(target):
            raise FetchError(f"redirect to another site, {host_of(target)}: the login may have expired", status=status)

    async def _refusal(self, lease: Lease, target: str) -> Skip | None:
        is_link = lease.entry.kind is Kind.PAGE and not lease.entry.is_seed
        return await self._intake.refusal(identity(target)) if is_link else self._admission.hazard(target)


def _subject(lease: Lease) -> str:
    return f"{lease.url} {lease.entry.tag}"
