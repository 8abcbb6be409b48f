"""A rendered page gives the record that any other page would."""

import json
import shutil

import pytest

from tests.addons.render.bundles import SHELLS, add_bundles, add_data
from tests.addons.render.shells import content, filled, shell, show, shows
from tests.addons.support import Together
from tests.support.needs import require
from tests.support.pages import prose
from tests.support.server import Reply

ROUTES = ["/p1", "/p2", "/p3", "/p4"]


def test_shells_are_rendered_and_other_pages_are_not(crawl, site, renderer):
    site.robots("User-agent: *\nDisallow: /secret")
    links = ["/late", "/fetched", "/busy", "/moves", "/renamed", "/to-secret", "/to-known", "/static", "/gone"]
    site.add("/", filled("Home", [*links, "/latin", "/framed", "/broken", "/#/route"], code="""
        if (location.hash === "#/route") {""" + show("Route") + "}"))  # fmt: skip
    site.add("/late", shell(f"setTimeout(function () {{ {show('Late')} }}, 1200);"))
    site.add("/fetched", shell("get('/data', show);"))
    site.add("/data", Reply(content("Fetched"), delay=1.2))
    clock = "setInterval(function () { clock.textContent = Date.now(); get('/ping?' + Date.now()); }, 40);"
    site.add("/busy", filled("Busy", code=f"{clock} get('/long-poll');", body="<footer id=clock></footer>"))
    site.add("/long-poll", Reply(delay=60))
    site.add("/moves", shell("location.replace('/moved');"))
    site.add("/moved", filled("Moved"))
    site.add("/renamed", filled("Renamed", code="history.replaceState(null, '', '/new-name');"))
    site.add("/to-secret", shell("location.href = '/secret';"))
    site.add("/to-known", shell("location.href = '/static';"))
    site.page("/static", head="<script src='/menu.js'></script>")
    site.add("/gone", Reply(filled("Gone"), 404))
    latin = "<meta charset=iso-8859-1>" + filled("Latin", code="document.title = 'Café';")
    site.add("/latin", Reply(latin.replace("…", "").encode("latin-1"), content_type="text/html"))
    site.add("/framed", filled("Framed", body="<iframe src='/secret-frame'></iframe><img src='/picture.png'>"))
    site.add("/broken", shell("get('/no-such-data');"))

    run = crawl(site, RENDER_TABS=3, **renderer)

    pages = {"/": "Home", "/#/route": "Route", "/late": "Late", "/fetched": "Fetched", "/busy": "Busy"}
    pages |= {"/moved": "Moved", "/new-name": "Renamed", "/latin": "Latin", "/framed": "Framed"}
    assert run.targets == sorted([*pages, "/static", "/gone", "/broken"])
    assert [target for target, name in pages.items() if not shows(run[target], name)] == []
    assert run["/moved"]["redirects"] == [site.url("/moves")]
    assert run["/new-name"]["redirects"] == [site.url("/renamed")]
    assert run["/latin"]["title"] == "Café"
    assert not run["/static"]["rendered"]
    assert (run["/gone"]["status"], run["/gone"]["article"]) == (404, None)
    assert run["/broken"]["article"] is None
    assert run["/broken"]["error"] == f"scripts left the page empty: {site.url('/no-such-data')}: HTTP 404"
    assert run.skipped == {"robots": 2}
    assert not {"/secret", "/secret-frame", "/picture.png", "/new-name", "/menu.js"}.intersection(site.targets)
    assert [len(site.requests_for(target)) for target in ("/late", "/moved", "/static")] == [1, 1, 1]


@pytest.fixture(scope="module")
def together(module_crawl, module_site, chromium):
    require(shutil.which("npm"), "npm")
    return Together(module_crawl, module_site, react_app, vue_app, lazy_pages, RENDER_TABS=2)


def publish_app(site, *more_links):
    add_bundles(site)
    add_data(site, "/", [*ROUTES, *more_links])
    for target in ROUTES:
        add_data(site, target, ["/"])


