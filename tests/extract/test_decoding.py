import pytest

from crawler.extract.decoding import XHTML, parse_document


@pytest.mark.parametrize("tag", [b"<br/>", b"<BR/>"])
def test_a_self_closed_line_break_is_one_break(tag):
    assert len(parse_document(b"<p>One%stwo</p>" % tag, XHTML, None).select("br")) == 1
