import pytest

from crawler.config.options import Options
from crawler.extract.page import parse_page
from crawler.extract.parsed import NOT_RENDERED, SOFT_404, Source
from crawler.offline.records import record_now
from tests.support.pages import html, prose

BUNDLE = "<script src='/assets/main.4f2a.js'></script>"
TRACKER = "<script async src='https://www.googletagmanager.com/gtag/js'></script>"
LINKS = ["/a", "/b", "/c", "/d", "/e"]

MENU = [f"/menu/{n}" for n in range(40)]
BAR = "<div class=bar></div>"
SKELETON = f"<div class=animate-pulse>{BAR * 3}</div>"
PRELOAD = "<script>document.head.insertAdjacentHTML('beforeend', fonts.map(link).join(''))</script>"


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
        html("Pegel", MENU, main=f"<h1>Pegel</h1><p>{prose(1, 59)}</p>{SKELETON}", head=BUNDLE),
        html("Pegel", MENU, main="<h1>Pegel</h1><p>Heute am Kai</p><section aria-busy=true></section>", head=BUNDLE),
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
        html("Shop", MENU, main=f"<h1>Kites</h1><p>{prose(11, 20)}</p><div id=productGrid></div>", head=BUNDLE),
        html("Fleet", MENU, main=f"<p>{prose(12, 30)}</p><ul id=boats></ul><script>$('#boats').load('/b')</script>"),
        html("News", MENU, main=f"<p>{prose(13, 90)}</p><button>Load 10 more stories</button>", head=BUNDLE),
        html("Manual", text=prose(14, 400), footer=f"<div id=toc></div>{BUNDLE}"),
        html("Pegel", MENU, main=f"<h1>Pegel</h1><p>{prose(1, 60)}</p>{SKELETON}", head=BUNDLE),
        html("Pegel", MENU, main=f"<h1>Pegel</h1><p>{prose(1, 149)}</p>{SKELETON}", head=BUNDLE),
        html("Chart", MENU, main=f"<h1>Tides</h1>{SKELETON}<p>{prose(1, 20)}</p>", head=BUNDLE),
        html("Bars", MENU, main=f"<h1>Tides</h1><p>{prose(1, 20)}</p><div class=x7>{BAR * 3}</div>", head=BUNDLE),
        f"<h1>Crew</h1><div id=crew></div><p>Write to us.</p>{BUNDLE}",
        f"<div id=main-nav></div><h1>open</h1><pre>int open(path)</pre>{BUNDLE}",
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
        html("Photo", MENU, text=prose(15, 20), footer=f"<div id=slot-4></div><ad-frame></ad-frame>{BUNDLE}"),
        html("Note", MENU, text=prose(16, 20), footer="<script>document.write('<b>' + visits + '</b>')</script>"),
        html("Toggle", LINKS, text=prose(17, 20), footer="<script>function hide(b) { b.innerHTML = 'show' }</script>"),
        html("Counter", LINKS, text=prose(18, 20), footer="<script>document.write('<img src=' + url + '>')</script>"),
        html("Anchor", MENU, text=prose(19, 400), footer=f"<div id=content></div>{BUNDLE}"),
        html("Review", MENU, main=f"<p>{prose(20, 90)}</p><button>Load more comments</button>", head=BUNDLE),
        html("Search", MENU, main="<h1>Search</h1><div id=search-results></div>", head=BUNDLE),
        html("Pegel", MENU, main=f"<h1>Pegel</h1><p>{prose(1, 150)}</p>{SKELETON}", head=BUNDLE),
        html("Bars", MENU, main=f"<h1>Tides</h1><p>{prose(1, 20)}</p><div class=x7>{BAR * 2}</div>", head=BUNDLE),
        html("Photo", MENU, main=f"<h1>Tides</h1><p>{prose(1, 20)}</p><figure>{SKELETON}</figure>", head=BUNDLE),
        f"<h1>Panier</h1><div id=flash></div>Votre panier est vide.{BUNDLE}",
        f"<main><h1>open</h1><doc-tools></doc-tools><pre>int open(path)</pre></main>{BUNDLE}{PRELOAD}",
        f"<h1>Lists</h1><div id=x></div><table><tr><th>Name<tr><td>Mine</table>{BUNDLE}",
        html("Served", LINKS, main=f"<div id=root><p>{prose(8, 30)}</p></div>", head=BUNDLE),
    ],
)
def test_a_static_page_has_no_gap(markup):
    assert parse(markup).gap is None


