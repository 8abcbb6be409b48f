"""`explain` and `report` on the indexes of real crawls."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from crawler.addons.index.history import PageChange
from crawler.addons.index.versions import Version
from crawler.core.errors import CrawlError
from crawler.report.audit.links import BadLink
from crawler.report.build import write_report
from crawler.report.changes import changes_in_listing
from crawler.report.explain import explain
from crawler.report.index import read_index
from crawler.report.tables import tables
from tests.addons.support import quick_crawl
from tests.report.support import scrapy
from tests.support.server import Reply
from tests.support.site import Site

MENU = ["/a", "/copy", "/private/x", "/cart", "/old", "/away", "/caf%C3%A9?b=2&a=1", "/sold", "/shaky", "/x.zip"]


@pytest.fixture(scope="module")
def shop(module_crawl):
    """A site that was crawled, changed, and crawled again."""
    site = Site()
    index, options = module_crawl.folder / "shop.db", {"deny": "cart", "DEPTH_LIMIT": 2, "RETRY_TIMES": 0}
    site.robots("User-agent: *\nDisallow: /private/")
    site.page("/", [*MENU, "/unlinked"])
    site.page("/a", ["/b", "/private/x?utm_source=a", "https://other.test/"], title="Kettles")
    site.page("/b", ["/deep"], title="Red \x1b[31m\x9b2J\u202e")
    site.page("/copy", title="Kettles")
    site.redirect("/old", "/", 301)
    site.redirect("/away", "https://partner.test/")
    site.pages("/caf%C3%A9?b=2&a=1", "/sold", "/shaky", "/unlinked", "/fresh")
    quick_crawl(site, index=index, CONCURRENT_REQUESTS_PER_DOMAIN=1, **options)
    site.page("/", [*MENU, "/fresh"], text="We have moved things around, and there is a fresh page to see.")
    site.add("/sold", Reply("", 404))
    site.add("/shaky", Reply("", 500))
    module_crawl(site, index=index, CONCURRENT_REQUESTS_PER_DOMAIN=1, **options)
    yield SimpleNamespace(site=site, index=index)
    site.stop()


def answer(index, site, spelling):
    """The lines below the URL, without the site's origin and the time."""
    lines = explain(index, spelling if "//" in spelling else site.url(spelling))[1:]
    return [re.sub(r" [\d-]+ [\d:]+ UTC", "", line.replace(site.origin, "")).strip() for line in lines]


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        (
            "/private/x",
            [
                "Not crawled: disallowed by /robots.txt (Disallow: /private/)",
                "Linked from /, /a",
                "To let it in: -s ROBOTSTXT_OBEY=False",
            ],
        ),
        (
            "/deep",
            ["Not crawled: too deep (depth 3, with DEPTH_LIMIT=2)", "Linked from /b", "To let it in: -s DEPTH_LIMIT=3"],
        ),
        (
            "/cart",
            [
                "Not crawled: excluded by allow or deny (it matches deny=cart)",
                "Linked from /",
                "To let it in: narrow or drop -a deny=",
            ],
        ),
        (
            "/away",
            [
                "Redirects to https://partner.test/",
                "Not crawled: out of scope (scope=host)",
                "Linked from /",
                "To let it in: -a scope=any",
            ],
        ),
        (
            "https://partner.test",
            [
                "Not crawled: out of scope (scope=host)",
                "Reached by a redirect from /away",
                "To let it in: -a scope=any",
            ],
        ),
        ("/nowhere", ["Not crawled: no page that was crawled links to it", "To let it in: give it as a seed"]),
    ],
)
def test_a_url_is_explained(shop, target, lines):
    assert answer(shop.index, shop.site, target) == lines


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("/a", "Duplicated by /copy"),
        ("/copy", "A duplicate of /a"),
        ("/copy", "Crawled: HTTP 200 (unchanged)"),
        ("/shaky", "Last change:, broken (HTTP 500)"),
        ("/b", "Links to /deep"),
        ("/old", "It is a seed"),
        ("/", "Crawled: HTTP 200 (changed: article)"),
        ("/", "+ We have moved things around, and there is a fresh page to see."),
        ("/a#!top", "The index knows it as /a"),
        ("/sold", "Crawled: HTTP 404 (gone)"),
        ("/sold", "Linked from /"),
        ("/shaky", "The last check failed: HTTP 500"),
        ("/unlinked", "That last link has since been removed"),
    ],
)
def test_what_is_special_about_a_page_is_said(shop, target, line):
    assert line in answer(shop.index, shop.site, target)


def test_any_spelling_finds_the_page(shop):
    host = shop.site.origin.removeprefix("http://")
    spellings = [
        f" HTTP://me:secret@{host}/x/../café?b=2&utm_source=mail&a=1#top ",
        f"{host}/caf%c3%a9/?a=1&b=2",
    ]
    for spelling in spellings:
        lines = explain(shop.index, spelling)
        assert f"    -> {shop.site.url('/caf%C3%A9?b=2&a=1')}" in lines
        assert "secret" not in "".join(lines)


def test_the_command_prints_the_chain_of_links_and_no_escape_code(shop):
    done = scrapy("explain", shop.index, shop.site.url("/b"))

    assert done.returncode == 0
    assert "seed: / -> /a -> /b" in " ".join(done.stdout.replace(shop.site.origin, "").split())
    assert "Title: Red" in done.stdout
    assert all(line.isprintable() for line in done.stdout.split("\n"))


