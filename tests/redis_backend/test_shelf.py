from types import SimpleNamespace

import msgspec
import pytest
from scrapy import FormRequest, Request, Spider
from scrapy.http import JsonRequest
from scrapy.settings import Settings

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.frontier.backends.redis.shelf import SharedShelf
from crawler.run.outcome import Outcome
from crawler.services import provide

URL = "http://a.test/"
SPIDER = Spider("own")


@pytest.fixture
def shelf():
    crawler = SimpleNamespace(settings=Settings(), spider=SPIDER)
    provide(crawler, Options(headers={"X-Login": "secret"}))
    provide(crawler, SimpleNamespace(abort=CrawlError), Outcome)
    return SharedShelf(crawler)


def test_a_request_comes_back_without_what_each_worker_adds(shelf):
    headers = {"X-Own": "1", "X-Login": "secret", "Cookie": "a=secret", "Authorization": "secret"}
    sent = JsonRequest("http://me:secret@a.test/", SPIDER.parse, data=[1], headers=headers, cb_kwargs={"a": {1: b"2"}})

    ticket = shelf.put(sent)
    request = shelf.take(ticket)

    assert b"secret" not in ticket
    assert (type(request), request.callback, request.body) == (JsonRequest, SPIDER.parse, b"[1]")
    assert (request.cb_kwargs, request.headers["X-Own"]) == (sent.cb_kwargs, b"1")


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (Request(URL, headers={"X-Api-Key": "k"}), "credential"),
        (Request(URL, cookies={"a": "b"}), "credential"),
        (Request(URL, meta={"proxy": "http://me:pw@proxy.test"}), "credential"),
        (FormRequest(URL, formdata={"user[password]": "pw"}), "credential"),
        (JsonRequest(URL, data={"password": "pw"}), "credential"),
        (Request(URL, lambda response: None), "not a method"),
        (Request(URL, meta={"seen": [{1}]}), "holds a set"),
    ],
)
def test_what_cannot_be_shared_is_refused(shelf, request_, cause):
    with pytest.raises(CrawlError, match=cause):
        shelf.put(request_)


@pytest.mark.parametrize("fields", [{"_class": "builtins.dict"}, {"callback": "__class__"}])
def test_a_ticket_can_name_no_other_code(shelf, fields):
    assert shelf.take(msgspec.msgpack.encode({"url": URL, **fields})) is None
