"""An archive replayed by pywb, which must ask the site for nothing."""

import gzip
import json
import re
import shutil
import time
from urllib.parse import unquote

from tests.addons.mirror.support import browser_tab, css, serve_app, serve_images, visit
from tests.addons.render.shells import content, shell
from tests.addons.support import quick_crawl
from tests.addons.warc.pywb import Pywb
from tests.addons.warc.test_crawl import read
from tests.fetch.transport.test_tls import Nginx
from tests.support.crawl import without_proxies
from tests.support.daemons import Daemon
from tests.support.needs import require, shared
from tests.support.pages import html
from tests.support.server import Reply
from tests.support.tls import issue


class ReactApp(Daemon):
    """Its notes are filled by GraphQL POSTs, from a module script."""

    def __init__(self, folder):
        require(shutil.which("npm"), "npm")
        super().__init__(folder)
        self.origin = f"http://127.0.0.1:{self.port}"
        self.launch([shared("sites/apps/react"), folder / "app", str(self.port)], without_proxies())

    def ping(self):
        return (self.folder / "app/ready").exists()


def test_pywb_replays_pages_assets_redirects_and_apps(proxy, crawl, browser):
    site, cdn = proxy.site("shop.test"), proxy.site("cdn.test")
    site.page("/", ["/old", "/app/"], head="<link rel=stylesheet href=/s.css>", footer=f"<img src={cdn.url('/a.png')}>")
    site.add("/s.css", css("h1 { color: rgb(1, 2, 3); background: url(b.png) }"))
    site.redirect("/old", "/new", 301)
    site.page("/new", title="Café")
    serve_app(site)
    serve_images(site)
    serve_images(cdn)
    site.add(
        "/news",
        *(Reply(gzip.compress(html(title).encode()), headers={"Content-Encoding": "gzip"}) for title in ("Old", "New")),
    )
    options = {"warc": crawl.folder / "site.warc.gz", "DOWNLOAD_DELAY": 0}
    first = quick_crawl(site, site.url("/news"), env=crawl.env, **options)
    time.sleep(1 - time.time() % 1)  # pywb tells captures apart by the second.
    second = crawl(site, site.url("/news"), **options)
    dates = [re.sub(r"\D", "", run["/news"]["fetched_at"])[:14] for run in (first, second)]
    found = read(crawl.folder / "site.warc.gz")
    assert b"<script" in dict(found["response"])["/app/"].payload
    assert "/s.css" in dict(found["revisit"])
    doms = {record.fields["WARC-Target-URI"]: record.payload for _, record in found["resource"]}
    assert b"<h1>App</h1>" in doms[f"urn:dom:{site.url('/app/')}"]
    requests = len(site.requests), len(cdn.requests)

    with Pywb(crawl.folder / "site.warc.gz") as pywb, browser_tab(browser, proxy) as tab:
        archive = pywb.prefix
        assert visit(tab, archive + site.url()) == set()
        assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
        assert tab.evaluate("document.querySelector('footer img').naturalWidth") == 1
        tab.click("nav a")
        tab.wait_for_url("**/new")
        assert tab.inner_text("h1") == "Café"
        for date, title in zip(dates, ("Old", "New"), strict=True):
            tab.goto(f"{archive}{date}/{site.url('/news')}")
            assert tab.inner_text("h1") == title
        tab.goto(archive + site.url("/app/leaves"))
        tab.wait_for_url("**/app/")
        assert tab.inner_text("h1") == "App"
    assert (len(site.requests), len(cdn.requests)) == requests


def test_a_wacz_of_an_http2_site_replays_every_url(proxy, crawl, tmp_path):
    titles = {"/Help%3AIndex.html": "Help", "/Weir_%28river%29.html": "Weir", "/caf%C3%A9%20noir.html": "Café"}
    identity, wacz = issue("127.0.0.1"), tmp_path / "site.wacz"
    (tmp_path / "trusted.pem").write_bytes(identity.pem)
    crawl.env |= {"SSL_CERT_FILE": str(tmp_path / "trusted.pem"), "no_proxy": "127.0.0.1"}
    with Nginx(tmp_path / "nginx", identity) as nginx:
        origin = f"https://127.0.0.1:{nginx.port}"
        (nginx.folder / "index.html").write_text(html("Home", list(titles)))
        for path, title in titles.items():
            (nginx.folder / unquote(path[1:])).write_text(html(title))
        crawl(origin, warc=wacz)
        assert {protocol for _, protocol, *_ in nginx.seen()} == {"HTTP/2.0"}

    with Pywb(wacz) as pywb:
        for path, title in {"/": "Home", **titles}.items():
            assert f"<h1>{title}</h1>" in pywb.text(origin + path)
        [warc] = pywb.folder.rglob("*.warc.gz")
        assert {record.fields["WARC-Protocol"] for _, record in read(warc)["response"]} == {"h2"}


def test_each_reading_post_replays_its_own_answer_and_keeps_no_credential(proxy, crawl, chromium):
    def query(name, key):
        return json.dumps({"query": "{ note }", "variables": {"name": name, "key": key}}).encode()

    site, warc, names = proxy.site("shop.test"), crawl.folder / "site.warc.gz", ["Alder", "Birch"]
    for name in names:
        code = f"""
            const headers = {{"Content-Type": "application/json"}};
            const post = (url, body) => fetch(url, {{method: "POST", headers, body}});
            post("/save", '{{"note": "forced-write"}}');
            post("/graphql", '{query(name, "secret-key").decode()}').then(answer => answer.text()).then(show);"""
        site.add(f"/{name}", shell(code))
    site.add("/graphql", lambda request: content(json.loads(request.body)["variables"]["name"]))
    seeds = [site.url(f"/{name}") for name in names]
    options = {"warc": warc, "headers": '{"X-Key": "secret-key"}', "force": "/save", "DOWNLOAD_DELAY": 0}
    quick_crawl(*seeds, env=crawl.env, **options)

    crawl(*seeds, **options)  # Its answers are the same, and pywb could not follow a revisit to them.

    bodies = {(target, record.payload) for target, record in read(warc)["request"] if record.head.protocol == "POST"}
    assert bodies == {("/save", b""), *(("/graphql", query(name, "X" * 10)) for name in names)}
    assert b"secret-key" not in gzip.decompress(warc.read_bytes())
    with Pywb(warc) as pywb:
        for name in names:
            assert f"<h1>{name}</h1>" in pywb.text(site.url("/graphql"), query(name, "X" * 10))


def test_a_react_app_replays_each_note_from_a_wacz(proxy, crawl, browser, tmp_path):
    crawl.env["no_proxy"] = "127.0.0.1"
    with ReactApp(tmp_path / "react") as app:
        notes = [f"{app.origin}/notes/{name}" for name in ("alder", "birch", "hazel")]
        run = crawl(*notes, warc=tmp_path / "site.wacz", allow="/notes/(alder|birch|hazel)")

    with (
        Pywb(tmp_path / "site.wacz", framed_replay=True, client_side_replay=True) as pywb,
        browser_tab(browser, proxy) as tab,
    ):
        for url in notes:
            tab.goto(pywb.prefix + url)
            page = tab.frame_locator("#replay_iframe")
            assert page.locator("h1").inner_text().lower() == f"{url.rpartition('/')[2]} notes"
            opening = next(line for line in run[url]["article"]["text"].splitlines() if len(line) > 100)
            assert opening in page.locator("body").inner_text()
