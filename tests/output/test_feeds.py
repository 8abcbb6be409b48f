"""The page record, articles and feed formats."""

import json
import pickle
import threading
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

from crawler.api import extract
from tests.support.crawl import read_records
from tests.support.pages import html, prose

KEYS = {
    *["url", "status", "error", "depth", "referrer", "redirects", "fetched_at", "elapsed_ms", "content_type"],
    *["size", "title", "description", "language", "canonical", "noindex", "links", "article"],
    *["content_hash", "duplicate_of", "similar_to"],
}
ODD_TARGETS = ["/a", "/A", "/a/", "/a/b", "/a?x=1", "/..%2F..%2Fescape", "/CON", "/" + "long" * 100]
FORMULAS = {"/p0": "=1+1", "/p1": "+1+1", "/p2": "-1+1", "/p3": "@SUM(1)", "/p4": 'Comma, "quote"'}
CODE = "def greet():\n    return  'hello'"
STORY = html(
    "Tides of the north",
    ["/"],
    head='<meta name="description" content="All about tides"><meta name="author" content="A. Writer">'
    '<meta property="article:published_time" content="2024-03-05T10:00:00Z">'
    '<link rel="canonical" href="/story">',
    main=f"<article><h1>Tides of the north</h1><p>{prose(1)} See <a href='/'>the chart</a>.</p>"
    f"<h2>Spring tides</h2><p>{prose(2)}</p><ul><li>High water</li><li>Low water</li></ul>"
    "<table><tr><th>Port</th><th>Range</th></tr><tr><td>Bergen</td><td>1.2</td></tr></table>"
    f"<pre><code>{CODE}</code></pre><p>{prose(3)}</p></article>",
    footer="All rights reserved",
)


@pytest.fixture
def story_site(site):
    site.add("/", html("Home", ["/story", "/missing"], main=""))
    site.add("/story", STORY)
    return site


def test_page_record_and_its_article(story_site, crawl):
    run = crawl(story_site, articles=crawl.folder / "articles.jsonl")

    record, article = run["/story"], run["/story"]["article"]
    expected = {
        "status": 200,
        "error": None,
        "depth": 1,
        "referrer": story_site.url(),
        "content_type": "text/html",
        "size": len(STORY),
        "title": "Tides of the north",
        "description": "All about tides",
        "language": "en",
        "canonical": story_site.url("/story"),
        "noindex": False,
        "links": [story_site.url()],
    }
    assert {key: record[key] for key in expected} == expected
    assert record.keys() >= KEYS
    assert record.keys() == run["/missing"].keys() == run["/"].keys()
    assert (run["/"]["referrer"], run["/"]["article"]["words"]) == (None, 2), "its menu is all the text that it has"
    fetched_at = datetime.fromisoformat(record["fetched_at"])
    assert fetched_at.utcoffset() == timedelta(0)
    assert abs(datetime.now(UTC) - fetched_at) < timedelta(minutes=5)
    assert record["elapsed_ms"] >= 0

    assert (article["title"], article["author"]) == ("Tides of the north", "A. Writer")
    assert article["published"].startswith("2024-03-05")
    assert 360 <= article["words"] <= 400
    for markdown in [
        "## Spring tides",
        " High water\n",
        "| Bergen",
        f"[the chart]({story_site.url()})",
        CODE,
    ]:
        assert markdown in article["text"]
    assert "All rights reserved" not in article["text"]
    [_home, saved] = read_records(crawl.folder / "articles.jsonl")
    assert (saved["url"], saved["text"]) == (record["url"], article["text"])


def test_plain_text():
    text = extract(STORY, url="https://a.test/story", text_format="plain").article.text

    assert "Spring tides" in text
    assert "See the chart." in text
    assert "##" not in text


def test_no_text(story_site, crawl):
    run = crawl(story_site, text_format="none")

    assert run["/story"]["title"] == "Tides of the north"
    assert prose(2) not in run.output.read_text()


@pytest.fixture(scope="module")
def awkward(module_crawl, module_site):
    """A site with odd URLs and titles, and its crawl into every format and a folder of articles."""
    site, folder = module_site(), module_crawl.folder
    site.page("/", [*ODD_TARGETS, *FORMULAS, "/missing"], title="Odd \x01 <characters> & \u2028 é")
    for target in ODD_TARGETS:
        site.page(target, title='Same: "title" --- ../up', text=prose(target))
    for target, title in FORMULAS.items():
        site.page(target, title=title, text=f"{title} {prose(target)}")
    flags = [flag for name in ("json", "csv", "xml", "pickle") for flag in ("-O", folder / f"out.{name}")]
    return site, module_crawl(site, flags=flags, articles=folder / "deep/down/articles"), folder


def test_articles_folder_has_one_file_for_each_article_whatever_its_url(awkward):
    site, _, folder = awkward

    files = list(folder.rglob("*.md"))
    assert all(folder / "deep/down/articles" in file.parents for file in files)
    assert len({str(file).lower() for file in files}) == len(["/", *ODD_TARGETS, *FORMULAS])
    for target in ODD_TARGETS:
        [text] = [file.read_text() for file in files if prose(target) in file.read_text()]
        assert text.startswith("---\n")
        assert site.url(target) in text.split("\n---\n")[0]


