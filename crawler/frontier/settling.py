"""The outermost spider middleware: sees a page's output all the way out, and only then settles its URL."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from crawler.core.reasons import Skip
from crawler.extract.parsed import BOT_CHALLENGE, PARSED, Parsed
from crawler.frontier.job import Job
from crawler.frontier.lanes import TURN
from crawler.frontier.lease import LEASE, Lease, Skipped, lease_of
from crawler.frontier.leases import Leases
from crawler.frontier.records import cause_of
from crawler.frontier.requests import PARENT
from crawler.run.outcome import Outcome
from crawler.services import service

Errback = Callable[[Failure], Any]

_OWN_ERRBACK = "own_errback"

# Scrapy shows a middleware the output of an errback, but not the failure; both run in one task.
_failure: ContextVar[Failure | None] = ContextVar("failure", default=None)


def watch_failure(errback: Errback | None) -> Errback:
    """An errback that lets `SettlingMiddleware` know of the failure, then does as Scrapy would have done."""

    async def output(failure: Failure) -> AsyncIterator[Any]:
        if errback and not isinstance(failure.value, Skipped):
            result = errback(failure)
            result = await result if isinstance(result, Awaitable) else result
            if isinstance(result, AsyncIterator):
                async for item_or_request in result:
                    yield item_or_request
            elif not isinstance(result, Failure):
                for item_or_request in arg_to_iter(result):
                    yield item_or_request

    def watching(failure: Failure) -> AsyncIterator[Any]:
        _failure.set(failure)
        return output(failure)

    vars(watching)[_OWN_ERRBACK] = errback
    return watching


class SettlingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = service(crawler, Job)
        self._leases = service(crawler, Leases)
        self._outcome = service(crawler, Outcome)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """The job of Scrapy's `StartSpiderMiddleware`, which would also wrap every page's output."""
        async for item_or_request in start:
            if isinstance(item_or_request, Request):
                item_or_request.meta.setdefault("is_start_request", True)
            yield item_or_request

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        failure = _failure.get()
        _failure.set(None)
        request = response.request if response else getattr(failure, "request", None)
        lease = lease_of(request) if request else None
        if lease is None:
            async for item_or_request in result:
                yield item_or_request
            return
        error = failure.value if failure else None
        async with self._job:
            await self._step(lease, response, error, result)

    def process_spider_exception(self, response: Response | None, exception: Exception) -> None:
        """A callback that raises before it yields has no output, but its page was fetched all the same."""
        if response and response.request and (lease := lease_of(response.request)):
            self._leases.settle(lease)

    async def _step(
        self, lease: Lease, response: Response | None, error: BaseException | None, result: AsyncIterator[Any]
    ) -> None:
        is_dropped = isinstance(error, IgnoreRequest) and not isinstance(error, HttpError)
        parsed: Parsed | None = response.meta.get(PARSED) if response and not error else None
        is_seed = lease.entry.is_seed
        self._leases.arrive(lease, parsed)
        if is_seed and not is_dropped:
            await self._note_seed(lease, response, error, parsed)
        try:
            async for item_or_request in result:
                await self._deliver(item_or_request, lease, response)
        finally:
            if is_dropped:
                self._leases.skip(lease, error.reason if isinstance(error, Skipped) else Skip.IGNORED)
            else:
                self._leases.settle(lease)

    async def _deliver(self, output: Any, lease: Lease, response: Response | None) -> None:
        """Do what the engine would do with the output, which it does in tasks that we could not wait for."""
        engine = self._crawler.engine
        if isinstance(output, Request):
            for key in (LEASE, TURN, PARSED):  # Callbacks often copy the whole meta.
                output.meta.pop(key, None)
            output.errback = getattr(output.errback, _OWN_ERRBACK, output.errback)  # Or the whole request.
            output.meta[PARENT] = lease
            engine.crawl(output)
        elif output is not None:
            await engine.scraper.start_itemproc_async(output, response=response)

    async def _note_seed(
        self, lease: Lease, response: Response | None, error: BaseException | None, parsed: Parsed | None
    ) -> None:
        if error is None and not (parsed and parsed.error == BOT_CHALLENGE):
            await self._outcome.mark_seed_fetched()
        else:
            self._outcome.mark_seed_failed(lease.entry.url, str(cause_of(response, error)))
