"""Turns that come from Redis, so that all the workers together keep to one worker's pace."""

import asyncio
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from crawler.frontier.backends.redis.connection import Connection, microseconds
from crawler.frontier.hosts import Host, Turn, Turns

_LONGEST_AVERAGE = 60.0  # Seconds over which other workers' answers are spread.
# Seconds. An infinite time cannot be sent, so times are kept within these.
_LONG_AGO, _FAR_AHEAD = -1e6, 1e8


@dataclass(slots=True)
class _Exchanged:
    """What this worker and Redis have told each other about one host so far."""

    answers: int = 0  # To all workers.
    answers_at: float = -math.inf
    answers_untold: int = 0
    backoff_version: int = 0
    slowed_at: float = -math.inf


class RedisTurns(Turns):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._exchanged: defaultdict[Host, _Exchanged] = defaultdict(_Exchanged)
        self._ended: set[Host] = set()
        self._asking: set[Host] = set()  # Redis may have granted a turn that `in_flight` does not count yet.

    async def take(self, host: Host) -> float | None:
        self._report()
        known = self._exchanged[host]
        pace = microseconds(host.pace.gap(time.monotonic())), host.pace.window
        self._asking.add(host)
        self._connection.note_host(host.name)
        try:
            reply = await self._connection.call("take_turn", host.name, *pace, host.in_flight, known.backoff_version)
        finally:
            self._asking.discard(host)
        now = time.monotonic()
        match reply:
            case ["go", answers]:
                if answers > known.answers:
                    since = max(known.answers_at, now - _LONGEST_AVERAGE)
                    host.pace.answered_others(answers - known.answers, since, now)
                known.answers, known.answers_at = answers, now
                return None
            case ["wait", wait]:
                return float(wait / 1e6)
            case ["back off", version, gap, since, ends]:
                known.backoff_version, known.slowed_at = version, now + since / 1e6
                host.pace.backoff, host.pace.held_until = gap / 1e6, now + ends / 1e6
                host.pace.slowed_at = known.slowed_at
        return 0

    def end(self, turn: Turn) -> None:
        host = turn.host
        if turn.is_used:
            self._exchanged[host].answers_untold += 1
        elif host.last_start == turn.start:
            self._connection.send("undo_turn", host.name)
        # Not at once: the answer has yet to pass the middleware that reads its 429 and its Retry-After.
        if not self._ended:
            asyncio.get_running_loop().call_soon(self._report)
        self._ended.add(host)

    def _report(self) -> None:
        while self._ended:
            host = self._ended.pop()
            self._connection.send("end_turns", host.name, self._state(host, time.monotonic()))

    def _state(self, host: Host, now: float) -> dict[str, Any]:
        known = self._exchanged[host]
        state: dict[str, Any] = {
            "in_flight": host.in_flight + (host in self._asking),
            "answers": known.answers_untold,
            "start": microseconds(max(host.last_start - now, _LONG_AGO)),
            "gap": microseconds(host.pace.gap(now)),
            "pause": microseconds(min(max(host.paused_until - now, _LONG_AGO), _FAR_AHEAD)),
        }
        known.answers, known.answers_untold = known.answers + known.answers_untold, 0
        if (pace := host.pace).slowed_at > known.slowed_at:
            known.slowed_at = pace.slowed_at
            state["backoff"] = {"gap": microseconds(pace.backoff), "ends": microseconds(pace.held_until - now)}
        return state
