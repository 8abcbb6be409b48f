"""Make a paragraph of text that follows a table with no box of its own, which would count as part of the layout."""

from itertools import takewhile

from crawler.extract.article.blocks import BLOCK_TAGS
from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Element, Text


def wrap_text_after_tables(markup: Markup) -> None:
    for table in markup.ever_with_tag("table"):
        line = list(
            takewhile(lambda node: not (isinstance(node, Element) and node.tag in BLOCK_TAGS), table.next_siblings)
        )
        if any(isinstance(node, Text) and node.data.strip() for node in line):
            line[0].wrap_siblings(Element("p"), until=line[-1])
