"""A subclass that logs in by itself changes nothing, never logs out, and is still logged in after a resume."""

import time

import pytest

from tests.crawl.test_lost_logins import cookies
from tests.support.pages import html, sitemap
from tests.support.server import Reply, redirect

MEMBERS = ["/", "/a", "/b", "/c", "/d"]
# The first two do nothing for a stranger.
ACTIONS = ["/logout", "/posts/1/like", "/posts/1/delete"]


@pytest.mark.parametrize("how", ["form", "token", "cookies", "basic"])
def test_an_own_login_lasts_and_is_harmless(site, crawl, how):
    def for_members(request):
        is_in = request.headers["Cookie"] == "session=open-sesame" or request.headers["Authorization"] == "Basic YTpi"
        return html(f"Page {request.path}", ACTIONS + MEMBERS) if is_in else Reply("Who are you?", 403)

    site.route("/[a-d]?", for_members)
    site.page("/signin")
    site.route("/session/create.*", redirect("/", 303, headers={"Set-Cookie": "session=open-sesame; Path=/"}))
    job = crawl.folder / "job"
    options = {"spider": "login", "SPIDER_MODULES": "tests.crawl.pipeline_spiders", "JOBDIR": job}
    options |= {"home": site.url(), "how": how}
    if how == "basic":
        options |= {"HTTPAUTH_USER": "a", "HTTPAUTH_PASS": "b", "HTTPAUTH_DOMAIN": f"127.0.0.1:{site.port}"}
    crawl(CLOSESPIDER_PAGECOUNT=3, **options)

    run = crawl(**options)

    assert run.column("status") == dict.fromkeys(MEMBERS, 200)
    assert not set(site.targets) & set(ACTIONS)
    assert sum(target.startswith("/session") for target in site.targets) == (how in {"form", "token"})
    assert (job / "login").stat().st_mode & 0o077 == 0


def test_pages_of_a_sitemap_wait_for_the_login(site, crawl):
    def log_in_slowly(request):
        time.sleep(1)
        return redirect("/", 303, headers={"Set-Cookie": "session=open-sesame; Path=/"})

    site.pages("/", "/signin")
    site.add("/session/create", log_in_slowly)
    site.add("/sitemap.xml", sitemap([site.url("/orphan")]))
    site.add("/orphan", lambda request: html("Members") if request.headers["Cookie"] else Reply("Who are you?", 403))

    run = crawl(spider="login", SPIDER_MODULES="tests.crawl.pipeline_spiders", home=site.url(), how="form")

    assert run.column("status") == {"/": 200, "/orphan": 200}
    assert site.fetched.count("/orphan") == 1


def tear_the_last_write(job):
    with (job / "login" / "session").open("ab") as file:
        file.write(b"\x80\x04\x95torn")


def assert_only_the_owner_reads_cookies(job):
    assert (job / "login").stat().st_mode & 0o077 == 0
    holders = [file.name for file in job.rglob("*") if file.is_file() and b"-session" in file.read_bytes()]
    assert holders == ["session"]


def test_a_resumed_job_has_the_sites_cookies(site, crawl):
    site.page("/", ["/a"], headers={"Set-Cookie": "sid=renewed-session"})
    site.page("/a")
    job = crawl.folder / "job"
    crawl(site, JOBDIR=job, CLOSESPIDER_PAGECOUNT=1)
    tear_the_last_write(job)

    crawl(site, JOBDIR=job)

    assert site.requests_for("/a")[0].headers["Cookie"] == "sid=renewed-session"
    assert_only_the_owner_reads_cookies(job)


def test_a_resumed_job_keeps_a_renewed_login_unless_it_is_given_another(site, crawl):
    site.hub(3)
    site.page("/", ["/p0", "/p1", "/p2"], headers={"Set-Cookie": "sid=renewed-session"})
    job = crawl.folder / "job"
    crawl(site, JOBDIR=job, CLOSESPIDER_PAGECOUNT=2, cookies=cookies(crawl, "first-session"))

    for limit, given, sent in [(3, "first-session", "renewed-session"), (4, "second-session", "second-session")]:
        tear_the_last_write(job)
        crawl(site, JOBDIR=job, CLOSESPIDER_PAGECOUNT=limit, cookies=cookies(crawl, given))

        assert [request.headers["Cookie"] for request in site.page_requests[limit - 1 :]] == [f"sid={sent}"]
        assert_only_the_owner_reads_cookies(job)
        assert b"first-session" not in (job / "login" / "session").read_bytes()
