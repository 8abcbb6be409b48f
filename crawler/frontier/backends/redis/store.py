"""The frontier of many workers. A worker's leases, and what it settles, are its own until it commits."""

import json
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from crawler.core import wording
from crawler.core.errors import CrawlError
from crawler.core.notes import Notes
from crawler.core.reasons import Skip
from crawler.frontier.backends.redis.link import FORMAT_VERSION, Link
from crawler.frontier.entry import Entry, Kind, State, split_level
from crawler.frontier.store import Offered, Tally
from crawler.policy.traps import Stakes

_RANK_OFFSET = 2**48  # Ranks are compared as text, so none may be negative.
_details = msgspec.json.Decoder(tuple[int, int, bytes | None])


class _Notes:
    """The keys travel as text, since a Lua number cannot hold 64 bits."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def get(self, keys: Sequence[int]) -> list[str | None]:
        return list(self._link.call("get_notes", list(map(_hex, keys)))) if keys else []

    def put(self, key: int, value: str) -> None:
        self._link.send("put_note", _hex(key), value)

    def first(self, keys: Sequence[int], value: str) -> list[str | None]:
        return list(self._link.call("first_notes", list(map(_hex, keys)), value)) if keys else []

    def add(self, key: int, amount: int) -> int:
        return int(self._link.call("add_to_note", _hex(key), amount))


class SharedStakes(Stakes):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def count(self, name: str) -> int:
        return int(self._link.call("count_stakes", name))

    def add(self, name: str, amount: int) -> None:
        super().add(name, amount)
        self._link.send("set_stakes", name, super().count(name))


class RedisStore:
    def __init__(
        self, link: Link, identity: Mapping[str, object], *, page_limit: int = 0, deepest_first: bool = False
    ) -> None:
        """Join the crawl, or begin it. Raises CrawlError if it has another identity, or has finished."""
        self._link = link
        self._deepest_first = deepest_first
        self._leased: dict[str, Entry] = {}
        self._settled: list[str] = []
        self.notes: Notes = _Notes(link)
        self.on_settle: Callable[[], None] = lambda: None
        if link.may_evict():
            raise CrawlError(f"{link.server} drops keys when it is full: set its maxmemory-policy to noeviction")
        if refusal := link.call("join", json.dumps(identity, sort_keys=True), page_limit):
            raise CrawlError(f"the crawl {link.crawl_id} {self._explain(*refusal, identity=identity)}")

    def offer(self, entries: Sequence[Entry]) -> Offered:
        waiting, closer = self._link.call("offer", list(map(self._offer, entries))) if entries else ((), ())
        return Offered([entries[at] for at in waiting], [(entries[at], b64decode(leads)) for at, leads in closer])

    def lease(self, host: str, below: int) -> Entry | None:
        offer = self._link.call("lease", host, below)
        if not offer:
            return None
        entry = _entry(*offer)
        self._leased[entry.key] = entry
        return entry

    def claim(self, entry: Entry) -> State:
        state = State(self._link.call("claim", self._offer(entry)))
        if state in {State.WAITING, State.SKIPPED}:
            self._leased[entry.key] = entry
        return state

    def level(self, key: str) -> tuple[int, str | None]:
        if known := self._link.call("level", key):
            return known[0], known[1] or None
        entry = self._leased[key]  # Redis has come back from a time before the URL was found.
        return entry.level, entry.referrer

    def settle(self, key: str, *, counted: bool = False, skip: Skip | None = None, leads: bytes | None = None) -> None:
        self.on_settle()
        self._leased.pop(key, None)
        self._settled.append(key)
        self._link.send("settle", key, counted, skip or "", leads or "")

    def hosts(self) -> list[str]:
        return list(self._link.call("hosts"))

    def lowest_level(self) -> int | None:
        lowest = self._link.call("lowest_level")
        return int(lowest) if lowest else None

    def has_work(self) -> bool:
        return bool(self._link.call("has_work"))

    def skipped(self, reason: Skip) -> Iterator[Entry]:
        cursor = None
        while cursor != "0":
            cursor, offers = self._link.call("skipped", reason, cursor or "0")
            yield from (_entry(*offer) for offer in offers)

    def skip_counts(self) -> dict[Skip, int]:
        flat, past_the_limit = self._link.call("skip_counts")
        counts = {Skip(reason): int(count) for reason, count in zip(flat[::2], flat[1::2], strict=True)}
        return counts | ({Skip.PAGE_LIMIT: past_the_limit} if past_the_limit else {})

    def tally(self) -> Tally:
        return Tally(*self._link.call("tally"))

    def commit(self) -> None:
        settled, self._settled = self._settled, []
        self._link.call("commit", settled)

    def close(self) -> None:
        """What was not committed goes to the other workers."""
        self._link.close()

    def _offer(self, entry: Entry) -> tuple[Any, ...]:
        details = msgspec.json.encode((entry.rule, entry.priority, entry.request)).decode()
        rank = entry.rank(deepest_first=self._deepest_first) + _RANK_OFFSET
        return (
            *(entry.key, entry.level, entry.referrer or "", entry.barren_trail, entry.skip or "", entry.kind),
            *(details, entry.host, f"{rank:013x}"),
        )

    def _explain(self, cause: str, detail: Any, *, identity: Mapping[str, object]) -> str:
        if cause == "format":
            return f"is in format {detail}, from another release; this one reads {FORMAT_VERSION}"
        if cause == "finished":
            pages = wording.counted(detail, "page")
            return f"has finished, with {pages}: give another crawl_id, or remove the keys {self._link.prefix}*"
        known = json.loads(detail)
        names = (name for name in {**known, **identity} if known.get(name) != identity.get(name))
        return f"was begun with other {', '.join(names)}: give the same as its other workers, or another crawl_id"


def _entry(key: str, level: int, referrer: str, barren_trail: int, skip: str, kind: int, details: str) -> Entry:
    url, _, tag = key.partition(" ")
    tier, depth = split_level(level)
    rule, priority, request = _details.decode(details)
    reason = Skip(skip) if skip else None
    return Entry(url, depth, referrer or None, tier, Kind(kind), rule, barren_trail, reason, priority, tag, request)


def _hex(key: int) -> str:
    return f"{key % 2**64:x}"
