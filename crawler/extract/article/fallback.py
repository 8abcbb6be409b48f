"""Notice that a rule or the model has missed the page's text, and give a wider answer."""

from itertools import accumulate

from crawler.extract.article.cleanup import remove_landmarks
from crawler.extract.article.furniture import LONG_TEXT, remove_furniture
from crawler.extract.article.headlines import find_headlines
from crawler.extract.article.marks import POST_BODY
from crawler.extract.article.words import HEADINGS, length_of, prose_length, squeeze
from crawler.extract.html import Element

# How many times as long as the article a page's prose may be. The model and a generator's mark can tell an article
# from long comments and teasers. A rule that goes by the page's shape can't.
_MOST_TIMES, _MOST_TIMES_BY_SHAPE = 50, 4
_LEAST_PROSE = 60  # in characters: less is no better than a bare headline


def length_to_beat(content: Element, page_length: int, *, is_by_shape: bool) -> int | None:
    """How much prose a wider answer must have to replace `content`. None if the page cannot have that much."""
    times = _MOST_TIMES_BY_SHAPE if is_by_shape else _MOST_TIMES
    headline_length = _headline_length(content)
    # As a rule the first few lines are enough to tell.
    enough = headline_length + page_length / times
    if any(length > enough for length in accumulate(map(len, map(squeeze, content.stripped_strings)))):
        return None
    length = length_of(content) - headline_length
    if not length and content.select_one("img") is None:
        return _LEAST_PROSE
    # A post is whole, however many readers answer it.
    return None if content.matches(POST_BODY) else max(LONG_TEXT, length * times)


def wider_content(uncut: Element, classes: set[str], title: str, least: int) -> Element | None:
    """The whole page less its furniture, if that has more prose than `least`. `uncut` is a copy of the body."""
    if prose_length(uncut) <= least:
        return None
    headline = find_headlines(uncut, title).own
    remove_landmarks(uncut, classes)
    remove_furniture(uncut, headline, is_all_text=least == _LEAST_PROSE)
    return uncut if prose_length(uncut) - _headline_length(uncut) > least else None


def _headline_length(content: Element) -> int:
    first = next(content.iter_elements(HEADINGS), None)
    return length_of(first) if first else 0