GATHERS_NOTES = """
var spans = document.getElementById('text').getElementsByTagName('span'), seen = {};
for (var span of spans) document.getElementById('notes').innerHTML += '<div class=note>' + span.innerHTML + '</div>';
"""


@pytest.mark.parametrize(
    ("code", "words", "has_gap"),
    [
        (GATHERS_NOTES, 9, False),
        (GATHERS_NOTES, 8, True),
        (GATHERS_NOTES.replace("span.innerHTML", "note"), 30, True),
        (GATHERS_NOTES.replace("'text'", "'row-template'"), 30, True),
        (GATHERS_NOTES + "fetch('/notes').then(add)", 30, True),
        (GATHERS_NOTES + "</script><script>var more = ['Oak', 'Ash']", 30, True),
        (GATHERS_NOTES + "var more = {oak: 3}", 30, True),
        (GATHERS_NOTES + "add('Tides are for guidance only')", 30, True),
        (GATHERS_NOTES + "add('Back to the text')", 30, False),
    ],
)
def test_a_script_whose_only_source_is_the_pages_text_adds_nothing(code, words, has_gap):
    page = f"<div id=text><p>{prose(1, words)}</p></div><div id=notes></div><script>{code}</script>"

    assert bool(parse(page).gap) == has_gap


@pytest.mark.parametrize(("around", "has_gap"), [("nav", False), ("div", True)])
def test_a_list_in_a_menus_form_waits_for_typing(around, has_gap):
    search = f"<{around}><form><input name=q><ul id=search-results></ul></form></{around}>"

    assert bool(parse(f"{search}<h1>Tides</h1><p>{prose(1, 30)}</p>{BUNDLE}").gap) == has_gap


@pytest.mark.parametrize("url", [None, "http://site.test/"])
@pytest.mark.parametrize(
    ("markup", "text", "error"),
    [
        (f"<div id=root></div>{BUNDLE}", None, NOT_RENDERED),
        (f"<main><h1>Tides</h1>{SKELETON}</main>{BUNDLE}", None, NOT_RENDERED),
        (f"<h1>Tides</h1><p>None today.</p><div id=x></div>{BUNDLE}", "Tides\n\nNone today.", None),
        ("<main></main><aside>Closed on Mondays</aside>", "Closed on Mondays", None),
        ("<nav><a href=/1>Chapter one</a></nav>", "Chapter one", None),
        ("<nav><a href=/>Home</a></nav><main><img src=kai.jpg></main>", None, None),
        ("<meta name=robots content=noindex><p>Closed on Mondays</p>", None, None),
    ],
)
def test_a_page_with_text_has_an_article_or_an_error(url, markup, text, error):
    page = record_now(markup, url, Options(text_format="plain"))

    assert (page.article and page.article.text, page.error) == (text, error)


def test_with_no_text_format_a_page_has_neither():
    page = record_now("<aside>Closed on Mondays</aside>", None, Options(text_format="none"))

    assert (page.article, page.error) == (None, None)


def test_an_app_that_shows_the_number_404_is_a_soft_404():
    def error(words, **source):
        return parse(f"<main><h1>404</h1><p>{'ei löydy ' * 9}{'sivua ' * (words - 19)}</p></main>", **source).error

    assert [error(20, rendered=True), error(21, rendered=True), error(20)] == [SOFT_404, None, None]


