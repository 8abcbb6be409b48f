"""Notice that a rule or the model has missed the page's text, and give a wider answer."""

from itertools import accumulate

from crawler.extract.article.cleanup import remove_landmarks
from crawler.extract.article.furniture import LONG_TEXT, remove_furniture
from crawler.extract.article.headlines import find_headlines
from crawler.extract.article.marks import POST_BODY
from crawler.extract.article.words import length_of, prose_length, squeeze
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS

# The content is in doubt if the page's prose is this many times as long. The model and a generator's mark can tell
# an article from long comments, so they get more room than a guess from the page's shape.
_MOST_TIMES, _MOST_TIMES_FOR_GUESS = 50, 4
_LEAST_PROSE = 60  # in characters: less is no better than a bare headline


def wider_content(
    content: Element, uncut: Element, classes: set[str], title: str, page_length: int, *, is_guess: bool
) -> Element | None:
    """The whole page less its furniture, if `content` holds too little of that. `uncut` is a copy of the body."""
    most_times, headline_length = _MOST_TIMES_FOR_GUESS if is_guess else _MOST_TIMES, _headline_length(content)
    enough = headline_length + page_length / most_times
    if any(length > enough for length in accumulate(map(len, map(squeeze, content.stripped_strings)))):
        return None  # Most pages end here, after their first few lines.
    length = length_of(content) - headline_length
    is_bare = not length and content.select_one("img") is None
    if not is_bare and content.matches(POST_BODY):  # The rest of the page is likely to be comments.
        return None
    least = _LEAST_PROSE if is_bare else max(LONG_TEXT, length * most_times)
    if prose_length(uncut) <= least:
        return None
    headline = find_headlines(uncut, title).own
    remove_landmarks(uncut, classes)
    remove_furniture(uncut, headline, is_all_text=is_bare)
    return uncut if prose_length(uncut) - _headline_length(uncut) > least else None


def _headline_length(content: Element) -> int:
    first = next(content.iter_elements(HEADING_TAGS), None)
    return length_of(first) if first else 0
