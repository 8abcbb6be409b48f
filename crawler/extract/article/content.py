"""What extraction gives back, for a page of any kind."""

from typing import Literal

import msgspec

from crawler.items import Heading

TextFormat = Literal["markdown", "plain", "none"]


class MainContent(msgspec.Struct):
    title: str | None
    author: str | None
    published: str | None
    """ISO 8601."""
    text: str
    """In the format that was asked for."""
    plain: str
    """The same for every format; empty if the page has no content."""
    words: int
    kind: str = "article"
    """Or `listing`, `product` or `forum`."""
    select_missed: bool = False
    """The user's `select` matched nothing, so the extractor decided."""
    pictures: list[str] = []
    """The URLs of the content's pictures, in order."""
    links: list[str] = []
    """The `href` of each link in the content. Empty for Markdown, whose `text` has them."""
    outline: list[Heading] = []
