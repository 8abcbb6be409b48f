import pytest

from crawler.extract.article.blocks import cut, keep_only
from crawler.extract.article.spans import Spans
from crawler.extract.article.vocabulary import Bags
from crawler.extract.html import parse

LOOSE_TEXT = "<div> One<br><a href=/>link</a> <i></i>more<p>Two</p> <img src=a.png>Three <b>and</b><br> last</div>"


def body_of(html):
    return parse(html).select_one("body")


def test_a_block_is_the_text_between_the_edges_of_boxes():
    blocks = cut(body_of(LOOSE_TEXT)).blocks

    assert [(block.text, block.link_length, block.inlines, block.pictures_before) for block in blocks] == [
        ("One link more", 4, 2, 0),
        ("Two", 0, 0, 0),
        ("Three and last", 0, 1, 1),
    ]


@pytest.mark.parametrize(
    ("keep", "left"),
    [
        ([False, True, True], "Two Three and last"),
        ([True, True, False], "Onelink moreTwo"),
        ([False, False, True], "Three and last"),
    ],
)
def test_loose_text_goes_without_its_neighbours(keep, left):
    body = body_of(LOOSE_TEXT)

    keep_only(cut(body), keep)

    assert body.text.strip() == left


def test_wrappers_share_a_span_and_empty_boxes_have_none():
    spans = Spans(cut(body_of("<div><div><p>a</p><hr><div><p>b</div></div></div><div></div>c<p>d")))

    assert (spans.start.tolist(), spans.end.tolist()) == ([0, 0, 0, 1, 3], [4, 2, 1, 2, 4])
    assert spans.parent.tolist() == [0, 0, 1, 1, 0]
    assert spans.of_block.tolist() == [2, 3, 0, 4]


@pytest.mark.parametrize(
    ("text", "same_words"), [("mainNav", "main nav"), ("HTML, css", "html css"), ("a/b", "a / b"), ("中文", "中 文")]
)
def test_words_part_at_capitals_signs_and_han(text, same_words):
    bags = Bags([text, same_words])

    first, second = bags.codes.reshape(2, -1).tolist()
    assert first == second
    assert bags.sizes.tolist() == [1 + len(same_words.split())] * 2


@pytest.mark.parametrize(
    ("cell", "target", "stays"),
    [("<h1>Ropes</h1>", "//friend.test/", False), ("<h1>Ropes</h1>", "big.png", True), ("Rope", "//shop.test/", True)],
)
def test_a_logo_before_the_text_goes_only_from_a_table_that_lays_out_the_page(cell, target, stays):
    body = body_of(f"<table><tr><td><a href={target}><img src=a.png></a><td>{cell}</table><p>Coil them.")

    keep_only(cut(body), [True, True])

    assert bool(body.select("img")) is stays
    assert len(body.select("td")) == 2
