"""An article as a document that stands by itself."""

import re

from crawler.items import Article, Page

_MARKUP = re.compile(r"[\\`*_\[\]<>#|$~&]")
_FIRST_HEADING = re.compile(r"#{1,6} (.*)")
_LINK_TARGET = re.compile(r"\]\([^)]*\)")


def with_headline(article: Article, *, is_markdown: bool = True) -> str:
    """Its text, opening with its headline once."""
    text, title = article.text.strip(), article.title
    first_line = text.partition("\n")[0]
    heading = _FIRST_HEADING.fullmatch(first_line) if is_markdown else None
    opening = _LINK_TARGET.sub("", heading[1]) if heading else "" if is_markdown else first_line
    if not title or first_line.startswith("# ") or _letters(opening) == _letters(title):
        return f"{text}\n"
    headline = "# " + _MARKUP.sub(r"\\\g<0>", title) if is_markdown else title
    return f"{headline}\n\n{text}\n"


def why_no_article(page: Page) -> str:
    if page.error:
        return page.error
    if page.noindex:
        return "the page is marked noindex"
    return "the page has no text" if page.content_hash else f"{page.content_type or 'the file'} is no kind of page"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
