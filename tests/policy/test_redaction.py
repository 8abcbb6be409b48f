"""Credentials are masked in every spelling, and ordinary text is left alone."""

import html
import json
from base64 import b64encode
from urllib.parse import quote, quote_plus

import pytest

from crawler.config.options import parse_options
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

    masked = redactor(f"http://ann:{quote(TOKEN, safe='')}@a.test/").mask(b"<p>ann: %s</p>" % echo)

    assert masked == b"<p>ann: %s</p>" % (b"X" * len(echo))


def test_what_the_user_gave_is_masked_but_not_their_preferences():
    cookies = "sid=4f7a; skin=vector-2022; n=1; logged_in=true; u=90817263abc"
    headers = {"Authorization": "Bearer abc.def-123", "Accept-Language": "en-GB,en;q=0.9", "Cookie": cookies}
    mask = redactor(headers=json.dumps(headers)).mask
    ordinary = b"Bearer en-GB,en;q=0.9 vector-2022 1 true #e4f7a0"

    assert mask(ordinary) == ordinary
    assert mask(b"?t=abc.def-123&s=4f7a&u=90817263abc") == b"?t=XXXXXXXXXXX&s=XXXX&u=XXXXXXXXXXX"


def test_a_sites_cookies_count_only_with_a_login_and_the_proxys_password_always():
    headers = [
        (b"Set-Cookie", b"id=a1b2c3d4e5; Path=/members"),
        (b"Proxy-Authorization", b"Basic " + b64encode(b"me:hunter22")),
    ]
    anonymous, member = redactor(), redactor()

    anonymous.learn(headers, logged_in=False)
    member.learn(headers, logged_in=True, request_body=b"user=ann&password=open+sesame")

    assert anonymous.mask(b"a1b2c3d4e5 hunter22") == b"a1b2c3d4e5 XXXXXXXX"
    assert member.mask(b"/members a1b2c3d4e5 ann open sesame") == b"/members XXXXXXXXXX ann XXXXXXXXXXX"
    assert member.mask_headers([*headers, (b"X-Seen", b"a1b2c3d4e5")]) == [(b"X-Seen", b"X" * 10)]
