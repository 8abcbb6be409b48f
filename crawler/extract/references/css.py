"""The URLs of a stylesheet or a `style` attribute."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate
from typing import Any

from crawler.extract.html import decode_as
from crawler.extract.references.slots import Slots, splice
from crawler.extract.template import Role

# These patterns start with punctuation and look back for the name, since `re` finds that many times sooner.
_MAY_HAVE_URL = re.compile(r"[(@](?:(?<=url\()|(?<=image-set\()|(?<=@)import)", re.IGNORECASE)
# Also an escape that may spell a letter of one of these names. A `data:` URL names no file.
_SIGN_OF_URL = re.compile(
    r"""[(@\\](?:(?<=url\()(?!["']?data:)|(?<=src\()|(?<=image-set\()|(?<=@)import|(?<=\\)[0-7g-z-])""", re.IGNORECASE
)
_CHARSET = re.compile(r'@charset "([\w.:-]+)";')
_KEPT_BYTE = re.compile(r"[\udc80-\udcff]")
# The tokenizer says where a token starts, but not where it ends.
_EXTENT = {
    "string": re.compile(r"""(["'])(?:\\.|(?!\1).)*+\1?""", re.DOTALL),
    "url": re.compile(r"(?:\\.|[^)])*+\)?", re.DOTALL),
}
_TAKE_STRINGS = frozenset({"url", "src", "image-set", "-webkit-image-set"})
_NAMES_NO_FILE = frozenset({"namespace", "document", "-moz-document", "supports"})
_DEEPEST, _DEEPEST_BRACKETS = 100, 8

_TEXT = r"""[^][(){};"'/\\]++|\\.|/\*.*?\*/|/(?!\*)|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_BARE_URL = r"""(?<=(?<![\w#@-])[uU][rR][lL])\((?![ \t\n]*+["'])(?:[^)\\]++|\\.)*+\)"""


@cache
def _statement_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For a run of statements, and for one. A statement is a declaration, or a rule up to its brace.

    One that is broken, or has too deep brackets, is taken to run to the end of the sheet.
    """
    part = _TEXT
    for _ in range(_DEEPEST_BRACKETS):
        part = rf"{_TEXT}|{_BARE_URL}|\((?:{part}|;)*+\)|\[(?:{_TEXT})*+\]"
    statement = rf"(?:{part})*+[{{}};]"
    return re.compile(rf"(?:{statement})*+", re.DOTALL), re.compile(rf"{statement}|.*", re.DOTALL)


def mark_css(css: str, slots: Slots, form: int = 0) -> str:
    """Nothing changes but the URLs and the line ends."""
    if not _MAY_HAVE_URL.search(css):
        return css
    css = css.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")
    edits = []
    for start, token, role in _placed_references(css):
        href = _as_declared(token.value, css)
        mark = slots.mark(href, role, form)
        if mark != href and (extent := _EXTENT[token.type].match(css, start)):
            edits.append((start, extent.end(), f'"{mark}"' if token.type == "string" else f'url("{mark}")'))
    return splice(css, edits)


def _placed_references(css: str) -> Iterator[tuple[int, Any, Role]]:
    """Each with its offset. The tokenizer is slow, so it gets only the statements that may hold a URL."""
    import tinycss2

    (statements, statement), end = _statement_patterns(), 0
    while sign := _SIGN_OF_URL.search(css, end):
        start = before.end() if (before := statements.match(css, end, sign.start())) else end
        end = found.end() if (found := statement.match(css, start)) else len(css)
        text = css[start:end]
        line_starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=start))
        for token, role in _references(tinycss2.parse_component_value_list(text, skip_comments=True), 0):
            yield line_starts[token.source_line - 1] + token.source_column - 1, token, role


def _as_declared(href: str, css: str) -> str:
    """A sheet keeps the bytes that are not UTF-8. In a URL they mean what its `@charset` says."""
    if _KEPT_BYTE.search(href) and (declared := _CHARSET.match(css)):
        with suppress(LookupError):
            return decode_as(href.encode(errors="surrogateescape"), declared[1])
    return href


def _references(tokens: list[Any], depth: int, *, takes_strings: bool = False) -> Iterator[tuple[Any, Role]]:
    at_rule = None  # The rule whose prelude this is.
    for token in tokens if depth < _DEEPEST else ():
        if token.type == "at-keyword":
            at_rule = token.lower_value
        elif token.type == "{} block" or token == ";":
            at_rule = None
            yield from _references(getattr(token, "content", []), depth + 1)
        elif at_rule == "import" and token.type != "whitespace":
            yield from ((found, Role.STYLE) for found, _ in _references([token], depth + 1, takes_strings=True))
        elif at_rule in _NAMES_NO_FILE:
            continue
        elif token.type == "url" or (token.type == "string" and takes_strings):
            yield token, Role.MEDIA
        elif token.type == "function":
            yield from _references(token.arguments, depth + 1, takes_strings=token.lower_name in _TAKE_STRINGS)
