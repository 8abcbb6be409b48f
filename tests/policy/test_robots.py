from urllib.parse import quote

import pytest

from crawler.core.compat import first_matching_rule
from crawler.core.reasons import Skip
from crawler.extract.parsed import Parsed
from crawler.policy.robots import MAX_BYTES, Robots, directives_for, product_token
from tests.support.standards import cases

# The suite predates RFC 9309, which decides these the other way; its README says how.
AGAINST_THE_RFC = {
    "stress/860237/0.9",
    "correctness/non-ascii-paths/1.1",
    "correctness/non-ascii-paths/2.1",
    "correctness/non-ascii-paths/3.0",
}


def refusal(text, path, status=200, agent="site-crawler"):
    return Robots(status, text.encode(), "http://a.test/robots.txt", agent).refusal(f"http://a.test{path}")


def test_public_cases():
    def allows(case):
        return Robots(200, case["robots"], case["url"], product_token(case["agent"])).refusal(case["url"]) is None

    standard = [case for case in cases("robots") if case["kind"] == "standard"]
    assert {case["id"] for case in standard if allows(case) != case["allowed"]} == AGAINST_THE_RFC


@pytest.mark.parametrize(
    ("name", "binds_us"),
    [("site-crawler", True), ("Site-Crawler/2.0", True), ("site", False), ("crawler", False), ("us", False)],
)
def test_a_group_binds_only_its_whole_token(name, binds_us):
    assert (refusal(f"User-agent: {name}\nDisallow: /", "/a") is Skip.ROBOTS) == binds_us


@pytest.mark.parametrize(
    ("status", "expected"),
    [(200, Skip.ROBOTS), (403, None), (404, None), (429, Skip.ROBOTS_UNAVAILABLE), (503, Skip.ROBOTS_UNAVAILABLE)],
)
def test_the_status_decides_whether_the_body_counts(status, expected):
    assert refusal("User-agent: *\nDisallow: /", "/a", status) is expected


def test_the_size_limit_cuts_between_rules():
    head = "User-agent: *\nDisallow: /a\n"
    padding = "#" * (MAX_BYTES - len(head) - len("\nDisallow: /"))
    text = f"{head}{padding}\nDisallow: /b\n"
    assert [refusal(text, path) for path in ("/a", "/b", "/c")] == [Skip.ROBOTS, None, None]


@pytest.mark.parametrize("user_agent", ["MyBot", "MyBot/1.0 (+https://a.test)", "Mozilla/5.0 (compatible; MyBot/1)"])
def test_product_token(user_agent):
    assert product_token(user_agent) == "mybot"


@pytest.mark.parametrize(
    ("encoding", "named", "other"),
    [("cp1251", "поиск", "книги"), ("latin-1", "é", "è"), ("shift_jis", "検索", "商品"), ("gbk", "搜索", "新闻")],
)
def test_a_legacy_encoding_blocks_what_it_names_and_no_more(encoding, named, other):
    body = f"# {other}\nUser-agent: *\nDisallow: /{named}\n".encode(encoding)
    robots = Robots(200, body, "http://a.test/robots.txt", "site-crawler")
    urls = [f"http://a.test/{quote(path, encoding=encoding)}" for path in (named, named + other, other, "about")]

    assert [robots.refusal(url) for url in urls] == [Skip.ROBOTS, Skip.ROBOTS, None, None]
    assert robots.deciding_rule(urls[0], first_matching_rule) == f"Disallow: /{quote(named, encoding=encoding)}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    body = "\ufeffUser-agent: *\r\nDisallow: /é\r\nSitemap: /é.xml".encode(encoding)
    robots = Robots(200, body, "http://a.test/robots.txt", "site-crawler")

    assert [robots.refusal(f"http://a.test/{path}") for path in ("%C3%A9", "a")] == [Skip.ROBOTS, None]
    assert robots.sitemaps == ["http://a.test/%C3%A9.xml"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("googlebot: nofollow, site-crawler: noindex", (True, False)),
        ("Site-Crawler: noarchive, nofollow, otherbot: noindex, none", (False, True)),
        ("noindex, bingbot: nofollow", (True, False)),
        ("unavailable_after: Friday, 25 Jun 2010 15:00:00 GMT, max-image-preview: none, nofollow", (False, True)),
    ],
)
def test_each_part_of_a_robots_header_binds_the_agent_that_it_names(header, expected):
    parsed = Parsed()
    parsed.obey(directives_for("site-crawler", header))
    assert (parsed.noindex, parsed.nofollow) == expected
