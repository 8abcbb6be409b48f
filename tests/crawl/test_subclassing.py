"""A subclass with its own rules and callbacks works as in any Scrapy project."""

import pickle

import pytest

from tests.support.pages import anchors, html
from tests.support.server import redirect

OWN_SPIDERS = {"SPIDER_MODULES": "tests.crawl.own_spiders"}


@pytest.fixture
def shop(site):
    site.page("/", ["/product/1", "/product/2", "/about"], footer=f"<p class=pages>{anchors(['/more'])}</p>")
    site.page("/more", ["/product/1", "/product/3", "/product/hidden"])
    site.robots("User-agent: *\nDisallow: /product/hidden")
    for number in (1, 2, 3):
        site.page(f"/product/{number}", ["/product/unfollowed"], footer=f"<b class=price>{number}.50</b>")
        site.page(f"/product/{number}/reviews")
    return site


def test_own_rules_decide_what_is_followed_and_own_callback_gets_the_page(shop, crawl):
    run = crawl(shop, spider="shop", **OWN_SPIDERS)

    products = sorted((item for item in run.records if "product" in item), key=lambda item: item["product"])
    assert products == [
        {"product": shop.url(f"/product/{number}"), "price": f"{number}.50", "currency": "EUR"} for number in (1, 2, 3)
    ]
    assert sorted(shop.fetched) == ["/", "/more", "/product/1", "/product/2", "/product/3"]


def test_own_requests_keep_their_headers_callback_and_arguments(shop, crawl):
    run = crawl(shop, spider="reviews", **OWN_SPIDERS)

    assert [item for item in run.records if "reviews" in item] == [
        {"reviews": shop.url("/product/1/reviews"), "price": "1.50"}
    ]
    assert shop.fetched == ["/", "/product/1", "/product/1/reviews"]
    assert shop.requests_for("/product/1")[0].headers["X-Marked"] == "yes"


def test_seeds_and_rules_set_in_init_count_and_failures_need_no_errback(site, crawl):
    site.page("/", ["/product/gone", "/list", "/missing"])
    site.page("/list")

    run = crawl(spider="late", home=site.url(), **OWN_SPIDERS)

    assert run.column("status") == {"/": 200, "/product/gone": 404, "/lost": 404}
    assert f"{site.url('/missing')} failed: HTTP 404" in run.stderr


def test_a_resumed_job_knows_the_seeds_of_its_own_start_before_start_gives_them(site, crawl):
    everything = site.tree(12)
    options = {"spider": "slow-start", "home": site.url(), "JOBDIR": crawl.folder / "job", **OWN_SPIDERS}
    crawl(CLOSESPIDER_PAGECOUNT=2, **options)

    assert crawl(**options).targets == everything
    assert pickle.loads((crawl.folder / "job/spider.state").read_bytes())["runs"] == 2


def test_a_form_that_redirects_to_its_own_page_is_no_loop(site, crawl):
    site.add("/", html("Form"), redirect("/", 303), html("Thanks"))

    assert crawl(site, spider="form", **OWN_SPIDERS).records == [{"answer": "Thanks"}]


def test_a_copy_of_a_sent_request_outlives_its_run_and_stores_no_secret(proxy, crawl):
    site = proxy.site("members.test")
    site.pages("/", "/next")
    crawl.env["http_proxy"] = proxy.url.replace("//", "//me:pw@")
    job = crawl.folder / "job"
    options = {"spider": "copying", "headers": '{"X-Key": "header-secret"}', "JOBDIR": job, **OWN_SPIDERS}
    crawl(site, CLOSESPIDER_PAGECOUNT=1, **options)
    stored = (job / "job.db").read_bytes()

    assert crawl(site, **options).targets == ["/next"]
    sent = site.requests_for("/next")[0].headers
    assert sent["X-Key"] == "header-secret"
    assert b"header-secret" not in stored
    assert sent["Proxy-Authorization"].encode() not in stored


def test_a_seed_whose_callback_raises_is_named_with_that_cause(site, crawl):
    site.add("/", html("Priceless"))

    run = crawl.start(site, spider="broken", **OWN_SPIDERS)
    run.wait()

    assert run.status == 1
    assert f"{site.url()}: its callback raised ValueError" in run.stderr.splitlines()[-1]
