"""Our own feed formats, `kinds`, the articles folder and `export`, through the real commands."""

import json
import random
import re
import threading
from datetime import datetime
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
from llms_txt import parse_llms_file

from crawler.api import chunks, read
from crawler.embed.pages import Pages
from crawler.offline.export import ExportSpider
from crawler.output.article_names import ArticleNames
from crawler.output.formats import sitemap
from tests.support.crawl import read_records
from tests.support.needs import require
from tests.support.pages import html, prose
from tests.support.server import Reply
from tests.support.site import target_of

FILES = ["chunks.jsonl:chunks", "llms.txt", "llms-full.txt", "sitemap.xml"]
IN_ORDER = ["/", "/about?a=1&b=2", "/guide/", "/guide/start.html", "/guide/more_(x).html", "/api/b", "/api/a"]


def publish(site):
    others = ["/copy", "/hidden", "/missing", "/variant", "/data.txt"]
    described = '<meta name="description" content="All about [tides]">'
    site.page("/", ["/guide/", "/api/b", "/api/a", "/about?a=1&b=2", *others], title="Tides", head=described)
    site.page("/guide/", ["start.html", "more_(x).html"], title="The guide", head=described)
    sections = f"<h1>Start</h1><p>{prose(1)}</p><h2 id=next>Next steps</h2><p>{prose(2)}</p>"
    page = html("Start", main=f"<article>{sections}<b class=price>9.50</b></article>")
    headers = {"ETag": '"1"'}
    site.add("/guide/start.html", lambda it: Reply(page, 304 if it.headers["If-None-Match"] else 200, headers=headers))
    site.page("/guide/more_(x).html", title="More [x]", head='<meta name="description" content="Even more">')
    site.pages("/api/a", "/api/b", "/about?a=1&b=2")
    site.page("/copy", title="Tides", head='<link rel="canonical" href="/">')
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    site.add("/variant", html("Variant", main="", head='<link rel="canonical" href="/api/a">'))
    site.add("/data.txt", Reply(b"\0\1", content_type="application/octet-stream"))


def outputs(folder, flag="-O"):
    return [word for name in FILES for word in (flag, folder / name)]


def written(folder):
    return {name: (folder / name.partition(":")[0]).read_text() for name in FILES}


def locations(file):
    return [element.text for element in ElementTree.parse(file).iterfind("*/{*}loc")]


def record(url, **keys):
    return json.dumps({"url": url, "status": 200, "depth": 1, "fetched_at": "2027-01-01T00:00:00.000Z", **keys}) + "\n"


def export(source, file):
    """As the command does, without a process."""
    list(Pages(ExportSpider, {"source": str(source), "render": "never"}, {"FEEDS": {str(file): {}}}))


