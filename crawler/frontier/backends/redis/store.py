"""The frontier of many workers. A worker's leases, and what it settles, are its own until it commits."""

from base64 import b64decode
from collections.abc import AsyncIterator, Sequence
from typing import Any

import msgspec

from crawler.core.reasons import Skip
from crawler.frontier.backends.redis.connection import Connection
from crawler.frontier.entry import Entry, Order, State
from crawler.frontier.store import Offered, Tally, Wait

_RANK_OFFSET = 2**48  # Ranks are compared as text, so none may be negative.
_details = msgspec.json.Decoder(tuple[int, int, bytes | None])


class RedisStore:
    def __init__(self, connection: Connection, order: Order) -> None:
        self._connection = connection
        self._order = order
        self._leased: dict[str, Entry] = {}
        self._settled: list[str] = []

    async def offer(self, entries: Sequence[Entry], *, overrules: bool = False) -> Offered:
        if not entries:
            return Offered([], [])
        offers = list(map(self._offer, entries))
        waiting, closer = await self._connection.call("offer", offers, overrules, self._order is Order.BEST)
        return Offered([entries[at] for at in waiting], [(entries[at], b64decode(leads)) for at, leads in closer])

    async def turn_away(self, model: Entry, urls: Sequence[str]) -> None:
        await self.offer([msgspec.structs.replace(model, url=url) for url in urls])

    async def lease(self, host: str, below: int) -> Entry | Wait:
        reply = await self._connection.call("lease", host, below)
        if isinstance(reply, int):
            return Wait(reply)
        entry = _entry(*reply)
        self._leased[entry.key] = entry
        return entry

    def defer(self, entry: Entry) -> None:
        del self._leased[entry.key]
        self._connection.send("defer", entry.key, self._rank(entry))

    async def claim(self, entry: Entry) -> State:
        state = State(await self._connection.call("claim", self._offer(entry)))
        if state in {State.WAITING, State.SKIPPED}:
            self._leased[entry.key] = entry
        return state

    async def states(self, keys: Sequence[str]) -> list[State | None]:
        states = await self._connection.call("states", list(keys)) if keys else []
        return [None if state < 0 else State(state) for state in states]

    async def level(self, key: str) -> tuple[int, str | None]:
        if known := await self._connection.call("level", key):
            return known[0], known[1] or None
        entry = self._leased[key]  # Redis has come back from a time before the URL was found.
        return entry.level, entry.referrer

    def settle(self, key: str, *, counted: bool = False, skip: Skip | None = None, leads: bytes | None = None) -> None:
        self._leased.pop(key, None)
        self._settled.append(key)
        self._connection.send("settle", key, counted, skip or "", leads or "")

    async def hosts(self) -> list[str]:
        return list(await self._connection.call("hosts"))

    def lowest_level(self) -> int | None:
        return self._connection.status.lowest_level or None

    def has_budget(self) -> bool:
        return self._connection.status.has_budget

    def has_work(self) -> bool:
        return self._connection.status.has_work or self._connection.is_busy

    async def unfetched(self, *reasons: Skip) -> AsyncIterator[list[Entry]]:
        cursor = None
        while cursor != "0":
            cursor, offers = await self._connection.call("unfetched", dict.fromkeys(reasons, True), cursor or "0")
            yield [_entry(*offer) for offer in offers]

    async def skip_counts(self) -> dict[Skip, int]:
        flat, past_the_limit = await self._connection.call("skip_counts")
        counts = {Skip(reason): int(count) for reason, count in zip(flat[::2], flat[1::2], strict=True)}
        return counts | ({Skip.PAGE_LIMIT: past_the_limit} if past_the_limit else {})

    def tally(self) -> Tally:
        return Tally(self._connection.status.counted, self._connection.status.waiting)

    def commit(self) -> None:
        settled, self._settled = self._settled, []
        self._connection.send("commit", settled)

    def _offer(self, entry: Entry) -> tuple[Any, ...]:
        details = msgspec.json.encode((entry.rule, entry.priority, entry.request)).decode()
        return (
            *(entry.key, entry.level, entry.referrer or "", entry.barren_trail, entry.skip or "", entry.kind),
            *(details, entry.host, self._rank(entry)),
        )

    def _rank(self, entry: Entry) -> str:
        return f"{entry.rank(self._order) + _RANK_OFFSET:013x}"


def _entry(
    key: str, level: int, referrer: str, barren_trail: int, skip: str, kind: int, details: str, host: str, rank: str
) -> Entry:
    """From a row of lua/frontier.lua."""
    rule, priority, request = _details.decode(details)
    return Entry.from_store(
        key, level, referrer, kind, rule, barren_trail, skip, priority, request, int(rank, 16) - _RANK_OFFSET
    )
