"""A later crawl asks only for what has changed, and loses nothing to an outage."""

import sqlite3
from contextlib import closing

from tests.addons.index.support import check_integrity, found, lasting, query, stored, tagged
from tests.addons.support import quick_crawl, refusal
from tests.support.pages import html, prose
from tests.support.server import Reply

NO_RETRIES = {"RETRY_TIMES": 0}
LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


def test_an_unchanged_site_gives_the_same_records_from_conditional_requests(site, crawl, index):
    def dated(request):
        is_current = request.headers["If-Modified-Since"] == LONG_AGO
        return Reply("", 304) if is_current else Reply(html("Dated", ["/deep"]), headers={"Last-Modified": LONG_AGO})

    tagged(site, "/", ["/dated", "/old", "/plain", "/closed", "/broken", "/clip"])
    site.add("/dated", dated)
    tagged(site, "/deep")
    site.redirect("/old", "/new")
    tagged(site, "/new")
    site.page("/plain")
    tagged(site, "/closed", ["/unfollowed"], head='<meta name="robots" content="noindex, nofollow">')
    site.add("/clip", Reply(b"\0" * 99, content_type="video/mp4"))

    first, second = crawl(site, index=index), crawl(site, index=index, output="second.jsonl")

    assert set(first.column("change").values()) == {"new"}
    assert set(second.column("change").values()) == {"unchanged"}
    assert lasting(second) == lasting(first)
    assert second.stats["downloader/response_status_count/304"] == 5
    assert "/unfollowed" not in site.fetched
    assert "Index: 8 unchanged" in second.stderr

    plain = crawl(site, index=index, text_format="plain", output="plain.jsonl")

    assert "downloader/response_status_count/304" not in plain.stats
    assert set(plain.column("change").values()) == {"unchanged"}


def test_the_same_bytes_are_parsed_again_only_if_something_else_decides_the_record(site, crawl, index):
    headers = {"/robots": {"X-Robots-Tag": "noindex"}, "/blocked": {"cf-mitigated": "challenge"}, "/same": {"Age": "0"}}
    site.page("/", [*headers, "/edited", "/teaser"])
    site.page("/edited", text=f"{prose('edited')} Axle.")
    site.add(
        "/teaser", html("Teaser", text=prose("teaser"), footer='<div id="root"></div><script src="/a.js"></script>')
    )
    for target in headers:
        site.add(target, html(target, text=prose(target)))
    quick_crawl(site, index=index, render="never")
    with closing(sqlite3.connect(index)) as database, database:  # Only a record from the index can have this author.
        database.execute("UPDATE contents SET article = json_set(article, '$.author', 'Stored')")
    site.page("/edited", text=f"{prose('edited')} Axel.")
    for target, added in headers.items():
        site.add(target, Reply(html(target, text=prose(target)), headers=added))

    second = crawl(site, index=index, render="never", output="second.jsonl", **NO_RETRIES)

    authors = {target: article["author"] for target, article in second.column("article").items() if article}
    assert authors == {"/": "Stored", "/same": "Stored", "/edited": None, "/teaser": None}
    assert second["/robots"]["changed_fields"] == ["noindex"]
    assert second["/blocked"]["error"] == "bot challenge"


def test_each_kind_of_change_and_of_failure(site, crawl, index):
    pages = ["/clock", "/price", "/404", "/410", "/hub", "/moved", "/login-wall", "/soft"]
    site.page("/", pages)
    site.pages(*pages, "/behind-hub", "/added", "/new-home", "/login")
    site.page("/clock", footer="12:00:01")
    site.page("/price", text=f"{prose('price')} Now 19.99 cheap.")
    site.page("/hub", ["/behind-hub"], text=f"{prose('hub')} Axle.")
    site.page("/404", text=f"{prose(404)} Dodo.")
    first = quick_crawl(site, index=index)
    site.page("/", [*pages, "/added"])
    site.page("/clock", footer="17:45:59")
    site.page("/price", text=f"{prose('price')} Now 24.99 cheap.")
    for target, status in {"/404": 404, "/410": 410, "/hub": 503}.items():
        site.add(target, Reply("", status))
    site.add("/soft", html("Page not found", text="Sorry, this page was not found."))
    site.redirect("/moved", "/new-home", 301)
    site.redirect("/login-wall", "/login", 302)

    second = crawl(site, index=index, **NO_RETRIES)

    assert second.column("change") == {
        **dict.fromkeys(["/", "/clock", "/behind-hub"], "unchanged"),
        **dict.fromkeys(["/added", "/new-home", "/login"], "new"),
        **dict.fromkeys(["/404", "/410"], "gone"),
        **dict.fromkeys(["/hub", "/soft"], None),
        "/price": "changed",
    }
    assert second["/behind-hub"]["depth"] == 2
    assert set(stored(index, "status")) == {*second.targets, "/login-wall"}
    assert (stored(index, "status")["/hub"], stored(index, "failed_status")["/hub"]) == (200, 503)
    assert [found(index, text) for text in ("axle", "24.99", "19.99", "dodo")] == [["/hub"], ["/price"], [], []]
    check_integrity(index)

    site.page("/hub", ["/behind-hub"], text=f"{prose('hub')} Axle.")
    site.page("/404")
    third = quick_crawl(site, index=index)

    assert [third[target]["change"] for target in ("/hub", "/404", "/410")] == ["unchanged", "new", "gone"]
    assert third["/hub"]["content_hash"] == first["/hub"]["content_hash"]


