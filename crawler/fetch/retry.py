"""Teaches each host's pace what its answers say, and retries what may work on another try."""

import asyncio
import math
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.core.errors import FetchError, TransientError, UnreachableError
from crawler.fetch.outages import THROTTLES, Outages, asked_wait
from crawler.frontier.entry import Kind
from crawler.frontier.lanes import TURN, Lane, Turn
from crawler.frontier.lease import Lease, lease_of
from crawler.services import service

_LONGEST_BACKOFF = 4.0
# A 429 is about our pace and not about the URL, so it deserves more tries.
_MORE_TRIES_AFTER_429 = 3


class RetryMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._stats = crawler.stats
        self._outages = service(crawler, Outages)
        self._retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._backoff = settings.getfloat("RETRY_BACKOFF")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        turn: Turn | None = request.meta.get(TURN)
        if turn and turn.lane.health.given_up:
            raise FetchError(turn.lane.health.given_up)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        turn: Turn | None = request.meta.get(TURN)
        wait = asked_wait(response)
        if turn and response.status in THROTTLES:
            turn.lane.pace.throttled(time.monotonic(), turn.start)
            self._outages.pause(turn.lane, wait)
        if response.status not in self._outages.failing_statuses or b"cf-mitigated" in response.headers:
            if turn and "download_latency" in request.meta:
                self._note_answer(turn.lane, request, response)
            return response
        return await self._retry(request, status=response.status, wait=wait) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, TransientError) or "download_time" not in request.meta:
            return None
        is_unreachable = isinstance(exception, UnreachableError)
        retry = await self._retry(request, unreachable=is_unreachable)
        turn: Turn | None = request.meta.get(TURN)
        if not retry and is_unreachable and turn and not turn.lane.health.has_answered:
            self._outages.give_up(turn.lane, str(exception))
        return retry

    def _note_answer(self, lane: Lane, request: Request, response: Response) -> None:
        lane.health.answered()
        lane.pace.answered(time.monotonic(), request.meta["download_latency"])
        lease = lease_of(request)
        if lease and lease.entry.kind is Kind.PAGE and response.status in {200, 304} and request.method == "GET":
            self._outages.page_worked(lane, request.url, is_seed=lease.entry.is_seed)

    async def _retry(
        self, request: Request, *, status: int | None = None, wait: float = 0.0, unreachable: bool = False
    ) -> Request | None:
        meta = request.meta
        allowed = 0 if meta.get("dont_retry") else meta.get("max_retry_times", self._retries)
        if not allowed:
            return None
        lease, turn = lease_of(request), meta.get(TURN)
        is_spared = turn is not None and self._may_be_outage(request, turn.lane, unreachable=unreachable)
        tries = meta.get("retry_times", 0)
        delay = max(min(self._backoff * 2**tries, max(_LONGEST_BACKOFF, self._backoff)), wait)
        is_spent = tries >= allowed + (_MORE_TRIES_AFTER_429 if status == 429 else 0)
        if (is_spent and not is_spared) or time.monotonic() + delay > meta.get("give_up_at", math.inf):
            return None
        self._stats.inc_value("fetched/retries")
        await self._delay(lease, min(delay, self._outages.limit) if wait <= self._outages.limit else 0.0)
        return request.replace(meta={**meta, "retry_times": tries + 1})

    def _may_be_outage(self, request: Request, lane: Lane, *, unreachable: bool) -> bool:
        if request.meta.setdefault("outages", lane.health.outages) != lane.health.outages:
            request.meta.update(outages=lane.health.outages, retry_times=0)  # Those tries say nothing of the URL.
        return self._outages.is_suspected(lane, request.url, unreachable=unreachable)

    @staticmethod
    async def _delay(lease: Lease | None, seconds: float) -> None:
        if lease:  # It waits in its lane, where it holds no download slot.
            lease.not_before = time.monotonic() + seconds
        else:
            await asyncio.sleep(seconds)
