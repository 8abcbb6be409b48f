"""The small facts that a crawl learns, kept wherever its frontier is kept.

Each part that learns something declares its own `Facts` or `Counts`, under a topic that no other part uses. The topics
are part of the stored format.
"""

from collections.abc import Sequence
from typing import Protocol

from xxhash import xxh3_64_intdigest


class Notes(Protocol):
    """Text under 64-bit keys. Calls take effect in the order in which they are made."""

    async def get(self, keys: Sequence[int]) -> list[str | None]: ...

    def put(self, key: int, value: str) -> None: ...

    async def first(self, keys: Sequence[int], value: str) -> list[str | None]:
        """Put `value` under each key that has none, and return what the keys held before."""

    async def add(self, key: int, amount: int) -> int:
        """Add to a counter that starts at 0, and return its new value."""


def note_key(topic: str, subject: str | bytes = "") -> int:
    data = subject if isinstance(subject, bytes) else subject.encode()
    return xxh3_64_intdigest(topic.encode() + b"\0" + data) - 2**63


class Facts:
    """A text for each subject."""

    def __init__(self, notes: Notes, topic: str) -> None:
        self._notes = notes
        self._topic = topic

    async def get(self, subject: str = "") -> str | None:
        return (await self._notes.get([note_key(self._topic, subject)]))[0]

    def put(self, subject: str, value: str) -> None:
        self._notes.put(note_key(self._topic, subject), value)

    async def first(self, subject: str, value: str) -> str | None:
        """Put the value unless the subject has one, and return the one that it had."""
        return (await self._notes.first([note_key(self._topic, subject)], value))[0]

    async def first_of_each(self, subjects: Sequence[str], value: str) -> list[str | None]:
        return await self._notes.first([note_key(self._topic, subject) for subject in subjects], value)


class Counts:
    """A whole number for each subject, 0 at first."""

    def __init__(self, notes: Notes, topic: str) -> None:
        self._notes = notes
        self._topic = topic

    async def get(self, subject: str = "") -> int:
        return int((await self._notes.get([note_key(self._topic, subject)]))[0] or 0)

    def put(self, subject: str, count: int) -> None:
        self._notes.put(note_key(self._topic, subject), str(count))

    async def add(self, subject: str, amount: int) -> int:
        return await self._notes.add(note_key(self._topic, subject), amount)
