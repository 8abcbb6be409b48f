"""An archive replayed by pywb, with the site stopped."""

import contextlib
import gzip
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

from tests.mirror.support import browser_tab, css, serve_app, serve_images, visit
from tests.support.crawl import wait_until
from tests.support.needs import require
from tests.support.pages import html
from tests.support.server import Reply
from tests.warc.test_crawl import read

# pywb's pins clash with ours, so uv keeps an environment for it.
PYWB = ["uv", "tool", "run", "-q", "--python", sys.executable, "--from", "pywb==2.10.0", "--with", "setuptools<81"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def replaying(warc):
    """The address under which pywb serves the archive's URLs."""
    require(shutil.which("uv"), "uv")
    for words in (["init", "site"], ["add", "site", warc]):
        subprocess.run([*PYWB, "wb-manager", *words], cwd=warc.parent, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*PYWB, "wayback", "--bind", "127.0.0.1", "--port", str(port)]
    (warc.parent / "config.yaml").write_text("framed_replay: false")
    with subprocess.Popen(command, cwd=warc.parent, start_new_session=True) as server:
        try:
            wait_until(lambda: is_listening(port) or server.poll() is not None)
            yield f"http://127.0.0.1:{port}/site/"
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_pywb_replays_pages_assets_redirects_and_apps(proxy, crawl):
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
    dates = []
    for _ in range(2):
        run = crawl(site, site.url("/news"), warc=crawl.folder / "site.warc.gz", DOWNLOAD_DELAY=0)
        dates.append(re.sub(r"\D", "", run["/news"]["fetched_at"])[:14])
    found = read(crawl.folder / "site.warc.gz")
    assert b"<script" in dict(found["response"])["/app/"].payload
    assert "/s.css" in dict(found["revisit"])
    doms = {record.fields["WARC-Target-URI"]: record.payload for _, record in found["resource"]}
    assert b"<h1>App</h1>" in doms[f"urn:dom:{site.url('/app/')}"]
    requests = len(site.requests), len(cdn.requests)

    with replaying(crawl.folder / "site.warc.gz") as archive, browser_tab(proxy) as tab:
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