def test_feed_formats_side_by_side(awkward):
    _, run, folder = awkward

    urls = [record["url"] for record in run.records]
    assert len(urls) == len(["/", *ODD_TARGETS, *FORMULAS, "/missing"])
    assert json.loads((folder / "out.json").read_text()) == run.records
    assert [row["url"] for row in read_records(folder / "out.csv")] == urls
    assert [item.findtext("url") for item in ElementTree.parse(folder / "out.xml").getroot()] == urls
    with (folder / "out.pickle").open("rb") as file:
        assert [pickle.load(file)["url"] for _ in urls] == urls


def test_csv_is_readable_and_holds_no_formula(awkward):
    site, _, folder = awkward

    rows = {row["url"]: row for row in read_records(folder / "out.csv")}
    assert not [cell for row in rows.values() for cell in row.values() if cell.startswith(tuple("=+-@\t\r"))]
    for target, title in FORMULAS.items():
        assert rows[site.url(target)]["title"].endswith(title)
        assert any(prose(target) in cell for cell in rows[site.url(target)].values())
        assert site.url(target) in rows[site.url()]["links"]
    assert "{'" not in (folder / "out.csv").read_text()
    assert "['" not in (folder / "out.csv").read_text()


def test_appending_to_whole_and_torn_files_under_csv_titles_and_standard_output(site, crawl):
    site.hub(2)
    whole, torn, table = (crawl.folder / name for name in ("all.jsonl", "torn.jsonl", "earlier.csv"))
    whole.write_text('{"url": "earlier"}\n')
    torn.write_text('{"url": "whole"}\n{"url": "to')
    table.write_text("status,url\n200,http://a.test/")

    run = crawl(site, output=None, flags=["-o", whole, "-o", torn, "-o", table, "-o", "-:jsonl"])

    earlier, *added = read_records(whole)
    assert (earlier, len(added)) == ({"url": "earlier"}, 3)
    assert [json.loads(line) for line in run.stdout.splitlines()] == added
    assert read_records(torn) == [{"url": "whole"}, *added]
    assert (crawl.folder / "torn.jsonl.torn").read_text() == '{"url": "to'
    assert table.read_text().splitlines()[1:] == ["200,http://a.test/", *(f"200,{each['url']}" for each in added)]


def test_ctrl_c_finishes_what_is_in_flight_and_leaves_whole_output(site, crawl):
    site.hub(200)
    site.delay = 0.1
    (crawl.folder / "out.json").write_text("[1]")
    run = crawl.start(site, output="out.json", LOGSTATS_INTERVAL=0)
    run.reaches(lambda: len(site.fetched) > 10)

    run.interrupt()

    assert "waiting, by a signal" in run.fails().stderr.splitlines()[0]
    assert (crawl.folder / "out.json.earlier").read_text() == "[1]"
    assert "out.json.earlier" in run.stderr
    records = json.loads(run.output.read_text())
    assert sorted(record["url"] for record in records) == sorted(map(site.url, site.fetched))
    assert [record["error"] for record in records] == [None] * len(records)
    assert len(records) < 100


def test_a_kill_spares_earlier_files_and_a_whole_crawl_replaces_them(site, crawl):
    site.hub(30)
    site.hold("/p18", released := threading.Event())
    feed, articles, new = (crawl.folder / name for name in ("out.jsonl", "articles.jsonl", "new.jsonl"))
    for path in (feed, articles):
        path.write_text("{}\n")
    feed.chmod(0o600)
    options = {"articles": articles, "flags": ["-O", new], "select": "#absent", "CLOSESPIDER_PAGECOUNT": 20}
    killed = crawl.start(site, **options)
    killed.reaches(lambda: new.exists() and new.stat().st_size)
    killed.kill()
    released.set()
    assert feed.read_text() == articles.read_text() == "{}\n"

    run = crawl(site, LOGSTATS_INTERVAL=0, **options)

    assert len(run.records) == len(read_records(articles)) == 20
    assert feed.stat().st_mode & 0o777 == 0o600
    assert {path for path in crawl.folder.iterdir() if path.is_file()} == {feed, articles, new}
    assert "Stopped with 11 URLs waiting, by CLOSESPIDER_PAGECOUNT" in run.stderr.splitlines()[0]
    assert "matched nothing on 20 pages" in run.stderr


def test_a_feed_on_s3_replaces_its_object_with_each_page_of_the_job(site, new_site, crawl):
    everything = site.hub(5)
    storage = new_site()
    storage.add("/bucket/out.json", "")
    crawl.env |= {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_EC2_METADATA_DISABLED": "true"}
    options = {"AWS_ENDPOINT_URL": storage.origin, "JOBDIR": crawl.folder / "job", "output": None}

    for limit in (2, 0):
        flags = ["-o", "s3://id:hunter2@bucket/out.json", "-L", "INFO"]
        log = crawl(site, flags=flags, CLOSESPIDER_PAGECOUNT=limit, **options).stderr
        assert "in: s3://bucket/out.json" in log
        assert "hunter2" not in log

    first, second = (json.loads(request.body) for request in storage.requests)
    assert second[:2] == first
    assert sorted(record["url"] for record in second) == list(map(site.url, everything))
