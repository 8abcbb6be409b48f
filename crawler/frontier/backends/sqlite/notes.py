"""The notes of a job. They are committed with its frontier."""

from collections.abc import Sequence

from crawler.frontier.backends.sqlite.database import Database


class SqliteNotes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, keys: Sequence[int]) -> list[str | None]:
        found = dict(self._database.among("SELECT key, value FROM notes WHERE key IN", keys))
        return [found.get(key) for key in keys]

    async def get(self, keys: Sequence[int]) -> list[str | None]:
        return self.read(keys)

    def put(self, key: int, value: str) -> None:
        self._database.run("REPLACE INTO notes VALUES (?, ?)", (key, value))

    async def first(self, keys: Sequence[int], value: str) -> list[str | None]:
        # Most keys are new, and then one statement does it.
        rows = [(key, value) for key in keys]
        if len(keys) == 1 and self._database.run_many("INSERT OR IGNORE INTO notes VALUES (?, ?)", rows):
            return [None]
        held = self.read(keys)
        new = [row for row, old in zip(rows, held, strict=True) if old is None]
        self._database.run_many("INSERT OR IGNORE INTO notes VALUES (?, ?)", new)
        return held

    async def add(self, key: int, amount: int) -> int:
        [held] = await self.first([key], str(amount))
        if held is not None:
            self.put(key, str(int(held) + amount))
        return int(held or 0) + amount
