"""`linkcheck URL`, by what it prints and what the servers were asked."""

import sqlite3
from collections import Counter
from contextlib import closing

from crawler.addons.linkcheck.stored import read_link_check
from tests.addons.linkcheck.conftest import problems_of, verdicts
from tests.support.server import Raw, Reply, redirect

MISSING = "error", "HTTP 404"
NO_ANCHOR = "error", "anchor not found"


def links(*hrefs):
    return "".join(f'<a href="{href}">link {number}</a> ' for number, href in enumerate(hrefs))


def file(media_type="image/png", body=b"bytes"):
    return Reply(body, content_type=media_type)


def by_method(head, get):
    return lambda request: head if request.method == "HEAD" else get


def test_finds_each_kind_of_fault_and_nothing_else(site, linkcheck):
    site.add(
        "/",
        """<link rel=stylesheet href=/site.css><link rel=icon href=/no.ico><link rel=preconnect href=/never>
        <link rel=canonical href=/never><script src=/no.js></script><script type=module src=/app.js></script>
        <style>p { background: url(/no-inline.png); fill: url(#shade) }</style>
        <img src=/ok.png srcset="/ok.png 1x, /no-2x.png 2x" alt="A  logo"><img src=/fallback.png>
        <video poster=/no-poster.jpg></video><iframe src=/no-frame></iframe><form action=/never></form>
        <template><a href="/{{ never }}">x</a></template><a href=/gone> The  <b>old</b>\npage </a>"""
        + links("/a", "/no.zip", "/no.pdf", "/ok.pdf#page=2", "/moved", "/to-nowhere", "/loop")
        + links("http://", "mailto:a@b.test", "javascript:void(0)", "#", "#TOP", "#nowhere", "/stub#id", "/stub#lost")
        + links("/a#id", "/a#name", "/a#caf%C3%A9", "/a#café", "/a#50%25", "/a#:~:text=hi", "/a#id:~:text=hi")
        + links("/a#ID", "/a#field", "/a#inert", "/moved#id", "/moved#lost", "/to-anchor#any", "/a#!/route")
        + links("ftp://files.test/a", "/write", "/fallback.zip"),
    )
    site.add(
        "/a",
        """<h1 id=id>A</h1><a name=name></a><p id=café><p id="50%25"><input name=field>
        <template><p id=inert></template><img src=/ok.png><a href=/gone><img src=/ok.png alt=Gone></a>""",
    )
    site.add("/stub", '<meta http-equiv=refresh content="0; url=/a">')
    site.add("/site.css", file("text/css", '@import "more.css"; @import "no.css";'))
    site.add("/more.css", file("text/css", '@import "site.css"; @font-face { src: url(no.woff2) }'))
    site.add("/app.js", file("text/javascript", 'import "./no-module.js"; const guess = "never.png"'))
    site.add("/ok.png", file())
    site.add("/ok.pdf", file("application/pdf"))
    site.route("/fallback.*", "<!doctype html><title>Home</title>")
    site.redirect("/write", "mailto:a@b.test")
    site.redirect("/moved", "/a", 301)
    site.redirect("/to-anchor", "/a#name")
    site.redirect("/to-nowhere", "/nowhere")
    site.redirect("/loop", "/loop")

    done = linkcheck(site.url(), "--format", "json", "--render", "never", status=1)

    missing = """/no.ico /no.js /no-inline.png /no-2x.png /no-poster.jpg /no-frame /gone /no.zip /no.pdf /to-nowhere
        /no.css /no.woff2 /no-module.js"""
    assert verdicts(done, site.origin) == {
        **dict.fromkeys(missing.split(), MISSING),
        **dict.fromkeys(["/#nowhere", "/a#ID", "/a#field", "/a#inert", "/moved#lost", "/stub#lost"], NO_ANCHOR),
        "/fallback.png": ("error", "a web page instead of the file"),
        "/fallback.zip": ("warning", "a web page instead of the file"),
        **dict.fromkeys(["ftp://files.test/a", "/write"], ("warning", "not checked: not an http(s) URL")),
        "/loop": ("error", "redirect loop"),
        "http://": ("error", "invalid URL"),
    }
    places = {(each["source"], each["target"], each["element"], each["text"]) for each in problems_of(done)}
    assert places >= {
        (site.url(), site.url("/gone"), "a", "The old page"),
        (site.url("/a"), site.url("/gone"), "a", "Gone"),
        (site.url(), site.url("/no-2x.png"), "img", "A logo"),
        (site.url("/more.css"), site.url("/no.woff2"), "url()", ""),
    }
    asked = Counter((request.method, request.target) for request in site.page_requests)
    # A page that has worked may be asked again, to see whether the whole host is down.
    assert {target for (_, target), count in asked.items() if count > 1} <= {"/a", "/stub", "/"}
    assert [request.method for request in site.page_requests if request.target.startswith("/ok.")] == ["HEAD"] * 2
    assert not any(target.startswith("/never") for target in site.targets)


