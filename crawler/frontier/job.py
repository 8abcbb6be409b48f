"""The crawl's store and output files, kept in step so that a job can resume after any crash.

A checkpoint is one commit that holds the frontier and the length of each output. It is taken only between
steps, and a step writes a page's records and settles it. A resume cuts each output back to its committed
length, so that every page is in it exactly once.
"""

import asyncio
import json
import logging
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from scrapy import signals
from scrapy.crawler import Crawler
from xxhash import xxh3_128_hexdigest

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.core.notes import note_key
from crawler.frontier.backends.sqlite import SqliteStore
from crawler.frontier.store import Store
from crawler.output.files import OutputFile, check_writable
from crawler.policy.traps import Stakes
from crawler.run.outcome import Outcome
from crawler.services import service

logger = logging.getLogger(__name__)

_IDENTITY, _LENGTHS, _RUNNING = note_key("identity"), note_key("output lengths"), note_key("running")
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.05, 2.0
_SHARE_OF_TIME = 0.04


class Job:
    is_shared = False

    def __init__(self, crawler: Crawler) -> None:
        options = service(crawler, Options)
        self._outcome = service(crawler, Outcome)
        self.folder = Path(crawler.settings["JOBDIR"]) if crawler.settings["JOBDIR"] else None
        self.is_durable = self.is_shared or self.folder is not None  # Whether the crawl outlives this process.
        self.goes_deepest_first = options.order == "depth"
        self.stakes = Stakes()
        self._identity = _identity(crawler, options)
        self.store = self._open_store(crawler)
        crawler.signals.connect(self.store.close, signals.engine_stopped)
        self._files: dict[str, OutputFile] = {}
        self._lengths: dict[str, int] = {}
        self._open_steps = 0
        self._is_closed = False
        self._interval = _SHORTEST_INTERVAL
        self._timer: asyncio.TimerHandle | None = None
        self._checkpoint_taken: asyncio.Event | None = None
        # Other stores commit here first, so that none is ever behind the frontier.
        self.before_commit: list[Callable[[], None]] = []
        self._resume()

    def output(self, path: Path, *, overwrite: bool) -> OutputFile:
        """A file that grows with the job. Ask for it before the crawl starts; it opens on the first write."""
        name = str(path.resolve())
        if name not in self._files:
            with self._outcome.writing(path):
                check_writable(path)
            if self._continues(name, overwrite=overwrite):
                overwrite = False
            self._files[name] = OutputFile(path, overwrite=overwrite, outcome=self._outcome)
        return self._files[name]

    def has_work(self) -> bool:
        return self.store.has_work()

    def remember(self, key: int, value: str) -> str:
        """The value that the job's first run gave for the key. Ask before the crawl starts."""
        [earlier] = self.store.notes.first([key], value)
        if self.folder and earlier is None:
            self._commit(running=True)
        return earlier or value

    @property
    def replaces_output(self) -> bool:
        return any(file.replaces_content for file in self._files.values())

    async def __aenter__(self) -> None:
        """Begin a step."""
        while self._checkpoint_taken:
            await self._checkpoint_taken.wait()
        self._open_steps += 1

    async def __aexit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._open_steps -= 1
        if self._checkpoint_taken:
            self._take_checkpoint()
        else:
            self._plan_checkpoint()

    def close(self) -> None:
        """The last checkpoint."""
        self._is_closed = True
        if self._timer:
            self._timer.cancel()
        self._checkpoint(running=False)

    def _open_store(self, crawler: Crawler) -> Store:
        if self.folder:
            with self._outcome.writing(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
        return SqliteStore(
            self.folder and self.folder / "job.db",
            page_limit=crawler.settings.getint("CLOSESPIDER_PAGECOUNT"),
            deepest_first=self.goes_deepest_first,
            on_failure=self._outcome.abort,
        )

    def _continues(self, name: str, *, overwrite: bool) -> bool:
        """Whether the job goes on from what the file holds."""
        length = _length(name)
        if length < self._lengths.get(name, 0):
            raise CrawlError(
                f"{name} has lost records since the job in {self.folder} wrote them: put the file back, "
                "name another for the rest, or remove the job folder to start again"
            )
        if not self.folder or (overwrite and name not in self._lengths):
            return False
        self._lengths[name] = length
        self._commit(running=True)
        return True

    def _plan_checkpoint(self) -> None:
        if self._timer is None and not self._is_closed:
            self._timer = asyncio.get_running_loop().call_later(self._interval, self._take_checkpoint)

    def _take_checkpoint(self) -> None:
        self._timer = None
        if self._open_steps and self.is_durable:
            # Steps overlap without end in a busy crawl, so new ones wait for the open ones to finish.
            self._checkpoint_taken = self._checkpoint_taken or asyncio.Event()
            return
        with suppress(CrawlError):  # It has stopped the crawl already.
            self._checkpoint(running=True)
        if self._checkpoint_taken:
            self._checkpoint_taken.set()
            self._checkpoint_taken = None

    def _checkpoint(self, *, running: bool) -> None:
        if self._outcome.aborted or not self._outcome.seed_fetched:
            return  # Committing nothing leaves the job as it was, ready for another try.
        started = time.monotonic()
        for commit in self.before_commit:
            commit()
        for name, file in self._files.items():
            if file.is_open:
                self._lengths[name] = file.save(durably=self.is_durable)
        if self.is_durable:
            with self._outcome.writing("the feed"):
                sys.stdout.flush()
            self._commit(running=running)
        self._interval = min(max(_SHORTEST_INTERVAL, (time.monotonic() - started) / _SHARE_OF_TIME), _LONGEST_INTERVAL)

    def _commit(self, *, running: bool) -> None:
        if self._outcome.seed_fetched:
            self.store.notes.put(_IDENTITY, json.dumps(self._identity))
        self.store.notes.put(_LENGTHS, json.dumps(self._lengths))
        self.store.notes.put(_RUNNING, "yes" if running else "")
        self.store.commit()

    def _resume(self) -> None:
        identity, lengths, was_running = self.store.notes.get([_IDENTITY, _LENGTHS, _RUNNING])
        for name, value in json.loads(identity or "{}").items():
            if self._identity.get(name) != value:
                raise CrawlError(
                    f"the job in {self.folder} belongs to a crawl with other {name}: "
                    "give the same as before, or another JOBDIR"
                )
        self._outcome.seed_fetched = identity is not None
        self._lengths = json.loads(lengths or "{}")
        for name, length in self._lengths.items():
            if was_running and _length(name) > length:
                with self._outcome.writing(name):
                    os.truncate(name, length)
        if identity:
            logger.info("Resuming the job in %s: %s pages done", self.folder, f"{self.store.tally().counted:,}")


def _identity(crawler: Crawler, options: Options) -> dict[str, object]:
    """What decides the meaning of the stored frontier, and so must not change between runs."""
    return {
        "seeds": xxh3_128_hexdigest(" ".join(sorted({seed.url for seed in options.seeds})).encode()),
        "spider name": crawler.spidercls.name,
        "scope": options.scope,
        "allow": options.allow and options.allow.pattern,
        "deny": options.deny and options.deny.pattern,
        "order": options.order,
        "text_format": options.text_format,
        "mirror and warc arguments": [bool(options.mirror), bool(options.warc)],
        "use of an index": bool(options.index),
        "DEPTH_LIMIT": crawler.settings.getint("DEPTH_LIMIT"),
    }


def _length(name: str) -> int:
    path = Path(name)
    return path.stat().st_size if path.is_file() else 0
