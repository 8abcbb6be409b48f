"""Each host's pace. Only least waits are asserted: a busy machine can lengthen a wait but not shorten it."""

import threading
import time
from email.utils import formatdate

from tests.support.crawl import wait_until
from tests.support.one_crawl import OneCrawl
from tests.support.pages import html
from tests.support.server import Reply
from tests.support.site import mean_gap

together = OneCrawl()


def fill_window(site, size):
    """A hub whose pages are answered once that many are in flight, and then slowly enough for one too many to show."""

    def answer(request):
        wait_until(lambda: len(site.fetched) > size)
        return Reply(html(request.path), delay=0.3)

    site.page("/", [f"/p{number}" for number in range(3 * size)])
    site.route(r"/p\d+", answer)


@together
def test_default_pace_is_ten_a_second_for_each_public_host(proxy):
    sites = [proxy.site(f"host{number}.test") for number in range(3)]
    for site in sites:
        site.hub(24)

    yield sites

    assert min(mean_gap(site.page_requests) for site in sites) >= 0.1
    assert max(site.page_requests[0].time for site in sites) < min(site.requests[-1].time for site in sites)


@together
def test_four_requests_are_in_flight_by_default(site):
    fill_window(site, 4)

    yield site

    assert max(request.in_flight for request in site.requests) == 4


def test_concurrency_can_be_raised(site, crawl):
    fill_window(site, 16)

    crawl(site, CONCURRENT_REQUESTS_PER_DOMAIN=16)

    assert max(request.in_flight for request in site.requests) == 16


def test_the_longer_of_download_delay_and_crawl_delay_wins(new_site, crawl):
    eager, patient = new_site(), new_site()
    for site, crawl_delay in [(eager, 0.01), (patient, 0.4)]:
        site.page("/", ["/old", "/a", "/b", "/c"])
        site.redirect("/old", "/new")
        site.pages("/new", "/a", "/b", "/c")
        site.robots(f"User-agent: *\nCrawl-delay: {crawl_delay}")

    crawl(eager, patient, DOWNLOAD_DELAY=0.2)

    assert mean_gap(eager.page_requests) >= 0.2
    assert mean_gap(patient.page_requests) >= 0.4


def test_long_crawl_delay_is_announced_and_does_not_hold_up_ctrl_c(site, crawl):
    site.hub(50)
    site.robots("User-agent: *\nCrawl-delay: 60")
    run = crawl.start(site)
    run.reaches(lambda: "crawl-delay" in run.stderr.lower())

    run.interrupt()

    run.wait(timeout=50)
    assert site.fetched in ([], ["/"])


def test_retry_after_pauses_the_whole_host(new_site, crawl):
    def until_a_date(request):
        return Reply(status=503, headers={"Retry-After": formatdate(time.time() + 2, usegmt=True)})

    sites = [new_site(), new_site()]
    for site, refusal in zip(sites, [Reply(status=429, headers={"Retry-After": "1"}), until_a_date], strict=True):
        site.hub(5)
        site.add("/p2", refusal, html(f"Worth the wait at {site.name}"))

    run = crawl(*sites, CONCURRENT_REQUESTS_PER_DOMAIN=1, RETRY_BACKOFF=0.01)

    assert (len(run.records), run.failed) == (12, [])
    for site in sites:
        refused = site.targets.index("/p2")
        assert site.requests[refused + 1].time - site.requests[refused].time >= 0.95


def test_retry_after_binds_the_probes_of_a_host_that_is_down(site, crawl):
    home = html("Home", [f"/p{number}" for number in range(5)])
    site.route(r"/p\d", lambda request: html(request.path) if len(site.requests_for("/")) > 2 else Reply(status=500))
    site.add("/", home, Reply(status=503, headers={"Retry-After": "1"}), home)

    assert crawl(site, RETRY_BACKOFF=0.05, RETRY_TIMES=5).failed == []

    _, refused, accepted = site.requests_for("/")
    assert accepted.time - refused.time >= 0.95


@together
def test_rate_limited_site_is_crawled_whole_with_few_refusals(site):
    served, lock = [], threading.Lock()

    def eight_a_second(request):
        with lock:
            if sum(request.time - earlier < 1 for earlier in served) >= 8:
                return Reply(status=429)
            served.append(request.time)
        return html(request.path)

    site.page("/", [f"/p{number}" for number in range(40)])
    site.route(r"/p\d+", eight_a_second)

    run = yield site

    assert (len(run.records), run.failed) == (41, [])
    assert len(site.fetched) - 41 <= 20


@together
def test_rising_latency_eases_the_load(site):
    def overloaded_after_a_while(request):
        if len(site.requests) < 30:
            return Reply(html(request.path), delay=0.01)
        usual = (site.page_requests[13].time - site.page_requests[1].time) / 3  # On a busy machine that is slow too.
        return Reply(html(request.path), delay=max(0.12, 1.5 * usual) * request.in_flight)

    site.page("/", [f"/p{number}" for number in range(55)])
    site.route(r"/p\d+", overloaded_after_a_while)

    yield site

    assert sum(request.in_flight for request in site.requests[-10:]) / 10 < 3.5


def test_stuck_or_dead_host_holds_up_no_other(new_site, crawl):
    stuck, dead, healthy = new_site(), new_site(), new_site()
    released = threading.Event()
    stuck.page("/", [f"/p{number}" for number in range(40)])
    stuck.route(r"/p\d+", lambda request: released.wait() and html(request.path))
    dead.stop()
    everything = healthy.tree(60)
    run = crawl.start(stuck, dead, healthy, CONCURRENT_REQUESTS=8, RETRY_BACKOFF=0.05)

    run.reaches(lambda: sorted(healthy.fetched) == everything)

    assert len(stuck.fetched) <= 5
    released.set()
    assert len(run.succeeds().records) == 41 + 1 + 60
