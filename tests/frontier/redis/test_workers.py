"""Several workers do what one would do. Each test holds its seed back until all its workers have joined."""

import threading
from collections import Counter

import pytest

from tests.addons.render.shells import filled
from tests.crawl import test_variants
from tests.support.crawl import wait_until
from tests.support.pages import html
from tests.support.server import Reply, redirect
from tests.support.site import mean_gap, target_of


@pytest.fixture
def together(worker):
    def run(count, *sites, **options):
        """`{n}` in an option stands for the worker's number."""
        joined = threading.Event()
        for site in sites:
            site.hold("/", joined)
        runs = [
            worker(*sites, **{name: str(value).replace("{n}", str(number)) for name, value in options.items()})
            for number in range(count)
        ]
        wait_until(lambda: all("Working on" in run.stderr or run.status is not None for run in runs))
        joined.set()
        return [run.wait() for run in runs]

    return run


def records(runs):
    return [record for run in runs for record in run.succeeds().records]


def targets(runs):
    return sorted(target_of(record["url"]) for record in records(runs))


def test_workers_share_one_site_and_are_no_ruder_than_one(site, new_site, together, tmp_path):
    everything = site.tree(60)
    site.delay = 0.1
    site.add("/p58", html("Twin"))
    site.add("/p59", html("Twin"))
    patient = new_site()
    patient.page("/hub", patient.hub(8)[1:])
    patient.page("/", ["/hub"])
    patient.robots("User-agent: *\nCrawl-delay: 0.2")

    runs = together(3, site, patient, articles=tmp_path / "articles-{n}.jsonl", LOG_LEVEL="DEBUG")

    assert sorted(site.fetched) == everything
    assert len({record["url"] for record in records(runs)}) == len(records(runs)) == 70
    assert min(sum(url.startswith(site.origin) for url in run.urls) for run in runs) >= 5
    assert max(request.in_flight for request in site.requests) <= 4
    assert mean_gap(patient.page_requests[1:]) >= 0.19
    assert len(site.requests_for("/robots.txt")) == len(site.requests_for("/sitemap.xml")) == 1
    assert sum(record["duplicate_of"] is not None for record in records(runs)) == 1
    assert sum(len(path.read_bytes().splitlines()) for path in tmp_path.glob("articles-*")) == 69
    assert not any("hunter2" in run.stderr for run in runs)


def test_retry_after_pauses_every_worker_and_the_back_off_holds_for_all(site, together):
    def refuse_the_fourth(request):
        number = len(site.page_requests)
        if number == 4:
            return Reply(status=429, headers={"Retry-After": "1"})
        return Reply(html(request.path), delay=0.3 if number < 4 else 0)

    site.page("/", [f"/p{number}" for number in range(7)])
    site.route(r"/p\d+", refuse_the_fourth)

    runs = together(2, site, CONCURRENT_REQUESTS_PER_DOMAIN=1, RETRY_BACKOFF=0.01)

    refused, *later = site.page_requests[3:]
    assert (len(records(runs)), max(request.in_flight for request in site.requests)) == (8, 1)
    assert later[0].time - refused.time >= 0.95
    assert later[-1].time - refused.time >= 0.95 + 0.18 * (len(later) - 1)


def test_an_outage_of_the_host_costs_no_worker_a_page(site, worker):
    everything = site.tree(50)
    site.delay = 0.1
    runs = [worker(site, RETRY_BACKOFF=0.1) for _ in range(2)]
    runs[0].reaches(lambda: len(site.fetched) > 15)

    site.stop()
    runs[0].reaches(lambda: all("is down" in run.stderr for run in runs))
    site.start()

    assert targets(runs) == everything
    assert not any(run.failed for run in runs)


def test_depth_is_exact_and_a_moved_seed_widens_every_workers_scope(site, new_site, together):
    target = new_site()
    site.add("/", redirect(target.url()))
    target.page("/", ["/slow", *(f"/quick{number}" for number in range(8))])
    target.page("/slow", ["/meet"], delay=0.7)
    for number in range(8):
        target.page(f"/quick{number}", ["/detour"], delay=0.2)
    target.page("/detour", ["/meet"])
    target.page("/meet", ["/last"])
    target.page("/last", ["/beyond"])

    runs = together(2, site, DEPTH_LIMIT=3, order="depth", ALLOWED_NETWORKS="127.0.0.0/8")

    depths = {target_of(record["url"]): record["depth"] for record in records(runs)}
    assert (len(records(runs)), depths["/meet"], depths["/last"]) == (13, 2, 3)
    assert runs[0].skipped == runs[1].skipped == {"depth": 1}


