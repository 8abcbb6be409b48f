"""Politeness: each host's pace and health, and the order in which the hosts come due."""

import asyncio
import heapq
import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.settings import BaseSettings

from crawler.config.settings import is_set_by_user
from crawler.core.engine import Engine
from crawler.core.outcome import Outcome
from crawler.policy.addresses import is_loopback
from crawler.policy.health import Health
from crawler.policy.host_states import Event, State
from crawler.policy.pace import Pace

logger = logging.getLogger(__name__)

_SHORTEST_LOGGED_PAUSE = 10.0
_STALLED_AFTER = 2.0
_MOST_STALLED = 2_000  # Each may hold a connection and its buffers.

_Place = tuple[float, int, "Host"]  # An item of a queue: when the host is due, a number that breaks ties, the host.


@dataclass(slots=True)
class _Line:
    """The requests that wait for a host outside the scheduler."""

    first: asyncio.Lock = field(default_factory=asyncio.Lock)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(eq=False, slots=True)
class Host:
    name: str
    pace: Pace
    health: Health = field(default_factory=Health)
    # Leased requests that need another turn: redirects and retries. A heap by the time that they may go.
    held: list[tuple[float, int, Request]] = field(default_factory=list)
    has_waiting: bool = False  # Whether the store may have a URL of it to lease.
    was_woken: bool = False  # Since the store was last asked.
    in_flight: int = 0
    is_of_seed: bool = False  # A seed is there, or has redirected there.
    is_known: bool = False  # Until its first answer, which is robots.txt, a host gets one request.
    is_being_served: bool = False  # Its next request is being chosen.
    last_start: float = -math.inf
    paused_until: float = -math.inf
    taken_until: float = -math.inf  # By other workers.
    proxy: str | None = None  # That of the last request for which a user's code chose one.
    fatal_error: Exception | None = None  # If it was given up because it could never be reached.
    place: _Place | None = None  # Its valid item in the queues. Any others are stale, and are skipped.
    line: _Line | None = None

    def opens_at(self, now: float, *, for_probe: bool = False) -> float:
        """When the host may next be asked; infinity while that depends on an answer yet to come."""
        if self.is_being_served:
            return math.inf
        if self.health.given_up:
            return now
        window = self.pace.window if self.is_known and not self.health.login.is_on_trial else 1
        if not for_probe and (self.health.is_paused or self.in_flight >= window):
            return math.inf
        return max(self.last_start + self.pace.gap(now), self.paused_until, self.taken_until, now)


@dataclass(eq=False, slots=True)
class Turn:
    """The right to send one request to a host."""

    host: Host
    start: float
    previous_start: float
    is_used: bool = False
    is_over: bool = False


class Turns:
    """Who else shares each host's pace. In a crawl of one process, nobody."""

    async def take(self, host: Host) -> float | None:
        """None if the turn is ours, or else the seconds until it is worth asking again."""
        return None

    def end(self, turn: Turn) -> None:
        pass


