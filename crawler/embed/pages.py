"""A crawl's pages, for `for` and for `async for`."""

import asyncio
import atexit
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from scrapy import Spider

from crawler.embed.thread import CrawlThread, Delivery, Message
from crawler.items import Page


@dataclass(frozen=True)
class Pages:
    """Each loop over it is one crawl, which begins with the loop and ends when the loop is left."""

    _spider: type[Spider] = field(repr=False)
    _arguments: Mapping[str, Any] = field(repr=False)
    _settings: Mapping[str, Any] | None = field(repr=False)

    def __iter__(self) -> Generator[Page, None, None]:
        messages: SimpleQueue[Message] = SimpleQueue()
        thread, end = self._start(messages.put)
        try:
            while isinstance(message := messages.get(), Delivery):
                yield thread.take(message)
            if message.error:
                raise message.error
        finally:
            end()

    async def __aiter__(self) -> AsyncGenerator[Page, None]:
        loop = asyncio.get_running_loop()
        messages: asyncio.Queue[Message] = asyncio.Queue()

        def send(message: Message) -> None:
            with suppress(RuntimeError):  # The reader's loop has closed.
                loop.call_soon_threadsafe(messages.put_nowait, message)

        thread, end = self._start(send)
        message = None
        try:
            while isinstance(message := await messages.get(), Delivery):
                yield thread.take(message)
            if message.error:
                raise message.error
        finally:
            thread.stop()
            try:
                while message is None or isinstance(message, Delivery):
                    message = await messages.get()
            finally:
                end()  # It blocks only if the wait above was cancelled.

    def _start(self, send: Callable[[Message], object]) -> tuple[CrawlThread, Callable[[], None]]:
        thread = CrawlThread(self._spider, self._arguments, self._settings, send)

        def end() -> None:
            atexit.unregister(end)
            thread.stop()
            thread.join()

        atexit.register(end)  # For an iterator that is still alive when the program ends.
        return thread, end
