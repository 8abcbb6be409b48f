"""A URL's way out of the frontier, in order: `lease`, `refusal`, `arrive` and `settle`.

The scheduler makes the first two calls, and the page's step the others. The way in is `intake.py`.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from scrapy.spidermiddlewares.httperror import HttpError

from crawler.core.errors import CrawlError
from crawler.core.reasons import PASSING_REASONS, Skip
from crawler.core.tasks import Tasks
from crawler.core.urls import identity
from crawler.extract.parsed import Parsed
from crawler.frontier.entry import Entry, Kind, Order, Tier, split_level
from crawler.frontier.hosts import HostQueue
from crawler.frontier.intake import Intake, pack_leads
from crawler.frontier.learning import Learning
from crawler.frontier.lease import Ending, Lease
from crawler.frontier.probation import Probation
from crawler.frontier.store import Store, Wait
from crawler.policy.admission import Admission
from crawler.policy.link import Link
from crawler.policy.yields import Gave, Result

# Putting URLs back sends no request, so a long run of them must not hold up the other hosts.
_MOST_DEFERRALS_AT_ONCE = 500
# With `about`, the first pages show which links are best. So a host starts with few at a time, and slowly gets more.
_FIRST_IN_HAND, _PAGES_FOR_ONE_MORE = 4, 10


class Frontier:
    def __init__(
        self,
        store: Store,
        order: Order,
        intake: Intake,
        admission: Admission,
        learning: Learning,
        probation: Probation,
        hosts: HostQueue,
        tasks: Tasks,
    ) -> None:
        self._store = store
        self._order = order
        self._intake = intake
        self._admission = admission
        self._learning = learning
        self._probation = probation
        self._hosts = hosts
        self._tasks = tasks
        self._awaited: set[str] = set()  # See `wait_for`.
        # Hosts that wait for the crawl as a whole: by the level below which they had nothing, and for the budget.
        self._waiting_for_level: dict[int, set[str]] = {}
        self._waiting_for_budget: dict[str, None] = {}
        self._waiting_for_site: dict[str, set[str]] = {}  # For what the pages under way on a site will teach.
        self.open_leases: set[Lease] = set()
        self.on_ending: list[Callable[[Ending], None]] = []  # Each is told of every lease that is settled, in order.
        self.counted = 0  # Pages fetched by this process.

    @property
    def is_waiting_for_needed(self) -> bool:
        return bool(self._awaited)

    def wait_for(self, entries: list[Entry]) -> None:
        """Lease no page until these entries of Tier.NEEDED have ended."""
        self._awaited.update(entry.key for entry in entries)

    async def open(self, *, is_resumed: bool) -> None:
        await self._intake.learn_moves()
        if is_resumed:
            await self._intake.reconsider(self._admission.liftable_reasons)
        self._hosts.wake(await self._store.hosts())

    async def lease(self, host: str) -> Lease | None:
        """None if the host has no URL that may go now. It is woken when that changes."""
        if self._order is Order.BEST and self._has_enough_in_hand(host):
            return None
        below = self._level_limit()
        for _ in range(_MOST_DEFERRALS_AT_ONCE):
            entry = await self._store.lease(host, below)
            if not isinstance(entry, Entry):
                break
            lease = Lease(entry, shape=self._probation.shape_of(entry))
            self.open_leases.add(lease)
            if lease.shape and self._probation.must_wait(lease, self.open_leases):
                self._defer(lease, entry.doubt)  # The host is woken when the other is settled.
                return None
            if entry.kind is not Kind.PAGE or not self._admission.traps_enabled or self._admission.is_forced(entry.url):
                return lease
            lease.visit = await self._learning.advise(entry, self._links_under_way())
            doubt, skip, must_wait = lease.visit.advice
            # A user's own requests keep the user's order.
            goes_later = doubt > entry.doubt and not (entry.request or self._order is Order.LEVEL_BY_LEVEL)
            if entry.is_seed or skip or not (goes_later or must_wait):
                return lease
            self._defer(lease, doubt if goes_later else entry.doubt)
            if not goes_later:
                self._waiting_for_site.setdefault(lease.visit.link.site, set()).add(host)
                return None
            self._hosts.wake([host])
        if entry is Wait.FOR_LEVEL:
            self._waiting_for_level.setdefault(below, set()).add(host)
        elif entry is Wait.FOR_BUDGET:
            self._waiting_for_budget[host] = None
        return None

    def wake_waiting_hosts(self) -> bool:
        """Whether any can now go on. A free page of the budget wakes only one, however many wait."""
        if self._waiting_for_level:
            limit = self._level_limit()
            if passed := [below for below in self._waiting_for_level if below < limit]:
                self._hosts.wake(host for below in passed for host in self._waiting_for_level.pop(below))
                return True
        if self._waiting_for_budget and self._store.has_budget():
            self._hosts.wake([self._waiting_for_budget.popitem()[0]])
            return True
        return False

    async def refusal(self, lease: Lease) -> Skip | None:
        """Judge a URL again before its fetch. A login may have begun since it was offered, or the rules changed."""
        entry = lease.entry
        if lease.is_cleared:
            return None
        if entry.is_seed:
            if entry.request:  # It may be from another worker's `start`.
                await self._intake.learn_moves()
            return None
        if entry.request:  # A user's own request may leave the scope, and may post a form.
            reason = None if entry.tag else self._admission.action(entry.url)
        elif entry.kind is Kind.PAGE:
            reason = await self._intake.refusal(entry.url) or await self._intake.translations.refusal(entry.url)
        else:
            reason = self._admission.action(entry.url)
        reason = reason or await self._probation.refusal(lease)
        return reason or (lease.visit.advice.skip if lease.visit else None)

    async def arrive(self, lease: Lease, parsed: Parsed | None) -> None:
        """Take in what a response teaches, before its links are offered."""
        entry = lease.entry
        # A shorter way to any URL of the chain may have turned up since it was leased.
        ways = [await self._store.level(key) for key in lease.keys]
        level, entry.referrer = min(ways, key=lambda way: way[0])
        is_moved_seed = entry.is_seed and lease.hops
        entry.tier, entry.depth = split_level(level)
        if parsed is None:
            return
        if is_moved_seed:
            await self._intake.move_seed(entry.url, lease.url)
        self._admission.note_action_links(map(identity, parsed.action_links))
        await self._intake.translations.note([*(parsed.hreflang or {}).items(), *parsed.link_languages])
        lease.controls = self._admission.controls_on(lease.url, parsed)
        if parsed.fingerprints and not parsed.error:
            self._probation.note_content(lease)
        if parsed.priorities:
            self._intake.note_priorities(lease, parsed.priorities)
        lease.nofollow = parsed.nofollow and self._admission.obeys_nofollow
        if lease.visit:
            await self._learning.compare(lease.visit, lease.url, parsed)

    def skip(self, lease: Lease, reason: Skip | None) -> None:
        self.settle(Ending(lease, is_fetched=False, skip=reason))

    def settle(self, ending: Ending) -> None:
        """All that the lease yielded is in the sinks, so the next commit may make it final."""
        lease = ending.lease
        if lease not in self.open_leases:
            return
        self.open_leases.remove(lease)
        is_counted = ending.is_fetched and lease.entry.kind is Kind.PAGE
        leads = self._settle_chain(ending, is_counted=is_counted)
        self.counted += is_counted
        if not ending.skip:
            self._probation.note_answer(lease)
        self._awaited.difference_update(lease.keys)
        if lease.visit:
            lease.visit.result = _result_of(ending, lease.visit.result)
        self._tasks.start(self._follow_up(lease, ending.skip, leads))
        self._hosts.wake([lease.entry.host])
        for listener in self.on_ending:
            with suppress(CrawlError):  # It has stopped the crawl already.
                listener(ending)

    def _links_under_way(self) -> Iterator[Link]:
        yield from (lease.visit.link for lease in self.open_leases if lease.visit)

    def _defer(self, lease: Lease, doubt: int) -> None:
        """Put a lease back in its host's queue, behind all that is less doubtful."""
        self.open_leases.remove(lease)
        lease.entry.doubt = doubt
        self._store.defer(lease.entry)

    def _has_enough_in_hand(self, host: str) -> bool:
        """Downloads can outrun the parse, and would spend the page budget before the best links are known."""
        most = min(self._hosts[host].pace.window, _FIRST_IN_HAND + self.counted // _PAGES_FOR_ONE_MORE)
        if self._awaited or len(self.open_leases) < most:
            return False
        return sum(lease.entry.host == host for lease in self.open_leases) >= most

    def _level_limit(self) -> int:
        if self._awaited:
            return Tier.LINKED.level
        lowest = self._store.lowest_level() if self._order is Order.LEVEL_BY_LEVEL else None
        return sys.maxsize if lowest is None else lowest + 1

    def _settle_chain(self, ending: Ending, *, is_counted: bool) -> dict[str, bytes]:
        """Returns what each URL of the chain leads to, where that is kept."""
        lease, leads = ending.lease, {}
        last, keys = lease.last_entry, lease.keys
        for key in keys:
            if self._intake.keeps_leads:
                leads[key] = pack_leads(lease.leads, 1) if key == last.key else pack_leads([last], 0)
            counted = is_counted and key == keys[-1]
            self._store.settle(key, counted=counted, skip=ending.skip_of(key), leads=leads.get(key))
        return {} if ending.skip else leads

    async def _follow_up(self, lease: Lease, skip: Skip | None, leads: dict[str, bytes]) -> None:
        """What remains of settling, and may have to wait for the backend."""
        last = lease.last_entry
        if skip and skip not in PASSING_REASONS and last.key not in lease.keys:  # A redirect's target was turned away.
            last.skip, last.referrer = skip, lease.entry.url
            await self._store.offer([last])
        for shape in await self._learning.learn(lease.visit) if lease.visit else ():
            await self._intake.reopen(shape)
        if lease.visit and (hosts := self._waiting_for_site.pop(lease.visit.link.site, None)):
            self._hosts.wake(hosts)
        for key, packed in leads.items():  # A shorter way here may have turned up while the lease was open.
            level, _ = await self._store.level(key)
            if lease.hops or level < lease.entry.level:
                await self._intake.offer_leads(level, packed)
        if lease.entry.is_seed:
            await self._intake.reconsider_scope()


def _result_of(ending: Ending, page: Result | None) -> Result | None:
    """None where the ending says nothing about URLs of its shape, as in an outage."""
    if isinstance(ending.error, HttpError):
        return Result(Gave.NOTHING) if ending.error.response.status < 500 else None
    if ending.skip or (ending.error and ending.is_fetched):
        return None
    if ending.is_fetched:
        return page or Result(Gave.NOTHING)
    # It redirects to a known page. That is a copy if it leads back to its referrer; any other may be a login form.
    lease = ending.lease
    return Result(Gave.COPY if lease.url == lease.entry.referrer else Gave.NOTHING)