class HostQueue:
    def __init__(self, settings: BaseSettings, turns: Turns, engine: Engine, outcome: Outcome) -> None:
        self._turns = turns
        self._engine = engine
        self._outcome = outcome
        self._backoff = settings.getfloat("RETRY_BACKOFF")
        self._delay = settings.getfloat("DOWNLOAD_DELAY")
        self._loopback_delay = self._delay if is_set_by_user(settings, "DOWNLOAD_DELAY") else 0.0
        self._concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._slots = settings.getdict("DOWNLOAD_SLOTS")
        self._hosts: dict[str, Host] = {}
        # Two heaps by due time. Hosts with a held request go first, so that few leases are open however many hosts.
        self._queues: tuple[list[_Place], list[_Place]] = [], []
        self._order = count()
        self.held_count = 0
        self._stalled = 0
        self.longest_wait = settings.getfloat("HOST_OUTAGE_LIMIT")

    def __getitem__(self, name: str) -> Host:
        if name not in self._hosts:
            hostname = urlsplit(f"//{name}").hostname or ""  # Without its `www.`, it may be no valid name.
            slot = self._slots.get(hostname) or self._slots.get(f"www.{hostname}") or {}
            delay = slot.get("delay", self._loopback_delay if is_loopback(hostname) else self._delay)
            pace = Pace(delay, slot.get("concurrency", self._concurrency))
            self._hosts[name] = Host(name, pace, Health(self._backoff, self.longest_wait))
        return self._hosts[name]

    def for_scripts(self, name: str) -> Host:
        """The requests of a page's scripts count as a host of their own, with its own concurrency and no delay."""
        name = f"scripts@{name}"
        if name not in self._hosts:
            self._hosts[name] = Host(name, Pace(0, self._concurrency), is_known=True)
        return self._hosts[name]

    @property
    def stalled_count(self) -> int:
        """Requests that wait for a host that may be dead. They give up their download slots to other hosts."""
        return min(self._stalled, _MOST_STALLED)

    @contextmanager
    def may_stall(self, *, requests: int, after: float = _STALLED_AFTER) -> Iterator[None]:
        """Count this many requests as stalled, once the block has taken `after` seconds."""
        counted = 0

        def stall() -> None:
            nonlocal counted
            counted = requests
            self._stalled += requests
            self._engine.wake()

        timer = asyncio.get_running_loop().call_later(after, stall)
        try:
            yield
        finally:
            timer.cancel()
            self._stalled -= counted

    def wake(self, names: Iterable[str]) -> None:
        """These hosts may have URLs to lease, and a wait for other workers may be over early."""
        for name in names:
            host = self[name]
            host.has_waiting = host.was_woken = True
            host.taken_until = -math.inf
            self.plan(host)

    def hold(self, host: Host, request: Request, until: float) -> None:
        heapq.heappush(host.held, (until, next(self._order), request))
        self.held_count += 1
        host.place = None
        self.plan(host)

    def release(self, host: Host, now: float) -> Request | None:
        """A held request whose time has come."""
        if not host.held or host.held[0][0] > now:
            return None
        self.held_count -= 1
        return heapq.heappop(host.held)[2]

    def next_open(self, now: float) -> Host | None:
        """The host that has been due longest. It is due again only once it has been planned."""
        for queue in self._queues:
            while queue and queue[0][0] <= now:
                *_, host = place = heapq.heappop(queue)
                if place is host.place:
                    host.place = None
                    if host.opens_at(now) <= now and not (host.line and host.line.first.locked()):
                        return host
                    self.plan(host)
            if queue:
                self._engine.wake_at(queue[0][0])
        return None

    def plan(self, host: Host) -> None:
        """Queue the host for the next moment at which it may have a request to send."""
        if host.line:
            host.line.changed.set()
        if not (host.has_waiting or host.held) or (host.line and host.line.first.locked()):
            return
        due = host.opens_at(time.monotonic())
        if not host.has_waiting:
            due = max(due, host.held[0][0])
        if due < (host.place[0] if host.place else math.inf):
            host.place = due, next(self._order), host
            heapq.heappush(self._queues[0 if host.held else 1], host.place)
            self._engine.wake_at(due)

    async def take_turn(self, host: Host) -> Turn | None:
        """For a host that is open. None if other workers have it."""
        wait = None if host.health.given_up else await self._turns.take(host)
        now = time.monotonic()
        if wait is None:
            turn = Turn(host, now, host.last_start)
            host.in_flight, host.last_start = host.in_flight + 1, now
            return turn
        host.taken_until = now + wait
        if wait > max(self.longest_wait, host.pace.gap(now), 1):  # A Retry-After that another worker was given.
            self.pause(host, wait)
        return None

    async def wait_for_turn(self, host: Host, *, for_probe: bool = False) -> Turn:
        """For a request from outside the scheduler. Such requests go first, in the order in which they came."""
        line = host.line = host.line or _Line()
        try:
            async with nullcontext() if for_probe else line.first:
                while True:
                    now = time.monotonic()
                    wait = host.opens_at(now, for_probe=for_probe) - now
                    if wait > 0:
                        line.changed.clear()
                        with suppress(TimeoutError):
                            await asyncio.wait_for(line.changed.wait(), None if wait == math.inf else wait)
                    elif turn := await self.take_turn(host):
                        return turn
        finally:
            self.plan(host)

    def end_turn(self, turn: Turn) -> None:
        """A turn that was not used does not count towards the host's pace."""
        if turn.is_over:
            return
        turn.is_over, host = True, turn.host
        host.in_flight -= 1
        host.is_known = True
        host.taken_until = -math.inf
        self._turns.end(turn)
        if not turn.is_used and host.last_start == turn.start:
            host.last_start = turn.previous_start
        self.plan(host)

    def pause(self, host: Host, wait: float) -> None:
        """Leave the host alone for as long as it asks, or give it up if that is too long."""
        now = time.monotonic()
        if wait > self.longest_wait:
            self.give_up(host, f"it asks us to stay away for {wait:,.0f} s")
        elif wait >= _SHORTEST_LOGGED_PAUSE and host.paused_until < now:
            logger.info("%s asks us to wait for %d s", host.name, wait)
        host.paused_until = max(host.paused_until, now + wait)

    def give_up(self, host: Host, cause: str, event: Event = Event.GAVE_UP) -> None:
        if host.health.given_up:
            return
        host.health.on(event)
        host.health.given_up = cause
        if host.health.state is State.GIVEN_UP:  # The URLs of one that never answered get records with the cause.
            logger.warning("Giving up on %s: %s", host.name, cause)
            self._outcome.note_gap("host given up", f"{host.name}: {cause}")
            if host.is_of_seed:
                self._outcome.fail(f"gave up on {host.name} with pages still waiting: {cause}")
        self.plan(host)
