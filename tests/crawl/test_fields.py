import csv
import json
from contextlib import closing
from xml.etree import ElementTree

import pytest
from parsel import Selector

from crawler.api import extract
from crawler.config.options import parse_options
from crawler.core.errors import CrawlError
from tests.support.parts import open_backend
from tests.support.server import Reply

PRODUCT = """<html><head><title>Kettle</title>
<meta property=og:title content=Kettle><meta property=og:image content=/a.png><meta property=og:image content=/b.png>
<meta name=twitter:card content=summary><link rel=alternate hreflang=de href=/de/kessel>
<link rel=alternate type=application/rss+xml hreflang=en href=/feed>
<script type=application/ld+json>{"@type": "Product", "sku": "K-1", "offers": {"price": 24.5}}</script></head><body>
<nav><a href=/ class="up home">Home</a></nav><h1>Copper <em>kettle</em></h1>
<p class=price data-sku=K-1> =24.50 <small>EUR</small> each</p><form><input name=stock value=7></form>
<div class=review id=r1><b>Ann</b><p>Boils fast.</p><p>Dents easily.</p></div><div class=review id=r2><p>Loud.</p></div>
<p hidden class=code>K<b>1</b><script>track()</script></p></body></html>"""
FIELDS = {
    "price": ".price::text",
    "stock": "input[name=stock]::attr(value)",
    "colour": ".colour::text",
    "reviews": {"each": ".review", "fields": {"id": "::attr(id)", "by": "b", "says": ["p::text"], "stars": ".stars"}},
}
VALUES = {
    "price": " =24.50 ",
    "stock": "7",
    "colour": None,
    "reviews": [
        {"id": "r1", "by": "Ann", "says": ["Boils fast.", "Dents easily."], "stars": None},
        {"id": "r2", "by": None, "says": ["Loud."], "stars": None},
    ],
}


@pytest.mark.parametrize(
    "selector",
    [
        *(".price::text", ".price ::text", "h1 *::text", "h1 > ::text", "em::text, h1::text", "title::text"),
        *("a::attr(class)", "a::attr(href)", "div ::attr(id)", "p::attr(hidden)", "meta::attr(content)"),
        *("p:contains('Loud')::text", ".review:has(b) p:last-child::text", "b + p::text", "script::text", "no::text"),
    ],
)
def test_a_selector_means_what_it_does_in_scrapy(selector):
    scrapys = Selector(PRODUCT).css(selector)

    values = extract(PRODUCT, fields={"first": selector, "all": [selector]}).fields

    assert values == {"first": scrapys.get(), "all": scrapys.getall()}


def test_an_element_gives_its_text_on_one_line():
    values = extract(PRODUCT, fields={"price": ".price", "review": ".review", "code": ".code", "title": "title"}).fields

    assert values == {
        "price": "=24.50 EUR each",
        "review": "Ann Boils fast. Dents easily.",
        "code": "K1",
        "title": "Kettle",
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('{"a": "p["}', "a: 'p[' is not a CSS selector"),
        ('{"a": "//p"}', "XPath is not read"),
        ('{"a": "p::txt"}', "is not a CSS selector"),
        ('{"a": ""}', "is not a CSS selector"),
        ('{"a": ["p", "b"]}', "a must be a selector, a list of one"),
        ('{"a": {"each": "p::text", "fields": {"b": "b"}}}', "a: each must name elements"),
        ('{"a": {"each": "p", "fields": {"b": 1}}}', "a.b must be"),
        ('{"a": {"each": "p", "fields": {}}}', "the fields of a must be an object"),
        ('{"a": "p", "a": "b"}', "'a' is given twice"),
        ("{'a': 'p'}", "not JSON"),
        ('["p"]', "must be an object"),
        (".price::text", "neither a file nor a JSON object"),
        ("absent.json", "bad fields: cannot read absent.json"),
    ],
)
def test_bad_fields_are_refused_with_the_cause(fields, cause):
    with pytest.raises(CrawlError) as refusal:
        parse_options({"fields": fields})

    assert cause in str(refusal.value)


