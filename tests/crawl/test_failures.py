"""A failure costs one record's `error`, never the crawl."""

import itertools
import os
import signal
import threading
import time
from pathlib import Path

from tests.support.crawl import SHORT_TIMEOUT, group_members, wait_until
from tests.support.one_crawl import OneCrawl
from tests.support.pages import html
from tests.support.server import Raw, Reply

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"

together = OneCrawl(RETRY_BACKOFF=0.05)


def test_each_kind_of_failure_is_a_record(site, crawl):
    failures = {
        "/404": Reply(html("Not found", ["/linked-from-an-error"]), 404),
        "/500": Reply(status=500),
        "/slow": Reply(delay=30),
        "/hang-up": Raw(),
        "/not-http": Raw(b"220 mail server ready\r\n"),
        "/short": Raw(HEAD + b"Content-Length: 9000\r\n\r\n" + html("Half a page").encode()),
        "/short-chunks": Raw(HEAD + b"Transfer-Encoding: chunked\r\n\r\n5\r\n<p>ab\r\n"),
    }
    for number, (target, failure) in enumerate(failures.items()):
        site.add(target, failure)
        site.page(f"/good{number}")
    site.page("/", [*failures, *(f"/good{number}" for number in range(len(failures))), "/until-close"])
    site.add("/until-close", Raw(HEAD + b"Connection: close\r\n\r\n" + html("Whole").encode()))

    run = crawl(site, DOWNLOAD_TIMEOUT=SHORT_TIMEOUT, RETRY_TIMES=1, RETRY_BACKOFF=0.01)

    assert set(run.failed) - {"/linked-from-an-error"} == set(failures)
    assert [run[target]["status"] for target in ["/404", "/500", "/slow"]] == [404, 500, None]
    assert [run[target]["article"] for target in failures] == [None] * len(failures)
    assert "time" in run["/slow"]["error"].lower()
    assert run["/until-close"]["title"] == "Whole"
    assert len({tuple(record) for record in run.records}) == 1
    assert (site.fetched.count("/404"), site.fetched.count("/500")) == (1, 2)


def test_retries_back_off(site, crawl):
    site.page("/", ["/flaky", "/dropped"])
    site.add("/flaky", Reply(status=500), Reply(status=502), Reply(status=504), html("At last"))
    site.add("/dropped", Raw(), html("Second try"))

    run = crawl(site, RETRY_TIMES=3, RETRY_BACKOFF=0.2)

    assert (run["/flaky"]["title"], run["/dropped"]["title"]) == ("At last", "Second try")
    first, _, last = (b.time - a.time for a, b in itertools.pairwise(site.requests_for("/flaky")))
    assert first >= 0.1
    assert last >= 0.4


@together
def test_file_that_is_not_a_page_is_dropped_at_its_headers(site):
    site.page("/", ["/watch", "/download", "/holiday.mp4", "/node.js/", "/v1.2"])
    site.add("/watch", Reply(site.drip(b"\0" * 1000, pause=0.05), content_type="video/mp4"))
    site.add("/download", Reply(b"PK<a href='/inside'>", content_type="Application/ZIP; name=a.zip"))
    site.pages("/node.js/", "/v1.2")

    run = yield site

    assert run.targets == sorted(site.fetched) == ["/", "/download", "/node.js/", "/v1.2", "/watch"]
    assert (run["/watch"]["status"], run["/watch"]["content_type"]) == (200, "video/mp4")
    assert run["/download"]["content_type"] == "application/zip"
    assert run.skipped == {"binary-file": 1}


@together
def test_certificates_are_verified(new_site):
    trusted, untrusted = new_site(tls=True), new_site(tls=True, trusted=False)
    trusted.page("/")
    untrusted.page("/")

    run = yield [trusted, untrusted]

    assert run[trusted.url()]["error"] is None
    assert "certificate" in run[untrusted.url()]["error"].lower()
    assert untrusted.requests == []


def workers(leader):
    """The crawl's processes that have no children, but for multiprocessing's book-keeper."""
    members = {pid: Path(f"/proc/{pid}") for pid in group_members(leader)}
    parents = {int((proc / "stat").read_text().rpartition(")")[2].split()[1]) for proc in members.values()}
    return [
        pid
        for pid, proc in members.items()
        if pid not in {leader, *parents} and b"resource_tracker" not in (proc / "cmdline").read_bytes()
    ]


def test_dead_parse_worker_is_replaced(site, crawl):
    killed = threading.Event()
    everything = site.hub(20)
    site.add("/p0", lambda request: killed.wait() and html("After the kill"))
    run = crawl.start(site, workers=1)
    run.reaches(lambda: len(site.fetched) > 5)

    [worker] = workers(run.process.pid)
    os.kill(worker, signal.SIGKILL)
    killed.set()

    assert run.succeeds().targets == everything
    assert not run.failed


def test_short_outage_costs_no_page(site, crawl):
    everything = site.hub(60)
    site.delay = 0.03
    run = crawl.start(site, RETRY_BACKOFF=0.05)
    run.reaches(lambda: len(site.fetched) > 10)

    site.stop()
    time.sleep(1.5)  # longer than a URL's own retries last
    site.start()

    assert run.succeeds().targets == everything
    assert run.failed == []


@together
def test_spell_of_server_errors_costs_no_page(site):
    def page_or_error(request):
        down = len(site.page_requests) > 10 and request.time - site.page_requests[10].time < 1.5
        return Reply(status=502) if down else html(request.path)

    site.page("/", [f"/p{number}" for number in range(60)])
    site.route(r"/p\d+", page_or_error)

    run = yield site

    assert (len(run.records), run.failed) == (61, [])


def test_seeds_host_given_up_with_pages_waiting_fails_the_crawl(site, crawl):
    site.hub(60)
    site.delay = 0.03
    run = crawl.start(site, RETRY_BACKOFF=0.05, HOST_OUTAGE_LIMIT=1)
    wait_until(lambda: len(site.fetched) > 10)

    site.stop()

    assert site.address in run.fails().stderr
    assert run["/"]["error"] is None
