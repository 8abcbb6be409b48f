"""The small facts that a crawl learns, kept wherever its frontier is kept."""

from collections.abc import Sequence
from typing import Protocol

from xxhash import xxh3_64_intdigest


class Notes(Protocol):
    """Text values under 64-bit keys; `note_key` makes the keys."""

    def get(self, keys: Sequence[int]) -> list[str | None]: ...

    def put(self, key: int, value: str) -> None: ...

    def first(self, keys: Sequence[int], value: str) -> list[str | None]:
        """Put `value` under each key that has none, and return what the keys held before."""

    def add(self, key: int, amount: int) -> int:
        """Add to a counter that starts at 0, and return its new value."""


def note_key(topic: str, subject: str | bytes = "") -> int:
    data = subject if isinstance(subject, bytes) else subject.encode()
    return xxh3_64_intdigest(topic.encode() + b"\0" + data) - 2**63
