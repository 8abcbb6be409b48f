"""Text in the form that SQLite's tokenizer needs, and back again.

The tokenizer splits at spaces and drops the accents of Latin letters. `to_searchable` extends both to other
scripts, for pages and queries alike. A change to it needs a new index format.
"""

import re
import unicodedata
from collections.abc import Iterable

TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
MATCH_START, MATCH_END = "\x02", "\x03"

# A name that opens a line of its own above its definition: `work_mem (integer)`, `--force`, `class Path(*parts)`.
DEFINED_TERM = re.compile(r"\n\n(?:class )?([-\w][-\w.]{1,80}+)(?:(?:=| ?[(<\[])[^\n]{0,200}+)?(?<![.:;])(?=\n\n)")

_BREAK = "\u200b"
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Each character is a token, and a word is found as a phrase.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_GREEK_AND_YO = "\u0386-\u03ce\u1f00-\u1fff\u0401\u0451"
# Soft hyphens and the vowel points of Hebrew and Arabic, at which the tokenizer would split a word.
_OPTIONAL = "\u00ad\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0670"
# Unicode has no decomposition for a stroke, so it is written as two accents that no language combines.
_STROKE = "\u0311\u0330"
_STROKED = dict(zip("łŁøØđĐħĦı", (letter + _STROKE for letter in "lLoOdDhHi"), strict=True))
_UNSPACED_RUN = rf"[{_UNSPACED}{_BREAK}]+|[^\W{_UNSPACED}]+"  # Slow to compile, and seldom needed.
# One set of characters leads, which `re` finds several times as fast as a choice of three.
_SPECIAL = re.compile(
    f"[{_UNSPACED}{_GREEK_AND_YO}{_OPTIONAL}{''.join(_STROKED)}]"
    f"(?:(?<=[{_UNSPACED}])(?P<unspaced>[{_UNSPACED}]*)|(?<=[{_GREEK_AND_YO}])(?P<greek>[{_GREEK_AND_YO}]*))?"
)


def to_searchable(text: str) -> str:
    for reserved in ("\0", MATCH_START, MATCH_END):
        text = text.replace(reserved, " ")
    # Line by line, since most lines need no work.
    return "\n".join(
        line if line.isascii() else _SPECIAL.sub(_respell, unicodedata.normalize("NFKC", line))
        for line in text.split("\n")
    )


def to_readable(text: str) -> str:
    for letter, spelling in _STROKED.items():
        text = text.replace(spelling, letter)
    return unicodedata.normalize("NFC", text.replace(_BREAK, ""))


def headings_of(searchable: str, headings: Iterable[str]) -> str:
    """A page's headings and the terms that it defines, one a line."""
    return "\n".join(dict.fromkeys([*map(to_searchable, headings), *DEFINED_TERM.findall(searchable)]))


def word_parts(term: str) -> list[str]:
    """In a script without spaces, a whole question is one term. Its likely words are its short runs of letters."""
    parts: list[str] = []
    for run in re.findall(_UNSPACED_RUN, term) if _BREAK in term else ():
        letters = [letter for letter in run if letter.isalnum()] if _BREAK in run else [run]
        length = 3 if letters and letters[0] < "\u1800" else 2  # Thai and its neighbours spell with more letters.
        parts += [_BREAK.join(letters[start : start + length]) for start in range(max(len(letters) - length, 0) + 1)]
    return [part for part in parts if part and f"{_BREAK}{part}{_BREAK}" != term]


def _respell(match: re.Match[str]) -> str:
    if match.lastgroup == "unspaced":
        return f"{_BREAK}{_BREAK.join(match[0])}{_BREAK}"
    if match.lastgroup == "greek":  # The tokenizer drops the common accents once they stand apart from their letter.
        return re.sub("[\u0313\u0314\u0342\u0345]", "", unicodedata.normalize("NFD", match[0]))
    return _STROKED.get(match[0], "")
