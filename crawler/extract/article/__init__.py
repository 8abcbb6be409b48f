"""A page's main content, with its title, author and date."""

import os
from copy import deepcopy
from typing import TYPE_CHECKING

from crawler.extract.article import render, rules
from crawler.extract.article.authors import find_author
from crawler.extract.article.byline import Byline
from crawler.extract.article.cleanup import remove_landmarks, remove_unseen
from crawler.extract.article.content import MainContent, TextFormat
from crawler.extract.article.dates import find_date
from crawler.extract.article.declared import Declared
from crawler.extract.article.marks import is_generated
from crawler.extract.article.selection import Selection, apply
from crawler.extract.article.titles import find_title
from crawler.extract.article.words import class_names, count_words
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
    body = document.select_one("body") or Element("body")  # a frameset has none
    classes = class_names(body)
    selection = selection or Selection()
    # The title, author and date are the whole page's, whatever the user cuts from the text.
    whole = deepcopy(body) if any(selection) else body
    is_selected = apply(selection, document, body)
    remove_unseen(body)
    if whole != body:
        remove_unseen(whole)

    title, heading = find_title(whole, declared)
    author = published = None
    if text_format != "none":
        byline = Byline(whole, heading, near=is_generated(classes))
        author, published = find_author(declared, byline), find_date(declared, byline, url)

    root = body
    if not is_selected:
        remove_landmarks(body)
        root = rules.find_content(body, classes) or _find_content_by_model(body, declared, model)

    pictures = [picture.attr("src") or "" for picture in root.select("img[src]")]
    text, plain = render.write(root, base_url, text_format)
    select_missed = bool(selection.select) and not is_selected
    return MainContent(
        title, author, published, text, plain, count_words(plain), select_missed=select_missed, pictures=pictures
    )


def _find_content_by_model(body: Element, declared: Declared, model: "Model | None") -> Element:
    # Only a worker that meets such a page pays for numpy, whose BLAS would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from crawler.extract.article.learned import prune

    prune(body, declared, model)
    return body
