"""Links resolve as in a browser."""

import pytest

from tests.support.one_crawl import OneCrawl
from tests.support.pages import html
from tests.support.server import Reply

pytestmark = pytest.mark.smoke
together = OneCrawl()


@together
def test_links_resolve_as_in_a_browser(site):
    site.page("/", ["/base", "/padded", "/moved", "/frames", "/embeds", "/refresh", "/broken", "/spelling"])
    site.page("/base", ["from-base"], head='<base href="/elsewhere/"><base href="/ignored/">')
    site.page("/padded", ["  /pad\n\tded-target\r\n"])
    site.redirect("/moved", "/folder/moved")
    site.page("/folder/moved", ["sibling"])
    site.add("/frames", '<title>Frames</title><frameset><frame src="/frame"></frameset>')
    site.add(
        "/embeds",
        '<iframe src="/iframe"></iframe><map><area href="/area"></map><img src="/picture">'
        '<script src="/script"></script><link rel="stylesheet" href="/style"><form action="/form"></form>'
        "<!-- <a href='/comment'> --><textarea><a href='/typed'></textarea>",
    )
    site.page("/refresh", head="""<meta http-equiv="Refresh" content="0; URL='/refreshed'">""")
    bad_links = ["http://[bad", "http://", "http://a b/", "//:99999", "javascript:go()", "mailto:a@b.test"]
    site.page("/broken", [*bad_links, "data:text/html,hi", "tel:1", "/after-the-bad"])
    site.page("/spelling", ["/café menu", "/caf%C3%A9%20menu", "\\back\\slash", "/x/../y/./z", "?q=1&copy=2"])
    reached = [
        *["/elsewhere/from-base", "/padded-target", "/folder/sibling", "/frame", "/iframe", "/area"],
        *["/refreshed", "/after-the-bad", "/caf%C3%A9%20menu", "/back/slash", "/y/z", "/spelling?q=1&copy=2"],
    ]
    site.pages(*reached)

    run = yield site

    assert set(reached) <= set(run.targets)
    assert run.failed == []
    assert len(site.fetched) == len(set(site.fetched))
    assert run["/broken"]["links"] == [site.url("/after-the-bad")]


@together
def test_each_url_is_fetched_once_and_listed_once_in_page_order(site, new_site):
    outside = new_site().url("/page")
    site.page("/", ["/b#one", outside, "/a", "/b#two", site.url("/a").replace("http", "HTTP"), "/A", "/a/"])
    for target in ["/a", "/b", "/A", "/a/"]:
        site.page(target, ["/", "/a", "/b", "#top", "", site.origin])

    run = yield site

    assert sorted(site.fetched) == run.targets == ["/", "/A", "/a", "/a/", "/b"]
    assert run["/"]["links"] == [site.url("/b"), outside, site.url("/a"), site.url("/A"), site.url("/a/")]


@together
def test_urls_are_requested_as_the_page_wrote_them(site):
    targets = ["/s?b=2&a=1", "/s?flag", "/s?q=a+b", "/a%2Fb", "/wiki/A_(b),c;d", "/two//slashes"]
    site.page("/", targets)
    site.pages(*targets)

    run = yield site

    assert run.targets == sorted(site.fetched) == sorted(["/", *targets])


@together
def test_international_host_names(proxy):
    site = proxy.site("xn--bcher-kva.test")
    site.page("/", ["http://BÜCHER.test:80/größe", "http://xn--bcher-kva.test/gr%C3%B6%C3%9Fe"])
    site.page("/gr%C3%B6%C3%9Fe")

    run = yield "http://bücher.test"

    assert run.urls == [site.url(), site.url("/gr%C3%B6%C3%9Fe")]


@together
def test_malformed_html_parses_as_in_a_browser(site):
    site.add(
        "/",
        "<TITLE>Tag &amp; soup</TITLE><table><a href=/unquoted>x<tr><td><b><p><A HREF='/misnested'></b>"
        "</table></body></html><a href='/after-the-end' href='/second'>\0<div <a href='/not-a-link'><meta",
    )
    site.add("/unquoted", Reply(b"<a href=/last>x</a><meta", content_type="text/html"))
    site.add("/misnested", Reply(b""))
    site.add("/after-the-end", Reply(html("No type", ["/sniffed"]), content_type=None))
    site.pages("/last", "/sniffed")

    run = yield site

    assert run.targets == ["/", "/after-the-end", "/last", "/misnested", "/sniffed", "/unquoted"]
    assert run["/"]["title"] == "Tag & soup"


@together
def test_links_in_a_header_are_read_and_followed(site):
    links = [
        "</2>; rel=next",
        '</c>; title="a, b"; rel=canonical',
        "</de>; rel=alternate; hreflang=de; hreflang=de-AT",
        '</feed>; rel=alternate; type="application/rss+xml"; hreflang=en',
        "</style>; rel=preload",
    ]
    site.page("/", headers={"Link": ", ".join(links)})
    site.page("/2", headers={"Link": "</3>; rel=next", "X-Robots-Tag": "nofollow"})
    site.page("/de")

    run = yield site

    assert sorted(site.fetched) == ["/", "/2", "/de"]
    assert run["/"]["canonical"] == site.url("/c")
    assert run["/"]["hreflang"] == dict.fromkeys(["de", "de-AT"], site.url("/de"))


@together
def test_without_a_login_a_button_is_a_link(site):
    site.add("/", '<title>Garden</title><h1>Garden</h1><a class=btn href="/orders/7/lasku">Tee</a>')
    site.page("/orders/7/lasku")

    run = yield site

    assert run.targets == ["/", "/orders/7/lasku"]
