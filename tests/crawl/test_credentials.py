"""Headers, cookies and passwords go to the seed's own site, and nowhere else."""

import base64
import json

import pytest

BASIC = base64.b64encode(b"reader:password/secret").decode()
SECRETS = ["header-secret", "cookie-secret", "password/secret", "password%2Fsecret", BASIC]
SEED = "https://reader:password%2Fsecret@members.test/"


@pytest.fixture
def credentials(crawl):
    jar = crawl.folder / "cookies.txt"
    jar.write_text(
        "# Netscape HTTP Cookie File\n"
        "#HttpOnly_members.test\tFALSE\t/\tFALSE\t0\tlogin\tcookie-secret\n"
        "other.test\tFALSE\t/\tFALSE\t0\tunrelated\tcookie-secret\n"
    )
    return {"headers": json.dumps({"X-Api-Key": "header-secret"}), "cookies": jar}


def secrets_in(text):
    return [secret for secret in SECRETS if secret in text]


def test_credentials_stay_with_the_seeds_site(proxy, crawl, credentials):
    members, other = proxy.site("members.test", tls=True), proxy.site("other.test", tls=True)
    unencrypted = proxy.site("members.test")
    members.page("/", ["/inner", "/old", "/away", "/down", other.url("/linked"), unencrypted.url("/plain")])
    members.redirect("/old", "/new")
    members.redirect("/away", other.url("/redirected"))
    members.redirect("/down", unencrypted.url("/downgraded"))
    members.pages("/inner", "/new")
    other.pages("/linked", "/redirected")
    unencrypted.pages("/plain", "/downgraded")
    kept = crawl.folder / "kept"

    run = crawl(
        SEED,
        scope="any",
        flags=["-L", "DEBUG"],
        output="kept/out.jsonl",
        articles=kept / "articles",
        JOBDIR=kept / "job",
        DOWNLOAD_DELAY=0,
        **credentials,
    )

    assert sorted(members.fetched) == ["/", "/away", "/down", "/inner", "/new", "/old"]
    for request in members.page_requests:
        assert secrets_in(str(request.headers)) == ["header-secret", "cookie-secret", BASIC], request.target
    assert sorted(other.fetched + unencrypted.fetched) == ["/downgraded", "/linked", "/plain", "/redirected"]
    for request in other.requests + unencrypted.requests:
        assert secrets_in(str(request.headers)) == [], request.target
    assert secrets_in(run.stderr + json.dumps(run.stats)) == []
    for file in filter(lambda path: path.is_file(), kept.rglob("*")):
        assert secrets_in(file.read_text("latin-1")) == [], file


def test_seed_that_redirects_to_another_site_is_taken_for_an_expired_login(proxy, crawl, credentials):
    members, login = proxy.site("members.test", tls=True), proxy.site("login.test", tls=True)
    members.redirect("/", login.url())
    login.page("/")

    run = crawl.start(SEED, **credentials).fails()

    assert "login.test" in run.stderr
    assert secrets_in(run.stderr) == []
    assert login.requests == []


def test_refusal_does_not_repeat_a_secret(crawl):
    run = crawl.start(SEED.replace("https", "ftp"), headers='{"X-Api-Key": "header-secret"').fails()

    [line] = run.stderr.splitlines()
    assert secrets_in(line) == []


def test_log_out_links_are_not_followed(site, crawl):
    exits = ["/logout", "/users/sign_out", "/account/Log-Off.aspx", "/index.php?action=logout&token=1"]
    harmless = ["/blog/outdoors", "/catalog-outlet", "/designout"]
    site.page("/", [*exits, *harmless])
    site.pages(*harmless)

    run = crawl(site, headers='{"Cookie": "login=1"}')

    assert sorted(site.fetched) == sorted(["/", *harmless])
    assert {request.headers["Cookie"] for request in site.page_requests} == {"login=1"}
    assert run.skipped == {"logout": len(exits)}


def test_cookies_reach_a_host_of_one_label(site, crawl):
    site.page("/")
    jar = crawl.folder / "cookies.txt"
    jar.write_text("localhost\tFALSE\t/\tFALSE\t0\tlogin\t1\n")

    crawl(f"http://localhost:{site.port}/", cookies=jar)

    assert site.requests_for("/")[0].headers["Cookie"] == "login=1"


def test_other_sites_get_the_usual_value_of_a_header_that_the_user_replaced(proxy, crawl):
    own, other = proxy.site("own.test"), proxy.site("other.test")
    own.page("/", ["/away", other.url("/linked")])
    own.redirect("/away", other.url())
    other.pages("/", "/linked")

    crawl(own, scope="any", headers='{"User-Agent": "member"}', DOWNLOAD_DELAY=0)

    assert {request.headers["User-Agent"] for request in own.requests} == {"member"}
    assert {request.headers["User-Agent"].partition("/")[0] for request in other.requests} == {"site-crawler"}
