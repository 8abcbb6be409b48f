"""A page's main content, with its title, author, date and kind."""

import os
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from crawler.extract.article import generators, kinds, marks, post_lists, render, rules
from crawler.extract.article.authors import find_author
from crawler.extract.article.byline import Byline
from crawler.extract.article.cleanup import remove_landmarks
from crawler.extract.article.content import MainContent, TextFormat
from crawler.extract.article.dates import find_date
from crawler.extract.article.declared import Declared
from crawler.extract.article.fallback import wider_content
from crawler.extract.article.headings import find_anchors, list_headings, list_kept_headings
from crawler.extract.article.headlines import find_headlines
from crawler.extract.article.normalize import simplify
from crawler.extract.article.selection import Selection, apply_selection
from crawler.extract.article.structure import Structure, read_structure
from crawler.extract.article.titles import find_title
from crawler.extract.article.words import class_names, count_words, one_line
from crawler.extract.html import Document, Element
from crawler.extract.images import LAZY_SOURCES
from crawler.extract.tree import HEADING_TAGS

if TYPE_CHECKING:
    from crawler.extract.article.model import Model

__all__ = ["MainContent", "Models", "TextFormat", "extract_article"]


class Models(NamedTuple):
    """Models to use in place of the packaged ones, as cross-validation does."""

    blocks: "Model | None" = None
    kind: kinds.Weights | None = None


def extract_article(
    document: Document,
    url: str,
    base_url: str,
    text_format: TextFormat,
    models: Models | None = None,
    selection: Selection | None = None,
    declared: Declared | None = None,
) -> MainContent:
    """This changes the tree, so read all else from the document first."""
    models, selection = models or Models(), selection or Selection()
    declared = declared or Declared(document, url)
    body = document.select_one("body") or Element("body")  # a frameset has none
    classes = class_names(body)
    # The title, author and date are the whole page's, whatever the user cuts from the text.
    whole = deepcopy(body) if any(selection) else body
    is_selected = apply_selection(selection, document, body)
    for tree in dict.fromkeys((whole, body)):
        page_length = simplify(tree, classes)
        if tree is whole or not is_selected:
            generators.tidy_generated(tree, classes)

    generator = generators.generator_of(whole, classes)
    posts = [] if generator else post_lists.listed_posts(whole, classes)
    headlines = find_headlines(whole, declared.title)
    title, heading = find_title(whole, declared, headlines, set(posts))
    title = (generator and generators.generated_title(whole, generator)) or title
    kind = "listing" if posts else marks.stated_kind(whole, classes, generator)
    author = published = None
    if text_format != "none" and kind != "listing":  # A listing's bylines belong to its entries.
        byline = Byline(whole, heading, classes, near=generator is not None)
        author, published = find_author(declared, byline), find_date(declared, byline, url)

    is_manual = generator is not None and "forum" not in classes  # Fossil also makes forums.
    clues = {} if is_manual else kinds.markup_clues(body, classes)
    if whole != body and not is_selected:
        posts, headlines = posts and post_lists.listed_posts(body, classes), find_headlines(body, declared.title)
    structure = Structure(set())
    if not is_manual and kind != "listing":
        structure = read_structure(whole if is_selected else body, classes, headlines, clues, models.kind)
    clues["structure"] = structure.signs
    author, published = structure.byline(author, published, declared)
    title, author = (title and one_line(title)) or None, (author and one_line(author)) or None
    kind = structure.kind or kind
    # The user's choice comes first, then a thread, a rule and the model. `marked` is None if the model chose.
    root = marked = body if is_selected else structure.content
    if root is None:
        uncut, headings = deepcopy(body), list(body.iter_elements(HEADING_TAGS))
        remove_landmarks(body, classes)
        marked = rules.find_content(body, classes, generator, posts, headlines)
        root = marked or body
        if not marked:
            _import_prune()(body, declared.title, clues, models.blocks)
        structure.complete(root)
        outline = list_kept_headings(root, headings, uncut)
        is_guess = bool(marked and not generator)
        if wider := wider_content(root, uncut, classes, declared.title, page_length, is_guess=is_guess):
            root, marked, outline = wider, wider, list_headings(wider, find_anchors(wider))
    else:
        outline = list_headings(root, find_anchors(root) if is_selected else {})

    pictures = list(filter(None, map(_source_of, root.iter_elements("img"))))
    links = [link.attr("href") or "" for link in root.select("a[href]")] if text_format != "markdown" else []
    text, plain = render.write(root, base_url, text_format, is_selected=is_selected)
    if not kind:
        clues |= kinds.page_clues(url, declared, root, plain)
        has_byline = bool(marked and author and published and marked.matches(marks.POST_BODY))
        is_whole = marked is not None and not is_selected
        kind = kinds.find_kind(clues, models.kind, is_whole=is_whole, has_byline=has_byline)
    select_missed = bool(selection.select) and not is_selected
    words = count_words(plain)
    return MainContent(title, author, published, text, plain, words, kind, select_missed, pictures, links, outline)


def _source_of(picture: Element) -> str | None:
    """None for a tracking pixel, whose URL changes with each visit. A lazy picture's `src` is a placeholder."""
    if picture.attr("width") in ("0", "1"):
        return None
    return next(filter(None, map(picture.attr, (*LAZY_SOURCES, "src"))), None)


@cache
def _import_prune() -> "Callable[[Element, str, kinds.Clues, Model | None], None]":
    """Only a worker that meets a page for the model pays for numpy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or it would start a thread for each core
    from crawler.extract.article.learned import prune

    return prune
