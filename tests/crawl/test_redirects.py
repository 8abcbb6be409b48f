from tests.support.one_crawl import OneCrawl
from tests.support.pages import html
from tests.support.server import Reply, redirect

together = OneCrawl()
with_rules = OneCrawl(deny="unwanted", DOWNLOAD_DELAY=0)
TURNED_AWAY = {"scope": 2, "robots": 2, "denied": 1}  # By the two tests of that crawl.


@together
def test_chains_loops_and_shared_targets(site):
    site.page("/", ["/301", "/loop-a", "/self", "/one", "/two", "/home", "/endless/0", "/to-missing", "/to-self"])
    statuses = [301, 302, 303, 307, 308]
    for status, following in zip(statuses, [*statuses[1:], "end#part"], strict=True):
        site.redirect(f"/{status}", f"/{following}", status)
    site.redirect("/loop-a", "/loop-b")
    site.redirect("/loop-b", "/loop-a")
    site.redirect("/self", "/self")
    site.redirect("/to-self", "/self")
    site.redirect("/one", "/shared")
    site.redirect("/two", "/shared")
    site.redirect("/home", "/")
    site.route(r"/endless/\d+", lambda request: redirect(str(int(request.path.split("/")[2]) + 1)))
    site.redirect("/to-missing", "/missing")
    site.pages("/end", "/shared")

    run = yield site

    assert run["/end"]["redirects"] == [site.url(f"/{status}") for status in statuses]
    assert (run["/end"]["status"], run["/end"]["depth"], run["/end"]["referrer"]) == (200, 1, site.url())
    assert sorted(set(run.targets) - set(run.failed)) == ["/", "/end", "/shared"]
    assert len(run.records) == 7
    assert run["/missing"]["status"] == 404
    for prefix in ["/loop-", "/self", "/endless/"]:
        [target] = [target for target in run.failed if target.startswith(prefix)]
        assert "redirect" in run[target]["error"].lower()
    assert site.fetched.count("/shared") == site.fetched.count("/") == 1


@together
def test_loop_entered_from_both_ends_is_still_reported(site):
    site.page("/", ["/ping", "/pong"])
    site.redirect("/ping", "/pong")
    site.redirect("/pong", "/ping")

    run = yield site

    assert run.failed in (["/ping"], ["/pong"], ["/ping", "/pong"])


@together
def test_cookie_gates(site):
    def gate(cookie, refusal, page):
        return lambda request: page if cookie in request.headers.get("Cookie", "") else refusal

    site.add("/", gate("seen=1", redirect("/", headers={"Set-Cookie": "seen=1"}), html("Home", ["/story"])))
    site.add("/story", gate("agreed=1", redirect("/consent"), html("Story")))
    site.redirect("/consent", "/story", headers={"Set-Cookie": "agreed=1"})

    run = yield site

    assert run.column("title") == {"/": "Home", "/story": "Story"}


@together
def test_odd_locations(site, tmp_path):
    site.page("/", ["/utf8", "/no-scheme", "/none", "/invalid", "/to-file"])
    site.redirect("/utf8", "/größe?q=é")
    site.redirect("/no-scheme", site.url("/plain").removeprefix("http:"))
    site.add("/none", Reply(status=302))
    site.redirect("/invalid", "http://[bad")
    local_file = tmp_path / "local.html"
    local_file.write_text(html("A local file"))
    site.redirect("/to-file", local_file.as_uri())
    site.pages("/gr%C3%B6%C3%9Fe?q=%C3%A9", "/plain")

    run = yield site

    assert sorted(set(run.targets) - set(run.failed)) == ["/", "/gr%C3%B6%C3%9Fe?q=%C3%A9", "/plain"]
    assert {"/none", "/invalid"} <= set(run.failed)
    assert "A local file" not in run.output.read_text()


@with_rules
def test_every_hop_passes_the_rules(proxy):
    site, outside = proxy.site("inside.test"), proxy.site("outside.test")
    site.page("/", ["/a", "/b", "/c"])
    site.robots("User-agent: *\nDisallow: /private")
    site.redirect("/a", outside.url())
    site.redirect("/b", "/private")
    site.redirect("/c", "/unwanted")

    run = yield site

    assert run.targets == ["/"]
    assert sorted(site.fetched) == ["/", "/a", "/b", "/c"]
    assert outside.requests == []
    assert run.skipped == TURNED_AWAY


@with_rules
def test_seed_that_moved_to_another_host_takes_the_scope_with_it(proxy):
    old, new = proxy.site("old.test"), proxy.site("new.test", tls=True)
    old.redirect("/", new.url(), 301)
    new.page("/", ["/a", "/private", "http://third.test/"])
    new.robots("User-agent: *\nDisallow: /private")
    new.page("/a")

    run = yield old

    assert run.urls == [new.url(), new.url("/a")]
    assert (run["/"]["depth"], run["/"]["redirects"]) == (0, [old.url()])
    assert run.skipped == TURNED_AWAY


@together
def test_a_cookie_with_a_control_character_spoils_no_later_request(site):
    site.page("/", ["/next"], headers={"Set-Cookie": "broken=\x01"})
    site.page("/next")

    run = yield site

    assert run.column("error") == {"/": None, "/next": None}
