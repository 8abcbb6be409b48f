import gzip

import pytest

from tests.support.one_crawl import OneCrawl
from tests.support.pages import sitemap
from tests.support.server import Reply

together = OneCrawl(deny="draft")


@together
def test_every_kind_of_sitemap_is_read(site):
    def listing(target):
        return sitemap([site.url(target)]).encode()

    rss = f"<rss><channel><item><link>{site.url('/in-rss')}</link></item></channel></rss>"
    entry = f'<entry><link href="{site.url("/in-atom")}"/></entry>'
    atom = f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'
    maps = {
        "/packed.xml.gz": Reply(gzip.compress(listing("/in-gzip")), content_type="application/gzip"),
        "/twice.xml.gz": Reply(
            gzip.compress(gzip.compress(listing("/in-twice"))), headers={"Content-Encoding": "gzip"}
        ),
        "/list.txt": Reply(f"{site.url('/in-text')}\r\n\r\n", content_type="text/plain"),
        "/feed": Reply(rss, content_type="application/rss+xml"),
        "/atom.php?x=1&y=2": Reply(atom, content_type="application/octet-stream"),
        "/junk.html": Reply(b"\n<b>Warning</b>: headers already sent\n" + listing("/after-junk")),
        "/moved.xml": Reply(status=301, headers={"Location": "/new.xml"}),
        "/broken.xml": Reply(b"\x1f\x8b\x08 not really"),
    }
    for target, reply in maps.items():
        site.add(target, reply)
    site.add("/new.xml", Reply(listing("/after-redirect")))
    site.add("/index", sitemap(map(site.url, ["/index", "/missing.xml", *maps]), index=True))
    site.robots(f"Sitemap: {site.url('/index')}")
    listed = ["/in-gzip", "/in-twice", "/in-text", "/in-rss", "/in-atom", "/after-junk", "/after-redirect"]
    site.pages("/", *listed)

    run = yield site

    assert run.targets == sorted(["/", *listed])
    assert site.targets.count("/index") == 1


@together
def test_listed_pages_pass_the_rules_and_are_expanded(site, new_site):
    outside = new_site()
    site.robots("User-agent: *\nDisallow: /private")
    site.add("/sitemap.xml", sitemap([*map(site.url, ["/", "/orphan", "/private", "/draft"]), outside.url()]))
    site.page("/orphan", ["/child"])
    site.pages("/", "/child")

    run = yield site

    assert run.targets == sorted(site.fetched) == ["/", "/child", "/orphan"]
    assert outside.requests == []


def test_pages_known_only_from_a_sitemap_come_after_linked_ones(site, crawl):
    linked = site.tree(10, fanout=2)
    orphans = [f"/orphan{number}" for number in range(20)]
    site.pages(*orphans)
    site.add("/sitemap.xml", sitemap(map(site.url, [*orphans, *linked])))

    run = crawl(site, CLOSESPIDER_PAGECOUNT=12)

    assert len(run.records) == 12
    assert set(linked) <= set(run.targets)
    assert run["/p9"]["depth"] == 3


@pytest.mark.parametrize("options", [{"sitemaps": "no"}, {"DEPTH_LIMIT": 2}], ids=["no", "depth limit"])
def test_when_sitemaps_are_not_used(site, crawl, options):
    """`sitemaps=yes` overrules the depth limit in test_about.py."""
    site.pages("/", "/orphan")
    site.add("/sitemap.xml", sitemap([site.url("/orphan")]))

    assert crawl(site, **options).targets == ["/"]
    assert "/sitemap.xml" not in site.targets


def test_sitemaps_that_fail_or_break_off_are_named_and_absent_guesses_are_not(new_site, crawl):
    named, absent, forbidden, catch_all = sites = [new_site() for _ in range(4)]
    for site in sites:
        site.pages("/", "/first")
    named.robots("".join(f"Sitemap: {named.url(target)}\n" for target in ["/gone.xml", "/page.xml", "/half.xml"]))
    named.page("/page.xml")
    named.add("/half.xml", sitemap([named.url("/first")]).removesuffix("</urlset>"))
    forbidden.add("/sitemap.xml", Reply(status=403))
    catch_all.page("/sitemap.xml")

    run = crawl(*sites)

    gaps = "\n".join(line for line in run.stderr.splitlines() if "may be incomplete" in line)
    for gap in ["/gone.xml: HTTP 404", "/page.xml: not a sitemap", "/half.xml: breaks off"]:
        assert named.url(gap) in gaps
    assert "/sitemap.xml" not in gaps
    assert absent.targets.count("/sitemap.xml") == 1
    assert run[named.url("/first")]["error"] is None
