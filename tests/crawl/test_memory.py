"""Large bodies come into memory a few at a time, however many are downloaded at once."""

import gzip
import json
import os
import tempfile
import threading

import pytest

from crawler.core.backlog import SMALL_BODY
from crawler.fetch.transport.body import Body
from tests.support.crawl import wait_until
from tests.support.pages import html
from tests.support.server import Reply

MODULE = "tests.crawl.pipeline_spiders"
HOSTS = 45
LARGE = html("Large").encode() + b"<!--" + b"x" * 5_000_000 + b"-->"


def test_a_stalled_pipeline_holds_few_large_pages_and_a_slow_host_holds_up_none(proxy, crawl):
    web, packed, rest = proxy.site("*.test"), gzip.compress(LARGE), threading.Event()

    def stuck():
        yield LARGE
        rest.wait(60)

    def answer(request):
        wait_until(lambda: len(web.fetched) > len(kinds))  # Or the first answers would hold the other requests back.
        body = {"/length": LARGE, "/chunked": iter([LARGE]), "/packed": packed, "/stuck": stuck()}[request.path]
        return Reply(body, headers={"Content-Encoding": "gzip"} if body is packed else {})

    kinds = ["stuck"] * 6 + ["length", "chunked", "packed"] * (HOSTS // 3)
    web.route(f"/({'|'.join(set(kinds))})", answer)
    web.page("/", [f"http://h{number}.test/{kind}" for number, kind in enumerate(kinds)])
    crawl.env["GATE"] = str(gate := crawl.folder / "gate")

    run = crawl.start(
        "http://hub.test/", scope="any", sitemaps="no", ITEM_PIPELINES=json.dumps({f"{MODULE}.Stalled": 500})
    )
    run.reaches(lambda: len(web.fetched) > len(kinds))
    threading.Timer(2, gate.touch).start()
    run.reaches(lambda: run.output.exists() and run.output.read_bytes().count(b"\n") > HOSTS)
    rest.set()

    most_held, megabytes = map(int, run.succeeds().stdout.split())
    assert [record["size"] for record in run.records[1:]] == [len(LARGE)] * len(kinds)
    assert most_held <= 6
    assert megabytes < 300


def test_pages_that_fill_the_room_can_await_files_from_hosts_whose_pages_wait_for_room(proxy, crawl):
    web = proxy.site("*.test")
    web.route("/", lambda request: wait_until(lambda: web.fetched.count("/") == 8) or Reply(LARGE))
    web.add("/attachment", Reply(LARGE, content_type="application/zip"))

    seeds = [f"http://h{number}.test/" for number in range(8)]
    run = crawl(*seeds, spider="attachments", CONCURRENT_REQUESTS_PER_DOMAIN=1, SPIDER_MODULES=MODULE)

    assert run.records == [{"size": len(LARGE)}] * 8


@pytest.mark.parametrize("has_disk", [True, False])
def test_a_body_is_whole_with_or_without_a_disk(has_disk, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path if has_disk else tmp_path / "missing"))
    pieces, body = [os.urandom(SMALL_BODY // 3) for _ in range(10)], Body()
    for piece in pieces:
        body.add(piece)

    assert body.read() == b"".join(pieces)
    body.close()
