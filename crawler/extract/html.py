"""The one module that imports turbohtml."""

from turbohtml import Document, Element, Markdown, Node, PlainText, Text, parse
from turbohtml.detect import detect

__all__ = ["Document", "Element", "Markdown", "Node", "PlainText", "Text", "detect", "parse"]
