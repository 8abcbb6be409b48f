import mimetypes
from pathlib import Path
from uuid import uuid4

import pytest

from crawler.config.options import parse_options
from crawler.core.errors import CrawlError
from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from crawler.extract.topic import Topic
from tests.support.needs import require
from tests.support.pages import html, sitemap
from tests.support.server import Reply

MANUAL = Path("/usr/share/doc/python3.11-doc/html")


@pytest.mark.parametrize(
    ("about", "match", "other"),
    [
        ("the tide tables", "Table of Tides", "the other one"),
        ("libraries", "A library", "Liberty"),
        ("Go", "Go 1.22", "Good algorithms"),
        ("C++", "Modern C++", "Modern C"),
        ("marées", "LA MAREE", "la mer"),
        ("приливы", "Таблица приливов", "Таблица отливов"),
        ("潮汐表", "本港潮汐表下载", "本港天气"),
        ("データベース", "ﾃﾞｰﾀﾍﾞｰｽの設定", "設定"),
        ("سفينة", "وصلت السَّفينة", "وصل القطار"),
        ("조석", "조석표를 보세요", "날씨"),
    ],
)
def test_a_topic_is_known_in_any_script_and_form(about, match, other):
    assert (Topic(about).match(match), Topic(about).match(other)) == (pytest.approx(1), 0)


def test_a_link_is_judged_by_its_text_its_url_its_surroundings_and_its_page():
    links = """<a href=/1>Tides</a> <a href=/%74ides>2</a> <a href=/3><img alt=tides></a> <a href=/4#x>Tides</a>
        <ul><li><a href=/1>Tides</a><ul><li><a href=/5>Spring</a></ul><li><a href=/6>Jobs</a></ul>
        <div><a href=/7>Moon</a></div><div>How it moves the tides.</div>"""

    def priorities(title):
        source = Source("http://a.test/", html(title, footer=links).encode(), about="tide")
        found = parse_page(source).priorities
        return [found.get(f"http://a.test/{name}", 0) for name in ("1", "%74ides", "3", "4", "5", "7", "6")]

    text, url, picture, section, nested, described, unrelated = priorities("Harbour")

    assert text == url == picture > section > nested == described > unrelated
    assert priorities("Tides")[-1] > unrelated


@pytest.mark.parametrize("arguments", [{"about": "?!"}, {"about": "a " * 200}, {"about": "tide", "order": "depth"}])
def test_a_topic_that_cannot_work_is_refused(arguments):
    with pytest.raises(CrawlError, match="about"):
        parse_options(arguments)


@pytest.mark.parametrize("kind", ["job", "redis", "depth-limit"])
def test_the_best_links_go_first_and_a_later_link_raises_a_waiting_page(kind, site, crawl, tmp_path, request):
    others = [f"/p{number}" for number in range(12)]
    site.pages(*others, "/deep", "/listed-tides")
    site.page("/", others, footer="<a href=/hub>Tides</a>")
    site.page("/hub", footer="<a href=/p11>Tides</a>")
    site.page("/p11", footer="<a href=/deep>Tides</a>")
    site.add("/sitemap.xml", sitemap([site.url("/listed-tides")]))
    options = {"about": "tide", "CONCURRENT_REQUESTS_PER_DOMAIN": 1, "sitemaps": "yes"}
    if kind == "job":
        options["JOBDIR"] = tmp_path / "job"
        crawl(site, CLOSESPIDER_PAGECOUNT=2, **options)
    elif kind == "redis":
        options |= {"crawl_id": uuid4().hex, "REDIS_URL": request.getfixturevalue("redis").url}
    else:
        options["DEPTH_LIMIT"] = 2

    crawl(site, CLOSESPIDER_PAGECOUNT=6, **options)

    assert site.fetched == ["/", "/hub", "/p11", "/deep", "/listed-tides", "/p0"]


def test_forty_pages_of_pythons_manual_hold_most_of_asyncio(proxy, crawl):
    require(MANUAL.exists(), "Debian's python3.11-doc")

    def file(request):
        path = MANUAL / request.path[1:]
        return (
            Reply(path.read_bytes(), content_type=mimetypes.guess_type(path)[0]) if path.is_file() else Reply("", 404)
        )

    site = proxy.site("docs.test")
    site.route(".*", file)

    run = crawl(site.url("/index.html"), about="asyncio event loop", CLOSESPIDER_PAGECOUNT=40, render="never")

    wanted = {f"/library/{page.name}" for page in MANUAL.glob("library/asyncio*.html")}
    assert len(wanted & set(run.targets)) >= 0.8 * len(wanted) > 10
