import pytest

SEED = "http://shop.co.test/docs/index.html"
# Each scope reaches these, and all that the narrower ones do.
REACHED = {
    "path": [SEED, "http://shop.co.test/docs/guide/a"],
    "host": [
        "http://shop.co.test/docs-old/b",
        "http://www.shop.co.test/c",
        "https://shop.co.test/d",
    ],
    "any": ["http://blog.shop.co.test/e", "http://shop.co.test:8080/f", "http://shop.co.test.other.test/g"],
}


def serve(proxy, seed, urls):
    """Put every URL on a site of its own origin, with links from the seed to all."""
    sites = {}
    for url in urls:
        scheme, _, host, path = url.split("/", 3)
        if (scheme, host) not in sites:
            sites[scheme, host] = proxy.site(host, tls=scheme == "https:")
        sites[scheme, host].page(f"/{path}", urls if url == seed else [])


@pytest.mark.parametrize(
    ("arguments", "rings"), [({"scope": "path"}, 1), ({}, 2), ({"scope": "any"}, 3)], ids=list(REACHED)
)
def test_scope(proxy, crawl, arguments, rings):
    everything = [url for ring in REACHED.values() for url in ring]
    expected = [url for ring in list(REACHED.values())[:rings] for url in ring]
    serve(proxy, SEED, everything)

    run = crawl(SEED, DOWNLOAD_DELAY=0, **arguments)

    assert run.urls == sorted(expected)
    assert set(proxy.hosts) == {url.split("/")[2] for url in expected}
    assert run.skipped.get("scope", 0) == len(everything) - len(expected)
    assert run[SEED]["links"] == everything


def test_domain_scope(proxy, crawl):
    inside = ["http://docs.shop.test/", "http://shop.test/", "http://a.b.shop.test/"]
    serve(proxy, inside[0], [*inside, "http://myshop.test/", "http://shop.test.other.test/"])

    run = crawl(inside[0], scope="domain", DOWNLOAD_DELAY=0)

    assert run.urls == sorted(inside)
    assert run.skipped == {"scope": 2}


def test_allow_and_deny_filter_links_but_not_the_seed(site, crawl):
    links = ["/blog/one", "/blog/two?print=1", "/shop/three", "/blog/2024,four"]
    site.page("/", links)
    site.pages(*links)

    run = crawl(site, allow=r"/blog/(\d{2,4},)?[a-z]+", deny="print=")

    assert run.targets == sorted(site.fetched) == ["/", "/blog/2024,four", "/blog/one"]
    assert run.skipped == {"denied": 2}
    assert run["/"]["links"] == [site.url(link) for link in links]


def test_a_seed_that_leads_into_its_own_folder_stays_there(site, crawl):
    site.redirect("/docs", "/docs/")
    site.redirect("/docs/", "/docs/en/intro")
    site.page("/docs/en/intro", ["/docs/faq", "/blog"])
    site.pages("/docs/faq", "/blog")

    assert crawl(site.url("/docs"), scope="path").targets == ["/docs/en/intro", "/docs/faq"]


def test_a_link_to_half_a_host_name_costs_no_other(proxy, crawl):
    site = proxy.site("shop.test")
    site.page("/", ["http://www./", "http://www.:81/", "/a"])
    site.page("/a")

    assert crawl(site, scope="any", DOWNLOAD_DELAY=0).targets == ["/", "/a"]