def test_a_failure_is_tried_again(site, linkcheck):
    site.page("/", ["/flaky", "/down", "/a"])
    site.page("/a")
    site.add("/flaky", Reply(status=503), Raw(reset=True), "<p>Back again")
    site.add("/down", Reply(status=500))

    done = linkcheck(site.url(), "--format", "json", status=1)

    assert verdicts(done, site.origin) == {"/down": ("error", "HTTP 500")}


def test_files_are_not_downloaded_whatever_the_server_makes_of_head(site, linkcheck):
    sent = Counter()

    def endless(request):
        for piece in site.drip(b"x" * 1000, pause=0.01):
            sent[request.target] += len(piece)
            yield piece

    def large(request):
        return file("application/pdf", endless(request))

    heads = {f"/{status}.pdf": Reply(status=status) for status in (400, 403, 404, 405, 500, 501)} | {"/cut.pdf": Raw()}
    for target, head in heads.items():
        site.add(target, by_method(head, large))
    site.add("/download", large)
    site.add("/empty.zip", by_method(Reply(status=405), Reply(status=416)))
    site.add("/false.zip", by_method(Reply(), Reply(status=404)))
    site.add("/", links("/false.zip", *heads, "/download", "/empty.zip"))

    done = linkcheck(site.url(), "--format", "json", status=1)

    assert verdicts(done, site.origin) == {"/false.zip": MISSING}
    assert sent.keys() == {*heads, "/download"}  # None has an end, so the check ended without them.
    assert all([request.method for request in site.requests_for(target)].count("GET") == 1 for target in sent)


def test_outside_links_get_one_check_and_no_false_alarm(site, new_site, proxy, linkcheck):
    other, busy, private = proxy.site("other.test"), proxy.site("busy.test"), new_site()
    other.robots("User-agent: *\nDisallow: /private")
    other.add("/ok", "<p id=here>" + links("/deeper") + "<img src=/deeper.png>")
    other.add("/app", "<script src=/app.js></script>")
    other.add("/theme.css", file("text/css", "p { background: url(deeper.png) }"))
    other.add("/challenge", Reply("<title>Just a moment...</title>", 503, headers={"cf-mitigated": "challenge"}))
    other.add("/flaky", Reply(status=502), "<p>Back")
    for status in 403, 410, 429, 500, 999:
        other.add(f"/{status}", Reply(status=status, headers={"Retry-After": "0"}))
    busy.route("/p.", Reply(status=429, headers={"Retry-After": "45"}))
    paths = (
        "/ok /ok#here /ok#lost /app#view /404 /403 /410 /429 /500 /999 /challenge /flaky /private /cart?add-to-cart=1"
    )
    outside = [
        *map(other.url, paths.split()),
        *(busy.url(f"/p{n}") for n in range(9)),
        private.url(),
        "https://dead.test/",
    ]
    site.add("/", links(*outside, "/out", "/b") + f"<link rel=stylesheet href={other.url('/theme.css')}>")
    site.add("/b", links(other.url("/ok")))
    site.add("/out", redirect(other.url("/404")))

    done = linkcheck(site.url(), "--format", "json", "--headers", '{"Authorization": "Bearer secret"}', status=1)

    found = verdicts(done, other.origin)
    assert {found.pop(busy.url(f"/p{number}")) for number in range(9)} == {
        ("warning", "HTTP 429"),
        ("warning", "not checked: on a host that was given up"),
    }
    assert len(busy.fetched) <= 4  # Those that were under way when the first answer came.
    assert found == {
        **dict.fromkeys(["/404", site.url("/out")], MISSING),
        **{f"/{status}": ("error", f"HTTP {status}") for status in (410, 500)},
        **{f"/{status}": ("warning", f"HTTP {status}") for status in (403, 429, 999)},
        "/ok#lost": NO_ANCHOR,
        "/app#view": ("warning", "anchor not found"),
        "/challenge": ("warning", "a bot challenge stands before it"),
        "/private": ("warning", "not checked: disallowed by robots.txt"),
        "/cart?add-to-cart=1": ("warning", "not checked: may change something on the site"),
        private.url(): ("warning", "not checked: at a private address"),
        "https://dead.test/": ("error", "the proxy answered HTTP 502"),
    }
    once = "/ok /app /404 /403 /410 /429 /999 /challenge /theme.css"
    assert Counter(other.fetched) == {**dict.fromkeys(once.split(), 1), "/500": 3, "/flaky": 2}
    assert not private.requests
    assert not any(request.headers["Authorization"] or request.headers["Referer"] for request in other.requests)
    assert all(request.headers["Authorization"] for request in site.page_requests)


