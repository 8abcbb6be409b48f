"""What a frontier needs from the place where its URLs are kept.

A URL is waiting, leased, done or skipped. Leasing a page reserves one page of the budget; settling it as
counted spends that, and settling it in any other way gives it back. A settled URL stays so once
it is committed; if its process dies before that, it waits again.

Calls take effect in the order in which they are made. Those that cannot be awaited never wait: a write goes out with
the next batch, and a question gets the last answer that the store gave.
"""

from collections.abc import AsyncIterator, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry, State


class Wait(IntEnum):
    """Why a host has nothing to lease."""

    FOR_HOST = 0  # For a new URL of its own, or the end of one of its leases.
    FOR_LEVEL = 1
    FOR_BUDGET = 2


class Offered(NamedTuple):
    waiting: list[Entry]  # Those that were not waiting before.
    closer: list[tuple[Entry, bytes]]  # Those that are done but now have a lower level, with their `leads`.


class Tally(NamedTuple):
    counted: int
    waiting: int


class Store(Protocol):
    async def offer(self, entries: Sequence[Entry], *, overrules: bool = False) -> Offered:
        """Add entries with distinct keys, as waiting or, where `skip` is set, as skipped.

        An entry without `skip` also improves a known one: it lowers its level, its doubt and its barren trail. In
        Order.BEST its priority counts too, and a waiting entry never moves back. It replaces one that was skipped
        for one of LINK_REASONS or, if the offer `overrules`, for any reason.
        """

    async def turn_away(self, model: Entry, urls: Sequence[str]) -> None:
        """As `offer`, for entries that differ from a skipped one in their URL alone. It is much quicker."""

    async def lease(self, host: str, below: int) -> Entry | Wait:
        """The host's first waiting entry by rank, then age, if its level is `below` and the budget allows.

        Tier.LISTED waits while one of the host's linked pages is leased, since that may yet link to it.
        """

    def defer(self, entry: Entry) -> None:
        """End a lease, and let the entry wait again with the doubt that it has now."""

    async def claim(self, entry: Entry) -> State:
        """Lease a redirect's target outside the budget, unless it is leased or done. Returns its old state."""

    async def states(self, keys: Sequence[str]) -> list[State | None]:
        """None for a key that was never offered."""

    async def level(self, key: str) -> tuple[int, str | None]:
        """The best level known for a key, and the referrer that gave it."""

    def settle(self, key: str, *, counted: bool = False, skip: Skip | None = None, leads: bytes | None = None) -> None:
        """End a lease or a claim. `leads` comes back from `offer` if the entry's level ever drops."""

    async def hosts(self) -> list[str]:
        """Every host that has waiting entries, and maybe others."""

    def lowest_level(self) -> int | None:
        """The lowest level among the entries that are waiting or leased, those in Tier.NEEDED aside."""

    def has_budget(self) -> bool: ...

    def has_work(self) -> bool:
        """Whether anything can still be leased, now or once the present leases are settled."""

    def unfetched(self, *reasons: Skip) -> AsyncIterator[list[Entry]]:
        """In batches: the entries that were skipped for these reasons or, with none given, all that are not done."""

    async def skip_counts(self) -> dict[Skip, int]: ...

    def tally(self) -> Tally: ...