def test_nested_matches_cannot_make_a_record_without_bound():
    page = extract("<div>" * 400 + "word " * 5000, fields={"all": ["div"]})

    assert (page.error, page.fields) == ("fields of more than 5,000,000 characters", None)


def test_metadata_is_as_the_page_gives_it_within_what_any_output_can_hold():
    scripts = [
        '[{"a": "two\nlines"}, 7, {"@graph": [{"b": 1}]}]',
        '//<![CDATA[\n{"c": [NaN, 1e999, 18446744073709551616, "\\ud83d"]};\n//]]>',
        '{"broken": ',
        '{"long": "%s"}' % ("x" * 1_000_000),
        '{"d":' * 200 + "1" + "}" * 200,
    ]

    *things, deep = extract("".join(f"<script type=application/ld+json>{s}</script>" for s in scripts)).metadata[
        "json_ld"
    ]

    assert things == [{"a": "two\nlines"}, {"@graph": [{"b": 1}]}, {"c": [None, None, "18446744073709551616", "?"]}]
    assert json.dumps(deep).count("{") == 32


@pytest.mark.smoke
def test_fields_and_metadata_reach_every_output_and_outlive_a_304(site, crawl, tmp_path):
    headers = {"ETag": '"1"', "Link": '</fr/>; rel="alternate"; hreflang="fr", </a.css>; rel=preload'}
    site.add("/kettle", lambda r: Reply("", 304) if r.headers["If-None-Match"] else Reply(PRODUCT, headers=headers))
    (file := tmp_path / "fields.json").write_text(json.dumps(FIELDS, indent=1), encoding="utf-8-sig")
    seeds = site.url("/absent"), site.url("/kettle")
    options = {"index": tmp_path / "site.db", "DEPTH_LIMIT": -1, "CONCURRENT_REQUESTS": 1}

    first = crawl(*seeds, fields=file, flags=["-O", tmp_path / "a.csv", "-O", tmp_path / "a.xml"], **options)
    record = first["/kettle"]
    second = crawl(*seeds, fields=json.dumps(FIELDS), **options)["/kettle"]
    third = crawl(*seeds, fields='{"name": "h1"}', **options)["/kettle"]

    assert list(record)[-7:] == ["kind", "metadata", "fields", "h1", "hreflang", "changed_fields", "outline"]
    for same in (record, second):
        assert (same["fields"], same["h1"]) == (VALUES, ["Copper kettle"])
        assert same["hreflang"] == {"de": site.url("/de/kessel"), "fr": site.url("/fr/")}
        assert same["metadata"] == {
            "json_ld": [{"@type": "Product", "sku": "K-1", "offers": {"price": 24.5}}],
            "open_graph": {"og:title": "Kettle", "og:image": ["/a.png", "/b.png"]},
        }
    assert [bool(request.headers["If-None-Match"]) for request in site.requests_for("/kettle")] == [False, True, False]
    assert third["fields"] == {"name": "Copper kettle"}
    assert (first["/absent"]["fields"], first["/absent"]["metadata"]) == (None, None)
    assert "`fields` matched nothing on any page: colour, reviews.stars" in first.stderr
    with (tmp_path / "a.csv").open(newline="") as table:
        absent, row = sorted(csv.DictReader(table), key=lambda row: row["url"])
    assert (absent["fields.price"], row["fields.price"], row["fields.colour"]) == ("", "' =24.50 ", "")
    assert (json.loads(row["fields.reviews"]), json.loads(row["metadata"])) == (VALUES["reviews"], record["metadata"])
    assert json.dumps(VALUES, separators=",:") in [cell.text for cell in ElementTree.parse(tmp_path / "a.xml").iter()]


def test_a_job_cannot_go_on_with_other_fields(tmp_path):
    def open_job(selector):
        return closing(open_backend(folder=tmp_path, options=parse_options({"fields": json.dumps({"name": selector})})))

    for _ in range(2):
        with open_job("h1") as job:
            job.commit({}, is_last=False)

    with pytest.raises(CrawlError, match="fields"):
        open_job("h2")
