"""Numbers, times and suggestions as people read them."""

import difflib
from collections.abc import Collection
from datetime import UTC, datetime


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def nearest(word: str, choices: Collection[str], *, cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(word.lower(), choices, n=1, cutoff=cutoff)), None)


def suggestion(word: str, choices: Collection[str]) -> str:
    meant = nearest(word, choices)
    return f"did you mean {meant!r}?" if meant else f"choose from {', '.join(choices)}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def duration(seconds: float) -> str:
    return _scaled(seconds * 1000, [("ms", 1000), ("s", 60), ("min", 60)], "h")


def byte_size(size: float) -> str:
    return _scaled(size, [("B", 1000), ("kB", 1000), ("MB", 1000)], "GB")


def short_count(count: float) -> str:
    return f"{count:,.0f}" if count < 10_000 else _scaled(count / 1000, [("k", 1000)], "M").replace(" ", "")


def _scaled(value: float, units: list[tuple[str, int]], largest: str) -> str:
    unit = largest
    for name, per_next in units:
        if round(value) < per_next:
            unit = name
            break
        value /= per_next
    return f"{round(value, 1 if value < 10 else 0):,g} {unit}"
