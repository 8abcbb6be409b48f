import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from tests.support.pages import html, prose

BUNDLE = "<script src='/assets/main.4f2a.js'></script>"
TRACKER = "<script async src='https://www.googletagmanager.com/gtag/js'></script>"
LINKS = ["/a", "/b", "/c", "/d", "/e"]


def parse(markup, **source):
    return parse_page(Source("http://site.test/page", markup.encode(), may_render=True, **source))


@pytest.mark.parametrize(
    "markup",
    [
        f"<div id=root></div>{BUNDLE}",
        f"<body>{BUNDLE}",
        f"<app-root>Loading…</app-root>{BUNDLE}",
        f"<div id=app><h1>{{{{ title }}}}</h1></div>{BUNDLE}",
        f"<header>Shop</header><div id=__next></div><footer>© 2027 Shop</footer>{BUNDLE}",
        f"<noscript>Enable JavaScript</noscript><h1>Shop</h1><section id=x></section>{BUNDLE}",
        f"<nav><a href=/a>A</a></nav><div class=spinner>Please wait</div>{BUNDLE}",
        "<ul class=list></ul><script>document.querySelector('.list').innerHTML = items</script>",
        "<script>location.replace('/elsewhere')</script>",
        "<div id=root></div><script src=/analytics-dashboard.js></script>",
        "<div id=x></div><script>fetch('/beacon'); document.getElementById('x').innerHTML = text</script>",
    ],
)
def test_a_shell_has_no_article_and_is_no_copy(markup):
    parsed = parse(markup)

    assert parsed.gap.is_whole_page
    assert (parsed.article, parsed.fingerprints.copy_hash) == (None, None)


@pytest.mark.parametrize(
    "markup",
    [
        html("Teaser", LINKS, text=prose(1, 40), footer=f"<div id=product-list></div>{BUNDLE}"),
        html("Long", LINKS, text=prose(2, 900), footer=f"<div id=app></div>{BUNDLE}"),
        html("Quotes", LINKS, text=prose(3, 20), footer="<script>document.write(quotes)</script>"),
        html("Widget", LINKS, text=prose(4, 40), footer=f"<price-table></price-table>{BUNDLE}"),
        f"<div id=root>Laster inn</div>{BUNDLE}",
        html("Start", LINKS, text=prose(9, 30), footer="<script>article.innerHTML += rest</script>"),
        f"<x-card><template shadowrootmode=open><p>{prose(5)}</p></template></x-card>",
    ],
)
def test_a_page_with_a_gap_is_in_doubt(markup):
    assert parse(markup).gap.is_whole_page is False


@pytest.mark.parametrize(
    "markup",
    [
        "<title>Empty</title>",
        html("Dated", text=prose(10, 30), footer="© <script>document.write(new Date().getFullYear())</script>"),
        "<div id=root></div>",
        f"<p>Hello</p>{BUNDLE}",
        f"<img src=photo.jpg><div class=clear></div>{BUNDLE}",
        f"<div id=root></div>{TRACKER}",
        "<body><script>var visits = 1</script>",
        "<div id=app></div><script type=application/ld+json>{}</script>",
        "<a href=/new>Moved</a><script>location.replace('/new')</script>",
        f"<title>Just a moment...</title><div id=app></div>{BUNDLE}",
        html("Short", text=prose(6, 10), head=BUNDLE),
        html("Post", LINKS, text=prose(7, 60), footer=f"<div id=comments></div>{BUNDLE}"),
        html("Served", LINKS, main=f"<div id=root><p>{prose(8, 30)}</p></div>", head=BUNDLE),
    ],
)
def test_a_static_page_has_no_gap(markup):
    assert parse(markup).gap is None


def test_hash_routes_are_links_of_an_app_and_into_one():
    hrefs = ["#/a", "#!b", "#/", "#!", "#top", "/app#/c", "http://other.test/#/d"]
    markup = html("Links", hrefs)
    page, app = "http://site.test/page", "http://site.test/app#/c"

    assert parse(markup, rendered=True).links == [f"{page}#/a", f"{page}#!b", page, app, hrefs[-1]]
    assert parse(markup).links == [page, app, "http://other.test/"]
