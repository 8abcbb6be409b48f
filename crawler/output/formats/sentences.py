"""Finds the best place to cut running text, in any script."""

import re
import unicodedata
from collections.abc import Iterator

from crawler.output.markdown import BLOCK_START, LINK_TARGET

_CLOSERS = r"""["'”’»)\]*」』）】]*+"""
_STOPS, _OTHER_STOPS, _THAI_AND_LAO = ".!?…", "。！？．।॥؟۔։።။។", r"\u0e00-\u0eff"
# From the best to the worst. Each match ends at the cut.
_SENTENCE_ENDS = re.compile(
    rf"[\n{_STOPS}{_OTHER_STOPS}{_THAI_AND_LAO}](?:(?<=\n)"  # `re` skips quickly to a set that leads.
    rf"|(?<=[{_STOPS}]){_CLOSERS}(?<!\b\w\.)(?<! [0-3]\d\.)"  # As in "am 12. Mai".
    r"(?<!\b(?:Mr|Ms|Dr|St|No|vs|cf)\.)(?<!\b(?:Mrs|Fig)\.) (?![a-z])"
    rf"|(?<=[{_OTHER_STOPS}])[{_OTHER_STOPS}]*+{_CLOSERS}"
    rf"|(?<=[{_THAI_AND_LAO}]) (?=[\u0e00-\u0e45\u0e81-\u0ec4]))"  # They end a sentence with a space.
)
_FULL_STOP = re.compile(rf"[.!?{_OTHER_STOPS}]{_CLOSERS}\Z")
_BREAKS = (_SENTENCE_ENDS, re.compile(r"[.!?] "), re.compile(r"[,;:] |[，、；：،؛]"), re.compile(r"[\s\u200b]"))
_BRACKETS = rf"\[(?:[^\[\]\\]++|\\.|\[[^\[\]]*+\])*+(?:{LINK_TARGET}|\])"
# An escape, a link, a picture, a code span, a formula or emphasis. Each choice opens with a literal, for speed.
_INLINE = re.compile(
    rf"\\.|&#?\w+;|{_BRACKETS}|!{_BRACKETS}|`(`*+)[^`]++`\1"
    r"|\$(\$?)(?! )[^$\n]++(?<! )\$\2|\*(\*?)(?! )[^*\n]++\*\3"
)
_OPENS_BLOCK = re.compile(rf" *(?:#{{1,6}} |{BLOCK_START})")
_JOINS_NEXT = frozenset("\\\u200dเแโใไເແໂໃໄ\u094d\u17d2")
_JOINS_PREVIOUS = frozenset("\u200dะาำๅๆະາຳ")
_LOOK_AHEAD = 600  # How far past a cut the end of a link or a code span is looked for.


def sentences_of(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. None ends inside a link, a code span or emphasis."""
    start, spans = 0, _INLINE.finditer(text)
    span = (0, 0)
    for match in _SENTENCE_ENDS.finditer(text):
        while span[1] <= match.end() < len(text):
            span = inline.span() if (inline := next(spans, None)) else (len(text), len(text))
        if not span[0] < match.end() < span[1]:
            yield start, match.end()
            start = match.end()
    if start < len(text):
        yield start, len(text)


def ends_sentence(text: str) -> bool:
    return _FULL_STOP.search(text[-12:]) is not None


def cut_at(text: str, start: int, length: int, *, is_code: bool = False) -> int:
    """The end of the best piece that begins at `start`, and has 1 to `length` characters."""
    end = start + length
    if end >= len(text):
        return len(text)
    spans = [] if is_code else [each.span() for each in _INLINE.finditer(text, start, end + _LOOK_AHEAD)]
    for pattern in _BREAKS[-1:] if is_code else _BREAKS:
        # Two more characters let the pattern see what follows.
        for place in reversed([each.end() for each in pattern.finditer(text, start + length // 8, end + 2)]):
            is_open = is_code or not _OPENS_BLOCK.match(text, place)
            if place <= end and is_open and not any(left < place < right for left, right in spans):
                return place
    for left, right in spans:
        if start < left < end < right:
            return left
    if (space := text.rfind(" ", start + length // 2, end)) > start:
        return space + 1
    return next((place for place in range(end, start, -1) if _parts_letters(text, place)), end)


def _parts_letters(text: str, place: int) -> bool:
    """False inside what a reader takes for one letter, such as a consonant with its vowel and tone."""
    before, after = text[place - 1], text[place]
    return not (before in _JOINS_NEXT or after in _JOINS_PREVIOUS or unicodedata.category(after) in {"Mn", "Mc", "Sk"})
