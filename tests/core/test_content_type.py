import pytest

from crawler.core.content_type import content_type


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        # The examples of the Fetch standard.
        (["text/plain;charset=gbk, text/html"], "text/html"),
        (["text/html;charset=gbk;a=b, text/html;x=y"], "text/html; x=y; charset=gbk"),
        (["text/html;charset=gbk;a=b", "text/html;x=y"], "text/html; x=y; charset=gbk"),
        (["text/html;charset=gbk", "x/x", "text/html;x=y"], "text/html; x=y"),
        (["text/html", "cannot-parse"], "text/html"),
        (["text/html", "*/*"], "text/html"),
        (["text/html", ""], "text/html"),
        (["Text/HTML;charset=UTF-8"], "Text/HTML;charset=UTF-8"),
        (['text/html; title="a, image/png"; charset=x; charset=y'], 'text/html; title="a, image/png"; charset=x'),
        (["text/html charset=utf-8"], "text/html"),
        (["html"], None),
        (["Content-Type: text/html"], None),
        (["*/*"], None),
    ],
)
def test_content_type(lines, expected):
    assert content_type([line.encode() for line in lines]) == (expected and expected.encode())
