"""A page's step: its response arrives, its callback's output passes the pipelines, and its URL is settled."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.config.remedies import with_remedy
from crawler.core.backlog import Backlog
from crawler.core.engine import Engine
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.tasks import start_in
from crawler.extract.parsed import CONSENT_WALL
from crawler.frontier.context import Context, context_of, lease_of, renew_context, take_failure, take_links, unwatched
from crawler.frontier.frontier import Frontier
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Ending, Lease, Skipped
from crawler.frontier.requests import Referrers
from crawler.output.deliveries import Deliveries
from crawler.output.sinks import Sinks
from crawler.policy.verdicts import Verdict, verdict_of
from crawler.run.records import cause_of


class Steps:
    def __init__(
        self,
        frontier: Frontier,
        intake: Intake,
        sinks: Sinks,
        deliveries: Deliveries,
        engine: Engine,
        outcome: Outcome,
        referrers: Referrers,
        *,
        items_at_once: int,
        has_login: bool,
    ) -> None:
        self._frontier = frontier
        self._intake = intake
        self._sinks = sinks
        self._deliveries = deliveries
        self._engine = engine
        self._outcome = outcome
        self._referrers = referrers
        self._items_at_once = items_at_once
        self._has_login = has_login

    async def run(
        self, lease: Lease, source: Response | Failure, error: BaseException | None, output: AsyncIterator[Any]
    ) -> None:
        """`output` is that of the callback for a response, or of the errback for a failure."""
        response = source if isinstance(source, Response) else None
        is_dropped = isinstance(error, IgnoreRequest) and not isinstance(error, HttpError)
        is_seed = lease.entry.is_seed
        await self._frontier.arrive(lease, context_of(response).parsed if response and not error else None)
        is_failed_seed = is_seed and not is_dropped and not await self._note_seed(lease, response, error)
        delivery = self._deliveries.open()
        try:
            await self._pass_on(output, lease, source)
        finally:  # A callback that raises has had its page fetched all the same.
            if response and not is_failed_seed:
                await self._intake.offer_links(lease, take_links(response))
            skip = (error.reason if isinstance(error, Skipped) else Skip.IGNORED) if is_dropped else None
            async with self._deliveries.writing(delivery):
                skip = Skip.UNSAVED if delivery.has_failed else skip
                self._frontier.settle(Ending(lease, not is_dropped, skip, error))

    def end_without_output(self, lease: Lease, error: Exception) -> None:
        if lease.entry.is_seed and lease in self._frontier.open_leases:
            self._outcome.note_failed_seed(lease.entry.url, f"its callback raised {error!r}")
        self._frontier.settle(Ending(lease, is_fetched=True))

    def note_ending(self, ending: Ending) -> None:
        lease, reason = ending.lease, ending.skip
        if reason and lease.entry.is_seed and not ending.is_fetched:
            target = f"redirects to {lease.url}, which is " if lease.hops else ""
            self._outcome.note_failed_seed(lease.entry.url, f"{target}{with_remedy(reason)}")

    async def _pass_on(self, output: AsyncIterator[Any], lease: Lease, source: Response | Failure) -> None:
        """Requests go to the scheduler, and items through the pipelines. Returns when the last item is through."""
        in_pipelines: set[asyncio.Task[None]] = set()
        try:
            async for item_or_request in output:
                if isinstance(item_or_request, Request):
                    self._schedule(item_or_request, lease, source if isinstance(source, Response) else None)
                elif item_or_request is not None:
                    await self._send(item_or_request, source, in_pipelines)
        finally:
            if in_pipelines:
                await asyncio.wait(in_pipelines)

    def _schedule(self, request: Request, lease: Lease, page: Response | None) -> None:
        renew_context(request, Context(parent=lease))
        request.errback = unwatched(request.errback)
        if page:
            self._referrers.add_to_own(request, page)
        self._engine.schedule(request)

    async def _send(self, item: Any, source: Response | Failure, in_pipelines: set[asyncio.Task[None]]) -> None:
        """Send an item through the pipelines. Scrapy's engine would do that in tasks that we cannot wait for."""
        if self._items_at_once <= 1:
            await self._engine.process_item(item, source)
            return
        start_in(in_pipelines, self._engine.process_item(item, source))
        await asyncio.sleep(0)  # It starts before the callback goes on, which may change the item.
        while len(in_pipelines) >= self._items_at_once:
            await asyncio.wait(in_pipelines, return_when=asyncio.FIRST_COMPLETED)

    async def _note_seed(self, lease: Lease, response: Response | None, error: BaseException | None) -> bool:
        """Whether the seed has worked. The first that does opens the outputs."""
        cause = cause_of(response, error)
        verdict = verdict_of(response.status if response else None, cause)
        # Such a wall may have links to pages that are open.
        is_open_wall = cause == CONSENT_WALL or (verdict is Verdict.NEEDS_LOGIN and not self._has_login)
        has_worked = error is None and (is_open_wall or not verdict.is_stand_in)
        has_worked &= not (response and context_of(response).is_dead_end)
        if has_worked:
            await self._sinks.begin()
        if cause:
            self._outcome.note_failed_seed(lease.entry.url, cause)
        return has_worked


class StepMiddleware:
    """The outermost spider middleware. Nothing gets past it: the step delivers the output itself."""

    def __init__(self, steps: Steps, backlog: Backlog) -> None:
        self._steps = steps
        self._backlog = backlog

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        return cls(crawl.steps, crawl.backlog)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """The job of Scrapy's `StartSpiderMiddleware`, which would also wrap every page's output."""
        async for item_or_request in start:
            if isinstance(item_or_request, Request):
                item_or_request.meta.setdefault("is_start_request", True)
            yield item_or_request

    def process_spider_input(self, response: Response) -> None:
        if lease := lease_of(response):
            self._backlog.add(lease, len(response.body))  # Until its URL has ended.

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        failure = take_failure()
        request = response.request if response else getattr(failure, "request", None)
        if request and (lease := lease_of(request)) and (source := response or failure):
            await self._steps.run(lease, source, failure.value if failure else None, result)
        else:
            async for item_or_request in result:
                yield item_or_request

    def process_spider_exception(self, response: Response | None, exception: Exception) -> None:
        """A callback that raises before it yields has no output, but its page was fetched all the same."""
        if response and (lease := lease_of(response)):
            self._steps.end_without_output(lease, exception)
