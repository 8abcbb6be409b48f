import pytest

from crawler.policy.shapes import Waste
from crawler.policy.traps import is_overgrown, wide_shape_of, without_token

SITE = "http://a.test"


def repeats(url):
    return wide_shape_of(url, f"{SITE}/").waste is Waste.REPEATS


def path_of_length(segments):
    return SITE + "".join(f"/s{number}" for number in range(segments))


@pytest.mark.parametrize(("rule", "most"), [(repeats, 24), (is_overgrown, 40)])
def test_a_path_may_have_so_many_segments(rule, most):
    assert [rule(path_of_length(count)) for count in (most, most + 1)] == [False, True]


@pytest.mark.parametrize(("rule", "most"), [(repeats, 2), (is_overgrown, 10)])
def test_a_path_may_repeat_so_many_segments(rule, most):
    urls = (path_of_length(count) + path_of_length(count).removeprefix(SITE) for count in (most, most + 1))

    assert list(map(rule, urls)) == [False, True]


@pytest.mark.parametrize(("segments", "waste"), [(7, Waste.PAGES), (8, Waste.GROWTH)])
def test_a_deep_path_that_goes_deeper_is_growing(segments, waste):
    assert wide_shape_of(path_of_length(segments), path_of_length(segments - 1)).waste is waste


def test_repeating_urls():
    growing = ["/a/a/a/a/", "/x/a/b/a/b/a/b/a/", "/?p=1&p=1&p=1&p=1", "/" + "/".join(map(str, range(30)))]
    sound = ["/2001/01/01/01/01", "/api/java.xml/javax/xml/xml.html", "/a/b/c/d/e/f/g/h/", "/?t=a&t=b&t=c&t=d"]
    assert [target for target in growing + sound if repeats(SITE + target)] == growing


def test_tokens():
    tokens = ["/a?s=9f86d081884c7d65", "/(S(lit3py55t21z5v55vlm25s55))/a", "/123e4567-e89b-12d3-a456-426614174000/"]
    words = ["/page10000", "/Inet4Address.html", "/2020/my-post-about-html5", "/caf%C3%A9%E2%82%AC", "/sha256sum"]
    assert [target for target in tokens + words if without_token(SITE + target)] == tokens
    assert without_token(f"{SITE}/a?id=1234567&sid=7") == (f"{SITE}/a?id=1234567&sid=*", "a.test sid=")
    assert [without_token(f"{SITE}/a?v={v}&p=oak") for v in (12345, 123456)] == [
        None,
        (f"{SITE}/a?v=*&p=oak", "a.test v="),
    ]


@pytest.mark.parametrize(
    ("referrer", "target", "waste"),
    [
        ("/", "/events/2024/05", Waste.DATES),
        ("/", "/cal?month=5&year=2024", Waste.DATES),
        ("/", "/2024/05/a-post", Waste.PAGES),
        ("/p/20100", "/p/201001", Waste.PAGES),
        ("/shop?red=1", "/shop?red=1&wool=1", Waste.VIEWS),
        ("/shop?f=red", "/shop?f=red,wool", Waste.VIEWS),
        ("/shop/red/wool", "/shop/wool", Waste.VIEWS),
        ("/list?page=1", "/list?page=2", Waste.PAGES),
        ("/t?f=1&t=5&start=20", "/t?f=1&t=5&start=40", Waste.PAGES),
        ("/api?a=x&b=y&cursor=k7d", "/api?a=x&b=y&cursor=m2p", Waste.PAGES),
        ("/shop?a=0&b=0&c=0", "/shop?a=0&b=1&c=0", Waste.VIEWS),
        ("/docs/guide/", "/docs/guide/intro", Waste.PAGES),
        ("/a/b/", "/a/b/a/", Waste.GROWTH),
        ("/p/1", "/p/10", Waste.PAGES),
    ],
)
def test_the_waste_that_a_spelling_suggests(referrer, target, waste):
    assert wide_shape_of(SITE + target, SITE + referrer).waste is waste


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
    assert wide_shape_of(f"http://{host}/", f"http://{other}/").site == site


@pytest.mark.parametrize(
    ("referrer", "target", "name"),
    [
        ("/events/2024/04", "/events/2024/05", "dates under a.test/events"),
        ("/2024/12", "/2025/01", "dates under a.test/#"),
        ("/oak/", "/elm/", "pages under a.test/"),
        ("/w.cgi?p=1&book=a", "/w.cgi?p=2&book=a", "pages under a.test/w.cgi…?book&p"),
    ],
)
def test_a_wide_shape_takes_in_the_section_that_a_link_stays_in(referrer, target, name):
    assert str(wide_shape_of(SITE + target, SITE + referrer)) == name
