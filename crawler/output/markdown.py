"""What the outputs know of Markdown's syntax: how to find blocks and links, and how to escape a text.

A full parser would cost more than the rest of the crawl. So this knows only what the extractor writes.
"""

import re
from collections.abc import Iterator
from html import unescape

from crawler.core.control_characters import without_controls

BULLET = r"(?:[-+*]|\d{1,9}[.)]) "
ITEM_MARKER = rf"(?:{BULLET} *|\[\^\w+\]: )"  # A footnote is laid out like an item.
BLOCK_START = rf"{ITEM_MARKER}|[>|]|```|~~~"
FENCE = r"`{3,}+(?![^\n]*`)|~{3,}+"
# A whole block of code. One that is never closed runs to the end.
FENCED = rf"(?P<fence>{FENCE})[^\n]*+(?:\n(?!(?P=fence)[`~]*+ *+$)[^\n]*+)*+(?:\n[^\n]*+)?"
LINK_TARGET = r"\]\((?:<[^<>\n]*+>|(?:\\.|[^()\\]|\([^()]*+\))*+)\)"

# Empty lines end a block, unless an indented line follows: that is more of a list's item.
_GAP = re.compile(rf"(?P<gap>\n(?:\n++(?![ \t])|(?={ITEM_MARKER}|```|~~~)))(?:{FENCED})?", re.MULTILINE)
_INLINE_MARKUP = re.compile(
    rf"\\([!-~])|!\[[^\[\]]*+{LINK_TARGET}|{LINK_TARGET}|</?(?:em|strong|su[bp]|del|br)>|[\[*`]"
)
_CODE = r"(?P<ticks>`++)(?:[^`]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)"
_CODE_OR_LINK = re.compile(
    rf"\\.|{_CODE}|!?\[(?P<words>(?:[^\[\]\\`]++|\\.|`[^`\n]*+`|\[(?:[^\[\]\\]|\\.)*+\])*+){LINK_TARGET}"
)
_WORDLESS_PICTURE = re.compile(rf"\n\n\[?!\[{LINK_TARGET}(?:{LINK_TARGET})?(?=\n\n|\Z)")
_NEEDS_ESCAPE = re.compile(r"[\\`*\[\]<$~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[>#]|(?<= )#(?=#*$)")
_WORD_WITH_URL = re.compile(r"(?<!\S)\S*?(?:://|www\.)\S*")
_URL = re.compile(r"(\(?)(https?://[^<>;]*[^<>.,:;!?)])([.,:;!?)]*)")


def blocks_of(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. An item of a list counts as a block."""
    borders = [0]
    for match in _GAP.finditer(f"\n{text}"):  # A fence at the very start needs a gap before it too.
        borders += [max(match.start() - 1, 0), match.end("gap") - 1]
        if match["fence"]:
            borders += [match.end() - 1] * 2
    for start, end in zip(borders[::2], [*borders[1::2], len(text)], strict=True):
        if text[start:end].strip():
            yield start + (text[start] == "\n"), end


def without_markup(line: str) -> str:
    return unescape(_INLINE_MARKUP.sub(lambda markup: markup[1] or "", line)).strip()


def without_targets(text: str) -> str:
    """A link leaves its words, and a picture its description."""

    def words(found: re.Match[str]) -> str:
        return found[0] if found["words"] is None else without_targets(found["words"])

    return _CODE_OR_LINK.sub(words, _WORDLESS_PICTURE.sub("", text))


def as_markdown(text: str) -> str:
    """A line that shows as this very text."""
    return _WORD_WITH_URL.sub(_with_whole_url, _escaped(text))


def as_link_name(text: str) -> str:
    """With no `]`, even an escaped one: the parser of llmstxt.org would fail on it."""
    return _escaped(text).replace("\\[", "&#91;").replace("\\]", "&#93;")


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", " ".join(without_controls(text).split()))


def _with_whole_url(word: re.Match[str]) -> str:
    """GitHub would show the escapes in a bare URL."""
    if "\\" not in word[0]:
        return word[0]
    if url := _URL.fullmatch(re.sub(r"\\(.)", r"\1", word[0])):
        return url.expand(r"\1<\2>\3")
    return word[0].replace("://", "\\://").replace("www.", "www\\.")
