"""Back-pressure: downloads wait while too many responses are waiting for something slower."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

# Up to this size a body goes straight to memory: CONCURRENT_REQUESTS bounds how many there are.
SMALL_BODY = 2**20
# Parsing a body and passing it on take a few times its size.
_MOST_BODY_BYTES = 24 * 2**20
_FULL = 2**30  # The backlog counts in shares of this whole, so that bytes and places add up.
# What a response keeps alive beside its body: its request, its headers, its parse and its record.
_OVERHEAD = 10_000


class Backlog:
    def __init__(self, most_bytes: int) -> None:
        """With 0, no number of bytes fills it."""
        self._share_of_a_byte = _FULL / most_bytes if most_bytes else 0
        self._shares: dict[Hashable, int] = {}
        self._total = 0
        self.large_bodies = BodyMemoryLimit()  # For the downloads that were under way when it filled.

    @property
    def is_full(self) -> bool:
        return self._total >= _FULL

    def add(self, owner: Hashable, size: int) -> None:
        self._set(owner, round((size + _OVERHEAD) * self._share_of_a_byte))

    def remove(self, owner: Hashable) -> None:
        self._total -= self._shares.pop(owner, 0)
        self.large_bodies.release(owner)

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


class BodyMemoryLimit:
    """Bounds the large bodies in memory. They enter one by one, in order, while the limit is not reached.

    The last to enter may exceed it, so no body is too large. One that is inside never waits again.
    """

    def __init__(self) -> None:
        self._sizes: dict[Hashable, int] = {}
        self._total = 0
        self._first_in_line = asyncio.Lock()
        self._freed = asyncio.Event()

    def __contains__(self, owner: Hashable) -> bool:
        return owner in self._sizes

    def is_open_to(self, owner: Hashable) -> bool:
        return owner in self._sizes or not (self._total >= _MOST_BODY_BYTES or self._first_in_line.locked())

    async def wait_for_space(self, owner: Hashable) -> None:
        """Call `hold` before the next `await`."""
        if not self.is_open_to(owner):
            async with self._first_in_line:
                while self._total >= _MOST_BODY_BYTES:
                    self._freed.clear()
                    await self._freed.wait()

    def hold(self, owner: Hashable, size: int) -> None:
        self._total += size - self._sizes.get(owner, 0)
        self._sizes[owner] = size

    def release(self, owner: Hashable) -> None:
        if size := self._sizes.pop(owner, 0):
            self._total -= size
            self._freed.set()
