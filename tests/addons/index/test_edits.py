"""Telling an edit from a change of extractor, which keeps other parts of the same page."""

import pytest

from crawler.addons.index.comparison import usual_growth
from crawler.addons.index.edits import is_edited
from crawler.extract.parsed import Source
from tests.support.pages import prose

BODY = [prose(1, 40), "It costs 19 euros in the shop.", prose(2, 40)]
ONLY_NOW = "The old extractor dropped this closing line."
STORED = "\n".join(["Share this", *BODY])


def page(lines, footer=""):
    paragraphs = "".join(f"<p>{line}</p>" for line in lines)
    return f"<meta charset=utf-8><nav>Share this</nav><h1>A headline</h1>{paragraphs}<footer>{footer}</footer>".encode()


def verdict(lines, footer=""):
    body = page([*lines, ONLY_NOW], footer)
    growth = len(body) - len(page([*BODY, ONLY_NOW]))
    return is_edited(Source("http://a.test/", body), STORED, "\n".join(["A headline", *lines, ONLY_NOW]), growth)


@pytest.mark.parametrize("footer", ["", "0.12 s", "x" * 36])
def test_an_untouched_article_is_not_edited(footer):
    assert not verdict(BODY, footer)


@pytest.mark.parametrize(
    "lines",
    [
        [BODY[0], "It costs 24 euros in the shop.", BODY[2]],
        [BODY[0], "It costs 19 euros in the new shop.", BODY[2]],
        [BODY[0], f"{BODY[1]} Sold out today.", BODY[2]],
        [*BODY, "We have moved to another town."],
        [*BODY, "本店已经搬到另一个城市"],
        [BODY[0], BODY[2]],
    ],
)
@pytest.mark.parametrize("footer", ["", prose("a comment", 50)])
def test_an_edit_is_found(lines, footer):
    assert verdict(lines, footer)


def test_new_text_is_an_edit_if_the_page_has_grown_by_its_letters():
    assert verdict(BODY, "x" * 37)


@pytest.mark.parametrize(("gap", "is_lost"), [(200, False), (201, True)])
def test_a_stored_line_may_stand_in_the_page_with_a_gap(gap, is_lost):
    assert is_edited(None, "Add one cup of flour", f"Add one cup {'x' * gap} of flour", 0) is is_lost


@pytest.mark.parametrize(("decoys", "is_lost"), [(49, False), (50, True)])
def test_a_stored_line_is_looked_for_at_fifty_places(decoys, is_lost):
    text = f"Add {'x' * 201} " * decoys + "Add some more flour"

    assert is_edited(None, "Add flour", text, 0) is is_lost


@pytest.mark.parametrize(("growths", "usual"), [([70, 70], 0), ([70, 70, 900], 70), ([70, 70, 0, 900], 0)])
def test_growth_that_most_of_three_pages_share_is_the_themes(growths, usual):
    assert usual_growth(growths) == usual
