import pytest

from crawler.config.options import parse_options
from crawler.core.media import is_binary_file
from crawler.policy.actions import action_reason
from crawler.policy.credentials import Credentials
from crawler.policy.scope import Scope

SITE = "http://a.test"


@pytest.mark.parametrize(
    ("name", "seed", "inside", "outside"),
    [
        ("path", "http://a.test/docs/index.html", "https://www.a.test/docs", "http://a.test/docs-old/"),
        ("host", "http://www.a.test/docs/", "https://a.test/", "http://blog.a.test/"),
        ("domain", "http://a.example.co.uk/", "http://b.example.co.uk/", "http://other.co.uk/"),
        ("domain", "http://me.github.io/", "http://www.me.github.io/", "http://you.github.io/"),
        ("domain", "http://10.0.0.1/", "http://10.0.0.1/a", "http://10.9.0.1/"),
    ],
)
def test_scopes(name, seed, inside, outside):
    assert inside in Scope(name, [seed])
    assert outside not in Scope(name, [seed])


def test_a_seed_that_gains_a_slash_is_its_own_folder():
    scope = Scope("path", [f"{SITE}/docs"])
    scope.move(f"{SITE}/docs", f"{SITE}/docs/")
    assert (f"{SITE}/docs/a" in scope, f"{SITE}/blog" in scope) == (True, False)


def test_binary_files():
    targets = [
        "/a.ZIP",
        "/b.tar.gz",
        "/node.js/",
        "/wiki/Node.js",
        "/wiki/File:A.png",
        "/view?f=a.png",
        "/a.pdf",
        "/zip",
    ]
    assert [target for target in targets if is_binary_file(SITE + target)] == targets[:2]


def test_logout_links():
    ending = ["/logout", "/a/Sign-Out.aspx", "/?action=logoff", "/users/sign_out", "/doLogout"]
    harmless = ["/blog/outside", "/catalog-out", "/design-office", "/sign-outdoor", "/blog/out"]
    assert [target for target in ending + harmless if action_reason(SITE + target, logged_in=True)] == ending


def test_credentials_stay_with_their_seed():
    credentials = Credentials(parse_options({"seed": "https://me:pw@a.test b.test", "headers": '{"X-Key": "k"}'}))
    assert set(credentials.headers_for("https://www.a.test/x")) == {"Authorization", "X-Key"}
    assert set(credentials.headers_for("https://b.test/")) == {"X-Key"}
    for url in ("http://a.test/", "https://a.test:444/", "https://sub.a.test/", "https://a.test.evil.test/"):
        assert credentials.headers_for(url) == {}
