"""What a mirror holds, and where its links lead."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from crawler.addons.mirror.manifest import Manifest
from tests.addons.mirror.support import PIXEL, css, failures, files, follow, image, script, serve_images, values
from tests.addons.support import quick_crawl, refusal
from tests.support.pages import anchors, html
from tests.support.server import Raw, Reply


@pytest.fixture
def mirror(crawl):
    return crawl.folder / "mirror"


def test_links_lead_to_saved_files_after_a_move_and_otherwise_to_the_live_site(site, crawl, mirror):
    local = {
        "/docs": "/docs",
        "/old#part": "/new",
        "/older": "/new",
        "/to-section": "/new",
        "/new?utm_source=x": "/new",
        "/list?page=1": "/list?page=1",
        "/list?page=2": "/list?page=2",
        "/Case": "/Case",
        "/case": "/case",
        "/view.php": "/view.php",
        "/based/page": "/based/page",
    }
    live = [site.url("/missing?a=1&copy=2#x"), site.url("/private"), "http://elsewhere.test/", "mailto:a@b.test"]
    site.page("/", [*local, *(url.removeprefix(site.origin) for url in live)], footer="<img src=/docs/logo.png>")
    site.pages(*set(local.values()))
    site.page("/based/page", ["docs", "#top"], head='<base href="/" target="_top">')
    site.redirect("/old", "/new", 301)
    site.redirect("/older", "/old")
    site.redirect("/to-section", "/new#section")
    site.robots("User-agent: *\nDisallow: /private")
    serve_images(site)

    run = crawl(site, mirror=mirror)
    moved = mirror.rename(crawl.folder / "moved é")

    home = moved / run["/"]["file"]
    hrefs = values(home, "//a/@href")
    assert [follow(home, href) for href in hrefs[: len(local)]] == [moved / run[to]["file"] for to in local.values()]
    assert hrefs[len(local) :] == live
    assert [hrefs[1], hrefs[3]] == ["new.html#part", "new.html#section"]
    assert len({file.lower() for file in run.column("file").values() if file}) == len({"/", *local.values()})
    assert run["/missing?a=1&copy=2"]["file"] is None
    assert follow(home, *values(home, "//img/@src")).read_bytes().endswith(b"/docs/logo.png")
    based = moved / run["/based/page"]["file"]
    assert values(based, "//a/@href | //base/@*") == ["_top", "../docs.html", "../index.html#top"]
    assert str(mirror / run["/"]["file"]) in run.stderr


def test_assets_come_from_anywhere_by_the_same_rules_and_use_no_page(proxy, new_site, crawl, mirror):
    site, cdn, private = proxy.site("shop.test"), proxy.site("cdn.test"), new_site()
    sources = [cdn.url("/a.png"), "/moved.png", cdn.url("/secret/b.png"), private.url("/c.png")]
    sources += ["/gone.png", "/huge.png", "/soft.png", "/cut.png", "/denied.png"]
    links = ["/next", "/manual.zip", cdn.url("/paper.pdf"), cdn.url("/setup.exe")]
    head = '<link rel=stylesheet href="/theme"><script type=module src=/js/app></script>'
    site.page("/", links, head=head, footer="".join(f'<img src="{source}">' for source in sources))
    site.add("/theme", css('@import "more.css"; /* url(no.png) */', content_type="text/plain"))
    site.add("/more.css", css(f"@import url(theme); a {{ background: url({cdn.url('/d.png')}) }}"))
    site.add("/js/app", script('import "/js/lib.js"; // import "./no.js"'))
    site.add("/js/lib.js", script("export const a = 'a-wrong-guess.png'"))
    site.add("/manual.zip", Reply(b"PK", content_type="application/zip"))
    site.redirect("/moved.png", cdn.url("/a.png"))
    site.add("/huge.png", image("x" * 20_000))
    site.add("/soft.png", html("Sign in"))
    site.add("/cut.png", Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"))
    cdn.add("/paper.pdf", Reply(b"%PDF-", content_type="application/pdf"))
    cdn.robots("User-agent: *\nDisallow: /secret")
    serve_images(cdn)

    limits = {"CLOSESPIDER_PAGECOUNT": 1, "DOWNLOAD_MAXSIZE": 10_000, "DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0}
    run = crawl(site, mirror=mirror, deny="denied", headers='{"X-Key": "k"}', **limits)

    assert run.targets == ["/"]
    assert sorted(files(mirror)) == [
        *(f"cdn.test/{name}" for name in ("a.png", "d.png", "paper.pdf")),
        *(
            f"shop.test/{name}"
            for name in ("index.html", "js/app.js", "js/lib.js", "manual.zip", "more.css", "theme.css")
        ),
    ]
    assert sorted(cdn.fetched) == ["/a.png", "/d.png", "/paper.pdf"]
    assert not any("X-Key" in request.headers for request in cdn.requests)
    assert private.requests == []
    assert failures(mirror) == {
        "/gone.png": "HTTP 404",
        "/huge.png": "too large: over the size limit of 10,000 bytes",
        "/soft.png": "a web page instead of the file",
        "/cut.png": "transfer broke off",
        "/secret/b.png": "disallowed by robots.txt",
        "/c.png": "at a private address",
        "/denied.png": "excluded by allow or deny",
    }
    assert "7 assets failed" in run.stderr
    home = mirror / "shop.test/index.html"
    assert values(home, "//img/@src")[:3] == ["../cdn.test/a.png", "../cdn.test/a.png", sources[2]]
    assert values(home, "//a/@href") == [site.url("/next"), "manual.zip", "../cdn.test/paper.pdf", links[3]]
    assert files(mirror)["shop.test/js/app.js"] == b'import "./lib.js"; // import "./no.js"'
    assert (
        files(mirror)["shop.test/more.css"] == b'@import url("theme.css"); a { background: url("../cdn.test/d.png") }'
    )


def test_linked_files_and_frames_are_kept_beyond_the_scope_and_endless_imports_end(site, crawl, mirror):
    links = ["get?id=1", "get?id=2", "scan.pdf", "/other/page"]
    site.page("/in/", links, head="<link rel=stylesheet href=/0.css>", footer="<iframe src=/frame></iframe>")
    site.add("/in/get?id=1", image("download"))
    site.add("/in/get?id=2", image("x" * 20_000))
    site.add("/in/scan.pdf", Reply(b"%PDF-unreadable", content_type="application/pdf"))
    site.page("/frame", ["/other/page"], footer="<img src=framed.png>")
    site.route(r"/\d+\.css", lambda request: css(f'@import "{int(request.path[1:-4]) + 1}.css";'))
    serve_images(site)

    run = crawl(site.url("/in/"), mirror=mirror, scope="path", DOWNLOAD_MAXSIZE=10_000)

    assert run.targets == ["/in/", "/in/get?id=1", "/in/get?id=2", "/in/scan.pdf"]
    home = mirror / run["/in/"]["file"]
    download, too_large, scan, other = values(home, "//a/@href")
    assert follow(home, download).read_bytes() == PIXEL + b"download"
    assert follow(home, download).suffix == ".png"
    assert site.fetched.count("/in/get?id=1") == 1
    assert follow(home, scan) == mirror / run["/in/scan.pdf"]["file"]
    assert [too_large, other] == [site.url("/in/get?id=2"), site.url("/other/page")]
    assert list(failures(mirror)) == ["/15.css", "/in/get"]
    frame = follow(home, *values(home, "//iframe/@src"))
    assert follow(frame, *values(frame, "//img/@src")).name == "framed.png"
    assert sum(target.endswith(".css") for target in site.fetched) == 16


def test_running_again_updates_and_a_failure_harms_no_good_file(site, crawl, mirror):
    images = (
        "<img src=a.png><img src=b.png><img src=c.png><img src=late.png><img src=d.png><img src=e.png><img src=f.png>"
    )
    site.page("/", ["/changes", "/breaks", "/goes", "/edited", "/comes"], footer=images)
    site.page("/breaks", ["/comes"])
    site.page("/edited", ["/comes"])
    site.pages("/changes", "/goes")
    for name in "abcde":
        site.add(f"/{name}.png", image("first"))
    first = quick_crawl(site, mirror=mirror)
    (mirror / first["/edited"]["file"]).write_text("my notes")
    before = files(mirror)
    assert list(failures(mirror)) == ["/f.png", "/late.png"]

    site.page("/changes", text="Now it says something else.")
    site.page("/comes")
    for target in ("/breaks", "/edited"):
        site.add(target, Reply("Oops", 500))
    site.add("/goes", Reply("Gone", 404))
    site.add("/a.png", image("second"))
    site.add("/b.png", Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"))
    site.add("/c.png", html("Sign in"))
    site.add("/late.png", image())
    for name in "def":
        site.redirect(f"/{name}.png", "/changes")
    second = crawl(site, mirror=mirror, RETRY_TIMES=0)

    after = files(mirror)
    changed = {name.partition("/")[2] for name in {*before, *after} if before.get(name) != after.get(name)}
    assert changed == {"index.html", "changes.html", "comes.html", "a.png", "late.png", "breaks.html"}
    broken = first["/breaks"]["file"]
    assert after[broken] == before[broken].replace(site.url("/comes").encode(), b"comes.html")
    assert b"something else" in after[second["/changes"]["file"]]
    assert sorted(failures(mirror)) == [f"/{name}.png" for name in "bcdef"]
    assert values(mirror / second["/"]["file"], "//img/@src")[4:] == ["d.png", "e.png", site.url("/f.png")]

    site.stop()
    crawl.start(site, mirror=mirror, RETRY_TIMES=0).fails()
    assert files(mirror) == after


def test_a_killed_job_resumes_to_the_same_mirror(site, crawl, mirror):
    targets = ["/", *(f"/p{number}" for number in range(1, 120))]
    for number, target in enumerate(targets):
        links = ["/", "/old", "/missing", *targets[number * 3 + 1 : number * 3 + 4]]
        site.page(target, links, footer=f"<img src=/i{number}.png><img src=/gone.gif>")
    site.redirect("/old", "/p100")
    serve_images(site)
    quick_crawl(site, mirror=crawl.folder / "whole")
    site.delay = 0.01
    job = {"mirror": mirror, "JOBDIR": mirror / "job"}
    for _ in range(2):
        goal = len(site.requests) + 70
        run = crawl.start(site, **job)
        run.reaches(lambda goal=goal: len(site.requests) >= goal)
        run.kill()

    run = crawl(site, **job)

    assert {name: data for name, data in files(mirror).items() if not name.startswith("job/")} == files(
        crawl.folder / "whole"
    )
    assert all((mirror / run[target]["file"]).is_file() for target in targets)
    assert failures(mirror) == {"/gone.gif": "HTTP 404"}
    assert "mirror and warc" in refusal(site, JOBDIR=job["JOBDIR"])
    assert "put the folder back" in refusal(site, **job | {"mirror": crawl.folder / "new"})


def test_pages_of_a_subclass_are_mirrored(site, crawl, mirror):
    site.page("/", ["/product/1", "/about"], footer=f"<p class=pages>{anchors(['/more'])}</p>")
    site.pages("/more", "/about")
    site.page("/product/1", footer="<img src=photo.png>")
    serve_images(site)

    crawl(site, spider="shop", SPIDER_MODULES="tests.crawl.own_spiders", mirror=mirror)

    assert sorted(name.partition("/")[2] for name in files(mirror)) == [
        *("index.html", "more.html", "product/1.html", "product/photo.png")
    ]
    [home] = mirror.glob("*/index.html")
    assert values(home, "//a/@href") == ["product/1.html", site.url("/about"), "more.html"]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (None, "is not a mirror made by this crawler"),
        ("CREATE TABLE theirs (a)", "is not a mirror of this crawler"),
        (f"PRAGMA application_id = {int.from_bytes(b'SCmi')}; PRAGMA user_version = 2", "newer release"),
    ],
)
def test_a_foreign_or_newer_folder_is_refused_untouched(site, mirror, sql, cause):
    (mirror / "photos").mkdir(parents=True)
    if sql:
        (mirror / ".mirror").mkdir()
        with closing(sqlite3.connect(mirror / ".mirror/manifest.db")) as database:
            database.executescript(sql)
    before = {path: path.is_file() and path.read_bytes() for path in mirror.rglob("*")}

    assert cause in refusal(site, mirror=mirror)
    assert site.requests == []
    assert {path: path.is_file() and path.read_bytes() for path in mirror.rglob("*")} == before


def test_a_file_that_cannot_be_written_stops_the_crawl_with_its_cause(site, crawl, mirror):
    site.page("/", ["/blocked"])
    home = mirror / quick_crawl(site, mirror=mirror)["/"]["file"]
    home.with_name("blocked.html").mkdir()
    site.page("/blocked")

    assert f"cannot write {mirror}: Is a directory" in crawl.start(site, mirror=mirror).fails().stderr


def test_a_quoted_token_is_in_no_file_and_a_link_to_a_module_leaves_its_imports_rewritten(site, crawl, mirror):
    token = "k7Qw2Zp9Lm4Xv8Rt1Bn6"
    head = f'<meta name="session" content="{token}"><script type=module src=/app.js></script>'
    page = html("Account", ["/token.txt", "/about"], head=head)
    site.page("/about", ["/app.js"])
    site.add("/app.js", Reply('import "/lib.js"', content_type="application/javascript"))
    site.add("/lib.js", script(""))
    site.add("/", Reply(page, headers={"ETag": '"1"'}))
    site.add("/token.txt", Reply(f"Your key: {token}", content_type="text/plain"))

    run = crawl(site, mirror=mirror, headers=json.dumps({"Authorization": f"Bearer {token}"}))

    assert 'content="MASKED' in (mirror / run["/"]["file"]).read_text()
    assert (mirror / run["/token.txt"]["file"]).read_text().startswith("Your key: MASKED")
    with closing(Manifest(mirror / ".mirror/manifest.db")) as manifest:
        assert token.encode() not in zlib.decompress(manifest.origin(site.url()).body)
    assert (mirror / run["/app.js"]["file"]).read_text() == 'import "./lib.js"'
