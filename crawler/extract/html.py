"""The one module that imports turbohtml."""

from turbohtml import Document, Element

__all__ = ["Document", "Element"]
