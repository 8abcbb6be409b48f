"""What a frontier needs from the place where its URLs are kept.

A URL is waiting, leased, done or skipped. Leasing a page reserves one page of the budget; settling it as
counted spends that, and settling it in any other way gives it back. A settled URL stays so once
it is committed; if its process dies before that, it waits again.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from crawler.core.notes import Notes
from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry, State


class Offered(NamedTuple):
    waiting: list[Entry]  # Those that were not waiting before.
    closer: list[tuple[Entry, bytes]]  # Those that are done but now have a lower level, with their `leads`.


class Tally(NamedTuple):
    counted: int
    waiting: int


class Store(Protocol):
    notes: Notes

    def offer(self, entries: Sequence[Entry]) -> Offered:
        """Add entries with distinct keys, as waiting or, where `skip` is set, as skipped.

        An entry without `skip` also improves a known one: it lowers its level and its barren trail, and it
        replaces one that was skipped for one of LINK_REASONS.
        """

    def lease(self, host: str, below: int) -> Entry | None:
        """The host's first waiting entry by rank, then age, if its level is `below` and the budget allows.

        Tier.LISTED waits while one of the host's linked pages is leased, since that may yet link to it.
        """

    def claim(self, entry: Entry) -> State:
        """Lease a redirect's target outside the budget, unless it is leased or done. Returns its old state."""

    def level(self, key: str) -> tuple[int, str | None]:
        """The best level known for a key, and the referrer that gave it."""

    def settle(self, key: str, *, counted: bool = False, skip: Skip | None = None, leads: bytes | None = None) -> None:
        """End a lease or a claim. `leads` comes back from `offer` if the entry's level ever drops."""

    def hosts(self) -> list[str]:
        """Every host that has waiting entries, and maybe others."""

    def lowest_level(self) -> int | None:
        """The lowest level among the entries that are waiting or leased, those in Tier.NEEDED aside."""

    def has_work(self) -> bool:
        """Whether anything can still be leased, now or once the present leases are settled."""

    def skipped(self, reason: Skip) -> Iterator[Entry]: ...

    def skip_counts(self) -> dict[Skip, int]: ...

    def tally(self) -> Tally: ...

    def commit(self) -> None: ...

    def close(self) -> None: ...
