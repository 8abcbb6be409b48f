"""One worker of a shared crawl. It saves its output files, then commits their pages in Redis."""

import asyncio
import json
import logging
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from scrapy.settings import BaseSettings

from crawler.config.dialect import named
from crawler.config.identity import Identity
from crawler.core.engine import Engine
from crawler.core.errors import CrawlError
from crawler.core.notes import note_key
from crawler.core.outcome import Outcome
from crawler.core.wording import counted
from crawler.frontier.backend import SPOOL_ID_SIZE, Backend, RequestCodec
from crawler.frontier.backends.redis.connection import EVERY_HOST, FORMAT_VERSION, Connection
from crawler.frontier.backends.redis.custody import RedisCustody
from crawler.frontier.backends.redis.notes import RedisNotes, RedisRobots, field_of
from crawler.frontier.backends.redis.store import RedisStore
from crawler.frontier.backends.redis.turns import RedisTurns
from crawler.frontier.entry import Order
from crawler.frontier.hosts import HostQueue
from crawler.frontier.seen import SeenSet

logger = logging.getLogger(__name__)

_BEATS_PER_TIMEOUT = 10


class RedisBackend(Backend):
    store: RedisStore
    is_durable = True

    def __init__(
        self,
        crawl_id: str,
        settings: BaseSettings,
        identity: Identity,
        order: Order,
        codec: RequestCodec,
        seen: SeenSet,
        engine: Engine,
        outcome: Outcome,
        *,
        has_spool: bool = False,
    ) -> None:
        self._spool: Path | None = None
        self._has_spool = has_spool
        self._outcome = outcome
        self._timeout = settings.getfloat("WORKER_TIMEOUT")
        self._connection = connection = Connection(crawl_id, settings, seen, engine, outcome)
        self._files: dict[str, BinaryIO] = {}
        self.name, self.token = f"the crawl {crawl_id}", crawl_id
        self.codec = codec
        self.store = RedisStore(connection, order)
        self.notes = RedisNotes(connection)
        self.custody = RedisCustody(self.notes)
        self.turns = RedisTurns(connection)
        self.robots = RedisRobots(connection, settings.getfloat("ROBOTSTXT_EXPIRY"))
        self._join(identity)

    @property
    def has_begun(self) -> bool:
        return self._connection.status.has_begun

    def recover_file(self, path: Path, whole_length: Callable[[], int], *, overwrite: bool) -> bool:
        """A file that holds records of this crawl is never overwritten, for those pages will not come again."""
        return (path.is_file() or not path.exists()) and self._marked_length(path) is not None

    def recover_spool(self, path: Path) -> int:
        self._spool = path
        length = int(self._marked_length(path) or 0)
        if path.stat().st_size < length:
            raise CrawlError(f"{path} has lost records of {self.name}: put the file back, or remove it")
        return length

    def begin(self) -> None:
        self._connection.send("start")

    def commit(self, lengths: Mapping[str, int], *, is_last: bool) -> None:
        for name in self._files.keys() & lengths.keys():
            self.notes.put(self._mark(name), str(lengths[name]))
        self.store.commit()

    async def keep_in_touch(self, hosts: HostQueue) -> None:
        logger.info("Working on %s, through %s", self.name, self._connection.server)
        listening = asyncio.create_task(self._listen(hosts))
        try:
            await self._beat(hosts)
        finally:
            listening.cancel()

    async def finish(self) -> str | None:
        await self._connection.finish()
        return f"Pages of {self.token}, by all workers: {self.store.tally().counted:,}"

    def close(self) -> None:
        self._connection.close()
        for file in self._files.values():
            file.close()

    def _join(self, identity: Identity) -> None:
        connection = self._connection
        with connection.blocking() as client:
            memory = client.info("memory")
        if memory.get("maxmemory") != 0 and memory.get("maxmemory_policy", "").startswith("allkeys"):
            raise CrawlError(f"{connection.server} drops keys when it is full: set its maxmemory-policy to noeviction")
        # A worker that was killed has yet to write its feeds, even if the others have finished the crawl.
        terms = json.dumps(identity.of_workers, sort_keys=True), identity.page_limit, self._has_spool
        if refusal := connection.call_now("join", *terms):
            raise CrawlError(f"{self.name} {self._explain(*refusal, identity=identity)}")

    def _explain(self, cause: str, detail: Any, *, identity: Identity) -> str:
        if cause == "format":
            return f"is in format {detail}, from another release; this one reads {FORMAT_VERSION}"
        another = f"another {named('crawl_id')}"
        if cause == "finished":
            keys = f"{self._connection.prefix}*"
            return f"has finished, with {counted(detail, 'page')}: give {another}, or remove the keys {keys}"
        names = ", ".join(identity.conflicts_with_workers(json.loads(detail)))
        return f"was begun with other {names}: give the same as its other workers, or {another}"

    def _marked_length(self, path: Path) -> Any:
        """How much of the file the crawl has committed. None unless the file belongs to the crawl."""
        with self._outcome.writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._files[str(path)] = file = path.open("ab")  # While it is open, no other file gets its inode.
            if path == self._spool:  # It is known by its first bytes, and Windows could not remove it while open.
                file.close()
        with self._connection.blocking() as client:
            return client.hget(f"{self._connection.prefix}notes", field_of(self._mark(str(path))))

    def _mark(self, name: str) -> int:
        """The note which says that this very file holds records of the crawl, and up to which length."""
        if name == str(self._spool):
            with self._outcome.writing(name), Path(name).open("rb") as spool:
                return note_key("spool", spool.read(SPOOL_ID_SIZE))
        return note_key("output", f"{name} {os.fstat(self._files[name].fileno()).st_ino}")

    async def _listen(self, hosts: HostQueue) -> None:
        with suppress(CrawlError):  # It has stopped the crawl already.
            async for names in self._connection.news():
                hosts.wake(await self.store.hosts() if EVERY_HOST in names else names)

    async def _beat(self, hosts: HostQueue) -> None:
        """Call Redis regularly, so that this worker counts as alive, and take over from those that have stopped."""
        connection, counted_before = self._connection, None
        while True:
            await asyncio.sleep(self._timeout / _BEATS_PER_TIMEOUT)
            await connection.call("is_started")  # An outage is waited out here, not in the next call.
            # After an outage the others need time to show that they live.
            is_settled = time.monotonic() > connection.back_since + self._timeout / 2
            if is_settled and (dead := await connection.call("dismiss_dead")):
                logger.warning("Taking over from %s", counted(dead, "silent worker"))
            if counted_before == connection.status.counted:  # The subscription may have died without an error.
                hosts.wake(await self.store.hosts())
            counted_before = connection.status.counted
