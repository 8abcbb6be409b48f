"""A job that resumes after any crash.

A commit holds the frontier and the length of each output. A resume cuts each output back to its committed length,
so that every page is in it exactly once.
"""

import json
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from uuid import uuid4

from crawler.config.dialect import named
from crawler.config.identity import Identity
from crawler.core.errors import CrawlError
from crawler.core.files import length_of
from crawler.core.notes import note_key
from crawler.core.outcome import Outcome
from crawler.frontier.backend import Backend, RequestCodec
from crawler.frontier.backends.sqlite.database import SqliteNotes
from crawler.frontier.backends.sqlite.store import SqliteStore
from crawler.frontier.custody import Custody
from crawler.frontier.entry import Order
from crawler.frontier.hosts import HostQueue, Turns
from crawler.frontier.robots_cache import SharedRobots

logger = logging.getLogger(__name__)

_IDENTITY, _LENGTHS, _RUNNING, _TOKEN = map(note_key, ("identity", "output lengths", "running", "index token"))
_SPOOL_LENGTH = note_key("spool length")


class SqliteBackend(Backend):
    store: SqliteStore
    notes: SqliteNotes
    has_begun = False

    def __init__(
        self, folder: Path | None, identity: Identity, order: Order, codec: RequestCodec, outcome: Outcome
    ) -> None:
        if folder:
            with outcome.writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
        self._identity = identity
        self._outcome = outcome
        self._spool = ""
        self.name = f"the job in {folder}"
        self.is_durable = folder is not None
        self.store = SqliteStore(
            folder and folder / "job.db", page_limit=identity.page_limit, order=order, on_failure=outcome.abort
        )
        self.notes = self.store.notes
        self.custody = Custody(self.notes)
        self.codec = codec
        self.turns, self.robots = Turns(), SharedRobots()
        begun_with, lengths, was_running, token = self.notes.read([_IDENTITY, _LENGTHS, _RUNNING, _TOKEN])
        self.has_begun = begun_with is not None
        self.token = token or uuid4().hex
        self._lengths: dict[str, int] = json.loads(lengths or "{}")
        try:
            self._resume(begun_with, was_running=bool(was_running))
        except CrawlError:
            self.close()
            raise

    def recover_file(self, path: Path, whole_length: Callable[[], int], *, overwrite: bool) -> bool:
        name = str(path)
        self._check_length(path, self._lengths.get(name, 0))
        if not self.is_durable or (overwrite and name not in self._lengths):
            return False
        self._lengths[name] = whole_length()
        self._save(is_running=True)
        return True

    def recover_spool(self, path: Path) -> int:
        self._spool = str(path)
        length = int(self.notes.read([_SPOOL_LENGTH])[0] or 0)
        self._check_length(path, length)
        return length

    def begin(self) -> None:
        self.has_begun = True

    def commit(self, lengths: Mapping[str, int], *, is_last: bool) -> None:
        self._lengths |= lengths
        if self._spool in lengths:  # Not under its path, since the job's folder may move.
            self.notes.put(_SPOOL_LENGTH, str(self._lengths.pop(self._spool)))
        self.notes.put(_IDENTITY, json.dumps(self._identity.of_job))
        self._save(is_running=not is_last)

    async def keep_in_touch(self, hosts: HostQueue) -> None:
        """There are no other workers."""

    async def finish(self) -> str | None:
        return None

    def close(self) -> None:
        self.store.close()

    def _resume(self, begun_with: str | None, *, was_running: bool) -> None:
        if begun_with and (conflicts := self._identity.conflicts_with_job(json.loads(begun_with))):
            raise CrawlError(
                f"{self.name} belongs to a crawl that differs in {', '.join(conflicts)}: "
                f"give the same as before, or another {named('job')}"
            )
        for name, length in self._lengths.items():
            if was_running and length_of(Path(name)) > length:
                with self._outcome.writing(name):
                    os.truncate(name, length)
        self.notes.put(_TOKEN, self.token)
        self._save(is_running=False)
        if begun_with:
            logger.info("Resuming %s: %s pages done", self.name, f"{self.store.tally().counted:,}")

    def _check_length(self, path: Path, committed: int) -> None:
        if length_of(path) < committed:
            raise CrawlError(
                f"{path} has lost records since {self.name} wrote them: put the file back, "
                "name another for the rest, or remove the job folder to start again"
            )

    def _save(self, *, is_running: bool) -> None:
        if self.is_durable:
            self.notes.put(_LENGTHS, json.dumps(self._lengths))
            self.notes.put(_RUNNING, "yes" if is_running else "")
            self.store.commit()
