"""A worker's connection to its crawl in Redis. Every operation is a function of the one script in lua/.

Calls that are made while a batch is on its way go out together in the next, so many pages share each round trip.
A batch is one numbered run of the script, not a pipeline: Redis must be able to tell that one has been lost.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any, NamedTuple
from uuid import uuid4

import msgspec
import redis
import redis.asyncio
import redis.asyncio.retry
from redis.backoff import NoBackoff
from redis.retry import Retry
from scrapy.settings import BaseSettings

from crawler.core.engine import Engine
from crawler.core.errors import CrawlError
from crawler.core.outcome import Outcome
from crawler.core.reasons import LINK_REASONS, PASSING_REASONS, Skip
from crawler.frontier.entry import Kind, State, Tier
from crawler.frontier.seen import SeenSet
from crawler.frontier.store import Wait

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
EVERY_HOST = "*"
_SCRIPT_PARTS = ("base", "frontier", "notes", "turns", "workers")
_RECONNECT_PAUSE = 0.25
# With many hosts in hand, no one of them sets the crawl's speed, so a batch may wait a moment to fill.
_MANY_HOSTS, _FULL_BATCH, _LONGEST_FILL = 12, 32, 0.025
# A server is read-only during a failover.
_OUTAGES = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)


class Status(NamedTuple):
    """The crawl as a whole. Every reply ends with it."""

    counted: int = 0
    waiting: int = 0
    lowest_level: int = 0  # 0 if there is none.
    has_budget: bool = True
    has_work: bool = True
    has_begun: bool = False


def microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


class Connection:
    def __init__(self, crawl_id: str, settings: BaseSettings, seen: SeenSet, engine: Engine, outcome: Outcome) -> None:
        self._seen = seen
        self._engine = engine
        self._outcome = outcome
        self._blocking, self._client, address = _clients(settings["REDIS_URL"])
        self._script = self._client.register_script(_script())
        self._crawl_id = crawl_id
        self.prefix = f"site-crawler:{crawl_id}:"
        self.server = f"Redis at {address}"  # Never the URL, which may hold a password.
        self._timeout = microseconds(settings.getfloat("WORKER_TIMEOUT"))
        self._outage_limit = settings.getfloat("REDIS_OUTAGE_LIMIT")
        self._name = uuid4().hex[:12]
        self._batches = 0
        self._queued: list[tuple[Any, ...]] = []
        self._results: dict[int, asyncio.Future[Any]] = {}  # By the place of their call in the queue.
        self._sending: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._is_full = asyncio.Event()
        self._recent_hosts: deque[str] = deque(maxlen=4 * _MANY_HOSTS)
        self.status = Status()
        self._restarts = 0  # How often Redis and this worker have disagreed on what the worker holds.
        self.back_since = float("-inf")  # The end of the last outage.

    @property
    def is_busy(self) -> bool:
        return self._sending is not None

    def send(self, operation: str, *arguments: Any) -> None:
        """For an operation with no result."""
        if not self._failure:
            self._queued.append((operation, *arguments))
            if len(self._queued) >= _FULL_BATCH:
                self._is_full.set()
            self._sending = self._sending or asyncio.create_task(self._send_batches())

    def note_host(self, name: str) -> None:
        self._recent_hosts.append(name)

    async def call(self, operation: str, *arguments: Any) -> Any:
        if self._failure:
            raise CrawlError(self._failure)
        result = self._results[len(self._queued)] = asyncio.get_running_loop().create_future()
        self.send(operation, *arguments)
        return await result

    @contextmanager
    def blocking(self) -> Iterator[redis.Redis]:
        """A client for the start and the end, when no event loop runs."""
        try:
            yield self._blocking
        except redis.RedisError as error:
            raise CrawlError(f"cannot use {self.server}: {error}") from None

    def call_now(self, operation: str, *arguments: Any) -> Any:
        """An operation that blocks, for joining and leaving."""
        with self.blocking() as client:
            reply = client.register_script(_script())([self.prefix], self._arguments([(operation, *arguments)]))
        return (self._read(reply) or [None])[0]

    async def news(self) -> AsyncIterator[list[str]]:
        """The hosts that are worth a new look; all of them whenever some news may have been missed."""
        while True:
            with suppress(redis.RedisError, OSError):
                async with self._client.pubsub() as channels:
                    await channels.subscribe(f"{self.prefix}news", f"{self.prefix}news:{self._name}")
                    while True:
                        if message := await channels.get_message(timeout=60):
                            yield message["data"].decode().split() if message["type"] == "message" else [EVERY_HOST]
            await asyncio.sleep(_RECONNECT_PAUSE)

    async def finish(self) -> None:
        if self._sending:
            await self._sending
        await self._disconnect()

    def close(self) -> None:
        """Leave the crawl if Redis answers at once; if not, the others will find this worker gone."""
        if self._batches and not self._failure:
            with suppress(CrawlError):
                self.call_now("leave")
        self._failure = "the worker has left the crawl"
        self._blocking.close()

    async def _send_batches(self) -> None:
        waiting: dict[int, asyncio.Future[Any]] = {}
        try:
            while self._queued:
                await self._let_batch_fill()
                calls, waiting, self._queued, self._results = self._queued, self._results, [], {}
                self._is_full.clear()
                results = None
                while results is None:
                    results = self._read(await self._run_through_outages(self._arguments(calls)))
                for place, result in waiting.items():
                    if not result.cancelled():
                        result.set_result(results[place])
                self._engine.wake()
                await asyncio.sleep(0)  # Those who have their answers may add to the next batch.
        except CrawlError as error:
            self._failure = str(self._outcome.abort(str(error)))
            for result in (*waiting.values(), *self._results.values()):
                if not result.done():
                    result.set_exception(CrawlError(self._failure))
        finally:
            self._sending = None
            self._engine.wake()

    async def _let_batch_fill(self) -> None:
        if not self._is_full.is_set() and len(set(self._recent_hosts)) >= _MANY_HOSTS:
            timer = asyncio.get_running_loop().call_later(_LONGEST_FILL, self._is_full.set)
            await self._is_full.wait()
            timer.cancel()

    def _arguments(self, calls: list[tuple[Any, ...]]) -> tuple[Any, ...]:
        self._batches += 1
        worker = f"{self._name}.{self._restarts}"
        return worker, self._batches, self._timeout, msgspec.json.encode(calls)

    def _read(self, reply: bytes) -> list[Any] | None:
        """Each call's result; None if the calls must be made again."""
        verdict, *rest = msgspec.msgpack.decode(reply)
        if verdict == "gone":
            raise CrawlError(f"{self.server} has lost the crawl {self._crawl_id}: was it removed, or never saved?")
        if verdict == "out of step":
            logger.warning("Out of step with %s: the pages in hand will be fetched again", self.server)
            self._seen.forget()  # Redis may have lost those URLs.
            self._restarts, self._batches = self._restarts + 1, 0
            return None
        self.status = Status(*rest[1])
        return list(rest[0])

    async def _run_through_outages(self, arguments: tuple[Any, ...]) -> bytes:
        lost_at = None
        while True:
            try:
                if lost_at:  # After a failover the name may lead to another server.
                    await self._disconnect()
                reply: bytes = await self._script([self.prefix], arguments)
                break
            except redis.RedisError as error:
                has_time = lost_at is None or time.monotonic() < lost_at + self._outage_limit
                if not (isinstance(error, _OUTAGES) and has_time) or (lost_at and self._outcome.is_stopping):
                    raise CrawlError(f"cannot use {self.server}: {error}") from None
                if lost_at is None:
                    logger.warning("Lost %s; trying again for up to %d s (%s)", self.server, self._outage_limit, error)
                await asyncio.sleep(_RECONNECT_PAUSE if lost_at else 0)
                lost_at = lost_at or time.monotonic()
        if lost_at:
            logger.info("%s is back", self.server)
            self.back_since = time.monotonic()
        return reply

    async def _disconnect(self) -> None:
        """`news` closes its own connection."""
        await self._client.connection_pool.disconnect(inuse_connections=False)


