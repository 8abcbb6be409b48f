"""The one module that imports turbohtml.

On speed: a document has an index for selectors that name a single tag. Any other search walks the tree, and costs
more for each selector in a list. To search by tags alone, `iter_elements` is the quickest.
"""

from functools import partial

import turbohtml
from turbohtml import Comment, Document, Element, Html, Markdown, Node, PlainText, Text
from turbohtml.query import escape_identifier
from turbohtml.rewrite import Element as Tag
from turbohtml.rewrite import rewrite

__all__ = [
    "Comment", "Document", "Element", "Html", "Markdown", "Node", "PlainText", "Tag", "Text", "decode_as",
    "escape_identifier", "parse", "rewrite",
]  # fmt: skip

# A shadow tree stays a `<template>`, where searches find its links.
parse = partial(turbohtml.parse, allow_declarative_shadow_roots=False)


def decode_as(data: bytes, label: str) -> str:
    """As a browser decodes it. Raises LookupError for a label that no browser knows."""
    import turbohtml.detect  # noqa: F401 - it registers the codecs, and a plain crawl has no use for it

    return data.decode(f"whatwg-{label}")
