"""Typed links: in a `Link` header by RFC 8288, and in a page's head alone."""

import pytest

from crawler.core.link_header import parse_link_header
from crawler.extract.page import parse_page
from crawler.extract.parsed import Source

URL = "http://site.test/page"
LINKS = '<link rel=canonical href="/c"><link rel=alternate hreflang=fr href="/fr">'
PIXEL = "<noscript><img src=/pixel></noscript><script></script>"


@pytest.mark.parametrize(
    ("value", "links"),
    [
        ('</a>; rel="original  Canonical"', [("/a", ["original", "canonical"])]),
        ("</a,b;c>;REL = next ,, </d> ; crossorigin; rel=prev;", [("/a,b;c", ["next"]), ("/d", ["prev"])]),
        ('</a>; title="1, </b>; rel=next \\"; rel=prev"; rel=up', [("/a", ["up"])]),
        ("</a>; rel=first; rel=next", [("/a", ["first"])]),
        ("</a>; x-rel=next; title*=UTF-8'de'n%c3%a4chste", [("/a", [])]),
        ('</a>; rel=next; anchor="#part", </b>; anchor="/other"; rel=next', []),
        ('</a>; rel=next; anchor="/page", <>; rel="canonical', [("/a", ["next"]), ("", ["canonical"])]),
        ("no link; rel=next, </a; rel=next, </b>; rel=next", [("/b", ["next"])]),
    ],
)
def test_the_grammar(value, links):
    assert [link[:2] for link in parse_link_header(value, URL)] == links


@pytest.mark.parametrize(
    ("head", "body", "counts"),
    [
        (LINKS, "", True),
        (f"<link rel=canonical>{LINKS}", "", True),
        (PIXEL + LINKS, "", True),
        (f"<template>{LINKS}</template>", "", False),
        ("", LINKS, False),
        ("", f"<div>{LINKS}</div>", False),
        (PIXEL, f"<p>Well said.</p>{LINKS}", False),
    ],
)
def test_only_the_head_names_a_canonical_and_translations(head, body, counts):
    parsed = parse_page(Source(URL, f"<html><head><title>A</title>{head}</head><body>{body}<p>Text".encode()))

    named = ("http://site.test/c", {"fr": "http://site.test/fr"})
    assert (parsed.canonical, parsed.hreflang) == (named if counts else (None, {}))
