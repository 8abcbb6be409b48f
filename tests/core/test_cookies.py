"""Cookies follow RFC 6265."""

import pickle
import sqlite3
import time
from contextlib import closing
from http.cookiejar import CookieJar as PythonJar
from types import SimpleNamespace
from urllib.request import Request as PythonRequest

import pytest
from scrapy import Request

from crawler.config.options import Options
from crawler.config.saved_login import read_saved_login
from crawler.core.cookie_jar import CookieJar
from crawler.core.cookies import merge_cookies, parse_set_cookie
from crawler.core.outcome import Outcome
from crawler.fetch.cookies import Cookies
from crawler.fetch.sessions import SessionFile
from crawler.frontier.backends.sqlite.migration import upgrade

NOW = 1_700_000_000  # 14 November 2023, 22:13:20
PAGE = "http://www.site.test/a/b"


def jar_of(lines, url=PAGE):
    jar = CookieJar()
    for line in lines:
        if cookie := parse_set_cookie(line.encode("latin-1"), url, NOW):
            jar.add(cookie, NOW)
    return jar


@pytest.mark.parametrize(
    ("lines", "sent"),
    [
        (
            ["a=1; Domain=", "b=2; Max-Age=3600.5", "c=3; Expires=soon", "d=4; Path", "e=5; Port=1"],
            "a=1; b=2; c=3; d=4; e=5",
        ),
        (
            [' a = "x y" ; Version=1', 'b={"k":1,"l":2}', "c==", "d=", "e=\xe9\xa0"],
            'a="x y"; b={"k":1,"l":2}; c==; d=; e=\xe9\xa0',
        ),
        (["path=1", "$a=2", "expires=3"], "path=1; $a=2; expires=3"),
        (["plain", "=1", "a=\x01"], ""),
        (["a=1", "b=2", "a=3"], "a=3; b=2"),
        (["a=1; Path=/", "a=2; Path=/a/b", "b=3; Path=/a/", "c=4; Path=/a/bc", "d=5; Path=/A"], "a=2; b=3; a=1"),
        (["a=1; Path=/other; Path=x", "b=2; Domain=other.test; Domain=.SITE.test; Domain="], "a=1; b=2"),
        (["a=1", "b=2", "c=3", "a=; Max-Age=0", "b=; max-age=-1", "c=; Expires=Thu, 01-Jan-70 00:00:00 GMT"], ""),
        (["a=1; Max-Age=9; Expires=Sun Nov  6 08:49:37 1994", "b=2; Expires=Sun Nov  6 08:49:37 1994"], "a=1"),
        (["a=1; Expires=14 Nov 2023 22:13:21 +0900", "b=2; Expires=14 Nov 2023 22:13:20"], "a=1"),
        (
            ["a=1; Expires=31 Feb 2001 00:00:00", "b=2; Expires=1 Jan 69 00:00:00", "c=3; Max-Age=" + "9" * 5000],
            "a=1; b=2; c=3",
        ),
        (["a=1; Secure", "b=2; secure=no", "c=3; HttpOnly; SameSite=Strict", "__Secure-d=4"], "c=3"),
        (["a=" + "x" * 4095, "b=" + "x" * 4096], "a=" + "x" * 4095),
    ],
)
def test_what_is_sent_back(lines, sent):
    assert jar_of(lines).header_for(PAGE, NOW) == sent.encode("latin-1")


