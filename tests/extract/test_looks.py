"""The limits of how far a link's surroundings are read. tests/policy/test_controls.py has what the looks decide."""

import pytest

from crawler.extract.decoding import parse_document
from crawler.extract.links import Links
from crawler.extract.looks import find_looks
from crawler.extract.parsed import Look


def look_of(target, markup):
    document = parse_document(markup.encode(), None, "utf-8")
    looks = find_looks(document, Links(document, "https://a.test/"))
    return looks.get(f"https://a.test{target}", Look.PLAIN)


@pytest.mark.parametrize(("between", "look"), [(3, Look.CONTROL), (4, Look.PLAIN)])
def test_a_bar_of_actions_reaches_four_levels_down(between, look):
    assert look_of("/x", f"<div class=actions>{'<div>' * between}<a href=/x>Tee</a>") is look


@pytest.mark.parametrize(("before", "look"), [(9, Look.CONTROL), (10, Look.PLAIN)])
def test_a_rows_title_is_among_its_first_links(before, look):
    rows = (f"<li>{'<a>Puu</a>' * before}<a href=/aihe/{n}>Aihe {n}</a> <a href=/x?n={n}>Tee</a>" for n in (7, 8))

    assert look_of("/x?n=7", "".join(rows)) is look


@pytest.mark.parametrize(("count", "look"), [(50, Look.PLAIN), (51, Look.CITED)])
def test_a_paragraphs_later_links_count_as_its_words(count, look):
    assert look_of("/0", "<p>Trees: " + " ".join(f"<a href=/{n}>tree {n};</a>" for n in range(count))) is look


@pytest.mark.parametrize(("text", "look"), [("Old oak tree", Look.SPELLED), ("Old oak", Look.PLAIN)])
def test_a_url_spells_a_title_of_three_words(text, look):
    assert look_of("/old-oak", f"<a href=/old-oak>{text}</a>") is look


@pytest.mark.parametrize(("width", "look"), [(48, Look.CONTROL), (49, Look.PLAIN)])
def test_a_small_picture_is_an_icon(width, look):
    assert look_of("/x", f"<a href=/x><img src=/oak.png width={width}></a>") is look
