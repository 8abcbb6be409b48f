"""A seed that is a sitemap, a feed or an llms.txt gives its pages, and is no record itself."""

import gzip

from tests.support.pages import html, sitemap
from tests.support.server import Reply


def rss(*urls):
    items = "".join(f"<item><link>{url}</link></item>" for url in urls)
    return Reply(f'<?xml version="1.0"?><rss><channel>{items}</channel></rss>', content_type="application/rss+xml")


def test_each_kind_gives_its_pages_and_no_more_at_depth_0(site, crawl):
    def entry(target):
        return f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{target}"/></entry></feed>'

    seeds = {
        "/index.xml": Reply(sitemap([site.url("/part.xml")], index=True), content_type="text/xml"),
        "/map.xml.gz": Reply(gzip.compress(sitemap([site.url("/packed")]).encode()), content_type="application/gzip"),
        "/?feed=rss2": rss(site.url("/rss")),
        "/mislabelled": Reply(entry("/atom")),
        "/urls.txt": Reply(f"{site.url('/text')}\n", content_type="text/plain"),
        "/docs/llms.txt": Reply("# Tool\n\n## Docs\n- [Start](start.md): how to begin\n", content_type="text/plain"),
        "/about-feeds": html("All about <feed> and <rss>"),
    }
    for target, reply in seeds.items():
        site.add(target, reply)
    site.add("/part.xml", sitemap([site.url("/in-part")]))
    listed = ["/in-part", "/packed", "/rss", "/atom", "/text", "/docs/start.md"]
    for target in listed:
        site.page(target, ["/deeper"])

    run = crawl(*map(site.url, seeds), DEPTH_LIMIT=-1, sitemaps="no")

    assert run.targets == sorted([*listed, "/about-feeds"])
    assert run["/rss"]["referrer"] == site.url("/?feed=rss2")
    assert len(site.fetched) == len(set(site.fetched))


def test_feed_brings_its_own_site_into_scope_and_uses_none_of_the_limit(proxy, crawl):
    feeds, blog, other = map(proxy.site, ["feeds.test", "blog.test", "other.test"])
    feeds.add("/f/blog", rss(blog.url("/posts/a"), blog.url("/posts/2024/b"), other.url("/")))
    blog.page("/posts/a", ["/shop", "/posts/c"])
    blog.pages("/posts/2024/b", "/posts/c", "/shop")

    run = crawl(feeds.url("/f/blog"), scope="path", CLOSESPIDER_PAGECOUNT=3, DOWNLOAD_DELAY=0)

    assert run.column("depth") == {"/posts/a": 1, "/posts/2024/b": 1, "/posts/c": 2}
    assert other.requests == []


def test_listing_that_leads_to_no_page_fails_the_crawl(proxy, crawl):
    site = proxy.site("news.test")
    site.add("/empty", rss())
    site.add("/elsewhere", rss("http://a.test/1", "http://b.test/2"))

    runs = [crawl.start(site.url(target), output=f"{target[1:]}.jsonl") for target in ("/empty", "/elsewhere")]

    assert "/empty: lists no pages" in runs[0].fails().stderr
    assert "/elsewhere: lists only pages that are out of scope" in runs[1].fails().stderr