def test_a_limit_an_outage_and_another_site_remove_nothing(site, new_site, crawl, index):
    everything = site.hub(6)
    quick_crawl(site, index=index)
    other = new_site()
    other.page("/")

    assert len(quick_crawl(site, index=index, CLOSESPIDER_PAGECOUNT=2).records) == 2
    asked = len(site.requests)
    assert crawl(other, index=index).urls == [other.url()]
    assert len(site.requests) == asked

    site.add("/", Reply("", 500))
    kept = crawl.start(site, index=index, **NO_RETRIES).fails()
    assert kept.urls == [other.url()]
    seedless = crawl.start(site, index=index, output="seedless.jsonl", **NO_RETRIES).fails()
    assert seedless.column("change") == dict.fromkeys(everything, "unchanged") | {"/": None}

    site.stop()
    before = stored(index, "article")
    refusal(site, index=index, **NO_RETRIES)
    assert stored(index, "article") == before
    assert query(index, "SELECT count(*) FROM pages WHERE status = 200") == [(8,)]


def test_fresh_pages_are_recorded_and_followed_but_not_fetched(site, crawl, index):
    site.page("/", ["/a", "/old"])
    site.page("/a", ["/stale"])
    site.redirect("/old", "/new", 301)
    site.pages("/stale", "/new")
    first = quick_crawl(site, index=index)
    query(index, "UPDATE pages SET fetched_at = '2020-01-01T00:00:00.000Z' WHERE url = ?", site.url("/stale"))
    site.requests.clear()

    second = crawl(site, index=index, revisit_after="12h", output="second.jsonl")

    assert site.fetched == ["/stale"]
    assert lasting(second) == lasting(first)
    assert second["/a"] == first["/a"] | {"change": "unchanged"}


def test_auto_goes_by_the_sitemap_before_any_page(site, crawl, index):
    def publish(dates):
        entries = "".join(f"<url><loc>{site.url(t)}</loc><lastmod>{date}</lastmod></url>" for t, date in dates.items())
        site.add("/pages.xml", Reply(f"<urlset>{entries}</urlset>", content_type="text/xml", delay=0.1))

    site.robots(f"Sitemap: {site.url('/index.xml')}")
    site.add("/index.xml", f"<sitemapindex><sitemap><loc>{site.url('/pages.xml')}</loc></sitemap></sitemapindex>")
    site.redirect("/sitemap.xml", "/index.xml")
    everything = site.hub(3)
    publish(dict.fromkeys(everything, "2024-01-01"))
    quick_crawl(site, index=index, revisit_after="auto")
    publish({**dict.fromkeys(everything, "2024-01-01"), "/": "2024-02-02", "/p1": "2024-02-02"})
    site.page("/p1", text=prose("news"))
    site.requests.clear()

    second = crawl(site, index=index, revisit_after="auto")

    assert [target for target in site.fetched if not target.endswith(".xml")] == ["/", "/p1"]
    assert second.column("change") == dict.fromkeys(everything, "unchanged") | {"/p1": "changed"}
    intervals = stored(index, "revisit_seconds")
    assert intervals["/p1"] < intervals["/p0"] < intervals["/"]


def test_whatever_needs_the_body_gets_it(site, crawl, index):
    tagged(site, "/", ["/product/1", "/product/2"])
    tagged(site, "/product/1", footer="<b class=price>1.50</b>", title="Same", delay=0.2)
    tagged(site, "/product/2", title="Same")
    quick_crawl(site, index=index, CONCURRENT_REQUESTS_PER_DOMAIN=1)  # From now on the copy comes before its original.
    options = {"index": index, "revisit_after": "7d"}

    mirrored = crawl(site, mirror=crawl.folder / "copy", **options)
    assert set(mirrored.column("change").values()) == {"unchanged"}
    assert all((crawl.folder / "copy" / record["file"]).is_file() for record in mirrored.records)

    shop = crawl(site, spider="shop", SPIDER_MODULES="tests.crawl.own_spiders", **options)
    assert "1.50" in [item.get("price") for item in shop.records]


def test_it_keeps_why_each_url_gave_no_record(site, crawl, index):
    site.robots("User-agent: other\nDisallow: /private/a\n\nUser-agent: *\nDisallow: /pri\nDisallow: /private/")
    site.page("/", ["/private/a", "https://elsewhere.test/", "/a", "/alias", "/day?n=0"])
    site.page("/a")
    site.redirect("/alias", "/a")
    site.route("/day.*", lambda request: html("Day", [f"/day?n={int(request.query['n']) + 1}"]))
    select = "SELECT reason, url, referrer, detail FROM skipped ORDER BY reason"

    run = crawl(site, index=index, headers='{"X-Key": "hunter2"}')

    trap, *others = query(index, select)
    assert (trap[0], f"cut as a trap: {trap[3]}\n" in run.stderr) == ("barren-pattern", True)
    assert others == [
        ("robots", site.url("/private/a"), site.url(), "Disallow: /private/"),
        ("scope", "https://elsewhere.test/", site.url(), None),
    ]
    assert query(index, "SELECT url, target FROM redirects") == [(site.url("/alias"), site.url("/a"))]
    assert b"hunter2" not in index.read_bytes()

    quick_crawl(site, index=index, CLOSESPIDER_PAGECOUNT=1)

    assert [reason for reason, *_ in query(index, select)] == [*["page-limit"] * 4, "scope"]
    assert query(index, "SELECT finish_reason FROM crawls") == [("finished",), ("closespider_pagecount",)]