def test_a_crawl_a_killed_job_and_an_export_give_the_same_files(site, crawl, command, tmp_path):
    publish(site)
    first, index = tmp_path / "first", tmp_path / "site.db"

    run = crawl(site, flags=outputs(first), index=index, articles=tmp_path / "articles")

    start = [chunk for chunk in read_records(first / "chunks.jsonl") if chunk["title"] == "Start"]
    assert [list(chunk) for chunk in start] == [
        ["id", "url", "title", "headings", "text", "language", "kind", "published"]
    ] * 2
    assert (start[1]["url"], start[1]["headings"][-1]) == (site.url("/guide/start.html#next"), "Next steps")
    llms = (first / "llms.txt").read_text().replace(site.origin, "")
    assert llms.startswith("# Tides\n\n> All about \\[tides\\]\n\nSource: /\n\n## Pages\n\n- [Tides](/)\n")
    assert (
        "\n## The guide\n\n- [The guide](/guide/)\n- [Start](/guide/start.html)\n"
        "- [More &#91;x&#93;](/guide/more_%28x%29.html): Even more\n\n## Api\n"
    ) in llms
    full = (first / "llms-full.txt").read_text()
    assert [target_of(line[8:]) for line in full.splitlines() if line.startswith("Source: ")] == IN_ORDER
    assert f"# Start\nSource: {site.url('/guide/start.html')}\n\n{prose(1)}\n\n## Next steps" in full
    assert locations(first / "sitemap.xml") == sorted(map(site.url, IN_ORDER))
    [host] = (tmp_path / "articles").iterdir()
    assert {"index.md", "guide/index.md", "guide/start.md", "api/a.md"} < {
        file.relative_to(host).as_posix() for file in host.rglob("*.md")
    }

    release = threading.Event()
    site.hold("/guide/more_(x).html", release)
    job = {"flags": outputs(tmp_path / "job"), "JOBDIR": tmp_path / "state", "output": "job.jsonl"}
    killed = crawl.start(site, **job)
    killed.reaches(lambda: len(site.requests_for("/guide/more_(x).html")) == 2)
    killed.kill()
    release.set()
    crawl(site, **job)
    assert written(tmp_path / "job") == written(first)

    again = crawl(site, index=index, output="again.jsonl")
    assert site.requests_for("/guide/start.html")[-1].headers["If-None-Match"]
    assert again["/guide/start.html"]["outline"] == run["/guide/start.html"]["outline"]
    command("export", index, *outputs(tmp_path / "index"), "-O", "index.jsonl")
    assert written(tmp_path / "index") == written(first)
    assert sorted(read_records(tmp_path / "index.jsonl"), key=str) == sorted(again.records, key=str)

    assert [vars(chunk) for chunk in chunks(read(index))] == read_records(first / "chunks.jsonl")

    lines = (run.output.read_text() + again.output.read_text()).splitlines()
    random.Random(0).shuffle(lines)
    (tmp_path / "both.jsonl").write_text("\ufeff" + "\r\n".join(lines) + '\r\n{"url": "htt')
    done = command("export", "both.jsonl", *outputs(tmp_path / "feed", "-o"))
    assert written(tmp_path / "feed") == written(first)
    assert "is cut off" in done.stderr


def test_kinds_and_languages_choose_the_corpus_but_not_the_records(command, tmp_path):
    article = {"title": "T", "author": None, "published": "2020-01-02", "words": 1}
    kinds = {"a": ("article", "en-GB"), "b": ("listing", "en"), "c": ("forum", "FR"), "d": ("forum", "de")}
    kinds["old"] = None, None
    lines = [
        record(f"https://a.test/{name}", kind=kind, language=language, article={"text": name, **article}, own=1)
        for name, (kind, language) in kinds.items()
    ]
    (tmp_path / "in.jsonl").write_text("".join(lines) + '{"other": "item"}\n')
    feeds = json.dumps({"llms.txt": {}, "c": {"format": "chunks"}, "all.jsonl": {}})
    choice = ["--kinds", "article, forum", "--language", "en,fr"]

    command("export", "in.jsonl", *choice, "--articles", "md", "-s", f"FEEDS={feeds}")

    wanted = [f"https://a.test/{name}" for name in ("a", "c", "old")]
    assert [chunk["url"] for chunk in read_records(tmp_path / "c")] == wanted
    assert read_records(tmp_path / "c")[0].items() > {
        ("language", "en-GB"),
        ("kind", "article"),
        ("published", "2020-01-02"),
    }
    assert (tmp_path / "llms.txt").read_text().endswith("".join(f"- [T]({url})\n" for url in wanted))
    assert sorted(file.name for file in tmp_path.glob("md/a.test/*")) == ["a.md", "c.md", "old.md"]
    assert [item.get("own") for item in read_records(tmp_path / "all.jsonl")] == [1, 1, 1, 1, 1, None]


