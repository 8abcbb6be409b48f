"""A section as the passages by which pages are compared: sentences, rows and lines of code."""

import re
from collections.abc import Iterator

import msgspec
from xxhash import xxh3_64_intdigest

from crawler.output.formats.cutting import is_term
from crawler.output.formats.sentences import ends_sentence, sentences_of
from crawler.output.markdown import BULLET, LINK_TARGET, blocks_of

_MARKS = rf"(?:[ >]|{BULLET})*+"  # Of the quotes and lists that a line stands in.
_MARKS_OF_LINE = re.compile(_MARKS)
# \0 stands where a passage was. A line of nothing else goes, and so does the empty line that set it off.
_EMPTIED_LINE = re.compile(rf"(?:\n[ >]*+(?=\n{_MARKS}\0[\0 ]*+\n[ >]*+$))?\n{_MARKS}\0[\0 ]*+$", re.MULTILINE)
_LOOSE_ENDS = re.compile(r"\A(?:\n[ >]*+(?=\n))*+\n|(?<![ \n])(?:\n[ >]*+| |\\(?=\n|\Z))++\Z")
_ITEM = re.compile(BULLET)
_CODE_OR_TABLE = re.compile(rf"\n{_MARKS}(?:```|~~~|\|)")
_WRAP = re.compile(rf"\n(?<!  \n)(?<![\\\n>]\n)[ >]*+(?!{BULLET}|\n)")
_LINE = re.compile(r"[^\n]+")
_MARKUP = "*_`\\[(|#;'\"‘’“”…–—"
_FOOTNOTE = rf"\[(?<![\s{re.escape(_MARKUP)}]\[)\^\w+\]"  # After a space or markup it may be a regular expression.
# What differs between two renderings of one text: links' targets, footnotes' marks, markup and typography.
# Each choice opens with a literal character, since `re` can then skip to the next.
_FORM = re.compile(
    rf"{LINK_TARGET}|{_FOOTNOTE}|</?(?:em|strong|del)>|{'|'.join(map(re.escape, _MARKUP))}|\]|\)"
    r"|!(?!=)|\.(?!\d)|,(?!\d)|:(?!(?<=\d:)\d)|-(?<=[\w-]-)(?!\d)|-(?!\w)"
)
_ONLY_FORM = re.compile(r"\w+: <?https?://\S+\s*$|```|~~~")  # A label with an address, or a fence.
_FENCE = re.compile(rf"{_MARKS}(?:```|~~~)")
_NUMBERING = re.compile(r"^(?:[A-Z]?[\d.]*[.)]|\d[\d.]*)\s")
_SHORTEST_SENTENCE, _LONGEST_LABEL = 10, 30


class Passage(msgspec.Struct, frozen=True, array_like=True, gc=False):
    key: int
    size: int  # Its characters, less spaces and markup.
    start: int
    end: int
    is_sentence: bool


def heading_key(heading: str) -> int:
    """A book on one page may number the headings that its chapters do not."""
    return _key(_words(_NUMBERING.sub("", heading)))


def passages_of(body: str, *, is_markdown: bool) -> list[list[Passage]]:
    """Those of each block."""
    return [list(_passages(body, start, end, is_markdown)) for start, end in blocks_of(body)]


def without(body: str, blocks: list[list[Passage]], unwanted: set[Passage]) -> str:
    """The body less those passages. A block that has lost all its words goes whole."""
    spans = list(blocks_of(body))
    text, last_end = "", 0
    for (start, end), passages in zip(spans, blocks, strict=True):
        dropped = [passage for passage in passages if passage in unwanted]
        if dropped and not any(passage.size for passage in set(passages) - unwanted):
            continue
        starts, ends = [start, *(each.end for each in dropped)], [*(each.start for each in dropped), end]
        rest = "\0".join(body[first:last] for first, last in zip(starts, ends, strict=True))
        gap = body[last_end:start] if text else body[: spans[0][0]]
        text += ("\n\n" if gap.strip() else gap) + (_closed_up(rest) if dropped else rest)
        last_end = end
    return text


def is_label(body: str, block: list[Passage]) -> bool:
    """Whether it only names what follows it."""
    return len(block) == 1 and is_term(body[block[0].start : block[0].end])


def _closed_up(block: str) -> str:
    """An item keeps its marker while it has anything below it."""
    block = _EMPTIED_LINE.sub("", block if _ITEM.match(block) else f"\n{block}")
    return _LOOSE_ENDS.sub("", block.replace("\0", ""))


def _passages(body: str, start: int, end: int, is_markdown: bool) -> Iterator[Passage]:
    block = body[start:end]
    is_prose = not _CODE_OR_TABLE.search(f"\n{block}")
    words_of = _words_of_code if _FENCE.match(block) else _words
    if is_prose and is_markdown and "\n" in block:
        block = _WRAP.sub(lambda wrap: " " * len(wrap[0]), block)
    for first, last in sentences_of(block) if is_prose else (line.span() for line in _LINE.finditer(block)):
        marks = _MARKS_OF_LINE.match(block, first, last)
        begin = marks.end() if marks else first
        if text := block[begin:last].strip():
            words = words_of(text)
            # In plain text, only its full stop tells a sentence from a row or a line of code.
            is_long = is_markdown and (len(words) > _LONGEST_LABEL or text.count(" ") > 2) and text[0] not in "`$#"
            is_sentence = is_prose and (is_long or (len(words) >= _SHORTEST_SENTENCE and ends_sentence(text)))
            stop = last - (block[last - 1] == "\n")
            yield Passage(_key(words), len(words), start + begin, start + stop, is_sentence)


def _words(text: str) -> str:
    return "" if _ONLY_FORM.match(text) else "".join(_FORM.sub("", text).split())


def _words_of_code(line: str) -> str:
    return "" if line.startswith(("```", "~~~")) else "".join(line.split())


def _key(words: str) -> int:
    return xxh3_64_intdigest(words.encode(errors="replace")) - 2**63  # SQLite's integers have a sign.
