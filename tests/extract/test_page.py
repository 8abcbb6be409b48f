import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.core.urls import web_url
from crawler.extract.links import resolve_links
from crawler.extract.page import parse_page
from crawler.extract.parsed import Parsed, Source, similarity
from tests.support.pages import prose
from tests.support.standards import cases

URL = "http://a.test/dir/page?q=1"


def parse(markup, url=URL, **source):
    return parse_page(Source(url, markup if isinstance(markup, bytes) else markup.encode(), **source))


def test_encodings_are_found_as_in_a_browser():
    def codec(label):
        return codecs.lookup(label).name

    wrong = [
        case["id"] for case in cases("encodings") if codec(parse(case["html"]).encoding) != codec(case["encoding"])
    ]
    assert wrong == []


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(["http:", "/", "?", "#", " ", "\t", "..", ".", "x", "\\", "\0"]), max_size=5).map("".join)
)
def test_the_link_cache_changes_no_result(href):
    for base in (URL, "http://a.test/dir/other"):
        assert resolve_links([href], base) == [url for url in [web_url(href, base)] if url]


def test_a_legacy_page_writes_queries_in_its_own_encoding():
    page = parse('<meta charset="windows-1251"><a href="/я?q=я">x</a>'.encode("cp1251"))
    assert page.links == ["http://a.test/%D1%8F?q=%FF"]


@pytest.mark.parametrize(
    ("directives", "noindex", "nofollow"),
    [
        ("NOINDEX,nofollow", True, True),
        ("none", True, True),
        ("index, max-image-preview: none", False, False),
        ("noimageindex nofollow", False, True),
    ],
)
def test_robots_directives(directives, noindex, nofollow):
    parsed = Parsed()
    parsed.obey(directives)
    assert (parsed.noindex, parsed.nofollow) == (noindex, nofollow)


@pytest.mark.parametrize("words", [80, 2_000, 30_000])
def test_signatures_tell_near_copies_from_other_texts(words):
    def signature(text):
        return parse(f"<main><p>{text}</p></main>").fingerprints.signature

    text = prose("one", words)
    assert similarity(signature(f"{text} Now 5 euros."), signature(f"{text} Now 6 euros.")) >= 0.8
    assert similarity(signature(text), signature(prose("two", words))) < 0.3


def test_gist_ignores_numbers_dates_and_echoes_of_the_url():
    def gist(text, url):
        return parse(f"<main><h1>{text}</h1></main>", url).fingerprints.gist

    first = gist("No events in Paris on Monday 3 May 2021", "http://a.test/paris")
    assert first == gist("No events in Rome on Friday 14 June 2030", "http://a.test/rome")
    assert first != gist("A concert in Rome on Friday 14 June 2030", "http://a.test/rome")


@pytest.mark.parametrize(
    ("title", "words", "error"),
    [
        ("Just a moment...", 10, "bot challenge"),
        ("Just a moment...", 400, None),
        ("Page not found", 10, "soft 404"),
        ("404 Not Found", 400, None),
        ("Item 404", 10, None),
        ("404 | Archive", 10, None),
    ],
)
def test_stand_in_pages_are_short(title, words, error):
    assert parse(f"<title>{title}</title><main><p>{prose(title, words)}</p></main>").error == error
