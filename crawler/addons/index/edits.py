"""Whether a page was edited, when its stored text came from another extractor. It runs in the workers.

The two articles cannot be compared, as each extractor keeps other parts. But what was stored must still stand
somewhere in the page, and text that was really added must have made the page longer.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise

from crawler.addons.index.steady import steady
from crawler.addons.index.text import to_readable
from crawler.extract.decoding import parse_document
from crawler.extract.parsed import Source

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_LONGEST_GAP = 200  # In characters: what an extractor may have left out between two words of a line.
_MOST_STARTS = 50
_SENTENCE = 30  # In bytes.
_LEAST_GROWTH = 4


def is_edited(source: Source | None, old_text: str, new_text: str, growth: int, slack: int) -> bool:
    """The page has grown by `growth` bytes, of which `slack` may be in its menus. Only HTML has a `source`."""
    old, new = _lines(to_readable(old_text)), _lines(new_text)
    return _has_gained(old, new, growth, slack) or _has_lost(old, new, source)


def _has_lost(old: list[list[str]], new: list[list[str]], source: Source | None) -> bool:
    new_lines = list(map("".join, new))
    kept, article = set(new_lines), "".join(new_lines)
    missing = [line for line in old if "".join(line) not in kept and not _stands_in(line, article)]
    if not (missing and source):
        return bool(missing)
    document = parse_document(source.body, source.media_type, source.charset)
    for element in document.select("script, style"):
        element.decompose()
    page = "".join(map("".join, _lines(document.text)))
    return not all(_stands_in(line, page) for line in missing)


def _has_gained(old: list[list[str]], new: list[list[str]], growth: int, slack: int) -> bool:
    if growth < _LEAST_GROWTH:
        return False
    old_words = [word for line in old for word in line]
    pairs, lines = set(pairwise(old_words)), set(map("".join, old))
    gains = [gain for line in new if "".join(line) not in lines and (gain := _new_bytes(line, pairs))]
    if not gains:
        return False
    is_sure = min(gains) <= growth - slack
    return is_sure or (max(gains) >= _SENTENCE and sum(gains) <= growth)


def _new_bytes(line: list[str], old_pairs: set[tuple[str, str]]) -> int:
    """The length of the words that stood beside neither of their neighbours before."""
    is_old = [False, *(pair in old_pairs for pair in pairwise(line)), False]
    return sum(len(word.encode()) for word, sides in zip(line, pairwise(is_old), strict=True) if not any(sides))


def _stands_in(line: list[str], text: str) -> bool:
    if "".join(line) in text:
        return True
    starts = (
        start for opening in ("".join(line[:3]), line[0]) for start in islice(_places(opening, text), _MOST_STARTS)
    )
    return any(_follow_on(line, text, start) for start in starts)


def _places(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _follow_on(words: list[str], text: str, at: int) -> bool:
    for word in words:
        found = text.find(word, at, at + _LONGEST_GAP + len(word))
        if found < 0:
            return False
        at = found + len(word)
    return True


def _lines(text: str) -> list[list[str]]:
    """Letters and digits alone, since extractors differ in spaces and signs."""
    plain = unicodedata.normalize("NFKC", steady(text))
    return [words for line in plain.splitlines() if (words := _WORD.findall(line))]
