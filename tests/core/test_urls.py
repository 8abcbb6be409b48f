import random
import re

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.core.urls import host_of, hostname_of, identity, origin_of, path_of, refresh_target, resolve, web_url
from tests.support.standards import cases

PIECES = ["http://", "https://", "//", "/", "\\", "..", "a.test", "ü", "@", ":", ":80", "?", "#", "&", ";", " ", "%"]
hrefs = st.lists(st.sampled_from([*PIECES, "utm_source=x", "jsessionid=1", "[::1]"]), max_size=8).map("".join)


def test_links_resolve_by_the_whatwg_standard():
    def without_password(url):
        return url and re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)

    wrong = [c["id"] for c in cases("links") if resolve(c["href"], c["base"]) != without_password(c["expected"])]
    assert wrong == []


def test_links_that_look_plain_resolve_as_the_parser_would():
    chance = random.Random(0)
    origins = ["", "", "https://a.test", "http://-a.b-.test", "http://A.test", "http://a.test:80", "http://1.2.0x3"]
    origins += ["http://a.1", "http://xn--a.test", "http://a.xn--0", "http://a..test", "http://a.test.", "HTTP://a.b"]
    origins += ["..", "../..", "//a.test", "http://127.1:8", "https://a.test:99999", "ftp://a.test"]
    pieces = [*"////a?#", ".", "..", "%2e", "%2E", "%", "%zz", "é", *map(chr, range(8, 128))]
    weights = [20] * 12 + [1] * (len(pieces) - 12)

    def link():
        return chance.choice(origins) + chance.choice(["/", "/", ""]) + "".join(chance.choices(pieces, weights, k=4))

    for href, base in ((link(), link()) for _ in range(20_000)):
        if "@" not in href + base and ada_url.check_url(base):
            try:
                expected = ada_url.join_url(base, href)
            except ValueError:
                expected = None
            assert resolve(href, base) == expected, (href, base)


@settings(max_examples=500)
@given(hrefs)
def test_a_web_url_has_one_spelling_whose_parts_can_be_sliced(href):
    url = web_url(href, "https://www.base.test/a/b?c") or "http://a.test/"

    assert web_url(url) == url
    assert identity(identity(url)) == identity(url) == web_url(identity(url))
    assert url.partition("?")[0] == origin_of(url) + path_of(url)
    assert not {"@", "/"} & set(host_of(url))
    assert hostname_of(url) in origin_of(url)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/a?utm_source=x&id=1&fbclid=2", "/a?id=1"),
        ("/a?UTM_Medium=x", "/a"),
        ("/a;jsessionid=AB12?PHPSESSID=3", "/a"),
        ("/a?sid=12&ref=b&gclidx=1", "/a?sid=12&ref=b&gclidx=1"),
        ("/a?", "/a"),
    ],
)
def test_identity_drops_only_what_tracks(url, expected):
    assert identity(f"http://a.test{url}") == f"http://a.test{expected}"


def test_twins_share_a_host_and_ports_do_not():
    assert host_of("https://www.a.test/") == host_of("http://a.test/x") != host_of("http://a.test:81/")


@pytest.mark.parametrize(
    ("directive", "target"), [("0; url=/a", "/a"), ("5,URL = '/a b'", "/a b"), ("0;/a", "/a"), ("30", None)]
)
def test_refresh_target(directive, target):
    assert refresh_target(directive) == target
