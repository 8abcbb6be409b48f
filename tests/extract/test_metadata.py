import json

import pytest

from tests.support.articles import extract

BODY = "<h1>Pier to be rebuilt</h1>{}<p>The council voted to rebuild the pier.</p>"


def json_ld(value):
    return f"<script type=application/ld+json>{json.dumps(value)}</script>"


@pytest.mark.parametrize(
    "html",
    [
        "<title>Pier: a new start | The Daily Harbour</title>",
        "<title>Pier: a new start - Harbour News</title>",
        "<title>Gazette » Pier: a new start</title>",
        "<title>Port Post: Pier: a new start</title><meta property=og:site_name content='Port Post'>",
        "<title>Home</title><meta property=og:title content='Pier: a new start'>",
        "<title>Pier: a new start | Port Post</title><h1><a href=/>Port Post</a></h1><h2>Pier: a new start</h2>",
        "<title>Pier: a new start</title><h1><span>Local</span> Pier: a new start</h1>",
        "<h1>Pier: a new start<a href=#top>¶</a></h1>",
        "<h1>Pier: a new start <button>Copy link</button></h1>",
        json_ld({"@type": "NewsArticle", "headline": "Pier: a new&nbsp;start"}),
    ],
)
def test_the_title_drops_the_site_s_name(html):
    assert extract(html).title == "Pier: a new start"


def test_a_dash_inside_the_headline_stays():
    assert extract("<title>Piers - and why - Gazette</title><h1>Piers - and why</h1>").title == "Piers - and why"


@pytest.mark.parametrize(
    ("markup", "author"),
    [
        (json_ld({"@type": "Article", "author": [{"name": "Ann Lee"}, "Bo Ek"]}), "Ann Lee; Bo Ek"),
        (
            json_ld({"@graph": [{"@type": "Article", "author": {"@id": "a"}}, {"@id": "a", "name": "Ann Lee"}]}),
            "Ann Lee",
        ),
        (json_ld({"@type": "Article", "author": {"givenName": "Ann", "familyName": ["Lee", "Ek"]}}), "Ann Lee Ek"),
        ("<p itemprop=author><b itemprop=givenName>Ann</b><b itemprop=familyName>Lee</b></p>", "Ann Lee"),
        ("<meta name=citation_author content='Lee, Ann'>", "Ann Lee"),
        ("<p class=author><a href=/a><b>Ann Lee</b><i>Harbour Reporter</i></a></p>", "Ann Lee"),
        ("<p class=byline>By Ann Lee <a href=/f>Follow Her</a></p>", "Ann Lee"),
        ("<p class=author>Ann Lee · <a href=/author/ann>More Stories</a></p>", "Ann Lee"),
        ("<p>By Ann Lee</p><p><a href=/author/ann>View Profile</a></p>", "Ann Lee"),
        ("<p class=byline>Written by <a href=/a>Ann Lee</a></p>", "Ann Lee"),
        ("<p class=date-author>Dec. 19, 2021</p>", None),
        ("<div class=post><a class=username href=/u>ann77</a></div>", "ann77"),
        ("<meta name=author content='Ann Lee'>", "Ann Lee"),
        ("<meta name=author content=Gazette><p class=byline>By Ann Lee and Bo Ek | 3 min</p>", "Ann Lee; Bo Ek"),
        ("<div itemprop=author itemscope><span itemprop=name>Ann Lee</span>, editor</div>", "Ann Lee"),
        ("<p>Posted by <a rel=author href=/u>ann77</a></p>", "ann77"),
        ("<p>Von Anna von Berg, 3. Mai 2021</p>", "Anna von Berg"),
        ("<meta property=article:author content=https://social.test/ann>", None),
        ("<div class=comments><b class=author>Ann Lee</b></div>", None),
        ("<div class=has-comments><b class=author>Ann Lee</b></div>", "Ann Lee"),
        ("<div class='with-sidebar related'><p><b class=author>Bo Ek</b><b class=author>Al Ek</b></div>", None),
        ("<div><p class=related><b class=author>Bo Ek</b><p><b class=fn>Ann Lee</b></div>", "Ann Lee"),
        ("<p>By the time it rained, all had left.</p>", None),
        ("<p>By Monday, all had left.</p>", None),
    ],
)
def test_author(markup, author):
    assert extract(BODY.format(markup)).author == author


