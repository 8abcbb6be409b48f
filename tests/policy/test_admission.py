import pytest

from crawler.config.options import parse_options
from crawler.core.media import is_binary_file
from crawler.policy.actions import action_reason
from crawler.policy.credentials import Credentials
from crawler.policy.scope import Scope
from crawler.policy.traps import Trap, pattern_of, repeats, without_token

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


def test_repeating_urls():
    growing = ["/a/a/a/a/", "/x/a/b/a/b/a/b/a/", "/?p=1&p=1&p=1&p=1", "/" + "/".join(map(str, range(30)))]
    sound = ["/2001/01/01/01/01", "/api/java.xml/javax/xml/xml.html", "/a/b/c/d/e/f/g/h/", "/?t=a&t=b&t=c&t=d"]
    assert [target for target in growing + sound if repeats(SITE + target)] == growing


def test_tokens():
    tokens = ["/a?s=9f86d081884c7d65", "/(S(lit3py55t21z5v55vlm25s55))/a", "/123e4567-e89b-12d3-a456-426614174000/"]
    words = ["/page10000", "/Inet4Address.html", "/2020/my-post-about-html5", "/caf%C3%A9%E2%82%AC", "/sha256sum"]
    assert [target for target in tokens + words if without_token(SITE + target)] == tokens
    assert without_token(f"{SITE}/a?id=1234567&sid=7") == (f"{SITE}/a?id=1234567&sid=*", "a.test sid=")


@pytest.mark.parametrize(
    ("referrer", "target", "trap"),
    [
        ("/", "/events/2024/05", Trap.DATE),
        ("/", "/cal?month=5&year=2024", Trap.DATE),
        ("/", "/2024/05/a-post", Trap.PLAIN),
        ("/p/20100", "/p/201001", Trap.PLAIN),
        ("/shop?red=1", "/shop?red=1&wool=1", Trap.FILTER),
        ("/shop?f=red", "/shop?f=red,wool", Trap.FILTER),
        ("/shop/red/wool", "/shop/wool", Trap.FILTER),
        ("/list?page=1", "/list?page=2", Trap.QUERY),
        ("/t?f=1&t=5&start=20", "/t?f=1&t=5&start=40", Trap.QUERY),
        ("/api?a=x&b=y&cursor=k7d", "/api?a=x&b=y&cursor=m2p", Trap.QUERY),
        ("/shop?a=0&b=0&c=0", "/shop?a=0&b=1&c=0", Trap.FILTER),
        ("/docs/guide/", "/docs/guide/intro", Trap.SUBPATH),
        ("/a/b/", "/a/b/a/", Trap.NESTED),
        ("/p/1", "/p/10", Trap.PLAIN),
    ],
)
def test_patterns(referrer, target, trap):
    assert pattern_of(SITE + target, SITE + referrer).trap is trap


@pytest.mark.parametrize(
    ("host", "other", "site"),
    [
        ("a.example.co.uk", "example.co.uk", "example.co.uk"),
        ("a.wiki.test", "b.wiki.test", "wiki.test"),
        ("oak.co.uk", "elm.co.uk", "oak.co.uk"),
        ("oak.github.io", "elm.github.io", "oak.github.io"),
        ("127.0.2.1", "127.1.2.1", "127.0.2.1"),
    ],
)
def test_hosts_share_a_budget_only_under_one_registered_domain(host, other, site):
    assert pattern_of(f"http://{host}/", f"http://{other}/").where.rstrip("/") == site
