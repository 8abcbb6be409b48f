"""Each gets an `error` or a stated cut, and the crawl goes on."""

import functools
import gzip

from tests.support.crawl import SHORT_TIMEOUT
from tests.support.one_crawl import OneCrawl
from tests.support.pages import html, prose, sitemap
from tests.support.server import Raw, Reply

MEBIBYTE = 2**20
GZIP = {"Content-Encoding": "gzip"}

together = OneCrawl(render="never")


@functools.cache
def bomb():
    return gzip.compress(b"<urlset>".ljust(128 * MEBIBYTE))


@together
def test_bombs_and_endless_bodies(site):
    hostile = {
        "/bomb": Reply(bomb(), headers=GZIP),
        "/double-bomb": Reply(gzip.compress(bomb()), headers={"Content-Encoding": "gzip, gzip"}),
        "/endless": Reply(site.drip(b"<p>more</p>" * 100_000)),
        "/announced": Raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 9999999999\r\n\r\n"),
    }
    site.page("/", [*hostile, "/good"])
    site.page("/good")
    for target, reply in hostile.items():
        site.add(target, reply)

    run = yield site

    assert run.failed == sorted(hostile)
    assert sorted(site.fetched) == run.targets, "too large a body is not tried again"
    assert run["/good"]["article"]


def test_size_limit_is_exact_and_dripping_ends_at_the_timeout(site, crawl):
    site.page("/", ["/at", "/over", "/packed-at", "/packed-over", "/drip"])
    for name, size in [("at", 10_000), ("over", 10_001)]:
        body = html(name).ljust(size).encode()
        site.add(f"/{name}", Reply(body))
        site.add(f"/packed-{name}", Reply(gzip.compress(body), headers=GZIP))
    site.add("/drip", Reply(site.drip(b"x", pause=0.05)))

    run = crawl(site, DOWNLOAD_MAXSIZE=10_000, DOWNLOAD_TIMEOUT=SHORT_TIMEOUT, RETRY_TIMES=0)

    assert run.failed == ["/drip", "/over", "/packed-over"]


def test_pages_made_to_stall_a_parser(site, crawl):
    hostile = {
        "/nested": "<div>" * 100_000 + prose("deep"),
        "/formatting": "".join(f"<b id={number}><p>x" for number in range(20_000)),
        "/attributes": "<p " + " ".join(f"a{number}=1" for number in range(100_000)) + ">",
        "/million-links": "".join(f"<a href=/n/{number}>x</a>" for number in range(1_000_000)),
    }
    site.page("/", [*hostile, "/good"])
    site.page("/good")
    for target, body in hostile.items():
        site.add(target, body)

    run = crawl(site, DEPTH_LIMIT=1)

    assert run.targets == sorted(["/", "/good", *hostile])
    assert run["/good"]["article"]
    assert run["/million-links"]["error"] or len(run["/million-links"]["links"]) < 1_000_000


@together
def test_hostile_sitemaps_and_robots_txt(site, new_site, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret-word")
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    maps = {
        "/bomb.xml.gz": bomb(),
        "/laughs.xml": f'<!DOCTYPE u [<!ENTITY e0 "ha">{entities}]><urlset><url><loc>&e10;</loc></url></urlset>',
        "/external.xml": f'<!DOCTYPE u [<!ENTITY file SYSTEM "{secret.as_uri()}">]>'
        f"<urlset><url><loc>{site.url()}&file;</loc></url></urlset>",
        "/endless.xml": site.drip(b" " * MEBIBYTE),
        "/good.xml": sitemap([site.url("/orphan")]),
    }
    for target, body in maps.items():
        site.add(target, Reply(body, content_type="application/xml"))
    site.robots("".join(f"Sitemap: {site.url(target)}\n" for target in maps))
    site.pages("/", "/orphan")
    endless = new_site()
    endless.hub(2)
    endless.robots(endless.drip(b"User-agent: *\nDisallow: /p1\n" + b"#" * 50_000 + b"\n"))

    run = yield [site, endless]

    assert run["/orphan"]["article"]
    assert not any("secret-word" in target for target in site.targets)
    assert endless.fetched == ["/", "/p0"]


@together
def test_bot_challenge_is_an_error_but_a_page_about_one_is_not(site):
    challenge = (
        "<title>Just a moment...</title><h1>Checking if the site connection is secure</h1>"
        "<noscript>Enable JavaScript and cookies to continue</noscript>"
        "<script>window._cf_chl_opt = {cType: 'managed'}</script>"
        "<script src='/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1'></script>"
    )
    site.page("/", ["/200", "/403", "/essay", "/contact"])
    site.add("/200", challenge)
    site.add("/403", Reply(challenge, 403, headers={"cf-mitigated": "challenge"}))
    site.page("/essay", title="Just a moment: on captchas", text=f"Checking your browser. {prose(1, 400)}")
    site.page("/contact", footer="<div class=g-recaptcha></div>")

    run = yield site

    assert run.failed == ["/200", "/403"]
    for target in run.failed:
        assert "challenge" in run[target]["error"].lower()
        assert run[target]["article"] is None
    assert sorted(site.fetched) == run.targets
