"""A page's main content, with its title, author and date."""

import os
from typing import TYPE_CHECKING

from crawler.extract.article import render, rules
from crawler.extract.article.authors import find_author
from crawler.extract.article.byline import Byline
from crawler.extract.article.cleanup import remove_landmarks, remove_unseen
from crawler.extract.article.content import MainContent, TextFormat
from crawler.extract.article.dates import find_date
from crawler.extract.article.declared import Declared
from crawler.extract.article.selection import Selection
from crawler.extract.article.titles import find_title
from crawler.extract.article.words import count_words
from crawler.extract.html import Document, Element

if TYPE_CHECKING:
    from crawler.extract.article.model import Model

__all__ = ["MainContent", "TextFormat", "extract_article"]


def extract_article(
    document: Document,
    url: str,
    base_url: str,
    text_format: TextFormat,
    model: "Model | None" = None,
    selection: Selection | None = None,
) -> MainContent:
    """This changes the tree, so call it last. `model` replaces the packaged one, for cross-validation."""
    declared = Declared(document, url)
    self_contained = rules.is_self_contained(document)
    scripts = len(document.select("script"))
    body = document.select_one("body") or Element("body")  # a frameset has none
    remove_unseen(body)

    title, heading = find_title(body, declared)
    author = published = None
    if text_format != "none":
        byline = Byline(body, heading, near=self_contained)
        author, published = find_author(declared, byline), find_date(declared, byline, url)

    remove_landmarks(body)
    if self_contained or rules.is_plain(body, scripts):
        root = rules.find_content(body)
    else:
        root = _find_content_by_model(body, declared, model)

    pictures = [picture.attr("src") or "" for picture in root.select("img[src]")]
    text, plain = render.write(root, base_url, text_format)
    return MainContent(title, author, published, text, plain, count_words(plain), pictures=pictures)


def _find_content_by_model(body: Element, declared: Declared, model: "Model | None") -> Element:
    # Only a worker that meets such a page pays for numpy, whose BLAS would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from crawler.extract.article.learned import prune

    prune(body, declared, model)
    return body
