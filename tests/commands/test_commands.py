"""`site-crawler crawl`, `get`, `map` and `extract`, from a folder that is not the checkout."""

import gzip
import json

import pytest

from crawler import __version__
from crawler.config.arguments import ARGUMENTS
from tests.addons.support import quick_crawl
from tests.support.crawl import read_records
from tests.support.pages import html, prose, sitemap
from tests.support.server import Reply
from tests.support.site import target_of


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_help_fits_a_screen_and_explains_every_argument(command):
    overview, of_crawl = command("--help").stdout, command("crawl", "--help").stdout

    assert len(overview.splitlines()) <= 24
    assert {"-O", "--limit", "--scope", "--job"} <= set(" ".join(of_crawl.splitlines()[:15]).split())
    assert max(map(len, of_crawl.splitlines())) <= 100
    for name, argument in ARGUMENTS.items():
        assert name == "seed" or (f"--{name.replace('_', '-')} " in of_crawl and argument.help in of_crawl)
    assert command("--version").stdout == f"site-crawler {__version__}\n"


def test_a_url_is_a_seed_and_records_go_to_standard_output(site, new_site, command):
    site.tree(30, fanout=2)
    other, third = new_site(), new_site()
    other.page("/")
    third.page("/")

    done = command("crawl", site.url(), "-a", f"seed={other.url()}", "--seed", third.url(), "--depth", 1, "--deny=p2")

    assert sorted(record["url"] for record in records(done)) == sorted(
        [site.url(), site.url("/p1"), other.url(), third.url()]
    )
    assert "4 pages" in done.stderr


def test_a_limit_is_a_flag_and_another_output_keeps_standard_output_empty(site, command, tmp_path):
    site.tree(30)

    assert command("crawl", site.url(), "--limit", 3, "--articles", "texts.jsonl").stdout == ""
    assert len(read_records(tmp_path / "texts.jsonl")) == 3


def test_typos_are_named(site, command):
    site.page("/")

    log = command("crawl", "site", "-a", f"seed={site.url()}", "-s", "DEPTH_LIMT=1", "-s", "MY_OWN=1").stderr

    assert "DEPTH_LIMT is no setting, and has no effect; did you mean DEPTH_LIMIT?" in log.splitlines()[0]
    assert "MY_OWN" not in log
    assert "keeps nothing" in log


@pytest.mark.parametrize(
    ("words", "cause", "status"),
    [
        (["-a", "articles=-"], "'-' is no path", 1),
        (["--limt", "5"], "did you mean '--limit'?", 2),
        (["--limit", "ten"], "bad --limit", 2),
        (["--deny", "a", "-a", "deny=b"], "deny is given twice", 2),
    ],
)
def test_bad_arguments_are_refused(site, command, tmp_path, words, cause, status):
    assert cause in command("crawl", site.url(), *words, status=status).stderr
    assert (site.requests, list(tmp_path.iterdir())) == ([], [])


def test_a_mistyped_spider_is_not_taken_for_a_host(command):
    assert "no spider is called 'sit'" in command("crawl", "sit", status=1).stderr


def test_get_prints_the_article_or_the_cause(site, command):
    site.add("/", html("Tides | Almanac", ["/more"], main=f"<article><h1>Tides</h1><p>{prose(1)}</p></article>"))
    site.page("/hidden", head='<meta name="robots" content="noindex">')

    assert command("get", site.url()).stdout == f"# Tides\n\n{prose(1)}\n"
    assert site.targets == ["/robots.txt", "/"]
    assert records(command("get", site.url(), "--json", "--select", "h1"))[0]["article"]["text"] == "# Tides"
    assert command("get", site.url("/gone"), status=1).stderr == f"error: {site.url('/gone')}: HTTP 404\n"
    assert "noindex" in command("get", site.url("/hidden"), status=1).stderr
    site.add("/old", '<link rel=canonical href=/><meta http-equiv=refresh content="0; url=/">Redirecting')
    assert command("get", site.url("/old"), status=1).stderr.endswith(f"has moved to {site.url()}\n")


def test_get_says_how_to_add_a_browser_only_for_a_page_that_needs_one(site, crawl, command, tmp_path):
    script = "<script>document.getElementById('list').innerHTML = load()</script>"
    site.page("/", text=prose(1, 40), footer=f"<div id=list></div>{script}")
    site.add("/app", f"<div id=list></div>{script}")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['scrapy_playwright'] = None")
    crawl.env["PYTHONPATH"] = str(tmp_path)

    assert command("get", site.url()).stderr == ""
    assert command("get", site.url(), "--render", "always", status=1).stderr.count("Add the extra `render`") == 1
    told = command("get", site.url("/app"), status=1).stderr
    assert (told.count("Add the extra `render`"), "incomplete" in told) == (1, False)