def test_the_report_has_changes_refusals_and_every_redirect(shop, tmp_path):
    report = write_report(shop.index, tmp_path / "report.html")

    rows = {
        table.name: repr(table.rows).replace(shop.site.origin, "") for table in tables(report.graph, report.results)
    }
    assert re.findall(r"url='(\S+)', change='(\w+)'", rows["changes"]) == [
        ("/shaky", "broken"),
        ("/sold", "gone"),
        ("/", "changed"),
        ("/fresh", "new"),
    ]
    broken = [BadLink("/sold", "HTTP 404", [], None, ["/"]), BadLink("/shaky", "HTTP 500", [], None, ["/"])]
    assert rows["broken-link"] == repr(broken)
    assert rows["redirect"] == repr(
        [("/old", 1, ["/"], None, ["/"]), ("/away", 1, ["https://partner.test/"], None, ["/"])]
    )
    assert repr(("/private/x", "robots", "Disallow: /private/", "/")) in rows["refusals"]
    assert "disallowed by robots.txt (-s ROBOTSTXT_OBEY=False)" in (tmp_path / "report.html").read_text()


def test_another_index_can_stand_for_the_crawl_before(shop, site, crawl):
    site.page("/", ["/a", "/staged"])
    site.add("/a", Reply("", 500))
    site.page("/staged")
    index, output = crawl.folder / "staging.db", crawl.folder / "report.html"
    quick_crawl(site, index=index, RETRY_TIMES=0)

    found = {change.url: change.change for change in write_report(index, output, against=shop.index).survey.changes}

    assert [found[site.url(path)] for path in ("/a", "/b", "/staged")] == ["broken", "gone", "new"]
    assert "Compared with shop.db" in output.read_text()
    assert "would replace its source" in scrapy("report", index, "--against", shop.index, "-o", shop.index).stderr


def test_a_long_diff_shows_what_was_added_too():
    def signs(old, new):
        change = PageChange("", "changed", "", Version(article=old), Version(article=new), ["article"])
        return "".join(sign for sign, _ in changes_in_listing([change])[0].diff).strip("@")

    old, new = ("\n".join(f"{word} {number}" for number in range(200)) for word in ("old", "new"))

    assert signs(old, new) == "-+" * 30
    assert signs(f"{old}\nkept", "kept\nadded") == "-" * 30 + " +"


def test_a_trap_and_the_page_limit_are_named(site, crawl):
    site.page("/", ["/calendar?day=1"])
    site.route(r"/calendar.*", lambda request: f"<a href='/calendar?day={int(request.query['day']) + 1}'>Next</a>")
    index = crawl.folder / "site.db"

    quick_crawl(site, index=index)
    [trapped] = read_index(index).refusals
    assert re.fullmatch(r"Not crawled: in a pattern .*\(.*calendar.*\)", answer(index, site, trapped.url)[0])

    crawl(site, index=index, CLOSESPIDER_PAGECOUNT=1)
    lines = answer(index, site, "/calendar?day=1")
    assert lines[0] == "Not crawled: past the page limit (CLOSESPIDER_PAGECOUNT=1)"
    assert "Crawled, by an earlier crawl than the last: HTTP 200" in lines
    assert read_index(index).caveats[0].startswith("The crawl is incomplete: it stopped at its page limit of 1, with ")
    assert "only earlier crawls reached" in read_index(index).caveats[-1]
    assert scrapy("report", index, "--format", "json", "--fail-on", "orphan").returncode == 2


def test_printed_remedies_work_as_they_are_printed(site, crawl):
    site.page("/", ["/it's(1).zip", "/old.zip", "/a"])
    site.page("/a", ["/b"])
    site.pages("/b", "/it's(1).zip", "/old.zip")
    index = crawl.folder / "my site.db"
    command = ["crawl", "site", "--seed", site.url(), "--index", index, "--depth", "1", "-s", "DOWNLOAD_DELAY=0"]
    scrapy(*command, "-a", "force=old")

    remedies = [answer(index, site, target)[-1].removeprefix("To let it in: ") for target in ("/b", "/it's(1).zip")]
    scrapy(*command, *shlex.split(" ".join(remedies)))

    survey = read_index(index)
    assert (len(survey.records), survey.refusals) == (5, [])
    assert scrapy(*shlex.split(survey.link_check_command)[1:]).returncode == 0
    assert read_index(index).link_results.totals.pages == 5


def test_a_crawl_that_never_closed_claims_no_refusals(shop, tmp_path):
    index = shutil.copy(shop.index, tmp_path / "killed.db")
    with closing(sqlite3.connect(index)) as database, database:
        database.execute("UPDATE crawls SET finished_at = NULL WHERE id = 2")

    assert read_index(index).refusals is None
    assert "still running or was killed" in answer(index, shop.site, "/deep")[1]


def test_a_cut_off_or_foreign_index_and_a_bad_url_are_refused(shop, tmp_path):
    cut, foreign = tmp_path / "cut.db", tmp_path / "foreign.db"
    cut.write_bytes(shop.index.read_bytes()[:6000])
    with closing(sqlite3.connect(foreign)) as database:
        database.execute("CREATE TABLE pages (url)")

    for index, cause in (cut, "malformed"), (foreign, "is not an index"):
        with pytest.raises(CrawlError, match=cause):
            explain(index, shop.site.url())
        with pytest.raises(CrawlError, match=cause):
            write_report(index, tmp_path / "report.html")
    with pytest.raises(CrawlError, match="not a whole http"):
        explain(shop.index, "/a")
