"""Numbers the records that wait for their original, and says which of them this process may send to the pipelines."""

import pickle
from collections.abc import Iterable
from typing import Any

from crawler.core.notes import Counts, Notes


class Custody:
    """For a crawl in one process, which may send on every record. Redis has a subclass."""

    def __init__(self, notes: Notes) -> None:
        self._count = Counts(notes, "held records")

    async def count(self) -> int:
        return await self._count.get()

    async def enter(self, url: str) -> int:
        """Returns the new record's number. The first is 1."""
        return await self._count.add("", 1)

    async def has_entered(self, url: str) -> bool:
        """Whether the URL's record was held once before. Never in one process: a crash undoes both fetch and record."""
        return False

    async def own_after(self, number: int) -> Iterable[int]:
        """The later records that this process must send on before it ends."""
        return range(number + 1, await self.count() + 1)

    async def claim(self, number: int) -> bool:
        """False if another process is about to send the record on."""
        return True

    def pack(self, record: object) -> bytes | None:
        """For a record of a user's own class. None if it cannot be stored."""
        try:
            return pickle.dumps(record)
        except (pickle.PicklingError, TypeError, AttributeError):
            return None

    def unpack(self, data: bytes) -> Any:
        return pickle.loads(data)
