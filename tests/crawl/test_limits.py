"""The page limit, the depth limit and the order of a crawl."""

import random

import pytest

from tests.support.one_crawl import OneCrawl
from tests.support.server import Reply

FOUR_DEEP = {"DEPTH_LIMIT": 4, "CONCURRENT_REQUESTS_PER_DOMAIN": 16, "RETRY_BACKOFF": 0.01}
breadth_first, depth_first = OneCrawl(**FOUR_DEEP), OneCrawl(order="depth", **FOUR_DEEP)
one_by_one = OneCrawl(CONCURRENT_REQUESTS=1, CONCURRENT_REQUESTS_PER_DOMAIN=1)


def in_flight(count):
    return {"CONCURRENT_REQUESTS": count, "CONCURRENT_REQUESTS_PER_DOMAIN": count}


@pytest.mark.parametrize("concurrency", [1, 64])
def test_page_limit_is_exact(site, crawl, concurrency):
    site.hub(100)
    site.delay = 0.01

    run = crawl(site, CLOSESPIDER_PAGECOUNT=10, **in_flight(concurrency))

    assert len(run.records) == 10
    assert sorted(site.fetched) == run.targets
    assert run.skipped["page-limit"] == 91


def test_only_records_use_the_page_limit(site, new_site, crawl):
    hops = [f"/hop{number}" for number in range(5)]
    leaves = [f"/p{number}" for number in range(30)]
    site.page("/", ["/private", "/away", "/missing", "/flaky", *hops, *leaves])
    site.robots("User-agent: *\nDisallow: /private")
    site.redirect("/away", new_site().url())
    site.add("/flaky", Reply(status=500), "<title>Back again</title>")
    for hop in hops:
        site.redirect(hop, "/target")
    site.pages("/target", *leaves)

    run = crawl(site, CLOSESPIDER_PAGECOUNT=10, RETRY_BACKOFF=0.01, **in_flight(32))

    assert len(set(run.targets)) == len(run.records) == 10
    assert set(site.fetched) - {"/away", *hops} == set(run.targets)
    assert {"/missing", "/flaky"} <= set(run.targets)


def test_depth_limit_finds_the_shortest_way_even_when_it_is_slow(site, crawl):
    site.page("/", ["/slow", "/fast"])
    site.page("/slow", ["/join"], delay=0.7)
    site.page("/fast", ["/detour"])
    site.page("/detour", ["/join"])
    site.page("/join", ["/edge"])
    site.page("/edge", ["/beyond"])
    site.page("/beyond")

    run = crawl(site, DEPTH_LIMIT=3, **in_flight(16))

    assert run.column("depth") == {"/": 0, "/slow": 1, "/fast": 1, "/detour": 2, "/join": 2, "/edge": 3}
    assert sorted(site.fetched) == run.targets
    assert run["/join"]["referrer"] == site.url("/slow")
    assert run["/edge"]["links"] == [site.url("/beyond")]
    assert run.skipped == {"depth": 1}


@depth_first
def test_depth_first_order_loses_no_page_within_the_limit(site):
    site.page("/", ["/fork"])
    site.page("/fork", ["/long1", "/short", "/long2"])
    site.page("/short", ["/join"], delay=0.3)
    site.page("/long1", ["/detour"])
    site.page("/long2", ["/detour"])
    site.page("/detour", ["/join"])
    site.page("/join", ["/edge"])
    site.page("/edge", ["/beyond"])

    run = yield site

    assert run.targets == ["/", "/detour", "/edge", "/fork", "/join", "/long1", "/long2", "/short"]


@breadth_first
def test_redirects_and_retries_add_no_depth(site):
    site.redirect("/", "/home")
    site.page("/home", ["/1"])
    site.page("/1", ["/2"])
    site.page("/2", ["/3"])
    site.page("/3", ["/old", "/flaky"])
    site.redirect("/old", "/new")
    site.page("/new", ["/beyond"])
    site.add("/flaky", Reply(status=500), "<title>Back again</title>")

    run = yield site

    assert run.column("depth") == {"/home": 0, "/1": 1, "/2": 2, "/3": 3, "/new": 4, "/flaky": 4}


def test_depth_limit_of_minus_one_is_the_seeds_alone(site, crawl):
    site.hub(3)

    assert crawl(site, DEPTH_LIMIT=-1).targets == site.fetched == ["/"]


@one_by_one
def test_breadth_first_is_the_default(site):
    site.tree(31, fanout=2)

    run = yield site

    depths = run.column("depth")
    assert [depths[target] for target in site.fetched] == [0] + [1] * 2 + [2] * 4 + [3] * 8 + [4] * 16


def test_depth_first_reaches_the_bottom_before_it_has_seen_the_top(site, crawl):
    everything = site.tree(85, fanout=4)
    site.delay = 0.01

    run = crawl(site, order="depth", **in_flight(1))

    depths = [run[target]["depth"] for target in site.fetched]
    assert run.targets == everything
    assert depths[depths.index(3) :].count(2) > 8


def crawl_random_sites(new_site):
    """Returns the crawl, and the least depth of each of its pages."""
    expected, sites = {}, [new_site() for _ in range(5)]
    for seed, site in enumerate(sites):
        rng = random.Random(seed)
        pages = ["/", *(f"/p{number}" for number in range(1, 60))]
        moves = {f"/r{number}": rng.choice([*pages, *(f"/r{n}" for n in range(number))]) for number in range(25)}
        links = {page: rng.sample([*pages, *moves], 3) for page in pages}
        for page in pages:
            site.page(page, links[page], delay=rng.choice([0, 0, 0.01, 0.08]))
        for source, target in moves.items():
            site.redirect(source, target, delay=rng.choice([0, 0.05]))
        level = {"/"}
        for depth in range(5):
            while level & moves.keys():
                level = {moves.get(target, target) for target in level}
            expected = {site.url(page): depth for page in level} | expected
            level = {link for page in level for link in links[page]}

    run = yield sites

    assert run.urls == sorted(expected)
    assert all(len(site.fetched) == len(set(site.fetched)) for site in sites)
    return run, expected


@breadth_first
def test_random_sites_with_redirects_are_crawled_exactly(new_site):
    run, depths = yield from crawl_random_sites(new_site)

    assert {record["url"]: record["depth"] for record in run.records} == depths


@depth_first
def test_random_sites_with_redirects_are_crawled_exactly_depth_first(new_site):
    yield from crawl_random_sites(new_site)


@one_by_one
def test_headers_may_have_300_kib(site):
    site.page("/", ["/295", "/305"])
    for kib in (295, 305):
        site.page(f"/{kib}", headers={f"X-{number:03}": "y" * 1015 for number in range(kib)})

    run = yield site

    assert run.column("error") == {"/": None, "/295": None, "/305": "response headers too large"}
