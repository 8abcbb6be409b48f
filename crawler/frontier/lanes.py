"""One lane for each host, with its pace and health, and the order in which the lanes come due."""

import heapq
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.config.settings import is_set_by_user
from crawler.policy.addresses import is_loopback
from crawler.policy.health import Health
from crawler.policy.pace import Pace

TURN = "turn"


@dataclass(eq=False, slots=True)
class Lane:
    host: str
    pace: Pace
    health: Health = field(default_factory=Health)
    # Leased requests that need another turn: redirects and retries. A heap by the time that they may go.
    held: list[tuple[float, int, Request]] = field(default_factory=list)
    has_waiting: bool = False
    in_flight: int = 0
    is_known: bool = False  # Until its first answer, which is robots.txt, a host gets one request.
    is_probing: bool = False
    last_start: float = -math.inf
    paused_until: float = -math.inf
    taken_until: float = -math.inf  # By other workers.
    due: float = math.inf

    def opens_at(self, now: float) -> float:
        """When the host may next be asked; infinity while that hangs on an answer."""
        if self.health.given_up:
            return now
        if self.is_probing or self.in_flight >= (self.pace.window if self.is_known else 1):
            return math.inf
        return max(self.last_start + self.pace.gap(now), self.paused_until, self.taken_until, now)


@dataclass(eq=False, slots=True)
class Turn:
    """The right to send one request to a host."""

    lanes: "Lanes"
    lane: Lane
    start: float
    previous_start: float
    is_over: bool = False

    def end(self, *, used: bool = True) -> None:
        if not self.is_over:
            self.is_over = True
            self.lanes.end_turn(self, used=used)


class Lanes:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._delay = settings.getfloat("DOWNLOAD_DELAY")
        self._loopback_delay = self._delay if is_set_by_user(settings, "DOWNLOAD_DELAY") else 0.0
        self._concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._slots = settings.getdict("DOWNLOAD_SLOTS")
        self._lanes: dict[str, Lane] = {}
        self._queue: list[tuple[float, int, Lane]] = []
        self._order = count()
        self.held_count = 0
        self.on_due: Callable[[float], None] = lambda when: None

    def __getitem__(self, host: str) -> Lane:
        if host not in self._lanes:
            hostname = urlsplit(f"//{host}").hostname or ""  # Less its `www.`, a host may be no valid name.
            slot = self._slots.get(hostname) or self._slots.get(f"www.{hostname}") or {}
            delay = slot.get("delay", self._loopback_delay if is_loopback(hostname) else self._delay)
            self._lanes[host] = Lane(host, Pace(delay, slot.get("concurrency", self._concurrency)))
        return self._lanes[host]

    def wake(self, hosts: Iterable[str]) -> None:
        """These hosts may have URLs to lease."""
        for host in hosts:
            lane = self[host]
            lane.has_waiting = True
            self.plan(lane)

    def hold(self, lane: Lane, request: Request, until: float) -> None:
        heapq.heappush(lane.held, (until, next(self._order), request))
        self.held_count += 1
        self.plan(lane)

    def release(self, lane: Lane, now: float) -> Request | None:
        """A held request whose time has come."""
        if not lane.held or lane.held[0][0] > now:
            return None
        self.held_count -= 1
        return heapq.heappop(lane.held)[2]

    def take_turn(self, lane: Lane, now: float) -> Turn:
        turn = Turn(self, lane, now, lane.last_start)
        lane.in_flight += 1
        lane.last_start = now
        self.plan(lane)
        return turn

    @asynccontextmanager
    async def side_turn(self, lane: Lane) -> AsyncIterator[None]:
        """A turn for a request from outside the scheduler, whose sender has waited out the lane's gap."""
        lane.last_start = time.monotonic()
        yield

    def script_turn(self, host: str) -> AbstractAsyncContextManager[None]:
        """Holds a script's request back while other workers' scripts keep the host busy."""
        return nullcontext()

    def end_turn(self, turn: Turn, *, used: bool) -> None:
        lane = turn.lane
        lane.in_flight -= 1
        lane.is_known = True
        if not used and lane.last_start == turn.start:
            lane.last_start = turn.previous_start
        self.plan(lane)

    def pass_turn(self, lane: Lane) -> None:
        """The lane was open, but had no request to send."""
        self.plan(lane)

    def plan(self, lane: Lane) -> None:
        """Queue the lane for the next moment at which it may have a request to send."""
        if not (lane.has_waiting or lane.held):
            return
        due = lane.opens_at(time.monotonic())
        if not lane.has_waiting:
            due = max(due, lane.held[0][0])
        if due < lane.due:
            lane.due = due
            heapq.heappush(self._queue, (due, next(self._order), lane))
            self.on_due(due)

    def next_open(self, now: float) -> Lane | None:
        """The lane that has been due longest. The caller must take its turn or pass it."""
        while self._queue and self._queue[0][0] <= now:
            due, _, lane = heapq.heappop(self._queue)
            if due == lane.due:
                lane.due = math.inf
                if lane.opens_at(now) <= now:
                    return lane
                self.plan(lane)
        if self._queue:
            self.on_due(self._queue[0][0])
        return None
