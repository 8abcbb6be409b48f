"""An article's headline stands once."""

import pytest

from crawler.items import Article
from crawler.output.documents import with_headline, without_headline


@pytest.mark.parametrize(
    ("title", "text", "body"),
    [
        ("Tides & times", "## [Tides](https://a.test/a_(b)) &amp; *times*\n\nWords.", "Words."),
        ("→", "## →\n\nWords.", "Words."),
        ("Tides", "Tides\n\nWords.", None),
        ("→", "First words.\n\nMore.", None),
    ],
)
def test_only_a_heading_with_the_titles_words_is_the_headline(title, text, body):
    article = Article(title=title, author=None, published=None, text=text, words=1)

    assert without_headline(article) == (body or text)
    assert with_headline(article) == (f"{text}\n" if body else f"# {title}\n\n{text}\n")
