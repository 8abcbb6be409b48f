"""The URLs of a stylesheet or a `style` attribute."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

from crawler.extract.html import decode_as
from crawler.extract.references.slots import Slots, splice
from crawler.extract.template import Role

_MAY_HAVE_URL = re.compile(r"url\(|@import|image-set\(", re.IGNORECASE)
_CHARSET = re.compile(r'@charset "([\w.:-]+)";')
_KEPT_BYTE = re.compile(r"[\udc80-\udcff]")
_NEWLINE = re.compile(r"\r\n?|\f")
# The tokenizer says where a token starts, but not where it ends.
_EXTENT = {
    "string": re.compile(r"""(["'])(?:\\.|(?!\1).)*+\1?""", re.DOTALL),
    "url": re.compile(r"(?:\\.|[^)])*+\)?", re.DOTALL),
}
_TAKE_STRINGS = frozenset({"url", "src", "image-set", "-webkit-image-set"})
_NAMES_NO_FILE = frozenset({"namespace", "document", "-moz-document", "supports"})
_DEEPEST = 100


def mark_css(css: str, slots: Slots, form: int = 0) -> str:
    """Nothing changes but the URLs and the line ends."""
    if not _MAY_HAVE_URL.search(css):
        return css
    import tinycss2

    css = _NEWLINE.sub("\n", css)
    line_starts = [0, *accumulate(len(line) + 1 for line in css.split("\n"))]
    edits = []
    for token, role in _references(tinycss2.parse_component_value_list(css, skip_comments=True), 0):
        href = _as_declared(token.value, css)
        mark = slots.mark(href, role, form)
        start = line_starts[token.source_line - 1] + token.source_column - 1
        if mark != href and (extent := _EXTENT[token.type].match(css, start)):
            edits.append((start, extent.end(), f'"{mark}"' if token.type == "string" else f'url("{mark}")'))
    return splice(css, edits)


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
