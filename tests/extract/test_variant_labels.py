import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from tests.support.pages import html

SITE = "http://a.test"


def labels(target, links):
    footer = "".join(f'<a href="{href}">{words}</a>' for href, words in links.items())
    found = parse_page(Source(SITE + target, html("Oak", footer=footer).encode())).variant_labels
    return {url.removeprefix(SITE): label for url, label in found.items()}


@pytest.mark.parametrize("page", ["/blog/oak/", "/blog/oak.html", "/show?name=oak"])
def test_links_about_the_page_are_told_apart_by_their_words(page):
    found = labels(page, {"/talk/oak#top": "Notes", "/oak-print": "Print", "/x?of=oak": " print", "/oaks": "Oaks"})

    assert list(found) == ["/talk/oak", "/oak-print", "/x?of=oak"]
    assert found["/talk/oak"] != found["/oak-print"] == found["/x?of=oak"]


@pytest.mark.parametrize(("links", "found"), [(16, 16), (17, 0)])
def test_the_many_pages_of_a_folder_are_no_variants(links, found):
    assert len(labels("/oak/", {f"leaf-{number}": "Leaf" for number in range(links)})) == found