def _clients(url: str) -> tuple[redis.Redis, redis.asyncio.Redis, str]:
    """With the server's address. Neither repeats a command, since `_run_through_outages` decides that."""
    options: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 5}
    if not url.startswith("unix:"):
        options["socket_keepalive"] = True
    try:
        blocking = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0), **options)
        client = redis.asyncio.Redis.from_url(url, retry=redis.asyncio.retry.Retry(NoBackoff(), 0), **options)
        server: Any = blocking.connection_pool.make_connection()
    except (ValueError, TypeError, redis.RedisError):  # Their messages may quote a part of the password.
        raise CrawlError(
            "bad REDIS_URL: write it as redis://:PASSWORD@HOST:6379/0, with the password percent-encoded"
        ) from None
    return blocking, client, getattr(server, "path", None) or f"{server.host}:{server.port}"


def _script() -> str:
    def as_set(reasons: Iterable[Skip]) -> str:
        return "{" + ", ".join(f"['{reason}'] = true" for reason in sorted(reasons)) + "}"

    constants = {
        **{member.name: int(member) for member in (*State, *Wait, Kind.PAGE, Kind.SITEMAP)},
        **{f"{tier.name}_LEVEL": tier.level for tier in Tier},
        "LINK_REASONS": as_set(LINK_REASONS),
        "PASSING_REASONS": as_set(PASSING_REASONS),
        "BARREN": f"'{Skip.BARREN_PATTERN}'",
        "UNSAVED": f"'{Skip.UNSAVED}'",
        "EVERY_HOST": f"'{EVERY_HOST}'",
        "FORMAT_VERSION": FORMAT_VERSION,
    }
    parts = (files(__package__).joinpath("lua", f"{name}.lua").read_text("utf-8") for name in _SCRIPT_PARTS)
    return "\n".join([*(f"local {name} = {value}" for name, value in constants.items()), *parts])
