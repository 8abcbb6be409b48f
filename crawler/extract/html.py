"""The one module that imports turbohtml."""

from turbohtml import Document, Element, Markdown, Node, PlainText, Text, parse
from turbohtml.rewrite import Element as Tag
from turbohtml.rewrite import rewrite

__all__ = ["Document", "Element", "Markdown", "Node", "PlainText", "Tag", "Text", "parse", "rewrite"]
