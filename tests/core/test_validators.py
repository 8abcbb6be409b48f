"""The headers of a 304 replace the stored ones."""

import pytest
from scrapy.http import Response

from crawler.core.validators import changes_headers
from tests.support.pages import html
from tests.support.server import Reply

STORED = {"Content-Type": [b"text/html"], "X-Robots-Tag": [b"noindex"]}


@pytest.mark.parametrize(
    ("stored", "headers", "changes"),
    [
        (STORED, {"Date": "today", "Content-Length": "0"}, False),
        (STORED, {"X-Robots-Tag": "noindex"}, False),
        (STORED, {"x-robots-tag": "all"}, True),
        (STORED, {"Link": "</a>; rel=canonical"}, True),
        (STORED, {"Content-Type": "text/html; charset=UTF-8"}, False),
        (STORED, {"Content-Type": "text/html; charset=koi8-r"}, True),
        (STORED, {"Content-Type": "text/markdown"}, True),
        ({"Content-Type": [b"text/html; charset=koi8-r"]}, {"Content-Type": "text/html; charset=utf-8"}, True),
        ({"Content-Type": [b"text/html; charset=koi8-r"]}, {"Content-Type": "text/html"}, False),
        ({"Content-Type": [b"image/png"]}, {"Content-Type": "text/html; charset=utf-8"}, False),
    ],
)
def test_which_headers_are_news(stored, headers, changes):
    assert changes_headers(Response("http://site.test/", 304, headers), stored) == changes


def serve(site, target, headers, links=()):
    def answer(request):
        is_current = request.headers["If-None-Match"] == '"1"'
        body = "" if is_current else html(f"Page {target}", links)
        return Reply(body, 304 if is_current else 200, headers={"ETag": '"1"', **headers})

    site.add(target, answer)


@pytest.mark.parametrize("store", ["index", "mirror", "cache"])
def test_a_record_follows_the_headers_of_a_304(site, crawl, store):
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_POLICY": "scrapy.extensions.httpcache.RFC2616Policy"}
    folder = crawl.folder / store
    arguments = {**cache, "HTTPCACHE_DIR": folder} if store == "cache" else {store: folder}
    serve(site, "/", {"Content-Language": "en"}, ["/hidden", "/shown", "/copy"])
    serve(site, "/hidden", {})
    serve(site, "/shown", {"X-Robots-Tag": "noindex"})
    serve(site, "/copy", {"Link": "</shown>; rel=canonical"})
    crawl(site, output="first.jsonl", **arguments)
    serve(site, "/hidden", {"X-Robots-Tag": "noindex"})
    serve(site, "/shown", {"X-Robots-Tag": "all"})
    serve(site, "/copy", {"Link": "</hidden>; rel=canonical"})

    second = crawl(site, **arguments)

    assert second.column("noindex") == {"/": False, "/hidden": True, "/shown": False, "/copy": False}
    assert second["/shown"]["article"]
    assert second["/copy"]["canonical"] == site.url("/hidden")
    assert (site.fetched.count("/"), site.fetched.count("/hidden")) == (2, 2 if store == "cache" else 3)
    assert second.stats["downloader/response_status_count/304"] == 4


def test_the_cache_does_not_keep_a_304_as_the_page(site, crawl):
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": crawl.folder / "cache"}
    serve(site, "/", {})
    crawl(site, index=crawl.folder / "index", output="first.jsonl")
    crawl(site, index=crawl.folder / "index", output="second.jsonl", **cache)

    assert crawl(site, **cache).column("status") == {"/": 200}
