"""Scrapy's signals, at less cost. A page sends about ten, and most have no listener."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from pydispatch import dispatcher
from pydispatch.robustapply import robustApply
from scrapy import signals
from scrapy.signalmanager import SignalManager
from scrapy.utils.defer import ensure_awaitable

logger = logging.getLogger(__name__)

Results = list[tuple[Callable[..., Any], Any]]


def has_listeners(manager: SignalManager, signal: object) -> bool:
    """Also those that were connected past the manager, to any sender or any signal."""
    for sender in (manager.sender, dispatcher.Any):
        connected = dispatcher.connections.get(id(sender))
        if connected and (signal in connected or dispatcher.Any in connected):
            return True
    return False


class Dispatcher(SignalManager):
    """All managers of one sender share their listeners, so this one can take the place of another at any time."""

    def send_catch_log(self, signal: object, **kwargs: Any) -> Results:
        return super().send_catch_log(signal, **kwargs) if "sender" in kwargs or has_listeners(self, signal) else []

    async def send_catch_log_async(self, signal: object, **kwargs: Any) -> Results:
        """For each item, Scrapy would start a task for each listener. Only those that wait side by side need one."""
        if signal is not signals.item_scraped or "sender" in kwargs:
            return await super().send_catch_log_async(signal, **kwargs)
        results: Results = []
        waiting = []
        for receiver in dispatcher.liveReceivers(dispatcher.getAllReceivers(self.sender, signal)):
            try:
                result = robustApply(receiver, signal=signal, sender=self.sender, **kwargs)
            except Exception as error:  # noqa: BLE001 - it is logged, as Scrapy does
                result = _logged(receiver, error)
            if result is not None and inspect.isawaitable(result):
                waiting.append(_result_of(receiver, result))
            else:
                results.append((receiver, result))
        return results + ([await waiting[0]] if len(waiting) == 1 else await asyncio.gather(*waiting))


async def _result_of(receiver: Callable[..., Any], result: Awaitable[Any]) -> tuple[Callable[..., Any], Any]:
    try:
        return receiver, await ensure_awaitable(result)
    except Exception as error:  # noqa: BLE001 - it is logged, as Scrapy does
        return receiver, _logged(receiver, error)


def _logged(receiver: Callable[..., Any], error: Exception) -> Exception:
    logger.error("Error caught on signal handler: %s", receiver, exc_info=error)
    return error
