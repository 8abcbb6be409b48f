import pytest

from crawler.policy.shapes import Paging, Shape, are_siblings, counted_on, paging_of, scrambled, shape_of

SITE = "http://a.test"


@pytest.mark.parametrize(
    ("referrer", "target", "template", "name"),
    [
        ("/oak/", "/oak/drucken/", "/*/drucken/", "oak"),
        ("/oak", "/amp/oak", "/amp/*", "oak"),
        ("/blog/trees/oak.html", "/blog/trees/oak-print.html", "/blog/*/*-print.html", "oak"),
        ("/%E6%A8%AB", "/%E6%A8%AB?replytocom=17", "/*?replytocom=*", "樫"),
        ("/oak", "/oak?view=print", "/*?view=print", "oak"),
        ("/blog/oak/", "/login?next=%2Fblog%2Foak%2F", "/login?next=*", "oak"),
        ("/wiki/Oak", "/wiki/Diskussion:Oak", "/wiki/Diskussion:*", "Oak"),
        ("/wiki/Oak", "/w/index.php?title=Oak&action=history", "/w/index.php?action=history&title=*", "Oak"),
        ("/x.php?id=oak", "/x.php?id=oak&do=log", "/x.php?do=log&id=*", "oak"),
        ("/oak", "/tag/oaks", "/tag/*", "oaks"),
        (None, "/old-oak/print", "/*/print", "old-oak"),
        (None, "/cart/17/add", "/cart/*/add", "17"),
        (None, "/2020/05/old-oak.html", "/*/*/*.html", "old-oak"),
        (None, "/wiki/Spezial:Linkliste/Oak", "/wiki/Spezial:Linkliste/*", "Oak"),
        (None, "/item?id=17", "/item?id=*", "17"),
        (None, "/", "/", ""),
    ],
)
def test_a_shape_is_a_url_less_the_page_that_it_is_about(referrer, target, template, name):
    assert shape_of(SITE + target, referrer and SITE + referrer) == Shape(f"a.test{template}", name)


@pytest.mark.parametrize(
    ("referrer", "target", "paging"),
    [
        ("/tag/oak/", "/tag/oak/page/2/", Paging.YES),
        ("/list?sort=age", "/list?sort=age&_next=23%2C57", Paging.YES),
        ("/list?seite=2", "/list?seite=3", Paging.YES),
        ("/liste/oak-2.html", "/liste/oak-3.html", Paging.YES),
        ("/list?weiter=x7a", "/list?weiter=k2m", Paging.YES),
        ("/list", "/list?seite=2", Paging.MAYBE),
        ("/list", "/list/strona/2", Paging.MAYBE),
        ("/list", "/list?ab=25", Paging.MAYBE),
        ("/oak", "/oak?print=1", Paging.NO),
        ("/oak", "/oak?replytocom=17", Paging.NO),
        ("/page/2", "/page/2?print=1", Paging.NO),
        ("/post/2", "/print/2", Paging.NO),
        ("/list?sort=age", "/list?sort=name", Paging.NO),
        ("/old-oak", "/elm-3", Paging.NO),
    ],
)
def test_a_next_page_is_told_in_any_language(referrer, target, paging):
    assert paging_of(SITE + target, SITE + referrer) is paging


@pytest.mark.parametrize(
    ("previous", "target", "far"),
    [
        ("/v2/list?from=20", "/v2/list?from=40", "/v2/list?from=240"),
        ("/007.html", "/008.html", "/018.html"),
        ("/9", "/8", "/0"),
        ("/1/1", "/2/2", None),
        ("/a1", "/b1", None),
    ],
)
def test_a_chain_is_counted_on_by_its_own_step(previous, target, far):
    assert counted_on(SITE + previous, SITE + target, 10, lowest=0) == (far and SITE + far)


@pytest.mark.parametrize(
    ("previous", "target", "made_up"),
    [
        ("/feed?lang=de&ab=9f86", "/feed?lang=de&ab=7d65", "/feed?lang=de&ab=56d7"),
        ("/feed?n=12&ab=9f/86", "/feed?n=13&ab=7d65", "/feed?n=31&ab=56d7"),
        ("/feed/7d65?lang=de", "/feed/9f86?lang=de", "/feed/68f9?lang=de"),
        ("/feed/b2s-x%3D.html", "/feed/Mj4-q1%3D.html", "/feed/4jM-1q%3D.html"),
    ],
)
def test_a_scrambled_cursor_keeps_its_form(previous, target, made_up):
    assert scrambled(SITE + previous, SITE + target) == SITE + made_up
    assert are_siblings(SITE + made_up, SITE + target)


@pytest.mark.parametrize(("previous", "made_up"), [("/dezember-2024", None), ("/k2m-1204", f"{SITE}/raunaj-5202")])
def test_the_name_of_a_month_is_no_cursor(previous, made_up):
    assert scrambled(SITE + previous, f"{SITE}/januar-2025") == made_up


def test_a_host_is_never_scrambled():
    assert scrambled("https://elm.test/p/ab1", "http://oak.test:81/p/cd2") == "http://oak.test:81/p/2dc"


@pytest.mark.parametrize("other", [f"{SITE}/a/b", f"{SITE}/c/d", f"{SITE}/a/c/d", "http://b.test/a/c", None])
def test_what_is_no_sibling(other):
    assert not are_siblings(f"{SITE}/a/b", other)
