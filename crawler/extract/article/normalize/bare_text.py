"""Wrap bare text after a table in a `<p>`, or it would be taken for part of the page's layout."""

from itertools import takewhile

from crawler.extract.article.blocks import BLOCK_TAGS
from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Element
from crawler.extract.tree import texts_in


def wrap_text_after_tables(markup: Markup) -> None:
    for table in markup.ever_with_tag("table"):
        line = list(takewhile(lambda node: not (type(node) is Element and node.tag in BLOCK_TAGS), table.next_siblings))
        if next(texts_in(line), None):
            line[0].wrap_siblings(Element("p"), until=line[-1])