def test_the_page_limit_is_for_all_and_a_finished_crawl_says_so(site, together, worker):
    site.tree(80)
    site.delay = 0.05
    site.robots("User-agent: *\nDisallow: /p3$")

    runs = together(2, site, CLOSESPIDER_PAGECOUNT=25)

    assert len(targets(runs)) == len(site.fetched) == 25
    before = runs[0].output.read_bytes()
    late = worker(site, CLOSESPIDER_PAGECOUNT=25, output=runs[0].output)
    other = worker(site, CLOSESPIDER_PAGECOUNT=25, scope="path")
    assert "has finished, with 25 pages" in late.fails().stderr
    assert "other scope" in other.fails().stderr
    assert runs[0].output.read_bytes() == before


def test_workers_sample_copies_together_open_a_shape_for_all_and_give_a_trap_one_allowance(proxy, together):
    def month(request):
        number = int(request.query["page"])
        links = [f"/list?page={number * 3 + step}" for step in (1, 2, 3)]
        return Reply(html("Nothing here", links), delay=0.02)

    # URLs decide what is sampled, so a random port would leave it to chance.
    copies, mixed, trap = sites = [proxy.site(f"{name}.test") for name in ("copies", "news", "trap")]
    test_variants.publish(copies)
    test_variants.publish(mixed, own_text=test_variants.COPIES[45:])
    trap.page("/", ["/list?page=0"])
    trap.route(r"/list\?page=\d+", month)

    runs = together(2, *sites, DOWNLOAD_DELAY=0)

    assert len(records(runs)) == sum(len(site.fetched) for site in sites)
    assert len(test_variants.left_out(copies)) > 20
    assert test_variants.left_out(mixed) == []
    assert len(trap.fetched) < 60
    assert runs[0].skipped["barren-pattern"]


def test_a_worker_with_no_page_succeeds_and_a_failed_seed_spoils_no_name(site, together, redis):
    site.add("/", Reply(status=404))
    for run in together(2, site, crawl_id="second-try"):
        assert "no seed could be fetched" in run.fails().stderr
        assert "HTTP 404" in run.stderr
    assert redis.client.keys("site-crawler:second-try:*") == []

    site.page("/")
    runs = together(2, site, crawl_id="second-try", scope="path")

    assert Counter(len(run.succeeds().records) for run in runs) == {0: 1, 1: 1}


def test_own_requests_are_shared_but_logins_are_not(site, together, redis):
    site.page("/", [f"/product/{number}" for number in range(3, 13)])
    site.route(r"/product/.*", lambda request: Reply(html(request.path, footer="<b class=price>7</b>"), delay=0.1))

    runs = together(
        2, site, spider="reviews", SPIDER_MODULES="tests.crawl.own_spiders", headers='{"X-Login": "open-sesame"}'
    )

    assert [item["price"] for item in records(runs) if "reviews" in item] == ["7"] * 10
    assert {request.headers["X-Login"] for request in site.page_requests} == {"open-sesame"}
    assert b"open-sesame" not in redis.contents()


def test_the_scripts_of_all_workers_share_one_window(site, new_site, together, chromium):
    data = new_site()
    data.route(r"/\d+", Reply(delay=0.2, headers={"Access-Control-Allow-Origin": "*"}))
    calls = "".join(f"get('{data.url(f'/{number}')}');" for number in range(3))
    site.page("/", [f"/app{number}" for number in range(4)])
    for number in range(4):
        site.add(f"/app{number}", Reply(filled(f"App {number}", code=calls), delay=0.2))

    runs = together(2, site, CONCURRENT_REQUESTS_PER_DOMAIN=1, ALLOWED_NETWORKS="127.0.0.0/8")

    assert sum(bool(record["rendered"] and record["article"]) for record in records(runs)) == 4
    assert (len(data.requests), max(request.in_flight for request in data.requests)) == (12, 1)