@pytest.mark.parametrize("description", [None, "See https://a.test/~tides."])
def test_the_reference_parser_reads_every_page_of_llms_txt(tmp_path, description):
    titles = {"": "Home", "a/": "Guide", "a/1": "[Solved] x\\", "b/": "## y", "b/(2)": "\x1b"}
    titles |= {"c/": "Guide", "c/3": "Oars"}
    article = {"author": None, "published": None, "text": "Words.", "words": 1}
    lines = [
        record(f"https://a.test/{path}", article={"title": title, **article}, description=description)
        for path, title in titles.items()
    ]
    (tmp_path / "in.jsonl").write_text("".join(lines))

    export(tmp_path / "in.jsonl", tmp_path / "llms.txt")

    parsed = parse_llms_file((tmp_path / "llms.txt").read_text())
    assert (parsed.title, parsed.summary) == ("Home", description and "See <https://a.test/~tides>.")
    sizes = {"Pages": 1, "Guide": 2, "\\## y": 2, "Guide (2)": 2}
    assert {name: len(links) for name, links in parsed.sections.items()} == sizes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["export", "in.jsonl", "-O", "in.jsonl:chunks"], "would replace its source"),
        (["export", "in.jsonl", "-o", "sitemap.xml"], "cannot be added to"),
        (["export", "sitemap.xml", "-O", "in.jsonl"], "neither an index nor a JSON Lines feed"),
        (["export", "in.jsonl", "--kinds", "articles"], "bad --kinds"),
        (["export", "in.jsonl", "--language", "english"], "no language code"),
        (["extract", "sitemap.xml", "--text-format", "none", "-O", "in.jsonl:chunks"], "needs text"),
    ],
)
def test_a_refusal_leaves_the_files_alone(command, tmp_path, words, cause):
    files = {tmp_path / "in.jsonl": record("https://a.test/"), tmp_path / "sitemap.xml": "<urlset/>"}
    for file, text in files.items():
        file.write_text(text)

    assert cause in command(*words, status=1).stderr
    assert {file: file.read_text() for file in tmp_path.iterdir()} == files


def test_a_damaged_line_fails_the_export_but_costs_no_other_record(command, tmp_path):
    (tmp_path / "in.jsonl").write_text(record("https://a.test/1", status="n/a") + record("https://a.test/2"))

    done = command("export", "in.jsonl", status=1)

    assert json.loads(done.stdout)["url"] == "https://a.test/2"
    assert "line 1 is not a valid record" in done.stderr


