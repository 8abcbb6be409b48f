"""What a Scrapy user's code does in stock Scrapy, it does in a subclass of our spider. Both are run, and compared."""

import json
import socket
import sys

import pytest

from tests.support.crawl import read_records, run_command
from tests.support.pages import html
from tests.support.server import Reply, redirect

SPIDERS = {"SPIDER_MODULES": "tests.crawl.habit_spiders"}
SAME_STATS = """downloader/request_method_count/POST downloader/response_status_count/200 dupefilter/filtered
    item_scraped_count request_depth_max retry/count scheduler/dequeued
    retry/reason_count/500~Internal~Server~Error robotstxt/request_count robotstxt/response_status_count/404
    scheduler/enqueued finish_reason response_received_count""".split()  # noqa: SIM905


def echo(request):
    seen = {name: request.headers[name] for name in ("Referer", "Cookie", "Authorization")}
    seen["Authorization"] = (seen["Authorization"] or "")[::-1]  # Or we would mask it, and Scrapy would not.
    if request.path in {"/rotated", "/get"}:
        del seen["Referer"]  # Scrapy names the URL that redirected; we name the page, as a browser does.
    return Reply(json.dumps([request.method, request.body.decode(), seen]), content_type="text/plain")


def test_own_requests_meta_stats_and_signals_are_as_in_stock_scrapy(site, new_site, crawl):
    other = new_site()
    site.page("/")
    site.route(r"/(form|referer|rotated|get|again|once|auth|userinfo|late|slot|large)\b.*", echo)
    other.route("/[ab]", echo)
    site.redirect("/rotate", "/rotated", headers={"Set-Cookie": "ticket=new; Path=/"})
    site.route(
        r"/set.*",
        lambda request: redirect(f"/get?{request.query['jar']}", headers={"Set-Cookie": f"jar={request.query['jar']}"}),
    )
    site.redirect("/moved", "/nowhere")
    site.add("/slow", Reply("late", delay=5))
    xml = '<?xml version="1.0" encoding="windows-1251"?><t>Привет</t>'
    site.add("/xml", Reply(xml.encode("cp1251"), content_type="application/xml"))
    site.add("/utf16", Reply("a;b\né;ü".encode("utf-16"), content_type="text/csv"))
    site.add("/latin1", Reply("a;é".encode("latin-1"), content_type="text/csv; charset=iso-8859-1"))
    site.add("/json", Reply('{"a": "é"}', content_type="application/json"))
    site.add("/meta-charset", Reply("<meta charset=koi8-r><p>Привет".encode("koi8-r"), content_type="text/html"))
    results = []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = {"home": site.url(), "other": other.url(), "closed_port": f"http://127.0.0.1:{closed.getsockname()[1]}/"}
        slots = json.dumps({"slow": {"delay": 0.4, "jitter": 0}})
        for spider in ("stock-habits", "our-habits"):
            site.add("/flaky", Reply(status=500), echo)
            site.requests.clear()
            run = crawl.start(
                spider=spider,
                DOWNLOAD_SLOTS=slots,
                RETRY_BACKOFF=0.01,
                sitemaps="no",
                ALLOWED_NETWORKS="127.0.0.0/24",
                **urls,
                **SPIDERS,
            ).wait()
            assert run.status == 0, run.stderr
            results.append({"items": sorted(run.records, key=lambda item: item["case"]), **json.loads(run.stdout)})
    stock, ours = results

    assert len(stock["items"]) == 31
    assert ours["items"] == stock["items"]
    for name in ("scheduler/enqueued", "scheduler/dequeued"):
        stock["stats"][name] -= 1  # Scrapy queues a URL with a password a second time, without it.
    names = [name.replace("~", " ") for name in SAME_STATS]
    assert {name: ours["stats"].get(name) for name in names} == {name: stock["stats"][name] for name in names}
    assert ours["signals"].keys() == stock["signals"].keys()
    for name in ("request_dropped", "response_received", "response_downloaded", "item_scraped", "robots_parsed"):
        assert ours["signals"][name] == stock["signals"][name], name
    began = site.requests_for("/")[0].time
    assert site.requests_for("/late")[0].time - began >= 0.5
    assert max(request.time for request in site.requests if request.path == "/slot") - began >= 0.4


def test_own_components_see_and_decide_what_they_do_in_stock_scrapy(proxy, crawl):
    site = proxy.site("shop.test")
    del crawl.env["http_proxy"]
    site.robots("User-agent: *\nDisallow: /private")
    links = ["/a?ref=1", "/a?ref=2", "/never", "/dropped", "/guarded", "/broken", "/private"]
    site.page("/", links, headers={"Set-Cookie": "seen=1"})
    site.add("/ticket", Reply("open", content_type="text/plain"))
    site.add("/broken", Reply(status=500))
    site.route("/(a|guarded|tenant|always).*", html("Page"))
    seen = []
    for spider in ("stock-components", "our-components"):
        site.requests.clear()
        run = crawl(spider=spider, MY_PROXY=proxy.url, **SPIDERS)
        names = ("Referer", "Cookie", "X-Marked", "X-Tenant", "X-Ticket")
        seen.append(sorted((each.path, *(each.headers[name] or "" for name in names)) for each in site.page_requests))

    assert seen[1] == seen[0]
    paths = ["/", "/a", *["/always"] * 3, "/broken", "/guarded", "/tenant", "/tenant", "/ticket"]
    assert [each[0] for each in seen[1]] == paths
    assert run.stderr.count("HttpCompressionMiddleware is left out") == 1


