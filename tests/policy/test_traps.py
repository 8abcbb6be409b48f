import pytest

from crawler.policy.traps import Trap, is_overgrown, pattern_of, repeats, without_token

SITE = "http://a.test"


def path_of_length(segments):
    return SITE + "".join(f"/s{number}" for number in range(segments))


@pytest.mark.parametrize(("rule", "most"), [(repeats, 24), (is_overgrown, 40)])
def test_a_path_may_have_so_many_segments(rule, most):
    assert [rule(path_of_length(count)) for count in (most, most + 1)] == [False, True]


@pytest.mark.parametrize(("rule", "most"), [(repeats, 2), (is_overgrown, 10)])
def test_a_path_may_repeat_so_many_segments(rule, most):
    urls = (path_of_length(count) + path_of_length(count).removeprefix(SITE) for count in (most, most + 1))

    assert list(map(rule, urls)) == [False, True]


@pytest.mark.parametrize(("segments", "trap"), [(7, Trap.PLAIN), (8, Trap.NESTED)])
def test_a_deep_path_that_goes_deeper_is_growing(segments, trap):
    assert pattern_of(path_of_length(segments), path_of_length(segments - 1)).trap is trap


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
