"""Teaches each host's pace what its answers say, and retries what may work on another try."""

import asyncio
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector
from scrapy.utils.response import response_status_message

from crawler.config.settings import is_enabled
from crawler.core.errors import FetchError, TransientError, UnreachableError
from crawler.core.root import crawl_of
from crawler.fetch.failures import scrapy_name
from crawler.fetch.outages import THROTTLES, Outages, asked_wait
from crawler.frontier.context import Purpose, context_of, lease_of
from crawler.frontier.entry import Kind
from crawler.frontier.hosts import Host, HostQueue, Turn
from crawler.frontier.lease import Lease

_LONGEST_BACKOFF = 4.0
# A 429 is about our pace and not about the URL, so it deserves more tries.
_MORE_TRIES_AFTER_429 = 3


class RetryMiddleware:
    def __init__(self, settings: BaseSettings, hosts: HostQueue, outages: Outages, stats: StatsCollector) -> None:
        self._hosts = hosts
        self._outages = outages
        self._stats = stats
        self._retries = settings.getint("RETRY_TIMES") if is_enabled(settings, "RETRY_ENABLED") else 0
        self._backoff = settings.getfloat("RETRY_BACKOFF")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        return cls(crawl.settings, crawl.hosts, crawl.outages, crawl.stats)

    def process_request(self, request: Request) -> None:
        turn = _turn_of(request)
        if turn and turn.host.health.given_up:
            raise FetchError(turn.host.health.given_up)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        turn = _turn_of(request)
        wait = asked_wait(response)
        if turn and response.status in THROTTLES:
            turn.host.pace.throttled(time.monotonic(), turn.start)
            self._hosts.pause(turn.host, wait)
        if response.status not in self._outages.failing_statuses or b"cf-mitigated" in response.headers:
            if turn and "download_latency" in request.meta:
                self._note_answer(turn.host, request, response)
            return response
        return (
            await self._retry(request, response_status_message(response.status), status=response.status, wait=wait)
            or response
        )

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, TransientError) or context_of(request).download_time is None:
            return None
        is_unreachable = isinstance(exception, UnreachableError)
        retry = await self._retry(request, scrapy_name(exception), unreachable=is_unreachable)
        turn = _turn_of(request)
        if not retry and is_unreachable and turn and not turn.host.health.has_answered:
            self._hosts.give_up(turn.host, str(exception))
        return retry

    def _note_answer(self, host: Host, request: Request, response: Response) -> None:
        host.health.answered()
        host.pace.answered(time.monotonic(), request.meta["download_latency"])
        lease = lease_of(request)
        if lease and lease.entry.kind is Kind.PAGE and response.status in {200, 304} and request.method == "GET":
            self._outages.page_worked(host, request.url, is_seed=lease.entry.is_seed)

    async def _retry(
        self, request: Request, reason: str, *, status: int | None = None, wait: float = 0.0, unreachable: bool = False
    ) -> Request | None:
        meta = request.meta
        allowed = 0 if meta.get("dont_retry") else meta.get("max_retry_times", self._retries)
        if not allowed:
            return None
        lease, turn = lease_of(request), _turn_of(request)
        is_spared = turn is not None and await self._may_be_outage(request, turn.host, unreachable=unreachable)
        tries = meta.get("retry_times", 0)
        delay = max(min(self._backoff * 2**tries, max(_LONGEST_BACKOFF, self._backoff)), wait)
        is_spent = tries >= allowed + (_MORE_TRIES_AFTER_429 if status == 429 else 0)
        if (is_spent and not is_spared) or time.monotonic() + delay > context_of(request).give_up_at:
            self._stats.inc_value("retry/max_reached")
            return None
        for name in ("fetched/retries", "retry/count", f"retry/reason_count/{reason}"):
            self._stats.inc_value(name)
        await self._delay(lease, min(delay, self._hosts.longest_wait) if wait <= self._hosts.longest_wait else 0.0)
        return request.replace(meta={**meta, "retry_times": tries + 1})

    async def _may_be_outage(self, request: Request, host: Host, *, unreachable: bool) -> bool:
        context = context_of(request)
        if context.outages not in {None, host.health.outages}:
            request.meta["retry_times"] = 0  # Those tries say nothing of the URL.
        context.outages = host.health.outages
        return await self._outages.is_suspected(host, request.url, unreachable=unreachable)

    @staticmethod
    async def _delay(lease: Lease | None, seconds: float) -> None:
        if lease:  # It waits in its host's queue, where it holds no download slot.
            lease.not_before = time.monotonic() + seconds
        else:
            await asyncio.sleep(seconds)


def _turn_of(request: Request) -> Turn | None:
    """A probe's answer is judged by whoever sent it."""
    context = context_of(request)
    return None if context.purpose is Purpose.PROBE else context.turn
