"""An article as a document that stands by itself."""

from typing import TypeGuard

from crawler.config.options import Options
from crawler.core.languages import is_wanted_language
from crawler.items import Article, Page
from crawler.output.markdown import as_markdown
from crawler.output.sections import letters_of, markdown_places


def is_wanted(item: object, options: Options) -> TypeGuard[Page]:
    """Whether it has an article of a wanted kind and language. A record with no kind counts as an article."""
    if not (isinstance(item, Page) and item.article and is_wanted_language(item.language, options.language)):
        return False
    return not options.kinds or (item.kind or "article") in options.kinds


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
    opening = text.partition("\n")[0]
    if is_markdown:
        opening = next((place.heading["text"] for place in markdown_places(opening, [])), "")
    return letters_of(opening) == letters_of(title)
