"""Lanes whose turns come from Redis, so that all the workers together keep to one worker's pace."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from scrapy.crawler import Crawler

from crawler.core.errors import CrawlError
from crawler.frontier.backends.redis.link import Link, microseconds
from crawler.frontier.lanes import Lane, Lanes, Turn
from crawler.policy.pace import Pace

_LONGEST_SLEEP = 0.05  # A turn may come free sooner than Redis said.


@dataclass(slots=True)
class _Heard:
    """How far this worker and Redis have told each other of one host."""

    answers: int = 0  # To all workers.
    answers_at: float = -math.inf
    answers_untold: int = 0
    backoff_version: int = 0
    slowed_at: float = -math.inf


class SharedLanes(Lanes):
    def __init__(self, crawler: Crawler, link: Link) -> None:
        super().__init__(crawler)
        self._link = link
        self._heard: defaultdict[Lane, _Heard] = defaultdict(_Heard)
        self._ended: set[Lane] = set()
        self.on_wait: Callable[[Lane, float], None] = lambda lane, seconds: None

    def hear(self, hosts: Iterable[str]) -> None:
        """Something has changed for these hosts, so a wait that Redis gave may be over early."""
        for host in hosts:
            self[host].taken_until = -math.inf
            self.wake([host])

    def next_open(self, now: float) -> Lane | None:
        self._report()
        while lane := super().next_open(now):
            has_request = bool(lane.held) and lane.held[0][0] <= now
            if lane.health.given_up or self._is_granted(lane, now, needs_url=not has_request):
                return lane
            self.plan(lane)
        return None

    @asynccontextmanager
    async def side_turn(self, lane: Lane) -> AsyncIterator[None]:
        while not (lane.health.given_up or self._is_granted(lane, time.monotonic(), needs_url=False)):
            wait = lane.taken_until - time.monotonic()
            await asyncio.sleep(min(wait, _LONGEST_SLEEP))
        turn = self.take_turn(lane, time.monotonic())
        try:
            yield
        finally:
            turn.end()

    def script_turn(self, host: str) -> AbstractAsyncContextManager[None]:
        # As with one worker, scripts have a window beside that of the pages, and no gap.
        name = f"scripts@{host}"
        return self.side_turn(self._lanes.setdefault(name, Lane(name, Pace(0, self._concurrency))))

    def pass_turn(self, lane: Lane) -> None:
        self._link.send("undo_turn", lane.host)
        self._report_soon(lane)
        super().pass_turn(lane)

    def end_turn(self, turn: Turn, *, used: bool) -> None:
        lane = turn.lane
        if used:
            self._heard[lane].answers_untold += 1
        elif lane.last_start == turn.start:
            self._link.send("undo_turn", lane.host)
        lane.taken_until = -math.inf
        self._report_soon(lane)
        super().end_turn(turn, used=used)

    def _is_granted(self, lane: Lane, now: float, *, needs_url: bool) -> bool:
        heard = self._heard[lane]
        pace = microseconds(lane.pace.gap(now)), lane.pace.window
        reply = self._link.call("take_turn", lane.host, *pace, lane.in_flight, heard.backoff_version, needs_url)
        now = time.monotonic()
        match reply:
            case ["go", answers]:
                if answers > heard.answers:
                    lane.pace.answered_others(answers - heard.answers, max(heard.answers_at, now - 60), now)
                heard.answers, heard.answers_at = answers, now
                return True
            case ["wait", wait]:
                lane.taken_until = now + wait / 1e6
                self.on_wait(lane, wait / 1e6)
            case ["back off", version, gap, since, ends]:
                heard.backoff_version, heard.slowed_at = version, now + since / 1e6
                lane.pace.backoff = gap / 1e6, heard.slowed_at, now + ends / 1e6
            case ["no url"]:
                lane.has_waiting = False
        return False

    def _report_soon(self, lane: Lane) -> None:
        # Not at once: the answer has yet to pass the middleware that reads its 429 and its Retry-After.
        if not self._ended:
            asyncio.get_running_loop().call_soon(self._report)
        self._ended.add(lane)

    def _report(self) -> None:
        with suppress(CrawlError):  # It has stopped the crawl already.
            while self._ended:
                lane = self._ended.pop()
                self._link.send("end_turns", lane.host, self._state(lane, time.monotonic()))

    def _state(self, lane: Lane, now: float) -> dict[str, Any]:
        heard = self._heard[lane]
        state: dict[str, Any] = {
            "in_flight": lane.in_flight,
            "answers": heard.answers_untold,
            "start": microseconds(max(lane.last_start - now, -1e6)),
            "gap": microseconds(lane.pace.gap(now)),
            "pause": microseconds(min(max(lane.paused_until - now, -1e6), 1e8)),
        }
        heard.answers, heard.answers_untold = heard.answers + heard.answers_untold, 0
        gap, slowed_at, held_until = lane.pace.backoff
        if slowed_at > heard.slowed_at:
            heard.slowed_at = slowed_at
            state["backoff"] = {"gap": microseconds(gap), "ends": microseconds(held_until - now)}
        return state
