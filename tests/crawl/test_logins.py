"""A subclass that logs in by itself changes nothing, never logs out, and is still logged in after a resume."""

import pytest

from tests.support.pages import html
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