@pytest.mark.parametrize(
    ("markup", "published"),
    [
        (json_ld({"@type": "Article", "datePublished": "2021-05-03T10:00:00+0200"}), "2021-05-03T10:00:00+02:00"),
        ("<meta property=article:published_time content=2021-05-03>", "2021-05-03"),
        ("<meta name=pubdate content=2021-05-02T23:30Z><p class=date>3 May 2021</p>", "2021-05-03"),
        (
            "<time class=updated datetime=2022-01-01></time><time itemprop=datePublished datetime=2021-05-03></time>",
            "2021-05-03",
        ),
        ("<p>Published on May 3rd, 2021 by Ann Lee</p>", "2021-05-03"),
        ("<p>3 de mayo de 2021</p>", "2021-05-03"),
        ("<p>2021年5月3日</p>", "2021-05-03"),
        ("<p>Berlin, 03.05.2021 – Der Rat hat heute beschlossen, den alten Steg neu zu bauen.</p>", "2021-05-03"),
        ("<html lang=en-US><p>05/03/2021</p>", "2021-05-03"),
        ("<html lang=fr><p>03/05/2021</p>", "2021-05-03"),
        ("<p>Mon, 05/03/2021 - 09:30</p>", "2021-05-03"),
        ("<html lang=en-US><p>Monday 03/05/2021</p>", "2021-05-03"),
        ("<meta name=release-date content=2021-05-03>", "2021-05-03"),
        ("<meta property=article:published_time content=2024-01-09><p>May 3, 2021</p>", "2021-05-03"),
        ("<meta property=article:published_time content=2021-05-03><p>June 9, 2022</p>", "2021-05-03"),
        ("<meta name=pubdate content=2021-05-03><p>Until 1 May 1990 it was made of timber.</p>", "2021-05-03"),
        ("<meta property=og:type content=article><p>Updated May 3, 2021</p>", "2021-05-03"),
        (json_ld({"@type": "Article", "dateModified": "2021-05-03"}), "2021-05-03"),
        (json_ld({"@type": "Article", "dateModified": "2022-01-01"}) + "<p>May 3, 2021</p>", "2021-05-03"),
    ],
)
def test_date(markup, published):
    assert extract(BODY.format(markup)).published == published


@pytest.mark.parametrize(
    "markup",
    [
        "<p>© 2021</p>",
        "<p>03/05/2021</p>",
        "<p>31 February 2021</p>",
        "<p>On 3 May 1921 the first pier was opened.</p>",
        "<p>The war ended on 8 May 1945.</p>",
        "<p>The pier was opened on <time datetime=1921-05-03>a Tuesday</time> by the mayor.</p>",
        "<p>Last updated: 3 May 2021</p>",
        "<pre>2021-05-03</pre>",
        "<table><tr><td>2021-05-03<td>High tide</table>",
        "<footer><time datetime=2021-05-03T10:00>10:00</time></footer>",
        "<footer>2021-05-03 10:00</footer>",
        "<aside><time datetime=2021-05-03>Another story</time></aside>",
        "<div class=comments><p>3 May 2021</p></div>",
        "<meta property=article:published_time content=0001-01-01T00:00:00Z>",
    ],
)
def test_an_unknown_date_is_not_guessed(markup):
    assert extract(BODY.format(markup)).published is None


def test_a_whole_date_in_the_url_counts_but_a_month_does_not():
    dates = [extract(BODY, url=f"https://a.test/{path}/pier").published for path in ("2021/05/03", "2021/05")]

    assert dates == ["2021-05-03", None]


@pytest.mark.parametrize(
    "script",
    [
        json_ld({"@type": ["Article", 1], "author": [[None], {"name": {}}], "headline": 5, "datePublished": {}}),
        json_ld({"@type": "Article", "author": "\ud800", "@id": [], "@graph": 1}),
        "<script type=application/ld+json>" + "[" * 100_000 + "</script>",
    ],
    ids=["wrong types", "half a character", "endless"],
)
def test_bad_json_ld_is_ignored(script):
    found = extract(BODY.format(script))

    assert (found.title, found.author, found.published) == ("Pier to be rebuilt", None, None)
