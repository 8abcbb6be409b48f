"""Updating a mirror asks only for what has changed."""

import zlib

from tests.addons.index.support import lasting
from tests.addons.mirror.support import PIXEL, files, values
from tests.addons.support import quick_crawl
from tests.support.pages import anchors, html, prose
from tests.support.server import Reply


def serve(site, sent, target, body, content_type="text/html"):
    etag = f'"{zlib.crc32(repr(body).encode())}"'

    def answer(request):
        if request.headers["If-None-Match"] == etag:
            return Reply("", 304)
        sent.append(target)
        return Reply(body, content_type=content_type, headers={"ETag": etag})

    site.add(target, answer)


def test_only_what_changed_is_sent_again(site, crawl):
    mirror, sent = crawl.folder / "copy", []
    head = "<link rel=stylesheet href=/site.css>"
    serve(site, sent, "/", html("Home", ["/a", "#!", "/feed/"], head=head, footer="<img src=/lost.png>"))
    serve(site, sent, "/a", html("A", ["/"]))
    serve(site, sent, "/feed/", "<rss><channel/></rss>", "application/rss+xml")
    serve(site, sent, "/site.css", "body { background: url(/deep.png) }", "text/css")
    for name in ("/deep.png", "/lost.png"):
        serve(site, sent, name, PIXEL, "image/png")
    first = quick_crawl(site, mirror=mirror)
    before, home = files(mirror), mirror / first["/"]["file"]
    assert values(home, "//a/@href") == ["a.html", "#!", "feed/index.xml"]
    home.with_name("lost.png").unlink()
    serve(site, sent, "/deep.png", PIXEL + b"new", "image/png")
    sent.clear()

    second = crawl(site, mirror=mirror)

    assert sorted(sent) == ["/deep.png", "/lost.png"]
    assert lasting(second) == lasting(first)
    assert files(mirror) == before | {f"{home.parent.name}/deep.png": PIXEL + b"new"}


def test_a_page_that_cannot_be_rendered_is_saved_as_sent_but_replaces_nothing(site, crawl):
    mirror, shell = crawl.folder / "copy", "<div id=root></div><a href=/></a><script src=/gone.js></script>"
    site.page("/", ["/app", "/later"])
    site.add("/app", shell)
    site.add("/later", html("Later", ["/"]), shell)

    first = crawl(site, mirror=mirror)
    before = files(mirror)
    second = crawl(site, mirror=mirror)

    assert first["/app"]["error"].startswith("scripts left the page empty")
    assert values(mirror / first["/app"]["file"], "//a/@href") == ["index.html"]
    assert second["/later"]["error"]
    assert files(mirror) == before


def test_a_long_notice_replaces_no_page_of_a_mirror_that_skims(site, crawl):
    mirror, menu = crawl.folder / "copy", [f"/{name}" for name in "abcde"]
    for target in ["/", *menu]:
        site.page(target, menu, text=prose(target, 700))
    crawl(site, mirror=mirror, output=None)
    before = files(mirror)
    elsewhere = [f"https://status.test/{number}" for number in range(5)]
    site.add("/a", f"<title>Pause</title><p>{prose('pause', 200)}</p>{anchors(elsewhere)}")

    second = crawl(site, mirror=mirror, output=None)

    assert "stand-in page" in second.stderr
    assert files(mirror) == before