def test_a_worker_that_is_stopped_and_run_again_writes_whole_files(site, crawl, redis, tmp_path):
    everything, release = site.hub(5), threading.Event()
    site.hold("/p1", release)
    options = {"flags": outputs(tmp_path / "out"), "crawl_id": tmp_path.name, "REDIS_URL": redis.url}
    stopped = crawl.start(site, **options, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    stopped.reaches(lambda: site.requests_for("/p1"))
    stopped.interrupt()
    release.set()
    stopped.wait()

    crawl(site, **options)

    urls = list(map(site.url, everything))
    assert locations(tmp_path / "out/sitemap.xml") == urls
    assert sorted(chunk["url"] for chunk in read_records(tmp_path / "out/chunks.jsonl")) == urls
    assert (tmp_path / "out/llms.txt").read_text().count("\n- [") == len(urls)


def test_a_record_that_one_feed_cannot_encode_reaches_the_others(site, crawl):
    site.page("/", ["/b"])
    site.page("/b", title="Fähre")
    before, after = crawl.folder / "before.csv", crawl.folder / "after.jsonl"
    feeds = {str(before): {"format": "csv", "encoding": "ascii"}, str(after): {"format": "jsonlines"}}

    run = crawl.start(site, output=None, FEEDS=json.dumps(feeds)).fails()

    assert "could not be exported" in run.stderr
    assert len(read_records(after)) == 2


def test_a_large_sitemap_is_split_under_an_index(monkeypatch, tmp_path):
    assert sitemap.MOST_URLS == 50_000  # The protocol's limit.
    monkeypatch.setattr(sitemap, "MOST_URLS", 50)
    urls = [f"https://a.test/{number}" for number in range(51)]
    (tmp_path / "in.jsonl").write_text("".join(record(url, content_type="text/html") for url in urls))

    export(tmp_path / "in.jsonl", tmp_path / "sitemap.xml")

    assert locations(tmp_path / "sitemap.xml") == ["https://a.test/sitemap-1.xml", "https://a.test/sitemap-2.xml"]
    first, second = (locations(tmp_path / f"sitemap-{number}.xml") for number in (1, 2))
    assert (len(second), first + second) == (1, sorted(urls))


def test_parquet_has_typed_columns_and_loses_no_odd_value(command, tmp_path):
    require(find_spec("arro3"), "the extra `parquet`")
    from arro3.io import read_parquet

    metadata = {"json_ld": [{"@type": "Product"}], "open_graph": {"og:title": "T", "og:image": ["a", "b"]}}
    values = {"price": "9.50", "tags": ["x"], "reviews": [{"by": "Ann"}]}
    lines = [
        record("https://a.test/gone", status=404, odd=1, weight=1),
        record("https://a.test/", links=["l"], metadata=metadata, fields=values, odd={"a": []}, weight=1.5),
    ]
    (tmp_path / "in.jsonl").write_text("".join(lines))

    command("export", "in.jsonl", "-O", "out.parquet")

    table = read_parquet(str(tmp_path / "out.parquet")).read_all()
    expected = {
        "status": [404, 200],
        "links": [[], ["l"]],
        "rendered": [False, False],
        "fetched_at": [datetime.fromisoformat("2027-01-01T00:00:00Z")] * 2,
        "fields.price": [None, "9.50"],
        "fields.tags": [None, ["x"]],
        "fields.reviews": [None, [{"by": "Ann"}]],
        "odd": ["1", '{"a":[]}'],
        "weight": [1.0, 1.5],
    }
    assert {name: table[name].to_pylist() for name in expected} == expected
    assert table["metadata"].to_pylist()[1]["json_ld"] == ['{"@type":"Product"}']
    assert "Int64" in str(table["elapsed_ms"].type)


def test_an_article_keeps_its_name_and_takes_no_other_files(tmp_path):
    targets = ["/a", "/a.html", "/A", "/a.md/b", "/Docs/x", "/docs/x", "/notes", "/a?utm_source=x"]
    (tmp_path / "a.test").mkdir()
    (tmp_path / "a.test/notes.md").write_text("Mine")

    def save(order):
        names, paths = ArticleNames(tmp_path), {}
        for target in order:
            paths[target] = names.path_of(f"https://a.test{target}")
            (tmp_path / paths[target]).parent.mkdir(exist_ok=True)
            (tmp_path / paths[target]).write_text(f'---\nurl: "https://a.test{target}"\n')
        names.close()
        return paths

    first = save(targets)

    assert save(reversed(targets)) == first
    assert first["/a"] == first["/a?utm_source=x"] == "a.test/a.md"
    assert len({path.lower() for path in first.values()}) == len(targets) - 1
    assert (tmp_path / "a.test/notes.md").read_text() == "Mine"


@pytest.mark.parametrize(
    "seed_links", [["guides/c", "api/e"], ["intro", "guides/c", "guides/b", "faq", "api/e", "api/d"]]
)
def test_llms_txt_has_the_sites_name_and_follows_its_menu(tmp_path, seed_links):
    menu = ["intro", "guides/c", "guides/b", "faq", "api/e", "api/d"]

    def line(path, links, **keys):
        article = {"title": f"On {path}", "author": None, "published": None, "text": "Words.", "words": 1}
        urls = [f"https://a.test/{link}" for link in links]
        return record(f"https://a.test/{path}", title=f"On {path} | Tides - 2", article=article, links=urls, **keys)

    following = zip(menu, [*menu[1:], ""], strict=True)
    lines = [line("", seed_links, depth=0), *(line(path, dict.fromkeys([after, *menu])) for path, after in following)]
    (tmp_path / "in.jsonl").write_text("".join(lines))

    export(tmp_path / "in.jsonl", tmp_path / "llms.txt")

    text = (tmp_path / "llms.txt").read_text()
    assert text.startswith("# Tides - 2\n")
    assert re.findall(r"\(https://a.test/(.*)\)", text) == ["", *menu]
