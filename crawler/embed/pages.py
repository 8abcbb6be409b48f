"""A crawl's pages, for `for` and for `async for`."""

import asyncio
import atexit
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from crawler.config.dialect import KEYWORDS, Dialect, speaking
from crawler.embed.messages import Delivery, Message
from crawler.items import Page
from crawler.workers.process import start_ahead, stop_unused

if TYPE_CHECKING:
    from scrapy import Spider

    from crawler.embed.thread import CrawlThread

_CTRL_C_SECONDS = 0.25
_loading = threading.Lock()
_loaded = threading.Event()


@dataclass(frozen=True)
class Pages:
    """Each loop over it is one crawl, which begins with the loop and ends when the loop is left."""

    _spider: "type[Spider] | str" = field(repr=False)
    _arguments: Mapping[str, Any] = field(repr=False)
    _settings: Mapping[str, Any] | None = field(repr=False)
    _dialect: Dialect = field(default=KEYWORDS, repr=False)

    def __iter__(self) -> Generator[Page, None, None]:
        messages: SimpleQueue[Message] = SimpleQueue()
        _load_engine()
        with self._crawling(messages.put) as thread:
            while isinstance(message := _next_of(messages), Delivery):
                yield thread.take(message)
            if message.error:
                raise message.error

    async def __aiter__(self) -> AsyncGenerator[Page, None]:
        loop = asyncio.get_running_loop()
        messages: asyncio.Queue[Message] = asyncio.Queue()

        def send(message: Message) -> None:
            with suppress(RuntimeError):  # The reader's loop has closed.
                loop.call_soon_threadsafe(messages.put_nowait, message)

        if not _loaded.is_set():
            await asyncio.to_thread(_load_engine)
        with self._crawling(send) as thread:
            message = None
            try:
                while isinstance(message := await messages.get(), Delivery):
                    yield thread.take(message)
                if message.error:
                    raise message.error
            finally:  # Waits for the thread's end here, so that joining it does not block the loop.
                thread.stop()
                while message is None or isinstance(message, Delivery):
                    message = await messages.get()

    @contextmanager
    def _crawling(self, send: Callable[[Message], object]) -> Iterator["CrawlThread"]:
        from crawler.embed.thread import CrawlThread

        with ExitStack() as ending:
            ending.callback(stop_unused)
            with speaking(self._dialect):
                thread = CrawlThread(self._spider, self._arguments, self._settings, send)
            ending.callback(thread.join)
            ending.callback(thread.stop)
            atexit.register(ending.close)  # For an iterator that is still alive when the program ends.
            ending.callback(atexit.unregister, ending.close)
            yield thread


def _next_of(messages: SimpleQueue[Message]) -> Message:
    while True:
        with suppress(Empty):  # On Windows, Ctrl-C is noticed only between two waits.
            return messages.get(timeout=_CTRL_C_SECONDS)


def _load_engine() -> None:
    """A program's first crawl loads Scrapy, while its first worker loads on another core."""
    with _loading:
        if not _loaded.is_set():
            start_ahead()
            import_module("crawler.embed.thread")
            _loaded.set()
