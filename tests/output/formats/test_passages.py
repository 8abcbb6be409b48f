"""Which passages may be a theme's sentences, and which blocks the terms of definitions."""

import pytest

from crawler.output.formats.cutting import is_term
from crawler.output.formats.passages import passages_of


@pytest.mark.parametrize(
    ("text", "is_sentence"), [("x" * 10 + ".", True), ("x" * 9 + ".", False), ("x" * 31, True), ("x" * 30, False)]
)
def test_a_short_line_is_a_label(text, is_sentence):
    [[passage]] = passages_of(text, is_markdown=True)

    assert passage.is_sentence == is_sentence


def test_a_long_line_is_no_term():
    assert (is_term("x" * 300), is_term("x" * 301)) == (True, False)
