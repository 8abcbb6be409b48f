"""Private addresses are fetched only when they are a seed's own host. Every address here is a test site's."""

from tests.support.pages import sitemap


def spellings(site):
    """The site's address, 127.0.0.N, in the ways that a URL can hide it."""
    last = int(site.address.rpartition(".")[2])
    hosts = [site.address, f"127.{last}", 0x7F000000 + last, f"0x7f.0.0.{last}", f"[::ffff:{site.address}]"]
    return [f"http://{host}:{site.port}/{number}" for number, host in enumerate(hosts)]


def test_links_redirects_sitemaps_and_robots_txt_reach_no_other_private_address(new_site, crawl):
    seed, private, named = new_site(), new_site(), new_site("127.0.0.1")
    by_name = f"http://localhost:{named.port}"
    seed.page("/", [*spellings(private), f"{by_name}/linked", "/away", "/away-by-name"])
    seed.redirect("/away", private.url("/redirected"))
    seed.redirect("/away-by-name", f"{by_name}/redirected")
    seed.robots(f"Sitemap: {private.url('/map.xml')}\nSitemap: {seed.url('/sitemap.xml')}")
    seed.add("/sitemap.xml", sitemap([private.url("/listed")]))
    misled = new_site()
    misled.page("/")
    misled.redirect("/robots.txt", private.url("/admin"))

    run = crawl(seed, misled, scope="any", RETRY_BACKOFF=0.01)

    assert private.requests == named.requests == []
    assert "/robots.txt" in misled.targets
    assert [url for url in run.urls if url != misled.url()] == [seed.url()]
    assert run.skipped["private-address"] >= 8
    assert "ALLOWED_NETWORKS" in run.stderr


def test_a_seed_may_be_a_local_name_and_named_networks_can_be_opened(site, new_site, crawl):
    opened, closed = new_site("127.0.8.1"), new_site("127.0.9.1")
    seed = f"http://localhost:{site.port}/"
    site.page("/", ["/own", opened.url(), closed.url()])
    site.page("/own")
    opened.page("/")

    run = crawl(seed, scope="any", ALLOWED_NETWORKS="127.0.7.0/24,127.0.8.0/24")

    assert sorted(run.urls) == sorted([seed, f"{seed}own", opened.url()])
    assert closed.requests == []


def test_through_a_proxy_private_literals_and_local_names_are_refused(proxy, site, crawl):
    public = proxy.site("public.test")
    local_names = [f"http://{name}:{site.port}/" for name in ["localhost", "localhost.", "app.localhost"]]
    public.page("/", [*spellings(site), *local_names, "/away"])
    public.redirect("/away", site.url("/redirected"))

    run = crawl(public, scope="any", DOWNLOAD_DELAY=0)

    assert set(proxy.hosts) == {"public.test"}
    assert site.requests == []
    assert run.skipped == {"private-address": 9}


def test_public_seed_cannot_redirect_its_way_to_a_private_address(proxy, site, crawl):
    public = proxy.site("public.test")
    public.redirect("/", site.url())
    site.page("/")
    crawl.env["no_proxy"] = site.address

    crawl.start(public).fails()

    assert public.fetched == ["/"]
    assert site.requests == []


def test_no_proxy_is_honoured_and_nothing_else_is_requested(proxy, site, crawl):
    public = proxy.site("public.test")
    public.page("/", headers={"Set-Cookie": "visited=1; Domain=public.test"})
    site.page("/")
    crawl.env |= {"no_proxy": site.address}

    run = crawl(public, site, scope="domain")

    assert (len(run.records), run.failed) == (2, [])
    assert set(proxy.hosts) == {"public.test"}
