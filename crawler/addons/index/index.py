"""Opens and locks the index for a crawl, and passes batches of rows to the thread that writes them."""

import asyncio
import sqlite3
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from scrapy.settings import BaseSettings

from crawler.addons.index.reader import Reader
from crawler.addons.index.recipe import recipe_of
from crawler.addons.index.writer import Batch, Writer, as_json, exists
from crawler.config.options import Options
from crawler.core.database import real_cause
from crawler.core.errors import CrawlError
from crawler.core.files import check_writable
from crawler.core.locks import Lock
from crawler.core.outcome import Outcome
from crawler.frontier.backend import Backend
from crawler.items import timestamp

# Larger batches save no work, and the crawl's end must wait for the last one.
_BATCH_PAGES, _BATCH_CHARACTERS, _BATCH_SECONDS = 500, 1_000_000, 1.0
_MOST_BATCHES_WAITING = 6


class Index:
    def __init__(
        self,
        options: Options,
        settings: BaseSettings,
        agent: str,
        backend: Backend,
        outcome: Outcome,
        *,
        is_link_check: bool,
    ) -> None:
        assert options.index is not None
        self.path = options.index
        self.articles = options.articles
        self._outcome = outcome
        real_path = self.path.resolve()
        with self._outcome.writing(self.path):
            check_writable(self.path)
            self.is_new = not exists(self.path)
            self.reader = Reader(None if self.is_new else self.path, self._outcome.abort)
            self._lock = Lock(self.path)
        self._job = backend.name
        token = backend.token
        number = self.reader.crawl_number(token)
        self._knows_job = number is not None
        self.crawl = number or self.reader.last_crawl_number() + 1
        self.started_at = timestamp(datetime.now(UTC))
        self.seeds = as_json(sorted({seed.url for seed in options.seeds}))
        self.recipe = recipe_of(options, agent)
        self.batch = Batch()
        self.has_news = False  # Whether to write even though no seed was fetched.
        row = {"id": self.crawl, "token": token, "started_at": self.started_at, "seeds": self.seeds}
        row["options"] = as_json(_options(options, settings) | ({"is_link_check": True} if is_link_check else {}))
        self.writer = Writer(real_path, row, settings.getint("INDEX_VERSIONS"), durably=backend.is_durable)
        self._thread = ThreadPoolExecutor(1, "index")
        self._writes: deque[Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._failure: Exception | None = None

    def check_job(self) -> None:
        if not self._knows_job:
            raise CrawlError(
                f"{self.path} is not the index that {self._job} began: "
                "put the file back, or remove the job folder to start again"
            )

    def begin(self) -> None:
        """Upgrade an index that exists, before any page is looked up in it, and add this crawl's row.

        Without that row, readers would take the crawl before for the last one if this one fails or is killed.
        """
        if not self._outcome.aborted:
            self._attempt(self.writer.write, Batch())
            self._send_late()

    def keep_only_failures(self) -> None:
        """For when no seed has worked. The failures of known pages are written, but not a mistyped seed's record."""
        if not (self.is_new or self.has_news):
            self.batch = Batch(events=self.batch.events, failures=self.batch.failures)
            self.has_news = True

    @property
    def may_write(self) -> bool:
        return (self._outcome.seed_fetched or self.has_news) and not self._outcome.aborted

    async def send_if_due(self) -> None:
        """Call this after adding to `batch`. It holds the crawl back while the writer is behind."""
        batch = self.batch
        if len(batch.pages) + len(batch.failures) >= _BATCH_PAGES or batch.characters >= _BATCH_CHARACTERS:
            await self.send(_MOST_BATCHES_WAITING)
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._send_late)

    async def send(self, backlog: int = 0) -> None:
        """Hand the batch over, and wait until no more than `backlog` are unwritten."""
        self._send()
        if len(self._writes) > backlog:
            await asyncio.shield(asyncio.wrap_future(self._writes[-1 - backlog]))
        self._check()

    def commit(self) -> None:
        """Block until everything is in the file."""
        self._send()
        if self._writes:
            self._writes[-1].result()
        self._check()

    def run(self, write: Callable[..., None], *arguments: Any) -> None:
        """Queue one of the writer's methods."""
        if self.may_write:
            self._writes.append(self._thread.submit(self._attempt, write, *arguments))

    def _attempt(self, write: Callable[..., None], *arguments: Any) -> None:
        try:
            if self._failure is None:
                write(*arguments)
        except (sqlite3.Error, OSError, ValueError, CrawlError) as error:
            self._failure = real_cause(error, self.path)

    def _send(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self.may_write:
            self.run(self.writer.write, self.batch)
            self.batch = Batch()

    def _send_late(self) -> None:
        with suppress(CrawlError):  # It has stopped the crawl already.
            self._send()
            self._check()

    def _check(self) -> None:
        while self._writes and self._writes[0].done():
            self._writes.popleft().result()
            self.reader.forget()
        if self._failure:
            cause = getattr(self._failure, "strerror", None) or self._failure
            raise self._outcome.abort(f"cannot write {self.path}: {cause}")

    def close(self) -> None:
        self._thread.shutdown()
        self.writer.close()
        self.reader.close()
        self._lock.release()


def _options(options: Options, settings: BaseSettings) -> dict[str, Any]:
    """Listed by name, so that no credential can slip in."""
    arguments = ("scope", "order", "text_format", "sitemaps", "render", "revisit_after")
    return {
        **{name: getattr(options, name) for name in arguments},
        "language": options.language and sorted(options.language),
        "allow": options.allow and options.allow.pattern,
        "deny": options.deny and options.deny.pattern,
        "force": options.force and options.force.pattern,
        **{name: settings.getint(name) for name in ("CLOSESPIDER_PAGECOUNT", "DEPTH_LIMIT", "URLLENGTH_LIMIT")},
        **{name: settings.getbool(name) for name in ("NOFOLLOW_OBEY", "ROBOTSTXT_OBEY", "TRAPS_ENABLED")},
    }
