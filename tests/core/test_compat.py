"""The private names in compat.py still exist, and still mean what we take them to."""

import inspect
from types import SimpleNamespace

import pytest
from protego import Protego
from pydispatch import dispatcher
from scrapy import Request, cmdline
from scrapy.commands import runspider
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import _Slot
from scrapy.core.scraper import Scraper
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.extensions.feedexport import FeedExporter
from scrapy.extensions.spiderstate import SpiderState
from scrapy.http import HtmlResponse
from scrapy.signalmanager import SignalManager
from scrapy.spiders import Rule
from twisted.internet.defer import AlreadyCalledError, Deferred

from crawler.core import compat


def test_the_engine_can_be_woken_and_asked_what_it_holds():
    class Engine:
        calls = 0

        def schedule(self):
            self.calls += 1

    engine = Engine()
    engine._slot = _Slot.__new__(_Slot)
    assert "self.nextcall" in inspect.getsource(_Slot.__init__)
    engine._slot.nextcall, engine._slot.inprogress = engine, set()

    compat.wake(engine)
    assert (engine.calls, compat.has_requests_in_hand(engine)) == (1, False)
    engine._slot.add_request(Request("http://a.test/"))
    assert compat.has_requests_in_hand(engine)


def test_responses_are_weighed_by_one_method():
    assert "self._count_response_size(response, request)" in inspect.getsource(DownloaderMiddlewareManager)


def test_the_feed_exporter_calls_our_hooks():
    assert "self._get_storage(" in inspect.getsource(FeedExporter._start_new_batch)
    assert "self._load_components(" in inspect.getsource(FeedExporter.__init__)
    assert "self._skip(slot)" in inspect.getsource(FeedExporter._export_item)
    assert "in self.slots" in inspect.getsource(FeedExporter.close_spider)


def test_the_command_line_finds_its_commands_by_one_function():
    assert "cmds = _get_commands_dict(settings, inproject)" in inspect.getsource(cmdline.execute)


def test_a_crawl_spider_calls_our_hooks():
    class Marking(compat.RuleSpider):
        name = "marking"
        rules = (Rule(callback="parse_page"),)

        def parse_page(self, response): ...

        def follow_links(self, response):
            return [request.replace(priority=7) for request in super().follow_links(response)]

    spider = Marking()
    response = HtmlResponse("http://a.test/", body=b"<a href=/b>b</a>", request=Request("http://a.test/"))

    [request] = spider._requests_to_follow(response)

    assert (request.url, request.priority) == ("http://a.test/b", 7)
    assert {"callback": request.callback, "errback": request.errback} == spider.rule_callbacks
    assert spider.bound_rules[0].callback == spider.parse_page
    assert "self._requests_to_follow(" in inspect.getsource(spider.parse_with_rules)


@pytest.mark.parametrize(
    ("caller", "hook"),
    [(runspider.Command, "_run_crawler"), (SpiderState, "_persist_state")],
)
def test_scrapy_calls_the_methods_that_we_override(caller, hook):
    assert f"self.{hook}(" in inspect.getsource(caller)


def test_only_the_environments_proxy_is_forgotten(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://me:pw@proxy.test")
    monkeypatch.setenv("no_proxy", "")
    by_environment, own = Request("http://a.test/"), Request("http://a.test/", meta={"proxy": "http://own.test"})
    for request in (by_environment, own):
        HttpProxyMiddleware().process_request(request)
        assert request.meta["proxy"]
        compat.forget_environment_proxy(request)

    assert (by_environment.meta.get("proxy"), by_environment.headers.get("Proxy-Authorization")) == (None, None)
    assert own.meta["proxy"] == "http://own.test"


def test_scrapys_delay_and_slot_keys_are_read_as_scrapy_writes_them():
    delayed, plain = Request("http://a.test/", meta={"delay": 60}), Request("http://a.test/")

    assert 50 < compat.take_delay(delayed) <= 60
    assert (compat.take_delay(delayed), delayed.meta) == (0, {"delayed": [60]})
    assert (compat.own_slot(plain), compat.own_slot(plain), plain.meta["download_slot"]) == (None, None, "a.test")
    assert compat.own_slot(plain.replace(meta={**plain.meta, "download_slot": "mine"})) == "mine"


def test_protego_names_the_rule_that_decides():
    robots = Protego.parse("User-agent: *\nDisallow: /a\nAllow: /a/b")

    found = [compat.first_matching_rule(robots, f"http://a.test/{path}", "us") for path in ("a/b", "a/c", "d")]

    assert found == [("allow", "/a/b"), ("disallow", "/a"), None]


def test_a_listener_is_found_also_if_it_was_connected_past_the_manager():
    manager, own, foreign = SignalManager(object()), object(), object()

    def listen():
        pass

    manager.connect(listen, own)
    assert [compat.has_listeners(manager, signal) for signal in (own, foreign)] == [True, False]
    dispatcher.connect(listen, foreign)
    assert compat.has_listeners(manager, foreign)


def test_a_closed_scraper_takes_late_items():
    scraper = Scraper.__new__(Scraper)
    scraper.crawler, scraper.slot = SimpleNamespace(spider="a spider"), SimpleNamespace(is_idle=lambda: True)
    scraper.slot.closing = Deferred()
    scraper._check_if_closing()
    with pytest.raises(AlreadyCalledError):
        scraper._check_if_closing()

    compat.allow_late_items(scraper)

    scraper._check_if_closing()
    assert "self._check_if_closing()" in inspect.getsource(Scraper.start_itemproc_async)
