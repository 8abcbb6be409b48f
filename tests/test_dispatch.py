"""Our signal manager and our middleware chain do as Scrapy's do."""

import asyncio
import random

import pytest
from pydispatch import dispatcher
from scrapy import Request, Spider, signals
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.core import compat
from crawler.core.dispatch import Dispatcher
from crawler.fetch.chain import Chain

HOOKS = ("process_request", "process_response", "process_exception")


def test_a_listener_that_was_connected_past_the_manager_is_heard():
    manager, signal = Dispatcher(object()), object()

    def listen(number):
        return number

    assert manager.send_catch_log(signal, number=1) == []
    dispatcher.connect(listen, signal)
    assert manager.send_catch_log(signal, number=2) == [(listen, 2)]


def test_listeners_to_an_item_wait_side_by_side_and_one_that_raises_stops_no_other(caplog):
    manager, met = Dispatcher(object()), asyncio.Barrier(2)

    async def first(item):
        await met.wait()
        return item

    async def second():
        await met.wait()
        raise KeyError

    def third():
        raise IndexError

    for listener in (first, second, third):
        manager.connect(listener, signals.item_scraped)

    results = dict(asyncio.run(asyncio.wait_for(manager.send_catch_log_async(signals.item_scraped, item=7), 30)))

    assert (results[first], type(results[second]), type(results[third])) == (7, KeyError, IndexError)
    assert len(caplog.records) == 2


def random_middleware(rng, number, calls):
    def hook(name):
        deed, is_async = rng.choice(["pass"] * 5 + ["response", "request", "raise"]), rng.random() < 0.5

        def act(self, request, response=None, exception=None):
            calls.append((number, name, response and response.url, repr(exception)))
            if deed == "raise":
                raise KeyError(number)
            url = f"http://a.test/{number}/{name}"
            return {"pass": response, "response": Response(url), "request": Request(url)}[deed]

        async def act_later(self, request, response=None, exception=None):
            return act(self, request, response, exception)

        return act_later if is_async else act

    return type("Middleware", (), {name: hook(name) for name in HOOKS if rng.random() < 0.7})()


@pytest.mark.parametrize("fails", [False, True])
def test_any_middlewares_see_the_same_calls_as_in_scrapy(fails):
    rng, calls = random.Random(1), []
    crawler = Crawler(Spider, {"DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True})

    async def transfer(request):
        if fails:
            raise TimeoutError
        return Response(request.url)

    async def trace(download):
        calls.clear()
        [result] = await asyncio.gather(download, return_exceptions=True)
        return [*calls, repr(result)]

    async def compare():
        for _ in range(300):
            middlewares = [random_middleware(rng, number, calls) for number in range(4)]
            manager, request = DownloaderMiddlewareManager(*middlewares, crawler=crawler), Request("http://a.test/")
            chain = Chain(*(compat.hooks_of(manager, name, None) for name in HOOKS))
            assert await trace(chain.download(request, transfer)) == await trace(
                manager.download_async(transfer, request)
            )

    asyncio.run(compare())
