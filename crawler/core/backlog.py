"""Back-pressure: downloads wait while too many responses are waiting for something slower."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

_FULL = 2**30
# What a response keeps alive beside its body: its request, its headers, its parse and its record.
_OVERHEAD = 10_000


class Backlog:
    def __init__(self, most_bytes: int) -> None:
        """With 0, no number of bytes fills it."""
        self._share_of_a_byte = _FULL / most_bytes if most_bytes else 0
        self._shares: dict[Hashable, int] = {}
        self._total = 0

    @property
    def is_full(self) -> bool:
        return self._total >= _FULL

    def add(self, owner: Hashable, size: int) -> None:
        self._set(owner, round((size + _OVERHEAD) * self._share_of_a_byte))

    def remove(self, owner: Hashable) -> None:
        self._total -= self._shares.pop(owner, 0)

    @contextmanager
    def holding_one_of(self, places: int) -> Iterator[None]:
        """For work that is slow whatever its size: this many at once fill the backlog."""
        self._set(owner := object(), _FULL // places + 1)
        try:
            yield
        finally:
            self.remove(owner)

    def _set(self, owner: Hashable, share: int) -> None:
        self._total += share - self._shares.get(owner, 0)
        self._shares[owner] = share
