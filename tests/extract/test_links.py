"""Links that are not `<a href>`, beside the markup that looks most like them."""

import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source

SITE = "http://a.test"
FORM = '<form action="/read?old=1" {}><input type=hidden name=book value="a b"><select name=n onchange="{}">{}</select>'


def parsed(markup, **source):
    return parse_page(Source(f"{SITE}/d/page", f"<!doctype html><title>T</title>{markup}".encode(), **source))


def targets(links):
    return [link.removeprefix(SITE) for link in links if link != f"{SITE}/d/page"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<link rel="Next" href="2"><link rel=prev href=0><link rel=preload href=/x>', ["/d/2", "/d/0"]),
        ("<link rel=alternate hreflang=de href=/de/><link rel=alternate href=/print>", ["/de/"]),
        ('<link rel=alternate hreflang=de type="application/rss+xml" href=/feed>', []),
        ('<embed src="/a.pdf#page=2"><object data=/b type="application/pdf"></object>', ["/a.pdf", "/b"]),
        ('<embed src="/a.swf?x=1"><object data=/logo.svg></object><embed src=/v type="video/mp4">', []),
        ('<svg><a xlink:href="/old"><text>a</text></a><a href=/new></a><use href=/i.svg /></svg>', ["/old", "/new"]),
        ("""<tr><div onclick='window.location = "\\/row";'>x</div>""", ["/row"]),
        ("""<a href="#" onclick="window.open('/map', 'm'); return false">x</a>""", ["/map"]),
        ("""<a href="javascript:location.assign('/go')">x</a>""", ["/go"]),
        ("""<b onclick="location.href='/item/'+id">x</b><b onclick="location=`/i/${id}`">x</b>""", []),
        ("""<b onclick="xhr.open('GET', u); dialog.open('help'); if (location.href=='/x') f()">x</b>""", []),
        (
            '<select onchange="location=this.options[this.selectedIndex].value"><option value="">Go<option value=b>',
            ["/d/b"],
        ),
        ("""<select onchange="location.href='/year/'+this.value"><option value=2020>""", ["/year/2020"]),
        ("<select><option value=/fr/>fr<option value=red>red<option value=c.html disabled></select>", ["/fr/"]),
        ("<form method=post><select name=folder><option value=/tmp>tmp</select></form>", []),
        (FORM.format("", "this.form.submit()", "<option value=1>"), ["/read?book=a+b&n=1"]),
        (FORM.format("method=POST", "this.form.submit()", "<option value=1>"), []),
        (FORM.format("", "this.form.submit()", "<option value=1>") + "<input name=q>", []),
        (FORM.format("", "recount()", "<option value=1>"), []),
    ],
)
def test_what_is_a_link(markup, expected):
    page = parsed(markup)
    assert (targets(page.links), page.action_links) == (expected, [])


@pytest.mark.parametrize(
    ("markup", "logged_in"),
    [
        ("""<button onclick="if (confirm('Sure?')) location.href='/x/7'">Go</button>""", False),
        ("""<input type=button value="Delete" onclick="location='/x/7'">""", False),
        ('<select onchange="location=this.value"><option value=/x/7>Unsubscribe</select>', False),
        ('<select onchange="if (confirm(1)) location=this.value"><option value=/x/7>Seven</select>', False),
        ('<svg><a xlink:href="/x/7" data-method="delete"><text>x</text></a></svg>', False),
        (FORM.format("", "this.form.submit()", "<option value=closed>Closed"), True),
    ],
)
def test_what_may_act_is_marked(markup, logged_in):
    page = parsed(markup, logged_in=logged_in)
    assert len(page.links) == 1
    assert page.action_links == page.links
