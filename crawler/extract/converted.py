"""What the readers of PDFs, office files and Markdown give."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.extract.html import Element


class UnreadableError(Exception):
    """The file gives no text; the message says why."""


class Converted(NamedTuple):
    body: Element
    title: str | None = None
    author: str | None = None
    date: str | None = None
    links: Sequence[str] = ()  # Those that may not be in the body.
