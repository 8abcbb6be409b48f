import gzip

import pytest

from crawler.extract.sitemap import parse_sitemap
from tests.support.pages import sitemap
from tests.support.standards import cases

URL = "http://a.test/sitemap.xml"
URLSET = "<urlset><url><loc>http://a.test/é?a=1&b=2</loc><lastmod>2024-01-02</lastmod></url></urlset>"


def test_public_sitemaps():
    def count(case):
        listing = parse_sitemap(case["body"], URL)
        return len(listing.sitemaps if case["format"] == "sitemapindex" else listing.pages)

    assert {case["id"]: count(case) for case in cases("sitemaps")} == {c["id"]: c["urls"] for c in cases("sitemaps")}


@pytest.mark.parametrize(
    "body",
    [
        URLSET.encode(),
        URLSET.encode("utf-16"),
        f'<?xml version="1.0" encoding="ISO-8859-1"?>{URLSET}'.encode("latin-1"),
        f'<b>Warning</b>: junk\n<?xml version="1.0"?>{URLSET}'.encode(),
        gzip.compress(gzip.compress(URLSET.encode())),
        URLSET.replace("<loc>", "<loc>\n <![CDATA[").replace("</loc>", "]]></loc>").encode(),
        URLSET.removesuffix("</urlset>").encode(),
    ],
)
def test_untidy_files(body):
    listing = parse_sitemap(body, URL)
    assert listing.modified == {"http://a.test/%C3%A9?a=1&b=2": "2024-01-02"}
    assert listing.pages == list(listing.modified)


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]>'
    listing = parse_sitemap(f"{doctype}<urlset><url><loc>http://a.test/&e;</loc></url></urlset>".encode(), URL)
    assert listing.pages == ["http://a.test/&e;"]


def test_an_html_page_lists_nothing():
    assert parse_sitemap(b"<html><pre>\nhttp://a.test/x\n</pre></html>", URL).pages == []


def test_every_gzip_member_is_read_and_a_cut_one_is_reported():
    xml = sitemap(f"http://a.test/{number}" for number in range(500)).encode()
    packed = gzip.compress(xml[:999]) + gzip.compress(xml[999:])

    whole, cut = parse_sitemap(packed + b"\n<!-- 0.1 s -->", URL), parse_sitemap(packed[:-200], URL)

    assert (len(whole.pages), whole.cut) == (500, None)
    assert 100 < len(cut.pages) < 500
    assert "breaks off" in cut.cut


def test_translations_are_listed_once():
    links = "".join(f'<x:link rel="alternate" hreflang="{code}" href="/{code}/"/>' for code in ("en", "de"))
    xml = f'<urlset xmlns:x="http://www.w3.org/1999/xhtml"><url><loc>http://a.test/en/</loc>{links}</url></urlset>'
    assert parse_sitemap(xml.encode(), URL).pages == ["http://a.test/en/", "http://a.test/de/"]
