"""Whether a page was edited, when its stored text came from another extractor. It runs in the workers.

The two articles cannot be compared, as each extractor keeps other parts. So there are two rules:

- What was stored must still stand somewhere in the page.
- New text is an edit unless the page is too small to have gained it. The index keeps no bodies, so nothing else can
  show that a text was there before.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise

from crawler.addons.index.text import to_readable
from crawler.addons.index.volatile import stable_texts
from crawler.extract.decoding import parse_document
from crawler.extract.html import Document
from crawler.extract.parsed import Source

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"  # Thai, Lao, Chinese and Japanese, where each character counts as a word.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LONGEST_GAP = 200  # In characters: what an extractor may have left out between two words of a line.
_MOST_STARTS = 50
# Text that is new in one of these alone says more about the extractors than about the page.
_OFTEN_LEFT_OUT = "h1, h2, h3, h4, h5, h6, header, summary, figcaption, [hidden], [role=tab], [role=tabpanel], noscript"

Words = list[str]


def is_edited(source: Source | None, old_text: str, new_text: str, growth: int) -> bool:
    """Only HTML has a `source`. The page has grown by `growth` bytes."""
    old, new = _lines(to_readable(old_text)), _lines(new_text)
    article = "".join(map("".join, new))
    lost = [line for line in _lines_not_in(old, new) if "".join(line) not in article]
    gained = [line for line, size in _gains(old, new) if 0 < size <= growth]
    document = _document(source) if source and (lost or gained) else None
    page = _letters(document.text) if document and lost else ""
    if not all("".join(line) in page or _stands_in(line, article) or _stands_in(line, page) for line in lost):
        return True
    asides = " ".join(_letters(each.text) for each in document.select(_OFTEN_LEFT_OUT)) if document and gained else ""
    return any("".join(line) not in asides for line in gained)


def _document(source: Source) -> Document:
    document = parse_document(source.body, source.media_type, source.charset)
    for element in document.select("script, style"):
        element.decompose()
    return document


def _lines_not_in(lines: list[Words], others: list[Words]) -> list[Words]:
    known = set(map("".join, others))
    return [line for line in lines if "".join(line) not in known]


def _gains(old: list[Words], new: list[Words]) -> Iterator[tuple[Words, int]]:
    """Each new line, with the size in bytes of its new words: those that had neither of their neighbours before."""
    old_pairs = set(pairwise(word for line in old for word in line))
    old_pairs.update(pair for line in old for pair in (("", line[0]), (line[-1], "")))
    for line in _lines_not_in(new, old):
        is_old = [pair in old_pairs for pair in pairwise(["", *line, ""])]
        words = [word for word, sides in zip(line, pairwise(is_old), strict=True) if not any(sides)]
        yield line, len("".join(words).encode())


def _stands_in(line: Words, text: str) -> bool:
    """Whether the text has the line's words in order. Gaps are allowed: the old extractor may have left words out."""
    starts = (
        start for opening in ("".join(line[:3]), line[0]) for start in islice(_places(opening, text), _MOST_STARTS)
    )
    return any(_follow_on(line, text, start) for start in starts)


def _places(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _follow_on(words: Words, text: str, at: int) -> bool:
    for word in words:
        found = text.find(word, at, at + _LONGEST_GAP + len(word))
        if found < 0:
            return False
        at = found + len(word)
    return True


def _letters(text: str) -> str:
    return "".join(map("".join, _lines(text)))


def _lines(text: str) -> list[Words]:
    """Letters and digits alone, since extractors differ in spaces and signs."""
    plain = unicodedata.normalize("NFKC", stable_texts(text)[0])
    return [words for line in plain.splitlines() if (words := _WORD.findall(line))]
