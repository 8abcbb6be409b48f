import pytest

from crawler.extract.parsed import Parsed
from crawler.extract.views import is_other_view, rows_of_view
from tests.support.pages import prose

LIST = "http://a.test/list"


def rows(lines):
    return rows_of_view(LIST, "\n".join(lines), Parsed(is_html=True, links=[f"{LIST}?by={key}" for key in "abc"]))


@pytest.mark.parametrize(("lines", "sampled"), [(31, 31), (32, 32), (33, 32)])
def test_only_a_sample_of_the_rows_is_kept(lines, sampled):
    assert len(rows(prose(number, 1).ljust(20, "x") for number in range(lines))) == sampled


@pytest.mark.parametrize(("length", "found"), [(79, 1), (81, 2)])
def test_a_line_well_below_the_mean_length_is_no_row(length, found):
    assert len(rows(["a" * length, "b" * (200 - length)])) == found


@pytest.mark.parametrize(("target", "is_view"), [("/a/b/c/x/y", True), ("/a/b/x/y/z", False)])
def test_another_view_replaces_at_most_two_segments(target, is_view):
    assert is_other_view(f"http://a.test{target}", "http://a.test/a/b/c/d/e") is is_view