def test_a_list_of_pages_is_a_page_for_get_and_a_sitemap_for_map(site, command):
    site.add("/llms.txt", Reply("# Harbour\n\n- [Tides](/tides): when to sail\n", content_type="text/plain"))
    site.page("/tides")

    assert "[Tides]" in command("get", site.url("/llms.txt")).stdout
    assert command("map", site.url("/llms.txt")).stdout.split() == [site.url("/tides")]
    assert "/tides" not in site.fetched
    site.add("/sitemap.xml", Reply(sitemap([site.url("/tides")]), content_type="application/xml"))
    assert "`map` lists its pages" in command("get", site.url("/sitemap.xml"), status=1).stderr


def test_map_prints_what_sitemaps_list_without_fetching_it(site, command):
    site.page("/", ["/linked", "/broken", "/listed"])
    site.pages("/linked", "/listed")
    site.add("/sitemap.xml", sitemap([site.url("/listed"), site.url("/only-listed"), "http://elsewhere.test/"]))

    def mapped(*flags):
        return sorted(map(target_of, command("map", site.url(), *flags).stdout.splitlines()))

    assert mapped() == ["/", "/listed", "/only-listed"]
    assert site.fetched == ["/"]
    assert mapped("--links") == ["/", "/linked", "/listed", "/only-listed"]
    assert "/only-listed" not in site.fetched
    assert len(mapped("--limit", 2)) == 2
    site.add("/sitemap.xml", Reply(status=404))
    assert mapped() == ["/", "/linked", "/listed"]


def test_extract_reads_files_folders_and_standard_input(command, tmp_path):
    (tmp_path / "saved/deep").mkdir(parents=True)
    legacy = html("Привет", ["../b.html"], head="<meta charset=windows-1251>", text=prose(1))
    (tmp_path / "saved/deep/a b.html").write_bytes(legacy.replace("utf-8", "windows-1251").encode("cp1251"))
    (tmp_path / "saved/notes.md").write_text(f"# Notes\n\n{prose(2)}")
    (tmp_path / "saved/style.css").write_text("p {}")

    found = records(command("extract", "saved", "-", stdin=html("Piped").encode()))
    assert [record["article"]["title"] for record in found] == ["Notes", "Привет", "Piped"]
    assert found[1]["url"] == (tmp_path / "saved/deep/a b.html").as_uri()

    command("extract", "saved", "--url", "https://a.test/docs/", "-O", "out.jsonl")
    last = read_records(tmp_path / "out.jsonl")[-1]
    assert (last["url"], last["links"]) == ("https://a.test/docs/deep/a%20b.html", ["https://a.test/docs/b.html"])

    assert "cannot read lost.html" in command("extract", "lost.html", "-O", "out.jsonl", status=1).stderr
    assert len(read_records(tmp_path / "out.jsonl")) == 2


def test_extract_gives_the_articles_of_the_crawl_that_wrote_the_archive(site, command, tmp_path):
    site.page("/", ["/packed", "/moved", "/missing", "/latin"], head='<link rel="stylesheet" href="/a.css">')
    site.robots("User-agent: *\nDisallow: /private")
    site.add("/a.css", Reply("p {}", content_type="text/css"))
    site.add("/packed", Reply(gzip.compress(html("Packed").encode()), headers={"Content-Encoding": "gzip"}))
    site.add("/latin", Reply(f"<h1>Café</h1><p>{prose(3)}".encode("latin-1"), content_type="text/html; charset=latin1"))
    site.redirect("/moved", "/new")
    site.page("/new")
    archive = tmp_path / "site.warc.gz"
    crawled = quick_crawl(site, warc=archive)

    extracted = {record["url"]: record["article"] for record in records(command("extract", archive))}

    assert extracted == {record["url"]: record["article"] for record in crawled.records if not record["error"]}
    assert len(extracted) == 4

    site.page("/", ["/packed", "/moved", "/renamed", "/latin"])
    site.add("/renamed", html("Packed"))
    site.add("/packed", Reply(status=404))
    again = quick_crawl(site, warc=archive)

    latest = sorted((record["url"], record["article"]) for record in records(command("extract", archive)))
    assert latest == sorted((record["url"], record["article"]) for record in again.records if not record["error"])
    archive.write_bytes(archive.read_bytes()[:-100])
    assert "not a whole WARC file" in command("extract", archive, status=1).stderr


def test_get_says_where_the_article_goes_on(site, command):
    site.add("/tides", html("Tides", main=f"<p>{prose(1)}</p><a href='?page=2'>More</a>"))

    assert command("get", site.url("/tides")).stderr == f"note: the article goes on at {site.url('/tides?page=2')}\n"
