"""Commits the sinks and the frontier together, as often as that costs little time."""

import asyncio
import time

from crawler.core.outcome import Outcome
from crawler.duplicates.held_records import HeldRecords
from crawler.frontier.backend import Backend
from crawler.output.sinks import Sinks

_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.05, 2.0
_SHARE_OF_TIME = 0.04


class Checkpoints:
    def __init__(self, backend: Backend, sinks: Sinks, held: HeldRecords, outcome: Outcome) -> None:
        self._backend = backend
        self._sinks = sinks
        self._held = held
        self._outcome = outcome
        self._is_due = False

    def note_change(self) -> None:
        self._is_due = True

    async def keep_taking(self) -> None:
        while True:
            started = time.monotonic()
            if self._is_due or self._held.needs_checkpoint or not self._sinks.has_begun:
                await self.take()
            interval = (time.monotonic() - started) / _SHARE_OF_TIME
            await asyncio.sleep(min(max(interval, _SHORTEST_INTERVAL), _LONGEST_INTERVAL))

    async def take(self, *, is_last: bool = False) -> None:
        """Before a seed has been fetched nothing is committed, which leaves a job ready for another try."""
        if self._backend.has_begun and not self._outcome.aborted:  # In an earlier run, or through another worker.
            await self._sinks.begin()
        async with self._sinks.lock:
            if self._sinks.has_begun and not self._outcome.aborted:
                self._is_due = False
                lengths = self._sinks.commit()
                self._held.forget_sent()
                self._backend.commit(lengths, is_last=is_last)
