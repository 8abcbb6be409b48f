"""The order of a site's pages."""

from contextlib import closing

import pytest

from crawler.items import Article, Page
from crawler.output.formats.contents import Contents

SITE = "https://a.test/"


def page(path, links=(), *, text="Words.", words=1):
    article = Article(title=path, author=None, published=None, text=text, words=words)
    return Page(url=SITE + path, depth=len(path), fetched_at="", article=article, links=[SITE + each for each in links])


def order(*pages):
    with closing(Contents()) as contents:
        for each in pages:
            contents.add(each, is_shown=True)
        contents.arrange()
        return [entry.url.removeprefix(SITE) for entry in contents.entries()][1:]


@pytest.mark.parametrize(("links", "words", "is_contents"), [(8, 199, True), (8, 200, False), (7, 7, False)])
def test_a_table_of_contents_comes_before_the_other_links_of_its_page(links, words, is_contents):
    paths = [f"p{number}" for number in range(links)]
    text = "\n".join(f"- [Part]({SITE}{path})" for path in reversed(paths))

    found = order(page("", paths, text=text, words=words), *map(page, paths))

    assert found == (paths[::-1] if is_contents else paths)


@pytest.mark.parametrize(("others", "follows_menu"), [(1, True), (2, False)])
def test_a_menu_of_nearly_all_pages_holds_across_folders(others, follows_menu):
    menu = [f"{folder}/{number}" for number in range(9) for folder in "ab"]
    unlisted = [page(f"c/{number}") for number in range(others)]

    found = order(page("", menu), *(page(path, menu) for path in menu), *unlisted)

    assert found[: len(menu)] == (menu if follows_menu else sorted(menu))
