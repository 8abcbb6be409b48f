"""A page's main content, with its title, author and date."""

from typing import Literal

import msgspec

from crawler.extract.html import Document

TextFormat = Literal["markdown", "plain", "none"]


class MainContent(msgspec.Struct):
    title: str | None
    author: str | None
    published: str | None
    text: str
    plain: str
    words: int


def extract_article(document: Document, url: str, base_url: str, text_format: TextFormat) -> MainContent:
    """Find the main content. This changes the tree, so call it last."""
    heading = document.select_one("h1") or document.select_one("title")
    title = " ".join(heading.text.split()) if heading else None
    document.remove("head, nav, footer, aside, script, style, noscript, .menu")
    root = document.select_one("main, [role=main]") or document.main_content() or document
    plain = root.to_text()
    text = root.to_markdown() if text_format == "markdown" else plain if text_format == "plain" else ""
    return MainContent(title, None, None, text, plain, len(plain.split()))