def test_priority_orders_a_hosts_requests_and_each_unused_setting_warns_once(site, crawl):
    site.page("/")
    site.route("/p.*", html("Page"))
    stock = {"SCHEDULER": "scrapy.core.scheduler.Scheduler", "DOWNLOADER": "scrapy.core.downloader.Downloader"}
    unused = {"AUTOTHROTTLE_ENABLED": True, "DEPTH_PRIORITY": 1, **stock}

    run = crawl(site, spider="priority", DOWNLOAD_DELAY=0.2, CONCURRENT_REQUESTS_PER_DOMAIN=1, **unused, **SPIDERS)

    assert [target for target in site.fetched[1:] if target != "/p?0"] == ["/p?9", "/p?3", "/p?-5"]
    assert [run.stderr.count(f"{name} has no effect") for name in unused] == [1, 1, 1, 1]
    assert run.stderr.count("has no effect") == 4


@pytest.mark.parametrize("is_on", [True, False])
def test_a_middlewares_error_reaches_the_others_only_if_the_setting_says_so(site, crawl, is_on):
    site.hub(1)
    module = SPIDERS["SPIDER_MODULES"]

    run = crawl(
        site,
        DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS=is_on,
        DOWNLOADER_MIDDLEWARES=json.dumps({f"{module}.Raises": 560, f"{module}.Rescues": 550}),
    )

    assert run["/p0"]["status"] == (410 if is_on else None)


SCRIPT = """
import sys
from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, CrawlerProcess
from crawler.spiders.site import SiteSpider

class Mine(SiteSpider):
    name = "mine"

    def parse_page(self, response):
        self.crawler.engine.scheduler.has_pending_requests()
        yield self.page(response)

class Limited(Mine):
    name = "limited"
    custom_settings = {"CLOSESPIDER_PAGECOUNT": 3}

class Plain(Spider):
    name = "plain"
    start_urls = ["data:,=1+1"]

    def parse(self, response):
        yield {"text": response.text, "scheduler": type(self.crawler.engine.scheduler).__module__}

if __name__ == "__main__":
    feeds = {"%(name)s.jsonl": {"format": "jsonlines"}, "%(name)s.csv": {"format": "csv"}}
    process = globals()[sys.argv[1]]({"FEEDS": feeds})
    process.crawl(Mine, seed=sys.argv[2])
    process.crawl(Limited, seed=sys.argv[2])
    process.crawl(Plain)
    process.start()
"""


@pytest.mark.parametrize("process", ["CrawlerProcess", "AsyncCrawlerProcess"])
def test_a_script_outside_the_project_runs_two_crawls_beside_a_plain_spider(site, crawl, process):
    everything = site.hub(8)
    (crawl.folder / "script.py").write_text(SCRIPT)

    done = run_command(sys.executable, "script.py", process, site.url(), cwd=crawl.folder, env=crawl.env, status=0)

    assert "has no effect" not in done.stderr
    assert sorted(page["url"] for page in read_records(crawl.folder / "mine.jsonl")) == list(map(site.url, everything))
    assert len(read_records(crawl.folder / "limited.jsonl")) == 3
    assert read_records(crawl.folder / "plain.csv") == [{"text": "=1+1", "scheduler": "scrapy.core.scheduler"}]


def test_the_http_cache_answers_a_second_crawl_and_holds_no_credential(site, crawl):
    def member_page(request):
        echoed = f"{request.headers['X-Key']} {request.headers['Cookie']} {request.headers['Authorization']}"
        headers = {"Set-Cookie": "session=cookie-secret-2", "X-Debug": echoed}
        return Reply(html(f"Page {request.path}", ["/a", "/b"], footer=f"<!-- {echoed} -->"), headers=headers)

    site.route("/[ab]?", member_page)
    cache = crawl.folder / "cache"
    headers = json.dumps({"X-Key": "header-secret", "Cookie": "session=cookie-secret-1"})
    options = {"headers": headers, "HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": cache}
    seed = site.url().replace("//", "//ann:login-secret@")
    first = crawl(seed, **options).column("title")
    login = site.requests_for("/")[0].headers["Authorization"].split()[1]
    site.requests.clear()

    assert crawl(seed, **options).column("title") == first == {path: f"Page {path}" for path in ("/", "/a", "/b")}
    assert site.requests == []
    stored = b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())
    assert b"Page /a" in stored
    assert b"-secret" not in stored
    assert login.rstrip("=").encode() not in stored
