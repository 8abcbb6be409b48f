"""Pages decode as in a browser."""

import asyncio
import codecs
import gzip
import warnings
import zlib

import brotli
import pytest
from scrapy import Request
from scrapy.http import Response

from crawler.fetch.codings import zstd
from crawler.fetch.parsing import ParsingMiddleware
from tests.support.one_crawl import OneCrawl
from tests.support.pages import html
from tests.support.server import Raw, Reply

FRENCH = "Le cœur a ses raisons, déjà très éloignées de l’été où nous étions à côté de la forêt"
RUSSIAN = "Все счастливые семьи похожи друг на друга, каждая несчастливая семья несчастлива по-своему"
JAPANESE = "吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ"

together = OneCrawl(RETRY_TIMES=1, RETRY_BACKOFF=0.01)


def encoded(title, encoding, *, head="", content_type="text/html", prefix=b"", links=()):
    body = html(title, links, text=f"{title}. " * 5, head=head).replace(' lang="en"', "")
    return Reply(prefix + body.encode(encoding), content_type=content_type)


@together
def test_character_encodings_of_text_and_of_queries(site):
    latin1, meta = "text/html; charset=ISO-8859-1", "<meta charset={}>".format
    cases = {
        "/header": (RUSSIAN, "koi8-r", {"content_type": 'text/html; charset="KOI8-R"'}),
        "/meta": (JAPANESE, "shift_jis", {"head": meta("shift_jis")}),
        "/header-beats-meta": (FRENCH, "cp1252", {"content_type": latin1, "head": meta("utf-8")}),
        "/mark-beats-header": (FRENCH, "utf-8", {"content_type": latin1, "prefix": codecs.BOM_UTF8}),
        "/utf-16": (RUSSIAN, "utf-16", {}),
        "/unknown-label": (FRENCH, "utf-8", {"content_type": "text/html; charset=no", "head": meta("utf-8")}),
        "/undeclared-utf-8": (JAPANESE, "utf-8", {}),
        "/undeclared-western": (FRENCH, "cp1252", {}),
        "/undeclared-cyrillic": (RUSSIAN, "cp1251", {}),
        "/undeclared-japanese": (JAPANESE, "shift_jis", {}),
    }
    site.page("/", [*cases, "/xhtml", "/stray", "/legacy"])
    for target, (title, encoding, options) in cases.items():
        site.add(target, encoded(title, encoding, **options))
    xhtml = (
        '<?xml version="1.0" encoding="windows-1251"?><html xmlns="http://www.w3.org/1999/xhtml"><head>'
        f'<title>{RUSSIAN}</title><script src="a.js"/></head><body><a href="/next">next</a></body></html>'
    )
    site.add("/xhtml", Reply(xhtml.encode("cp1251"), content_type="application/xhtml+xml"))
    site.add("/stray", Reply(b"<title>Stray \xff byte</title>"))
    site.add("/legacy", encoded(FRENCH, "cp1252", head="<meta charset=windows-1252>", links=["/é?q=é"]))

    run = yield site

    assert {target: run[target]["title"] for target in cases} == {
        target: title for target, (title, _, _) in cases.items()
    }
    assert (run["/xhtml"]["title"], run["/xhtml"]["links"]) == (RUSSIAN, [site.url("/next")])
    assert run["/stray"]["title"] == "Stray \N{REPLACEMENT CHARACTER} byte"
    assert run["/legacy"]["links"] == [site.url("/%C3%A9?q=%E9")]


@together
def test_content_codings_cut_streams_and_sloppy_labels(site):
    packers = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}
    cut = {
        f"/cut-{name}": Reply(pack(html(name).encode())[:-20], headers={"Content-Encoding": name})
        for name, pack in packers.items()
    }
    page = html(RUSSIAN, text=RUSSIAN).encode("koi8-r")
    sloppy = {
        "/two-types": Reply(page, content_type="image/png\r\nContent-Type: text/html; charset=koi8-r"),
        "/type-repeated": Reply(page, content_type="text/html; charset=koi8-r, text/html"),
        "/no-slash": Reply(html(RUSSIAN), content_type="html"),
        "/charset-as-coding": Reply(html(RUSSIAN), headers={"Content-Encoding": "utf-8"}),
        "/line-with-no-colon": Raw(b"HTTP/1.1 200 OK\r\nPHP Warning\r\n\r\n" + html(RUSSIAN).encode()),
    }
    whole = packers | {"identity": bytes}
    site.page("/", [*whole, *cut, *sloppy, "/moved", "/chunked", "/corrupt"])
    for name, pack in whole.items():
        site.add(f"/{name}", Reply(pack(html(name).encode()), headers={"Content-Encoding": name}))
    site.add("/chunked", Reply([bytes([byte]) for byte in "<title>chunké</title>".encode()]))
    site.add("/corrupt", Reply(b"\x1f\x8b" + bytes(range(200)), headers={"Content-Encoding": "gzip"}))
    site.page("/arrived")
    site.add("/moved", Reply("not gzip", 301, headers={"Location": "/arrived", "Content-Encoding": "gzip"}))
    for target, reply in (cut | sloppy).items():
        site.add(target, reply)

    run = yield site

    assert [run[f"/{name}"]["title"] for name in whole] == list(whole)
    assert run["/chunked"]["title"] == "chunké"
    assert run.failed == sorted([*cut, "/corrupt"])
    assert all("cut short" in run[target]["error"] and site.fetched.count(target) >= 2 for target in cut)
    assert {target: run[target]["title"] for target in sloppy} == dict.fromkeys(sloppy, RUSSIAN)
    assert run["/arrived"]["article"]


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [("hex", b"abc", "abc"), ("latin1", b"\x80", "€"), ("windows-874", b"\xa1", "ก"), ("x-user-defined", b"a", "a")],
)
def test_a_callback_reads_text_by_the_labels_that_browsers_know(charset, body, text):
    request = Request("http://a.test/file")
    response = Response(request.url, headers={"Content-Type": f"text/plain; charset={charset}"}, body=body)

    with warnings.catch_warnings(action="error"):
        assert asyncio.run(ParsingMiddleware(None).process_response(request, response)).text == text