def test_hash_routes_are_links_of_an_app_and_into_one():
    hrefs = ["#/a", "#!b", "#/", "#!", "#top", "/app#/c", "http://other.test/#/d"]
    markup = html("Links", hrefs)
    page, app = "http://site.test/page", "http://site.test/app#/c"

    assert parse(markup, rendered=True).links == [f"{page}#/a", f"{page}#!b", page, app, hrefs[-1]]
    assert parse(markup).links == [page, app, "http://other.test/"]


def test_a_gap_names_the_files_that_it_depends_on():
    fills = "<script>document.getElementById('root').innerHTML = text</script>"

    assert parse(f"<div id=root></div>{TRACKER}{BUNDLE}").gap.files == ["http://site.test/assets/main.4f2a.js"]
    assert parse(f"<div id=root></div>{BUNDLE}{fills}").gap.files == []
    assert parse(f"<div id=root></div>{BUNDLE}<script>import('/start.js')</script>").gap.files == []


def tabs(second_tab, second_panel):
    row = f"<div role=tablist><button role=tab>Ebb</button>{second_tab}</div>"
    return f"{row}<div role=tabpanel>{prose(2, 200)}</div>{second_panel}"


@pytest.mark.parametrize(
    ("controls", "is_held_back"),
    [
        ("<ul><li><b>1</b><li><button>2</button></ul>", True),
        ("<ul class=slick-dots><li><button>1</button><li><button>2</button></ul>", False),
        ("<form><button>1</button><button>2</button></form>", False),
        ("<p><button>2</button></p>", False),
        ("<div role=link><h3>Ebb</h3></div>", True),
        ("<div role=link><h3><a href=/ebb>Ebb</a></h3></div>", False),
        ("<div hx-get=/rows hx-trigger=revealed></div>", True),
        ("<a href=/rows hx-get=/rows>Rows</a>", False),
        (tabs("<button role=tab>Flood</button>", ""), True),
        (tabs("<button role=tab>Flood</button>", "<div role=tabpanel hidden></div>"), True),
        (tabs("<button role=tab>Flood</button>", "<div role=tabpanel hidden>At noon</div>"), False),
        (tabs("<button role=tab id=f>Flood</button>", "").replace("tabpanel>", "tabpanel><p class='row f'>"), False),
        (tabs("<button role=tab id=f>Flood</button>", "").replace("tabpanel>", "tabpanel><p class=row>"), True),
        (tabs("<a role=tab href=/flood>Flood</a>", ""), False),
    ],
)
def test_a_served_page_is_in_doubt_if_its_controls_hold_content_back(controls, is_held_back):
    markup = html("Tides", MENU, main=f"<h1>Tides</h1><p>{prose(1, 90)}</p>{controls}", head=BUNDLE)

    assert bool(parse(markup).gap) is is_held_back


def test_a_row_that_htmx_turns_into_a_page_is_a_link():
    rows = "<p hx-get=/a hx-push-url=true>A<p hx-get=/part hx-push-url=/b>B<p hx-get=/c hx-push-url=false>C"

    assert parse(rows).links == ["http://site.test/a", "http://site.test/b"]


def test_with_a_login_a_button_is_no_reason_to_render():
    markup = html("News", MENU, main=f"<p>{prose(1, 90)}</p><button>Load more</button>", head=BUNDLE)

    assert [bool(parse(markup, logged_in=login).gap) for login in (False, True)] == [True, False]


def test_outside_docsify_only_a_heading_of_the_page_itself_is_no_route():
    hrefs = ["#/?id=setup", "#/user?id=setup", "#/?id=ann", "#/?id=7"]
    markup = html("App", hrefs, main="<h2 id=setup>Setup</h2><h2 id=7>Seven</h2>")
    page = "http://site.test/page"

    assert parse(markup, rendered=True).links == [page, *(page + href for href in hrefs[1:])]
