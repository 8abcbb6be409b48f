"""Lets spider middlewares see why a request failed. Scrapy shows them the output of an errback, but not the failure."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from crawler.frontier.lease import Skipped

Errback = Callable[[Failure], Any]

_OWN_ERRBACK = "own_errback"
# An errback and the middlewares that handle its output run in one task.
_failure: ContextVar[Failure | None] = ContextVar("failure", default=None)


def watch_failure(errback: Errback | None) -> Errback:
    """An errback that keeps the failure for `take_failure`, then does as Scrapy would have done."""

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


def unwatched(errback: Errback | None) -> Errback | None:
    """The user's own errback, for a copy of a request that was sent."""
    return getattr(errback, _OWN_ERRBACK, errback)


def take_failure() -> Failure | None:
    failure = _failure.get()
    _failure.set(None)
    return failure
