"""A page is not taken too soon, and asks for nothing needless."""

import json

import pytest

from tests.addons.render.shells import content, filled, shell, show, shows
from tests.addons.support import Together
from tests.support.pages import prose
from tests.support.server import Reply

NOTICE = f"<div style='position:fixed;bottom:0'>{prose('cookies', 60)}<button>Selvä</button></div>"
IN_SLICES = """const {port1, port2} = new MessageChannel(), end = Date.now() + 1500;
    port1.onmessage = () => Date.now() < end ? port2.postMessage(0) : done(); port2.postMessage(0);"""
# No watched timer, request or message tells of this wait.
UNSEEN = "document.body.animate([], MS).onfinish = done;"


@pytest.fixture(scope="module")
def together(module_crawl, module_site, chromium):
    return Together(module_crawl, module_site, slow_pages, prefetching_app)


def slow_pages(site):
    def ends_with(name, first, wait):
        return shell(f"show({json.dumps(first)}); function done() {{ {show(name)} }} {wait}")

    many = "let left = 6; for (let n = 0; n < 6; n++) get('/part?n=' + n, () => --left || done());"
    pages = {
        "/slices": ends_with("/slices", content("Before"), IN_SLICES),
        "/busy": ends_with("/busy", f"<main aria-busy=true>{prose(1)}</main>", UNSEEN.replace("MS", "1500")),
        "/notice": ends_with("/notice", NOTICE, UNSEEN.replace("MS", "450")),
        "/many": ends_with("/many", content("Before"), many),
    }
    site.add("/", filled("Home", [*pages, "/stuck"]))
    for target, page in pages.items():
        site.add(target, page)
    site.route(r"/part\?.*", lambda asked: Reply(delay=0.8 * (asked.query["n"] == "5")))
    site.add("/stuck", shell("show('<main aria-busy=true><h1>Tides</h1><p>Hetkinen, kiitos</p></main>');"))


def test_work_that_is_under_way_is_waited_for(together):
    _, run = together[slow_pages]

    assert [target for target in ("/slices", "/busy", "/notice", "/many") if not shows(run[target], target)] == []
    assert run["/stuck"]["error"] == "scripts left the page empty: still loading when its time ran out"


def prefetching_app(site):
    scripts = "<script src=/quick.js></script><script src=/slow.js></script><link rel=prefetch href=/ahead.js>"
    code = f"""function show(html) {{ root.innerHTML = html }} {show("App", ["/a", "/b"])}
        fetch("/ahead", {{headers: {{"Next-Router-Prefetch": "1"}}}});
        fetch("/ahead", {{headers: {{Purpose: "prefetch"}}}});
        new IntersectionObserver(() => fetch("/ahead")).observe(document.links[0]);"""
    site.route("/[ab]?", f"<div id=root></div>{scripts}")
    site.add("/quick.js", Reply(code, content_type="text/javascript"))
    site.add("/slow.js", Reply("", content_type="text/javascript", delay=0.5))


def test_nothing_is_prefetched_and_each_script_is_fetched_once(together):
    site, run = together[prefetching_app]

    assert shows(run["/"], "App")
    assert sorted(site.fetched) == ["/", "/a", "/b", "/quick.js", "/slow.js"]
