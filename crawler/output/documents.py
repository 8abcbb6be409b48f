"""An article as a document that stands by itself."""

import re
from typing import TypeGuard

from crawler.config.options import Options
from crawler.core.control_characters import without_controls
from crawler.core.languages import is_wanted_language
from crawler.items import Article, Page

_MARKUP = re.compile(r"[\\`*\[\]<$~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[>#]|(?<= )#(?=#*$)")
_WORD_WITH_URL = re.compile(r"(?<!\S)\S*?(?:://|www\.)\S*")
_URL = re.compile(r"(\(?)(https?://[^<>;]*[^<>.,:;!?)])([.,:;!?)]*)")
_FIRST_HEADING = re.compile(r"#{1,6} (.*)")
_LINK_TARGET = re.compile(r"\]\([^)]*\)")


def is_wanted(item: object, options: Options) -> TypeGuard[Page]:
    """Whether it has an article of a wanted kind and language. A record with no kind counts as an article."""
    if not (isinstance(item, Page) and item.article and is_wanted_language(item.language, options.language)):
        return False
    return not options.kinds or (item.kind or "article") in options.kinds


def as_markdown(text: str) -> str:
    """A line that shows as this very text."""
    return _WORD_WITH_URL.sub(_with_whole_url, _escaped(text))


def as_link_name(text: str) -> str:
    """With no `]`, even an escaped one: the parser of llmstxt.org would fail on it."""
    return _escaped(text).replace("\\[", "&#91;").replace("\\]", "&#93;")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(without_controls(text).split()))


def _with_whole_url(word: re.Match[str]) -> str:
    """GitHub would show the escapes in a bare URL."""
    if "\\" not in word[0]:
        return word[0]
    if url := _URL.fullmatch(re.sub(r"\\(.)", r"\1", word[0])):
        return url.expand(r"\1<\2>\3")
    return word[0].replace("://", "\\://").replace("www.", "www\\.")


def with_headline(article: Article, *, is_markdown: bool = True) -> str:
    """Its text, opening with its headline once."""
    text, title = article.text.strip(), article.title
    if not title or text.startswith("# ") or _opens_with(text, title, is_markdown):
        return f"{text}\n"
    headline = f"# {as_markdown(title)}" if is_markdown else title
    return f"{headline}\n\n{text}\n"


def without_headline(article: Article, *, is_markdown: bool = True) -> str:
    text = article.text.strip()
    has_headline = article.title and _opens_with(text, article.title, is_markdown)
    return text.partition("\n")[2].lstrip("\n") if has_headline else text


def why_no_article(page: Page) -> str:
    if page.error:
        return page.error
    if page.links == [page.canonical] != [page.url] and not page.kind:
        return f"the page has moved to {page.canonical}"
    if page.noindex:
        return "the page is marked noindex"
    if page.content_hash:
        return "the page has no text"
    cause = f"{page.content_type or 'the file'} is no kind of page"
    is_xml = (page.content_type or "").endswith(("/xml", "rss+xml", "atom+xml"))
    return f"{cause}; if it is a sitemap or a feed, `map` lists its pages and `crawl` reads them" if is_xml else cause


def _opens_with(text: str, title: str, is_markdown: bool) -> bool:
    first_line = text.partition("\n")[0]
    heading = _FIRST_HEADING.fullmatch(first_line) if is_markdown else None
    opening = _LINK_TARGET.sub("", heading[1]) if heading else "" if is_markdown else first_line
    return _letters(opening) == _letters(title)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
