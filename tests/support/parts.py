"""The crawl's parts on their own, with no Scrapy engine."""

import asyncio
import inspect
from uuid import uuid4

from scrapy.settings import Settings

from crawler import settings as defaults
from crawler.config.identity import Identity
from crawler.config.options import Options
from crawler.core.outcome import Outcome
from crawler.frontier.backends.sqlite.backend import SqliteBackend
from crawler.frontier.entry import Order
from crawler.frontier.seen import SeenSet


class FakeEngine:
    is_stopping = has_requests_in_hand = False
    free_downloads = 256

    def wake(self): ...

    def wake_at(self, due): ...

    def note_running(self): ...

    def stop_now(self):
        self.is_stopping = True


def settings_with(**values):
    settings = Settings()
    settings.setmodule(defaults, "project")
    settings.update(values, "cmdline")
    return settings


def open_backend(*, folder=None, redis=None, crawl_id=None, order=Order.BREADTH, options=None, **values):
    """SQLite's, unless a Redis is given."""
    engine = FakeEngine()
    settings = settings_with(REDIS_URL=redis and redis.url, **values)
    identity = Identity(options or Options(), settings, "site")
    if not redis:
        return SqliteBackend(folder, identity, order, None, Outcome(engine))
    from crawler.frontier.backends.redis.backend import RedisBackend  # It needs the redis extra.

    return RedisBackend(crawl_id or uuid4().hex, settings, identity, order, None, SeenSet(), engine, Outcome(engine))


class Blocking:
    """Calls an object's methods on a loop, and waits until each has taken effect in its backend."""

    def __init__(self, target, backend, runner: asyncio.Runner):
        self._target, self._backend, self._runner = target, backend, runner

    def __getattr__(self, name):
        return lambda *arguments, **keywords: self._runner.run(self._call(name, arguments, keywords))

    async def _call(self, name, arguments, keywords):
        await self._exchange()
        result = getattr(self._target, name)(*arguments, **keywords)
        if inspect.isasyncgen(result):
            result = [entry async for batch in result for entry in batch]
        elif inspect.isawaitable(result):
            result = await result
        await self._exchange()
        return result

    async def _exchange(self):
        """Earlier calls take effect first, and any reply brings the status up to date."""
        await self._backend.notes.get([0])
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