def test_what_was_not_checked_is_counted(site, proxy, linkcheck):
    other = proxy.site("other.test")
    site.robots("User-agent: *\nDisallow: /private")
    site.add("/", links("/closed", "/out", "/private", "/skip/a", "/skip/b.png", "/#old-1", other.url(), "/last", "/x"))
    site.add("/closed", '<meta name=robots content=nofollow><img src="/ok.png">' + links("/behind", "/behind.zip"))
    site.add("/ok.png", file())
    site.add("/last", "<p>The third page")
    site.redirect("/out", other.url("/elsewhere"))

    words = "--no-external", "--exclude", "/skip/", "--exclude", "#old-", "--limit", 3
    done = linkcheck(site.url(), *words, "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1", status=0)

    for line in (
        "12 links on 3 pages: 0 errors, 0 warnings, 9 not checked",
        "3 links not checked: excluded",
        "2 links not checked: outside the site, with --no-external",
        "2 links not checked: linked only from nofollow pages",
        "1 link not checked: disallowed by robots.txt",
        "1 link not checked: past the page limit",
        "1 page not searched for links: past the page limit",
    ):
        assert line in done.stderr
    assert f"warning: {site.url('/x')}: not checked: past the page limit" in done.stdout
    assert sorted(site.fetched) == ["/", "/closed", "/last", "/ok.png", "/out"]
    assert not proxy.hosts


def test_links_that_leave_the_depth_or_the_scope_are_checked_and_go_into_the_index(site, crawl, linkcheck):
    site.add("/docs/", links("a", "/blog#post", "/blog#lost", "/shop"))
    site.add("/docs/a", links("b", "c"))
    site.add("/docs/b", links("unseen"))
    site.add("/blog", "<p id=post>" + links("unseen"))

    words = site.url("/docs/"), "--scope", "path", "--depth", 1, "--index", "site.db", "--format", "json"
    for _ in range(2):  # An index that knows the pages does not stand in for them.
        done = linkcheck(*words, status=1)
        assert verdicts(done, site.origin) == {"/docs/c": MISSING, "/shop": MISSING, "/blog#lost": NO_ANCHOR}

    assert not any("unseen" in target for target in site.targets)
    with closing(sqlite3.connect(crawl.folder / "site.db")) as index:
        stored = read_link_check(index)
        assert [problem.target for problem in stored.problems] == [each["target"] for each in problems_of(done)]
        assert (stored.crawl, stored.totals.errors, stored.totals.unread) == (2, 3, {"too deep": 2})
        assert index.execute("SELECT count(*) FROM pages").fetchone() == (2,)
    assert read_link_check(sqlite3.connect(":memory:")) is None


def test_ids_that_scripts_add_are_anchors(site, linkcheck, chromium):
    pages = [f"/p{number}" for number in range(5)]
    site.add("/ids.js", file("text/javascript", "document.querySelector('h2').id = 'added'"))
    for target in pages:
        site.add(
            target, f"<h1>{target}</h1><h2>Part</h2><p>{'Words of a page. ' * 80}</p><script src=/ids.js></script>"
        )
    site.add("/", links(*(f"{target}#added" for target in pages), "/p0#lost"))

    done = linkcheck(site.url(), "--format", "json", status=1)

    assert verdicts(done, site.origin) == {"/p0#lost": NO_ANCHOR}


def test_a_site_that_cannot_be_checked_gives_status_2(site, linkcheck):
    assert "no seed could be fetched" in linkcheck(site.url(), status=2).stderr
    assert "bild is not a folder" in linkcheck("bild", status=2).stderr


def test_with_a_login_a_control_out_of_scope_is_not_checked(site, linkcheck):
    site.add("/shop/", '<a href="/about">About</a> <a class=btn href="/kiinnita/7">Kiinnitä</a>')
    site.pages("/about", "/kiinnita/7")

    linkcheck(site.url("/shop/"), "--scope", "path", "--headers", '{"Cookie": "session=1"}', status=0)

    assert site.requests_for("/about")
    assert not site.requests_for("/kiinnita/7")


def test_a_link_that_ends_at_a_login_form_is_a_warning_unless_it_names_the_form(site, linkcheck):
    form = "<title>Tea club</title><form method=post><input name=name><input type=password name=secret></form>"
    site.page("/", ["/login", "/members", "/prices", "/signin"])
    site.add("/login", Reply(form))
    site.add("/prices", Reply(form.replace("Tea club", "Sign in")))
    site.redirect("/members", "/login")
    site.redirect("/signin", "/login")

    done = linkcheck(site.url(), "--format", "json", status=0)

    assert verdicts(done, site.origin) == dict.fromkeys(["/members", "/prices"], ("warning", "leads to a login form"))
