"""robots.txt by RFC 9309, and the robots directives of a page."""

import time

from tests.support.one_crawl import OneCrawl
from tests.support.pages import html, sitemap
from tests.support.server import Raw, Reply, redirect

RULES = "User-agent: *\nDisallow: /p1\n"

together = OneCrawl()
renamed = OneCrawl(USER_AGENT="Library/2.0", ROBOTSTXT_USER_AGENT="archivist", ROBOTSTXT_EXPIRY=0.5)


@together
def test_rules_are_obeyed_under_an_honest_name(site):
    allowed = ["/open", "/private/shared", "/a.php?x=1"]
    site.page("/", [*allowed, "/private/a", "/a.php", "/größe"])
    site.pages(*allowed)
    site.robots(
        "User-agent: other\nDisallow: /\n\nUser-agent: *\n"
        "Disallow: /private\nAllow: /private/shared\nDisallow: /*.php$\nDisallow: /gr%C3%B6"
    )

    run = yield site

    assert run.targets == sorted(site.fetched) == sorted(["/", *allowed])
    assert run.skipped["robots"] == 3
    assert site.targets[0] == "/robots.txt"
    assert site.targets.count("/robots.txt") == 1
    [agent] = {request.headers["User-Agent"] for request in site.requests}
    assert "site-crawler" in agent


@renamed
def test_own_name_picks_the_group(site):
    site.hub(2)
    site.robots("User-agent: *\nDisallow: /\n\nUser-agent: Archivist\nDisallow: /p1")

    run = yield site

    assert run.targets == ["/", "/p0"]
    assert {request.headers["User-Agent"] for request in site.requests} == {"Library/2.0"}


def test_how_the_file_is_served_decides_what_it_means(proxy, crawl):
    everything, obeyed, nothing = ["/", "/p0", "/p1"], ["/", "/p0"], []
    proxy.site("cdn.test").add("/rules", Reply(RULES))
    cases = {
        "404": (Reply(RULES, 404), everything),
        "403": (Reply(RULES, 403), everything),
        "500": (Reply(status=500), nothing),
        "503": (Reply(status=503), nothing),
        "silent": (Raw(), nothing),
        "moved": (redirect("http://cdn.test/rules"), obeyed),
        "marked": (Reply("\ufeff" + RULES, content_type="text/plain"), obeyed),
        "binary-type": (Reply(RULES, content_type="application/octet-stream"), obeyed),
        "rule-at-499k": (Reply(("#" * 99 + "\n") * 4990 + RULES), obeyed),
        "huge": (Reply(RULES + ("#" * 99 + "\n") * 200_000), obeyed),
    }
    sites = {name: proxy.site(f"robots-{name}.test") for name in cases}
    for name, site in sites.items():
        site.hub(2)
        site.add("/robots.txt", cases[name][0])

    crawl(*sites.values(), RETRY_BACKOFF=0.01, DOWNLOAD_DELAY=0)

    assert {name: sorted(site.fetched) for name, site in sites.items()} == {
        name: expected for name, (_, expected) in cases.items()
    }


def test_forbidden_seed_fails_the_crawl_and_says_why(site, crawl):
    site.page("/")
    site.robots("User-agent: *\nDisallow: /")

    assert "robots" in crawl.start(site).fails().stderr
    assert site.targets == ["/robots.txt"]


def test_robots_txt_can_be_ignored_and_still_names_sitemaps(site, crawl):
    linked = site.hub(2)
    site.robots("User-agent: *\nDisallow: /\nsitemap: /maps/all.xml # every page")
    site.add("/maps/all.xml", sitemap([site.url("/unlinked")]))
    site.page("/unlinked")

    assert crawl(site, ROBOTSTXT_OBEY=False).targets == [*linked, "/unlinked"]


@renamed
def test_rules_expire_in_a_long_crawl(site):
    site.add("/robots.txt", Reply(""), Reply(RULES))
    site.page("/", ["/slow"])
    site.add("/slow", lambda request: time.sleep(1) or html("Slow", ["/next"]))
    site.page("/next", ["/p1"], delay=0.2)

    run = yield site

    assert run.targets == ["/", "/next", "/slow"]


@together
def test_nofollow_and_noindex(site):
    def meta(name, content):
        return {"head": f'<meta name="{name}" content="{content}">'}

    def header(value):
        return {"headers": {"X-Robots-Tag": value}}

    cases = {  # target: (directive, is noindex, is followed)
        "/meta-nofollow": (meta("robots", "index, NOFOLLOW"), False, False),
        "/meta-noindex": (meta("ROBOTS", "noindex"), True, True),
        "/meta-none": (meta("robots", "none"), True, False),
        "/meta-for-another": (meta("otherbot", "noindex, nofollow"), False, True),
        "/header-both": (header("noindex, nofollow"), True, False),
        "/header-for-another": (header("otherbot: noindex, nofollow"), False, True),
        "/header-preview": (header("max-image-preview:none"), False, True),
    }
    site.page("/", cases)
    for target, (directive, _, _) in cases.items():
        site.page(target, [f"{target}/child"], **directive)
        site.page(f"{target}/child")

    run = yield site

    assert {target: (run[target]["noindex"], f"{target}/child" in site.fetched) for target in cases} == {
        target: (noindex, followed) for target, (_, noindex, followed) in cases.items()
    }
    assert run["/meta-nofollow"]["links"] == [site.url("/meta-nofollow/child")]
    assert run.skipped["nofollow"] == 3


def test_the_summary_says_why_a_noindex_site_gave_no_article(site, crawl):
    site.page("/", ["/a"], headers={"X-Robots-Tag": "noindex"})
    site.page("/a", headers={"X-Robots-Tag": "noindex"})

    assert "pages/s): 2 noindex\n" in crawl(site).stderr
