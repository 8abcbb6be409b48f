"""Lets a failure become a record only if it is the URL's own, and not that of an outage or of our stopping."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from crawler.config.settings import is_enabled
from crawler.core.errors import TransientError, UnreachableError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.extract.parsed import BOT_CHALLENGE, RENDERED
from crawler.fetch.outages import Outages, is_maintenance
from crawler.fetch.parsing import PageParser
from crawler.fetch.retry import try_again
from crawler.frontier.context import Purpose, context_of
from crawler.frontier.entry import Kind
from crawler.policy.health import GATEWAY_STATUSES


class BlameMiddleware:
    """It sees a response after the retries, the parse and the rendering."""

    def __init__(
        self, outages: Outages, parser: PageParser, outcome: Outcome, stats: StatsCollector, *, may_retry: bool
    ) -> None:
        self._outages = outages
        self._parser = parser
        self._outcome = outcome
        self._stats = stats
        self._may_retry = may_retry

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        may_retry = is_enabled(crawl.settings, "RETRY_ENABLED")
        return cls(crawl.outages, crawl.parser, crawl.outcome, crawl.stats, may_retry=may_retry)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        context = context_of(request)
        if context.purpose is Purpose.PROBE:
            if response.status == 200:  # It may be a maintenance page.
                context.parsed = await self._parser.parse(request, response)
            return response
        lease, turn, parsed = context.lease, context.turn, context.parsed
        error = parsed.error if parsed else None
        has_failed = response.status in self._outages.failing_statuses or is_maintenance(context)
        lacks_rendering = parsed and parsed.gap and RENDERED not in response.flags
        if (has_failed or error or lacks_rendering) and self._is_left_for_resume(request):
            return request.copy()
        if turn is None or not turn.is_used or error == BOT_CHALLENGE:
            return response
        if has_failed:
            by_gateway = response.status in GATEWAY_STATUSES or is_maintenance(context)
            return await self._spare(request, by_gateway=by_gateway) or response
        has_worked = response.status in {200, 304} and request.method == "GET" and not error
        if has_worked and lease and lease.entry.kind is Kind.PAGE:
            self._outages.page_worked(turn, lease.entry, request, response)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, IgnoreRequest) and self._is_left_for_resume(request):
            return request.copy()
        if isinstance(exception, TransientError) and context_of(request).download_time is not None:
            return await self._spare(request, unreachable=isinstance(exception, UnreachableError))
        return None

    def _is_left_for_resume(self, request: Request) -> bool:
        """A request that goes back to the scheduler now is never sent, so its URL is not settled."""
        return self._outcome.is_stopping and context_of(request).lease is not None

    async def _spare(self, request: Request, *, by_gateway: bool = False, unreachable: bool = False) -> Request | None:
        turn = context_of(request).turn
        if turn is None or not self._may_retry or request.meta.get("dont_retry") or self._outcome.is_stopping:
            return None
        if request.method not in {"GET", "HEAD"} and not unreachable:
            return None  # The server may have acted on it.
        await self._outages.note_failure(turn.host, request, unreachable=unreachable)
        wait = await self._outages.wait_before_another_try(turn, request, by_gateway=by_gateway)
        if wait is None:
            return None
        self._stats.inc_value("fetched/retries")
        return await try_again(request, wait)
