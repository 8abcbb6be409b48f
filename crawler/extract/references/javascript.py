"""The imports of a JavaScript module, and the addresses of an import map."""

import json
from functools import cache
from typing import TYPE_CHECKING

from crawler.extract.references.slots import Slots, splice
from crawler.extract.template import MARK, Form, Role

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Query

_IMPORTS = """
(import_statement source: (string) @specifier)
(export_statement source: (string) @specifier)
(call_expression function: (import) arguments: (arguments . (string) @specifier . ["," ")"]))
"""
# Any other specifier is a bare name, which only an import map can resolve.
_URL_STARTS = ("/", "./", "../", "http://", "https://")


def mark_module(code: str, slots: Slots) -> str:
    if "import" not in code and "export" not in code:
        return code
    data = code.encode(errors="surrogateescape")
    edits = []
    for node in _specifiers(data):
        href = data[node.start_byte + 1 : node.end_byte - 1].decode(errors="replace").replace("\\/", "/")
        if (mark := _mark(href, slots)) != href:
            edits.append((node.start_byte, node.end_byte, f'"{mark}"'.encode().decode("latin-1")))
    # The parser counts bytes, and in Latin-1 each byte is one character.
    return splice(data.decode("latin-1"), edits).encode("latin-1").decode(errors="surrogateescape")


def mark_import_map(text: str, slots: Slots) -> str:
    try:
        imports = json.loads(text)["imports"]
        addresses = {address for address in imports.values() if not address.endswith("/")}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text
    for address in sorted(addresses):
        if MARK in (mark := _mark(address, slots)):
            text = text.replace(f'"{address}"', f'"{mark}"')
    return text


def _mark(specifier: str, slots: Slots) -> str:
    return slots.mark(specifier, Role.MODULE, Form.SPECIFIER) if specifier.startswith(_URL_STARTS) else specifier


def _specifiers(code: bytes) -> "list[Node]":
    from tree_sitter import QueryCursor

    parser, query = _grammar()
    found = QueryCursor(query).captures(parser.parse(code).root_node).get("specifier", [])
    return sorted(found, key=lambda node: node.start_byte)


@cache
def _grammar() -> "tuple[Parser, Query]":
    import tree_sitter_javascript
    from tree_sitter import Language, Parser, Query

    language = Language(tree_sitter_javascript.language())
    return Parser(language), Query(language, _IMPORTS)
