"""Adjusts each host's pace by its answers, and retries what may work on another try."""

import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector

from crawler.config.settings import is_enabled
from crawler.core.errors import FetchError, TransientError, UnreachableError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.fetch.failures import passed_on, scrapy_name
from crawler.fetch.outages.holding import Outages, try_again
from crawler.fetch.outages.signs import THROTTLES, asked_wait
from crawler.frontier.context import Purpose, context_of
from crawler.frontier.entry import Kind
from crawler.frontier.hosts import HostQueue, Turn
from crawler.policy.health import LEAST_PATIENCE
from crawler.policy.host_states import Event, State
from crawler.policy.verdicts import Verdict, verdict_of

_LONGEST_BACKOFF = 4.0
# A 429 is about our pace and not about the URL, so it deserves more tries.
_MORE_TRIES_AFTER_429 = 3


class RetryMiddleware:
    def __init__(
        self, settings: BaseSettings, hosts: HostQueue, outages: Outages, outcome: Outcome, stats: StatsCollector
    ) -> None:
        self._hosts = hosts
        self._outages = outages
        self._stats = stats
        self._outcome = outcome
        self._is_enabled = is_enabled(settings, "RETRY_ENABLED")
        self._retries = settings.getint("RETRY_TIMES")
        self._statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._backoff = settings.getfloat("RETRY_BACKOFF")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        return cls(crawl.settings, crawl.hosts, crawl.outages, crawl.outcome, crawl.stats)

    async def process_request(self, request: Request) -> None:
        turn = _turn_of(request)
        if turn and turn.host.health.given_up:
            raise passed_on(turn.host.fatal_error or FetchError(turn.host.health.given_up))

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        turn = _turn_of(request)
        wait = asked_wait(response)
        if turn and response.status in THROTTLES:
            turn.host.pace.throttled(time.monotonic(), turn.start)
            self._hosts.pause(turn.host, wait)
        if response.status not in self._statuses or b"cf-mitigated" in response.headers:
            if turn and "download_latency" in request.meta:
                turn.host.health.answered()
                turn.host.pace.answered(time.monotonic(), request.meta["download_latency"])
            return response
        from scrapy.utils.response import response_status_message  # It loads Twisted's web server.

        reason = response_status_message(response.status)
        return await self._retry(request, reason, status=response.status, wait=wait) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, TransientError) or context_of(request).download_time is None:
            return None
        is_unreachable = isinstance(exception, UnreachableError)
        retry = await self._retry(request, scrapy_name(exception), unreachable=is_unreachable)
        turn = _turn_of(request)
        if not retry and is_unreachable and turn and turn.host.health.state is State.NEW:
            turn.host.fatal_error = passed_on(exception)
            self._hosts.give_up(turn.host, str(exception), Event.NO_CONNECTION)
        return retry

    async def _retry(
        self, request: Request, reason: str, *, status: int | None = None, wait: float = 0.0, unreachable: bool = False
    ) -> Request | None:
        meta = request.meta
        if not self._is_enabled or meta.get("dont_retry") or self._outcome.is_stopping:
            return None
        allowed = meta.get("max_retry_times", self._retries)
        if allowed and status == 429:
            allowed += _MORE_TRIES_AFTER_429
        if turn := _turn_of(request):
            is_last = meta.get("retry_times", 0) == allowed - 1 > 0
            await self._outages.note_failure(turn.host, request, status, unreachable=unreachable, has_one_try=is_last)
        tries = meta.get("retry_times", 0)  # An outage that has ended since may have reset it.
        delay = max(self._delay_after(tries), wait)
        is_spent = tries >= allowed and not self._deserves_patience(request, status, tries)
        if is_spent or time.monotonic() + delay > context_of(request).give_up_at:
            self._stats.inc_value("retry/max_reached")
            return None
        for name in ("fetched/retries", "retry/count", f"retry/reason_count/{reason}"):
            self._stats.inc_value(name)
        longest = self._hosts.longest_wait
        return await try_again(request, min(delay, longest) if wait <= longest else 0.0)

    def _delay_after(self, tries: int) -> float:
        return min(self._backoff * 2.0 ** min(tries, 32), max(_LONGEST_BACKOFF, self._backoff))

    def _deserves_patience(self, request: Request, status: int | None, tries: int) -> bool:
        """robots.txt and sitemaps get more tries, since a whole site or many pages depend on them."""
        context = context_of(request)
        is_sitemap = context.lease is not None and context.lease.entry.kind is Kind.SITEMAP
        is_vital = (context.purpose is Purpose.ROBOTS and status) or (
            is_sitemap and verdict_of(status) is Verdict.UNAVAILABLE
        )
        return bool(is_vital) and sum(map(self._delay_after, range(tries))) < LEAST_PATIENCE * self._backoff


def _turn_of(request: Request) -> Turn | None:
    """None for a canary, whose answer `Canaries` judges."""
    context = context_of(request)
    return None if context.purpose is Purpose.PROBE else context.turn