def react_app(site):
    publish_app(site)
    site.route(r"/(p\d)?", SHELLS["react"])


def vue_app(site):
    publish_app(site, "/old")
    site.add("/", SHELLS["vue"])


def test_react_and_vue_apps(together):
    (react, of_react), (vue, of_vue), run = together[react_app], together[vue_app], together.run

    pages = {react.url(target): target for target in ["/", *ROUTES]}
    pages |= {vue.url(): "/", **{vue.url(f"/#{target}"): target for target in ROUTES}}
    assert sorted(of_react.urls + of_vue.urls) == sorted(pages)
    assert all(run[url]["title"] == f"Page {target}" and run[url]["rendered"] for url, target in pages.items())
    # The two apps show the same five texts, so one of each pair is a duplicate.
    texts = sorted(run[url]["article"]["text"].splitlines()[-1] for url in pages if run[url]["article"])
    assert texts == sorted(map(prose, ["/", *ROUTES]))
    assert len(react.requests_for("/assets/react.js")) == 1


def lazy_pages(site):
    site.add("/", filled("Home", ["/lazy", "/endless", "/shadow", "/anchors#/top", "/menu", "/wiped"]))
    site.page("/wiped", footer="<script>document.body.innerHTML = ''</script>")
    tall = "<div style='height:3000px'></div>"
    site.add("/lazy", filled("Lazy", body=f"{tall}<p id=more></p>{tall}", code="""
        new IntersectionObserver(([seen]) => {
          if (seen.isIntersecting) more.innerHTML = '<a href="/deep">deep</a>';
        }).observe(more);"""))  # fmt: skip
    site.add("/endless", filled("Endless", body=tall, code="""
        let count = 0;
        addEventListener("scroll", () => {
          if (scrollY + innerHeight < document.body.offsetHeight - 50) return;
          const link = `<p style="height:900px"><a href="http://other.test/${++count}">more</a></p>`;
          setTimeout(() => document.body.insertAdjacentHTML("beforeend", link), 20);
        });"""))  # fmt: skip
    shadow = json.dumps(f"<main><h1>Shadow</h1><p>{prose('Shadow')}</p><slot></slot><a href=/inner>in</a></main>")
    site.add("/shadow", f"""<x-app><p>{prose("Slotted", 8)}</p></x-app><x-hole></x-hole><script>
        document.querySelector("x-app").attachShadow({{mode: "open"}}).innerHTML = {shadow};</script>""")  # fmt: skip
    menu = "<script>document.querySelector('nav').innerHTML = '<a href=/in-menu>menu</a>'</script>"
    site.page("/menu", footer=menu, text=prose("menu", 400))
    site.pages("/deep", "/inner", "/anchors", "/in-menu")


def test_lazy_content_and_shadow_trees_are_read(together):
    _, run = together[lazy_pages]

    assert run.targets == sorted(
        ["/", "/lazy", "/deep", "/endless", "/shadow", "/inner", "/anchors", "/menu", "/in-menu", "/wiped"]
    )
    assert run["/wiped"]["article"], "a page keeps the content that its scripts destroy"
    assert 5 <= len(run["/endless"]["links"]) <= 12
    assert shows(run["/shadow"], "Shadow")
    assert prose("Slotted", 8) in run["/shadow"]["article"]["text"]


def test_always_and_never(crawl, site, chromium):
    site.page("/", ["/app"])
    site.add("/app", filled("App"))

    always, never = crawl(site, render="always", RENDER_TABS=1), crawl(site, render="never", output="never.jsonl")

    assert always.column("rendered") == {"/": True, "/app": True}
    assert always["/"]["article"] == never["/"]["article"]
    assert always["/"]["content_hash"] == never["/"]["content_hash"]
    assert (never["/app"]["rendered"], never["/app"]["article"]) == (False, None)
    assert never["/app"]["error"] == "needs a browser: the page is empty until its scripts run"