@pytest.mark.parametrize(
    ("setter", "line", "asked", "is_sent"),
    [
        ("http://site.test/", "a=1", "http://site.test:8080/", True),
        ("http://site.test/", "a=1", "http://www.site.test/", False),
        ("http://site.test/", "a=1; Domain=site.test", "http://www.site.test/", True),
        ("http://site.test/", "a=1; Domain=site.test", "http://website.test/", False),
        ("http://site.test/", "a=1; Domain=www.site.test", "http://www.site.test/", False),
        ("http://site.test/", "a=1; Domain=test", "http://other.test/", False),
        ("http://one.co.uk/", "a=1; Domain=co.uk", "http://one.co.uk/", False),
        ("http://github.io/", "a=1; Domain=github.io", "http://github.io/", True),
        ("http://github.io/", "a=1; Domain=github.io", "http://me.github.io/", False),
        ("http://intranet/", "a=1; Domain=intranet", "http://intranet/", True),
        ("http://intranet/", "a=1", "http://intranet.local/", False),
        ("http://[::1]:81/", "a=1", "http://[::1]:81/", True),
        ("http://[::1]/", "a=1; Domain=[::1]", "http://[::1]/", True),
        ("http://[::1]/", "a=1", "http://[::2]/", False),
        ("http://127.0.0.1/", "a=1; Domain=0.0.1", "http://127.0.0.1/", False),
        ("http://site.test/a/b?c/d", "a=1", "http://site.test/a?x", True),
        ("http://site.test/a/b", "a=1", "http://site.test/ab", False),
        ("https://site.test/", "__Host-a=1; Secure; Path=/", "https://site.test/", True),
        ("https://site.test/", "__Host-a=1; Secure; Path=/; Domain=site.test", "https://site.test/", False),
        ("http://site.test/", "__Secure-a=1; Secure", "https://site.test/", False),
    ],
)
def test_where_a_cookie_goes(setter, line, asked, is_sent):
    assert bool(jar_of([line], setter).header_for(asked, NOW)) == is_sent


def test_a_cookie_expires_in_the_jar_and_in_its_copy():
    jar = CookieJar(jar_of(["a=1; Domain=site.test", "b=2; Max-Age=10", "c=3; Domain=site.test"]))

    assert [jar.header_for(PAGE, NOW + later) for later in (9, 10)] == [b"a=1; b=2; c=3", b"a=1; c=3"]


def test_max_age_counts_for_400_days_at_most():
    jar = jar_of(["a=1; Max-Age=999999999"])

    assert [jar.header_for(PAGE, NOW + days * 24 * 3600) for days in (399, 401)] == [b"a=1", b""]


def test_a_full_jar_keeps_the_first_cookies_and_the_last():
    names = [cookie.name for cookie in jar_of(f"{number}=1" for number in range(200))]

    assert names == [b"%d" % number for number in (*range(179), 199)]


def test_merging_keeps_bytes_and_cookies_of_one_name():
    assert merge_cookies("a=old; b=\xe9", "a=deep; a=root") == b"b=\xe9; a=deep; a=root"


def test_a_requests_own_cookies_are_read_as_scrapy_reads_them():
    cookies = Cookies(None, logs=False)
    given = [{"name": "b", "value": b"2", "secure": False}, {"name": "c", "value": 3, "domain": "other.test"}]
    cookies.send(Request("https://site.test/", cookies={"a": 0}))
    cookies.send(Request("https://site.test/", cookies=given))

    later = [Request(url) for url in ("https://www.site.test/", "http://site.test/", "https://other.test/")]
    for request in later:
        cookies.send(request)

    assert [request.headers.get("Cookie") for request in later] == [b"a=0; b=2", b"b=2", None]


@pytest.mark.parametrize(
    ("domain", "url"),
    [("::1", "http://[::1]/"), ("[::1]:81", "http://[::1]:81/"), ("localhost:81", "http://localhost:81/")],
)
def test_a_cookie_file_names_any_host(tmp_path, domain, url):
    (tmp_path / "cookies.txt").write_text(f"{domain}\tFALSE\t/\tFALSE\t0\ta\t1\n")

    assert CookieJar(read_saved_login(str(tmp_path / "cookies.txt")).cookies).header_for(url, NOW) == b"a=1"


@pytest.mark.parametrize("origin", ["http://localhost:81", "http://printer.local", "https://www.site.test"])
def test_a_login_that_pythons_jar_stored_goes_on(tmp_path, origin):
    headers = SimpleNamespace(get_all=lambda name, _: ["id=7; Max-Age=99"] if name == "Set-Cookie" else [])
    old = PythonJar().make_cookies(SimpleNamespace(info=lambda: headers), PythonRequest(f"{origin}/"))
    (tmp_path / "login").mkdir()
    (tmp_path / "login/session").write_bytes(pickle.dumps({"origins": {origin: True}, "cookies": {None: old}}))

    with closing(sqlite3.connect(tmp_path / "job.db")) as job:
        job.execute("CREATE TABLE notes (key, value)")
        upgrade(job)
        upgrade(job)  # As after a crash before the commit.
    SessionFile(tmp_path, Options(), Outcome(None)).note_login("http://other.test/")  # This writes it anew.

    jar = SessionFile(tmp_path, Options(), Outcome(None)).jars[None]
    assert jar.header_for(f"{origin}/", time.time()) == b"id=7"
