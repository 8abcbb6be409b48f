"""A WACZ's index has the keys that pywb's own code gives."""

import json
import random
import subprocess

import pytest

from crawler.addons.warc.lookup import body_as_query, lookup_key
from crawler.core.urls import web_url
from tests.addons.warc.pywb import in_pywb

KEYS_BY_PYWB = """
import io, json, sys
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer
for url, method, kind, text in json.load(sys.stdin):
    body = text.encode("latin-1")
    print(canonicalize(MethodQueryCanonicalizer(method, kind, len(body), io.BytesIO(body)).append_query(url)))
"""
HOSTS = ["http://a.test", "https://www2.b.a.test:8443", "http://127.0.0.1:81", "https://é.test.", "http://[::1]:81"]
PARTS = [*"//??&&==aB.-+,;:@~|^[]'é %", "%2F", "%3a", "%26", "%3D", "%23", "%25", "%2541", "%2e", "%20", "%FF", "%0A"]
SESSIONS = [f"PHPSESSID={'a1' * 16}", "cfid=1&cftoken=2", f"/(S({'x' * 24}))/a.aspx"]
FORM = '--b\r\nContent-Disposition: form-data; name="q"\r\n\r\ncaf\xc3\xa9 & tea\r\n--b--\r\n'
BODIES = [
    ("application/json", '{"a": [1, 2.0, 2.5, {"a": null, "b": true}], "q": "caf\\u00e9 #1 & 50%", "e": {}}'),
    ("application/json; charset=utf-8", json.dumps([{"query": "long " * 1000, "id": 1}])),
    ("application/json", "no JSON"),
    ("application/json", ""),
    ("text/plain;charset=UTF-8", '{"id": 7}'),
    ("text/plain", "words"),
    ("application/x-www-form-urlencoded", "b=caf%C3%A9+noir&a=%23top&c=%0A1"),
    ("application/x-www-form-urlencoded", "a=\xff"),
    ("multipart/form-data; boundary=b", FORM),
    ("application/graphql", "{ note(id: 7) }"),
    ("application/x-protobuf", "\x00\xff\xfe"),
]


@pytest.mark.slow
def test_keys_are_those_of_pywb(env):
    rng = random.Random(1)
    paths = ("".join(rng.choices(PARTS, k=rng.randrange(12))) for _ in range(2000))
    urls = [web_url(f"{rng.choice(HOSTS)}/{path}") for path in paths]
    urls += [
        f"http://a.test/{start}{session}{end}" for session in SESSIONS for start in ("", "?x=1&") for end in ("", "&z")
    ]
    urls += ["urn:dom:https://A.test/b%3Ac/?z=1&a", "urn:route:http://a.test/#/route"]
    cases = [(url, "GET", "", "") for url in urls] + [("http://a.test/api", "OPTIONS", "", "")]
    cases += [(url, "POST", *body) for url in ("http://a.test/api", "http://a.test/api/?v=2") for body in BODIES]

    pywb = subprocess.run(
        in_pywb("-c", KEYS_BY_PYWB), env=env, input=json.dumps(cases), capture_output=True, text=True, check=True
    )

    ours = [lookup_key(url, method, body_as_query(text.encode("latin-1"), kind)) for url, method, kind, text in cases]
    assert [row for row in zip(cases, ours, pywb.stdout.splitlines(), strict=True) if row[1] != row[2]] == []
