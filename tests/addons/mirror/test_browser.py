"""Mirrors opened from disk in Chromium, with the server stopped."""

import base64
import hashlib
import mimetypes
import os
from pathlib import Path

import pytest

from tests.addons.mirror.support import browser_tab, css, image, script, serve_app, serve_images, visit
from tests.addons.render.shells import filled
from tests.addons.support import Together
from tests.support.needs import require
from tests.support.pages import html
from tests.support.server import Reply
from tests.support.site import NOT_FOUND

MANUAL = Path("/usr/share/doc/python3.11-doc/html")
MANUAL_PAGES = int(os.environ.get("MIRROR_PAGES", "5"))  # 0 is all of them
BY_XHR = {"glossary.json"}  # search.html asks for it, which no page on disk may do
# Two screenshots of one page can differ in a pixel's shade, so this stands in for them.
APPEARANCE = """JSON.stringify([document.body.innerText,
  ...[...document.querySelectorAll("body *")].flatMap(element => {
    if (!element.checkVisibility()) return [];
    const style = getComputedStyle(element), box = element.getBoundingClientRect();
    return [box.x, box.y, box.width, box.height, style.color, style.backgroundColor, style.font, element.naturalWidth];
})])"""


@pytest.fixture
def tab(browser, proxy):
    with browser_tab(browser, proxy) as tab:
        yield tab


def manual_file(request):
    file = MANUAL / request.path.lstrip("/")
    return Reply(file.read_bytes(), content_type=mimetypes.guess_type(file)[0]) if file.is_file() else NOT_FOUND


def look(tab, url):
    failed = visit(tab, url)
    return failed, hashlib.sha256(tab.evaluate(APPEARANCE).encode()).hexdigest()


def test_the_python_manual_looks_the_same_from_disk(site, crawl, tab):
    require(MANUAL.exists(), "Debian's python3.11-doc")
    crawl.env["no_proxy"] = "127.0.0.1"
    site.route(".*", manual_file)
    seeds = [site.url("/index.html"), site.url("/library/hashlib.html")]  # the second has a picture
    run = crawl(*seeds, mirror=crawl.folder / "mirror", CLOSESPIDER_PAGECOUNT=MANUAL_PAGES, RETRY_TIMES=0)
    pages = [record for record in run.records if record["content_type"] == "text/html" and not record["error"]]
    online = {page["url"]: look(tab, page["url"]) for page in pages}
    site.stop()
    moved = (crawl.folder / "mirror").rename(crawl.folder / "moved")

    assert len(pages) >= MANUAL_PAGES
    for page in pages:
        failed, appearance = look(tab, (moved / page["file"]).as_uri())
        failed_online, appearance_online = online[page["url"]]
        assert (failed - failed_online - BY_XHR, appearance) == (set(), appearance_online), page["url"]


@pytest.fixture(scope="module")
def saved(module_crawl, module_site, chromium):
    """Gives the URL of a page's file."""
    mirror, publishers = module_crawl.folder / "mirror", (reliant_page, rendered_app, covered_page)
    together = Together(module_crawl, module_site, *publishers, mirror=mirror)
    for publish in publishers:
        together[publish][0].stop()
    return lambda publish, target: (mirror / together[publish][1][target]["file"]).as_uri()


def reliant_page(site):
    """It relies on headers, an origin, a root folder and types."""
    style = "@import url(/more?v=1); h1 { background: url('/img/a b') }"
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    head = f"""<meta http-equiv=Content-Security-Policy content="default-src {site.origin}"><base href=/deep/er/>
        <link rel=stylesheet href=/style integrity=sha256-{digest} crossorigin><script src=/legacy defer></script>"""
    pictures = '<img srcset="/w_1,h_1/a 1x, /w_2,h_2/a 2x"><picture><source srcset=b><img></picture><img src=/logo>'
    page = html("Привет", head=head, footer=pictures)
    site.add("/", Reply(page.encode("cp1251"), content_type="text/html; charset=windows-1251"))
    site.add("/style", css(style))
    site.add("/more?v=1", css("h1::after { content: 'мир' }".encode("koi8-r"), content_type="text/css; charset=koi8-r"))
    site.add("/legacy", script("document.body.append('скрипт')".encode("cp1251")))
    site.add("/logo", Reply('<svg xmlns="http://www.w3.org/2000/svg" width="7"/>', content_type="image/svg+xml"))
    site.route("/(img|w_|deep).*", image())


def test_what_a_file_on_disk_lacks_is_made_up_for(saved, tab):
    home = saved(reliant_page, "/")

    assert visit(tab, home) == set()
    assert tab.inner_text("h1") == "Привет"
    assert tab.inner_text("body").endswith("скрипт")
    assert tab.evaluate("getComputedStyle(document.querySelector('h1'), '::after').content") == '"мир"'
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1, 7]


def rendered_app(site):
    serve_app(site)
    serve_images(site)
    return site.url("/app/")


def test_a_rendered_app_shows_its_content_from_disk(saved, tab):
    home = saved(rendered_app, "/app/")

    assert visit(tab, home) == set()
    assert tab.inner_text("h1") == "App"
    assert tab.evaluate("document.images[0].naturalWidth") == 1
    redirecting, route = tab.evaluate("[...document.links].map(link => link.href)")
    assert redirecting == home
    assert visit(tab, route) == set()
    assert tab.inner_text("h1") == "Route"
    assert tab.evaluate("document.links[0].href") == home


def covered_page(site):
    dialog = "<div style='position:fixed;inset:0'></div><div role=dialog>Cookies?<button>Yes</button></div>"
    site.add("/", filled("Covered", body=f"<x-card id=card><i>Slotted</i></x-card><b>Outside</b>{dialog}", code="""
        const tree = card.attachShadow({mode: "closed"}), sheet = new CSSStyleSheet();
        sheet.replaceSync(":host { display: flex } ::slotted(i) { color: rgb(0, 0, 2) }");
        tree.adoptedStyleSheets = [sheet];
        tree.innerHTML = "<style>b { color: rgb(0, 0, 1) }</style><b>Inside</b><slot></slot>";
        app.inert = true; document.body.style.overflow = "hidden";"""))  # fmt: skip


def test_a_rendered_page_keeps_its_shadow_styles_and_is_not_covered(saved, tab):
    home = saved(covered_page, "/")

    def style(selector, name):
        return tab.evaluate(f"getComputedStyle(document.querySelector('{selector}')).{name}")

    assert visit(tab, home) == set()
    colours = [style(selector, "color") for selector in ("body > b", "x-card b", "x-card i")]
    assert colours == ["rgb(0, 0, 0)", "rgb(0, 0, 1)", "rgb(0, 0, 2)"]
    assert (style("x-card", "display"), style("body", "overflow")) == ("flex", "visible")
    assert "Cookies?" not in tab.inner_text("body")
    tab.click("h1")  # It fails on an element that is covered or inert.
