"""Limits, unpacking, retries, signals and stats are the same with our download handler and with Scrapy's."""

import gzip
import json

import pytest

from tests.support.crawl import SHORT_TIMEOUT
from tests.support.pages import html
from tests.support.server import Raw, Reply

STOCK = {"DOWNLOAD_HANDLERS": json.dumps({"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"})}
GZIP = {"Content-Encoding": "gzip"}
PACKED = gzip.compress(b"<p>ok" * 100)


@pytest.mark.parametrize("handler", [{}, STOCK], ids=["ours", "stock"])
def test_with_any_handler(site, new_site, crawl, handler):
    private = new_site()
    answers = {
        "/packed": [Reply(PACKED, headers=GZIP)],
        "/cut-once": [Reply(PACKED[:15], headers=GZIP), Reply(PACKED, headers=GZIP)],
        "/dropped-once": [Raw(), Reply(PACKED, headers=GZIP)],
        "/short": [Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<p>")],
        "/slow": [Reply(delay=30)],
        "/large": [Reply(bytes(20_000))],
        "/bomb": [Reply(gzip.compress(bytes(20_000)), headers=GZIP)],
        "/corrupt": [Reply(b"plain", headers=GZIP)],
        "/stop-at-headers": [Reply(site.drip(b"<p>on", pause=0.05))],
        "/stop-at-bytes": [Reply(site.drip(b"<p>on", pause=0.05))],
    }
    site.add("/", html("Home", footer=f"<p class=asks>{' '.join(answers)} /away</p>"))
    site.redirect("/away", private.url())
    for target, replies in answers.items():
        site.add(target, *replies)

    run = crawl(
        site,
        spider="watching",
        SPIDER_MODULES="tests.fetch.own_spiders",
        DOWNLOADER_MIDDLEWARES=json.dumps({"tests.fetch.own_spiders.WireMiddleware": 970}),
        DOWNLOAD_MAXSIZE=10_000,
        DOWNLOAD_TIMEOUT=SHORT_TIMEOUT,
        RETRY_TIMES=1,
        RETRY_BACKOFF=0.01,
        **handler,
    )

    for target in ["/packed", "/cut-once", "/dropped-once"]:
        assert (run[target]["start"], run[target]["wire"]) == ("<p>ok", [len(PACKED), "gzip"])
    assert (run["/stop-at-bytes"]["start"], run["/stop-at-bytes"]["flags"]) == ("<p>on", ["download_stopped"])
    errors = {
        "/short": ["ResponseDataLossError"],
        "/slow": ["DownloadTimeoutError"],
        "/large": ["DownloadCancelledError"],
        "/bomb": ["DownloadCancelledError"],
        "/corrupt": ["DecompressionError"],
        "/stop-at-headers": ["StopDownload"],
    }
    assert {target: run[target]["kinds"] for target in errors} == errors
    assert [site.fetched.count(target) for target in ["/large", "/bomb"]] == [1, 1]
    assert site.fetched.count("/short") >= 2, "more if it failed before any page had shown that the host is up"
    assert private.requests == []
    sent = run.stats["downloader/request_count"]
    assert len(site.requests) - sent in {0, 1}, "a handler repeats by itself what a reused connection has dropped"
    assert run.stats["downloader/request_method_count/GET"] == sent
    assert run.stats["downloader/response_count"] + run.stats["downloader/exception_count"] == sent
    data_losses = run.stats["downloader/exception_type_count/scrapy.exceptions.ResponseDataLossError"]
    assert data_losses == site.fetched.count("/short")
    assert run.stderr.count("DOWNLOAD_WARNSIZE") == 1
    assert run.stderr.count("address guard judges only URLs") == bool(handler)
    assert "Deprecat" not in run.stderr
