"""The one module that imports turbohtml.

A document finds a selector that names one tag in an index. Any other search is a pass over the tree, in which each
selector of a list costs time, and `iter_elements` is the quickest for tags alone.
"""

from functools import partial

import turbohtml
from turbohtml import Comment, Document, Element, Html, Markdown, Node, PlainText, Text
from turbohtml.query import escape_identifier
from turbohtml.rewrite import Element as Tag
from turbohtml.rewrite import rewrite

__all__ = [
    "Comment",
    "Document",
    "Element",
    "Html",
    "Markdown",
    "Node",
    "PlainText",
    "Tag",
    "Text",
    "decode_as",
    "escape_identifier",
    "parse",
    "rewrite",
]

# A shadow tree stays a `<template>`, where searches find its links.
parse = partial(turbohtml.parse, allow_declarative_shadow_roots=False)


def decode_as(data: bytes, label: str) -> str:
    """As a browser decodes it. Raises LookupError for a label that no browser knows."""
    import turbohtml.detect  # noqa: F401 - it registers the codecs, and a plain crawl has no use for it

    return data.decode(f"whatwg-{label}")
