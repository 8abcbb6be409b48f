"""Credentials are masked in every spelling, and ordinary text is left alone."""

import html
import json
import re
from base64 import b64encode
from urllib.parse import quote, quote_plus

import pytest

from crawler.addons.render.failed_data import DataRequest
from crawler.addons.render.renderer import Result
from crawler.config.options import parse_options
from crawler.config.saved_login import SavedLogin
from crawler.policy.credentials import Credentials

TOKEN = "k9/Zq+7 w&é<Lm=="


def redactor(seed="http://a.test/", **arguments):
    return Credentials(parse_options({"seed": seed, **arguments})).redactor


@pytest.mark.parametrize(
    "spell",
    [str, quote, quote_plus, html.escape, lambda text: quote(quote(text)), lambda text: json.dumps(text)[1:-1]],
)
def test_a_password_is_masked_however_it_is_escaped(spell):
    echo = spell(TOKEN).encode()

    masked = redactor(f"http://ann:{quote(TOKEN, safe='')}@a.test/").blank(b"<p>ann: %s</p>" % echo)

    assert masked == b"<p>ann: %s</p>" % (b"X" * len(echo))


def test_what_the_user_gave_is_masked_but_not_their_preferences():
    cookies = "sid=4f7a; skin=vector-2022; n=1; logged_in=true; u=90817263abc"
    headers = {"Authorization": "Bearer abc.def-123", "Accept-Language": "en-GB,en;q=0.9", "Cookie": cookies}
    blank = redactor(headers=json.dumps(headers)).blank
    ordinary = b"Bearer en-GB,en;q=0.9 vector-2022 1 true #e4f7a0"

    assert blank(ordinary) == ordinary
    assert blank(b"?t=abc.def-123&s=4f7a&u=90817263abc") == b"?t=XXXXXXXXXXX&s=XXXX&u=XXXXXXXXXXX"


def test_a_sites_cookies_count_only_with_a_login_and_the_proxys_password_always():
    headers = [
        (b"Set-Cookie", b"id=a1b2c3d4e5; Path=/members"),
        (b"Proxy-Authorization", b"Basic " + b64encode(b"me:hunter22")),
    ]
    anonymous, member = redactor(), redactor()

    anonymous.learn(headers, logged_in=False)
    member.learn(headers, logged_in=True, request_body=b"user=ann&password=open+sesame")

    assert anonymous.blank(b"a1b2c3d4e5 hunter22") == b"a1b2c3d4e5 XXXXXXXX"
    assert member.blank(b"/members a1b2c3d4e5 ann open sesame") == b"/members XXXXXXXXXX ann XXXXXXXXXXX"
    assert member.blank_headers([*headers, (b"X-Seen", b"a1b2c3d4e5")]) == [(b"X-Seen", b"X" * 10)]


@pytest.mark.parametrize(
    ("cookie", "in_text", "in_link"),
    [
        ("sid=abcdefghijklmnop", True, True),
        ("sid=abcdefghijklmno", False, True),
        ("sid=abc12345", True, True),
        ("sid=abc1234", False, False),
        ("t=0123456789abcdef", True, True),
        ("t=0123456789abcde", False, False),
        ("t=01234567-89ab-cdef", False, True),
        ("last=introduction-to-trees", False, False),
        ("login_next=/members/introduction", False, False),
    ],
)
def test_only_what_can_be_no_ordinary_word_is_taken_out_of_a_page(cookie, in_text, in_link):
    hide, value = redactor(headers=json.dumps({"Cookie": cookie})).hide_text, cookie.partition("=")[2]

    assert (value not in hide(f"See {value}."), value not in hide(f'<a href="/?k={value}">')) == (in_text, in_link)


def test_a_placeholder_stands_for_the_latest_token_of_its_own_host():
    member = redactor()
    pages = []
    for host, token in [("a.test", "old/0123456789"), ("b.test", "b/0123456789ab"), ("a.test", "new/0123456789a")]:
        member.learn([(b"Cookie", f"sid={token}x1".encode())], logged_in=True, host=host)
        pages.append(member.hide_text(f"/?k={quote(token, safe='')}x1"))

    [link] = set(pages)
    assert member.reveal_url(f"http://a.test{link}") == "http://a.test/?k=new%2F0123456789ax1"
    assert member.reveal_url(f"http://c.test{link}") == f"http://c.test{link}"


def test_the_id_of_the_last_page_and_a_part_of_the_seeds_path_stay():
    member = redactor("http://a.test/w/0123456789abcdef/", headers='{"Cookie": "w=0123456789abcdef"}')
    member.learn([(b"Set-Cookie", b"seen=fedcba9876543210")], logged_in=True)

    assert member.hide_text("/w/0123456789abcdef/fedcba9876543210") == "/w/0123456789abcdef/fedcba9876543210"


def test_stored_tokens_are_found_among_an_applications_data():
    member = redactor()
    state = {"auth": json.dumps({"accessToken": "a1b2c3d4e5f6"}), "notes": [{"id": "0123456789abcdef"}]}
    member.learn_saved(SavedLogin(storage={"http://a.test": {"root": json.dumps(state), "page": "getting-started"}}))

    token, *rest = member.hide_text("a1b2c3d4e5f6 0123456789abcdef getting-started").split()

    assert (token[:6], rest) == ("MASKED", ["0123456789abcdef", "getting-started"])


def test_a_binary_file_keeps_its_length():
    hide = redactor(headers='{"X-Api-Key": "a1b2c3d4e5"}').hide

    assert hide(b"%PDF-1.7 a1b2c3d4e5") == b"%PDF-1.7 XXXXXXXXXX"


@pytest.mark.parametrize(("cookie", "kept"), [("sid", 4), ("token{n}", 64)])
def test_only_the_latest_cookies_are_looked_for(cookie, kept):
    member, values = redactor(), [f"value{n:03}" for n in range(200)]
    for n, value in enumerate(values):
        member.learn([(b"Set-Cookie", f"{cookie.format(n=n)}={value}".encode())], logged_in=True)

    assert [value for value in values if member.hide_text(value) != value] == values[-kept:]


def test_an_archive_loses_a_named_token_from_four_characters():
    blank = redactor(headers='{"Cookie": "sid=4f7a; token=9c2"}').blank

    assert blank(b"4f7a 9c2") == b"XXXX 9c2"


def test_a_rendered_page_is_masked_with_its_scripts_requests():
    url = "http://a.test/?k=a1b2c3d4e5"
    result = Result(url, f"<a href={url}>", url, data=[DataRequest(url, b"", None, url)])

    hidden = redactor(headers='{"X-Api-Key": "a1b2c3d4e5"}').hide_in_result(result)

    assert re.sub(r"MASKED\w{8}", "TOKEN", repr(hidden)) == repr(result).replace("a1b2c3d4e5", "TOKEN")
