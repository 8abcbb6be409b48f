"""A worker's connection to its crawl in Redis. Every operation is a function of the one script in lua/."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any
from uuid import uuid4

import msgspec
import redis
import redis.asyncio
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError
from redis.retry import Retry

from crawler.core.errors import CrawlError
from crawler.core.reasons import LINK_REASONS, PASSING_REASONS, Skip
from crawler.frontier.entry import Kind, State, Tier

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
EVERY_HOST = "*"
_SCRIPT_PARTS = ("base", "frontier", "notes", "turns", "workers")
_SOCKETS = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True, "decode_responses": True}
_RECONNECT_PAUSE = 0.25


def microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


class Link:
    """Calls block the event loop, as SQLite's do: Redis should be a fraction of a millisecond away."""

    def __init__(
        self,
        url: str,
        crawl_id: str,
        *,
        worker_timeout: float,
        outage_limit: float,
        on_failure: Callable[[str], CrawlError] = CrawlError,
    ) -> None:
        self._url = url
        self._connection = _connection(url)
        self.crawl_id = crawl_id
        self.prefix = f"site-crawler:{crawl_id}:"
        # Never the URL, which may hold a password.
        self.server = "Redis at " + ":".join(str(value) for _, value in self._connection.repr_pieces()[:2])
        self._timeout = microseconds(worker_timeout)
        self._outage_limit = outage_limit
        self._on_failure = on_failure
        self._name = uuid4().hex[:12]
        self._lives = self._calls = 0
        self._script_hash: str | None = None
        self._queued: list[tuple[Any, ...]] = []
        self._is_open = False  # Until the first answer, and after a failure, no outage is waited out.
        self._failure: str | None = None
        self.back_since = float("-inf")  # The end of the last outage.
        self.on_queued: Callable[[], object] = self.flush
        self.on_out_of_step: Callable[[], None] = lambda: None

    def call(self, operation: str, *arguments: Any) -> Any:
        """Run what was sent before, then this, in one atomic step."""
        self._queued.append((operation, *arguments))
        return self.flush()

    def send(self, operation: str, *arguments: Any) -> None:
        """For an operation with no result: it may share the next round trip."""
        self._queued.append((operation, *arguments))
        if len(self._queued) == 1:
            self.on_queued()

    def flush(self) -> Any:
        calls, self._queued = self._queued, []
        while calls:
            self._calls += 1
            verdict, *result = self._patiently(msgspec.json.encode(calls))
            if verdict == "done":
                self._is_open = True
                return result[0]
            if verdict == "gone":
                raise self._fail(f"{self.server} has lost the crawl {self.crawl_id}: was it removed, or never saved?")
            self._lives, self._calls = self._lives + 1, 0
            self.on_out_of_step()
        return None

    def may_evict(self) -> bool:
        """Whether the server is set up as a cache, which drops keys when it is full."""
        with suppress(redis.RedisError):  # The next call reports a server that does not answer.
            memory = dict(line.partition(":")[::2] for line in self._command("INFO", "memory").splitlines())
            return bool(memory.get("maxmemory") != "0" and memory.get("maxmemory_policy", "").startswith("allkeys"))
        return False

    async def news(self) -> AsyncIterator[list[str]]:
        """The hosts that are worth a new look; all of them whenever some news may have been missed."""
        while True:
            with suppress(redis.RedisError, OSError):
                async with redis.asyncio.from_url(self._url, **_SOCKETS) as client, client.pubsub() as channels:
                    await channels.subscribe(f"{self.prefix}news", f"{self.prefix}news:{self._name}")
                    while True:
                        if message := await channels.get_message(timeout=60):
                            yield message["data"].split() if message["type"] == "message" else [EVERY_HOST]
            await asyncio.sleep(_RECONNECT_PAUSE)

    def close(self) -> None:
        """Leave the crawl if Redis answers at once; if not, the others will find this worker gone."""
        self._is_open, self._on_failure = False, CrawlError
        with suppress(CrawlError):
            self.call("leave")
        self._failure = "the worker has left the crawl"
        self._connection.disconnect()

    def _patiently(self, calls: bytes) -> Any:
        if self._failure:
            raise CrawlError(self._failure)
        try:
            try:
                return self._run_script(calls)
            except (redis.ConnectionError, redis.TimeoutError) as error:
                if not self._is_open:
                    raise
                logger.warning("Lost %s; trying again for up to %d s (%s)", self.server, self._outage_limit, error)
                return self._after_outage(calls)
        except redis.RedisError as error:
            raise self._fail(f"cannot use {self.server}: {error}") from None

    def _after_outage(self, calls: bytes) -> Any:
        deadline = time.monotonic() + self._outage_limit
        with _interruptible():
            while True:
                try:
                    reply = self._run_script(calls)
                    break
                except (redis.ConnectionError, redis.TimeoutError):
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(_RECONNECT_PAUSE)
        logger.info("%s is back", self.server)
        self.back_since = time.monotonic()
        return reply

    def _run_script(self, calls: bytes) -> Any:
        arguments = (1, self.prefix, f"{self._name}.{self._lives}", self._calls, self._timeout, calls)
        if self._script_hash:
            with suppress(NoScriptError):
                return self._command("EVALSHA", self._script_hash, *arguments)
        self._script_hash = self._command("SCRIPT", "LOAD", _script())
        return self._command("EVALSHA", self._script_hash, *arguments)

    def _command(self, *words: Any) -> Any:
        # A bare connection, since a client would cost twice the CPU and repeat commands by itself.
        self._connection.send_command(*words)
        return self._connection.read_response()

    def _fail(self, cause: str) -> CrawlError:
        self._failure = cause
        return self._on_failure(cause)


def _connection(url: str) -> Any:
    try:
        return redis.ConnectionPool.from_url(url, retry=Retry(NoBackoff(), 0), **_SOCKETS).make_connection()
    except (ValueError, TypeError, redis.RedisError):  # Their messages may quote a part of the password.
        raise CrawlError(
            "bad REDIS_URL: write it as redis://:PASSWORD@HOST:6379/0, with the password percent-encoded"
        ) from None


def _script() -> str:
    def as_set(reasons: Iterable[Skip]) -> str:
        return "{" + ", ".join(f"['{reason}'] = true" for reason in sorted(reasons)) + "}"

    constants = {
        **{member.name: int(member) for member in (*State, Kind.PAGE, Kind.SITEMAP)},
        **{f"{tier.name}_LEVEL": tier.level for tier in Tier},
        "LINK_REASONS": as_set(LINK_REASONS),
        "PASSING_REASONS": as_set(PASSING_REASONS),
        "BARREN": f"'{Skip.BARREN_PATTERN}'",
        "EVERY_HOST": f"'{EVERY_HOST}'",
        "FORMAT_VERSION": FORMAT_VERSION,
    }
    parts = (files(__package__).joinpath("lua", f"{name}.lua").read_text() for name in _SCRIPT_PARTS)
    return "\n".join([*(f"local {name} = {value}" for name, value in constants.items()), *parts])


@contextmanager
def _interruptible() -> Iterator[None]:
    """Scrapy's own handlers leave a signal to the event loop, which is not running while we wait."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    except KeyboardInterrupt:
        raise redis.ConnectionError("stopped while waiting for it") from None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
