"""What scripts refer to: a module's imports, an import map's addresses, and images named in strings."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING

from crawler.extract.references.slots import Slots, splice
from crawler.extract.template import Form, Role

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Query

_IMPORTS = """
(import_statement source: (string) @found)
(export_statement source: (string) @found)
(call_expression function: (import) arguments: (arguments . (string) @found . ["," ")"]))
"""
# Any other specifier is a bare name, which only an import map can resolve.
_URL_STARTS = ("/", "./", "../", "http://", "https://")
_JSON_VALUE = re.compile(r':\s*+"([^"]*+)"')
_ENDS_SCRIPT = re.compile(r"<(?=!--|/script)", re.IGNORECASE)
_STRINGS = "(string_fragment) @found"
_IMAGE_PATH = re.compile(rb"(?:\.\.?/)*+(?:[\w@-]++/)*+\w[\w@.-]*\.(?:avif|gif|jpe?g|png|svg|webp)")
_MAY_NAME_IMAGE = re.compile(rb"""["'`}]%b["'`$]""" % _IMAGE_PATH.pattern)  # Parsing costs a hundred times more.
_MOST_GUESSES = 20


def mark_module(code: str, slots: Slots) -> str:
    if "import" not in code and "export" not in code:
        return code
    data = code.encode(errors="surrogateescape")
    edits = []
    for node in _find(_IMPORTS, data):
        href = data[node.start_byte + 1 : node.end_byte - 1].decode(errors="replace").replace("\\/", "/")
        if (mark := _mark(href, slots)) != href:
            edits.append((node.start_byte, node.end_byte, f'"{mark}"'.encode().decode("latin-1")))
    # The parser counts bytes, and in Latin-1 each byte is one character.
    return splice(data.decode("latin-1"), edits).encode("latin-1").decode(errors="surrogateescape")


def mark_inline_module(code: str, slots: Slots) -> str:
    """The rewriter refuses `<!--` and `</script`. That can stand only in a string, where it has an escape."""
    marked = mark_module(code, slots)
    return code if marked == code else _ENDS_SCRIPT.sub(r"\\x3C", marked)


def guess_images(code: bytes, slots: Slots) -> None:
    """A script builds its URLs as it runs, so they cannot be rewritten. Relative ones still work in the mirror."""
    if _MAY_NAME_IMAGE.search(code):
        strings = dict.fromkeys(code[node.start_byte : node.end_byte] for node in _find(_STRINGS, code))
        for path in list(filter(_IMAGE_PATH.fullmatch, strings))[:_MOST_GUESSES]:
            slots.need(path.decode(), Role.GUESS)


def mark_import_map(text: str, slots: Slots) -> str:
    try:
        imports = json.loads(text)["imports"]
        addresses = {address for address in imports.values() if not address.endswith("/")}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text
    return _JSON_VALUE.sub(lambda value: f': "{_mark(value[1], slots)}"' if value[1] in addresses else value[0], text)


def _mark(specifier: str, slots: Slots) -> str:
    return slots.mark(specifier, Role.MODULE, Form.SPECIFIER) if specifier.startswith(_URL_STARTS) else specifier


def _find(pattern: str, code: bytes) -> "list[Node]":
    from tree_sitter import QueryCursor

    parser, query = _grammar(pattern)
    found = QueryCursor(query).captures(parser.parse(code).root_node).get("found", [])
    return sorted(found, key=lambda node: node.start_byte)


@cache
def _grammar(pattern: str) -> "tuple[Parser, Query]":
    import tree_sitter_javascript
    from tree_sitter import Language, Parser, Query

    language = Language(tree_sitter_javascript.language())
    return Parser(language), Query(language, pattern)
