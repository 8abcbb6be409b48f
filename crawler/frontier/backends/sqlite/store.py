"""The frontier of one machine. Everything since the last `commit` is one transaction."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from crawler.core.errors import CrawlError
from crawler.core.notes import note_key
from crawler.core.reasons import LINK_REASONS, PASSING_REASONS, Skip
from crawler.frontier.backends.sqlite.database import Database, SqliteNotes
from crawler.frontier.entry import Entry, Kind, Order, State, Tier, doubt_of
from crawler.frontier.store import Offered, Tally, Wait

_ENTRY = "key, level, referrer, kind, rule, barren_trail, skip, priority, request, rank"
_REPLACE = f"REPLACE INTO urls ({_ENTRY}, host, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
# All these rows get the first URL's host. Only a waiting URL's host is read, and one that is let in gets a new row.
_TURN_AWAY = f"INSERT OR IGNORE INTO urls ({_ENTRY}, host, state) SELECT value{', ?' * 11} FROM json_each(?)"
_HEAD = f"SELECT id, {_ENTRY} FROM urls WHERE state = {State.WAITING} AND host = ? ORDER BY rank, id LIMIT 1"
_FOR_OFFER = "state, level, barren_trail, rank, skip, leads"
_COUNTED = note_key("counted")
_BATCH = 500


class SqliteStore:
    def __init__(
        self,
        path: Path | None = None,
        *,
        page_limit: int = 0,
        order: Order = Order.BREADTH,
        on_failure: Callable[[str], CrawlError] = CrawlError,
    ) -> None:
        self._page_limit = page_limit
        self._order = order
        self._database = Database(path, on_failure)
        self._run = self._database.run
        self.notes = SqliteNotes(self._database)
        self._run("BEGIN")
        self._counted = int(self.notes.read([_COUNTED])[0] or 0)
        self._take_back_unfinished()
        self._waiting: int = self._run(f"SELECT count(*) FROM urls WHERE state = {State.WAITING}")[0][0]
        self._reserved: set[str] = set()  # The leased pages, each of which holds one page of the budget.
        self._linked: dict[str, str] = {}  # The host of each lease in Tier.LINKED.

    async def offer(self, entries: Sequence[Entry], *, overrules: bool = False) -> Offered:
        found = self._database.look_up("urls", _FOR_OFFER, [entry.key for entry in entries])
        known = {key: row for key, *row in found}
        new, closer = [], []
        for entry in entries:
            if entry.key not in known:
                new.append(entry)
            elif entry.skip is None:
                state, level, barren_trail, rank, skip, leads = known[entry.key]
                is_better_link = skip in LINK_REASONS and not (skip == Skip.BARREN_PATTERN and entry.barren_trail)
                if is_better_link or (skip and overrules):
                    new.append(entry)
                elif state != State.SKIPPED:
                    self._improve(entry, level, barren_trail, rank)
                    if leads and entry.level < level:
                        closer.append((entry, leads))
        rows = [self._row(entry, State.SKIPPED if entry.skip else State.WAITING) for entry in new]
        self._database.run_many(_REPLACE, rows)
        waiting = [entry for entry in new if entry.skip is None]
        self._waiting += len(waiting)
        return Offered(waiting, closer)

    async def turn_away(self, model: Entry, urls: Sequence[str]) -> None:
        self._run(_TURN_AWAY, (*self._row(model, State.SKIPPED)[1:], msgspec.json.encode(urls).decode()))

    async def lease(self, host: str, below: int) -> Entry | Wait:
        rows = self._run(_HEAD, (host,))
        if not rows:
            return Wait.FOR_HOST
        row_id, *row = rows[0]
        entry = Entry.from_store(*row)
        if entry.level >= below:
            return Wait.FOR_LEVEL
        if entry.tier is not Tier.NEEDED and not self.has_budget():
            return Wait.FOR_BUDGET
        if entry.tier is Tier.LISTED and host in self._linked.values():
            return Wait.FOR_HOST
        if entry.tier is Tier.LINKED:
            self._linked[entry.key] = host
        self._run("UPDATE urls SET state = ? WHERE id = ?", (int(State.LEASED), row_id))
        self._waiting -= 1
        if entry.kind is Kind.PAGE:
            self._reserved.add(entry.key)
        return entry

    def defer(self, entry: Entry) -> None:
        self._run(
            "UPDATE urls SET state = ?, rank = ? WHERE key = ?",
            (int(State.WAITING), entry.rank(self._order), entry.key),
        )
        self._waiting += 1
        self._release(entry.key)

    async def claim(self, entry: Entry) -> State:
        rows = self._run("SELECT state, level, barren_trail, rank FROM urls WHERE key = ?", (entry.key,))
        state = State(rows[0][0]) if rows else State.SKIPPED
        if state is State.SKIPPED:
            self._run(_REPLACE, self._row(entry, State.LEASED))
        elif state is State.WAITING:
            self._improve(entry, *rows[0][1:])
            self._run("UPDATE urls SET state = ? WHERE key = ?", (int(State.LEASED), entry.key))
            self._waiting -= 1
        return state

    async def states(self, keys: Sequence[str]) -> list[State | None]:
        found = dict(self._database.look_up("urls", "state", keys))
        return [State(found[key]) if key in found else None for key in keys]

    async def level(self, key: str) -> tuple[int, str | None]:
        [(level, referrer)] = self._run("SELECT level, referrer FROM urls WHERE key = ?", (key,))
        return level, referrer

    def settle(self, key: str, *, counted: bool = False, skip: Skip | None = None, leads: bytes | None = None) -> None:
        state = State.SKIPPED if skip else State.DONE
        self._run(
            "UPDATE urls SET state = ?, skip = ?, leads = ? WHERE key = ?",
            (int(state), skip and skip.value, leads, key),
        )
        self._counted += counted
        self._release(key)

    async def hosts(self) -> list[str]:
        return [host for (host,) in self._run(f"SELECT DISTINCT host FROM urls WHERE state = {State.WAITING}")]

    def lowest_level(self) -> int | None:
        return self._lowest_level(Tier.LINKED.level)

    def has_budget(self) -> bool:
        return not self._page_limit or self._counted + len(self._reserved) < self._page_limit

    def has_work(self) -> bool:
        lowest = self._lowest_level(0)
        return lowest is not None and (lowest < Tier.LINKED.level or not self._is_budget_spent())

    async def unfetched(self, *reasons: Skip) -> AsyncIterator[list[Entry]]:
        condition = _has_reason(reasons) if reasons else f"state != {State.DONE}"
        select = f"SELECT id, {_ENTRY} FROM urls WHERE id > ? AND {condition} ORDER BY id LIMIT {_BATCH}"
        last = 0
        while rows := self._run(select, (last,)):
            last = rows[-1][0]
            yield [Entry.from_store(*row[1:]) for row in rows]

    async def skip_counts(self) -> dict[Skip, int]:
        rows = self._run(f"SELECT skip, count(*) FROM urls WHERE skip NOTNULL AND kind != {Kind.SITEMAP} GROUP BY 1")
        counts = {Skip(reason): count for reason, count in rows}
        if self._is_budget_spent():
            [(left,)] = self._run(f"SELECT count(*) FROM urls WHERE state = {State.WAITING} AND kind = {Kind.PAGE}")
            counts |= {Skip.PAGE_LIMIT: left} if left else {}
        return counts

    def tally(self) -> Tally:
        return Tally(self._counted, self._waiting)

    def commit(self) -> None:
        self.notes.put(_COUNTED, str(self._counted))
        self._run("COMMIT")
        self._run("BEGIN")

    def close(self) -> None:
        """What was not committed is dropped."""
        self._database.connection.close()

    def _take_back_unfinished(self) -> None:
        self._counted -= self._run(f"SELECT count(*) FROM urls WHERE skip = '{Skip.UNSAVED}'")[0][0]
        unfinished = f"state = {State.LEASED} OR {_has_reason(PASSING_REASONS)}"
        self._run(f"UPDATE urls SET state = {State.WAITING}, skip = NULL WHERE {unfinished}")

    def _is_budget_spent(self) -> bool:
        return 0 < self._page_limit <= self._counted

    def _release(self, key: str) -> None:
        self._reserved.discard(key)
        self._linked.pop(key, None)

    def _lowest_level(self, floor: int) -> int | None:
        select = f"SELECT min(level) FROM urls WHERE state <= {State.LEASED} AND level >= ?"
        lowest: int | None = self._run(select, (floor,))[0][0]
        return lowest

    def _improve(self, entry: Entry, level: int, barren_trail: int, rank: int) -> None:
        if entry.level < level:
            self._run("UPDATE urls SET level = ?, referrer = ? WHERE key = ?", (entry.level, entry.referrer, entry.key))
        if self._order is Order.BEST:
            if (better := entry.rank(self._order)) < rank:
                self._run("UPDATE urls SET rank = ?, priority = ? WHERE key = ?", (better, entry.priority, entry.key))
        elif entry.level < level or entry.doubt < doubt_of(rank):
            self._run("UPDATE urls SET rank = ? WHERE key = ?", (entry.rank(self._order), entry.key))
        if entry.barren_trail < barren_trail:
            self._run("UPDATE urls SET barren_trail = ? WHERE key = ?", (entry.barren_trail, entry.key))

    def _row(self, entry: Entry, state: State) -> tuple[Any, ...]:
        return (
            *(entry.key, entry.level, entry.referrer, int(entry.kind), entry.rule, entry.barren_trail),
            *(entry.skip and entry.skip.value, entry.priority, entry.request),
            *(entry.rank(self._order), entry.host, int(state)),
        )


def _has_reason(reasons: Iterable[Skip]) -> str:
    return "skip IN ({})".format(", ".join(f"'{reason}'" for reason in reasons))
