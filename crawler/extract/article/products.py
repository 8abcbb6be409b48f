"""Keep a product's name, price, stock and specifications. They are too short for a rule or the model to be sure of."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import islice, takewhile

from crawler.extract.article.blocks import BLOCK_TAGS, BLOCKS
from crawler.extract.article.normalize.markup import HIDDEN
from crawler.extract.article.offers import LONGEST_LINE, NAMED_STOCK, Offer
from crawler.extract.article.tables import holds_data
from crawler.extract.article.words import length_of, link_length, squeeze
from crawler.extract.currencies import PRICE
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import MAIN

_NOT_FACTS = f"a, button, label, nav, footer, dialog, {HIDDEN}"
_NAMED_SPECIFICATIONS = ":is(ul, div, section):is([class*=specs i], [class*=specif i], [class*=attributes i])"
_SECTION_STARTS = "h1, h2, h3, table, dl"
_ELSEWHERE = f"a, nav, header, footer, dialog, [class*=review i], {HIDDEN}"
_MOST_NODES_IN_ROW, _LONGEST_CELL = 5, 50
_NODES_BY_PRICE = 60
_LINES_BEFORE_PRICE, _LINES_AFTER_PRICE = 2, 4
_MOST_PARTS, _LONGEST_PART = 60, 4_000


class Facts:
    """Copies of the facts, taken before the content is chosen."""

    def __init__(self, offer: Offer) -> None:
        lines = [offer.price] if "early" in offer.signs and not offer.signs.isdisjoint(("named", "exact")) else []
        tables = []
        if offer.is_for_sale:
            lines = [offer.headline, *_lines_by_price(offer), *islice(_stock(offer), 2)]
            tables = _specifications(offer)
        facts = set(lines + tables)
        self._lines, self._tables = (
            [(fact, deepcopy(fact)) for fact in dict.fromkeys(some) if facts.isdisjoint(fact.ancestors)]
            for some in (lines, tables)
        )

    def restore(self, content: Element) -> None:
        """Put back those that the content has lost, in whole or in part."""
        last = content.select_one("h1")
        shown = {squeeze(last.text)} if last else set()
        for fact, copy in self._lines:
            text = squeeze(copy.text)
            if _made_whole(fact, copy, content):
                last = fact
            elif text not in shown:
                line = _as_block(copy)
                block = last and (last.closest("table, dl, ul, ol, p") or last)
                if block and content in block.ancestors:
                    block.insert_after(line)
                else:
                    content.insert(0, line)
                last = line
            shown.add(text)
        content.extend([copy for fact, copy in self._tables if not _made_whole(fact, copy, content)])


def _made_whole(fact: Element, copy: Element, content: Element) -> Element | None:
    """Refill the fact from its copy, if part of it was cut. None if it is no longer in the content."""
    if fact != content and content not in fact.ancestors:
        return None
    if fact.text != copy.text:
        fact.clear()
        fact.extend(list(copy))
    return fact


def _as_block(line: Element) -> Element:
    if line.tag in ("li", "td", "th", "dd", "dt") or line.tag not in BLOCK_TAGS:
        line.tag = "p"
    return line


def _lines_by_price(offer: Offer) -> list[Element]:
    """The price and the lines next to it, which often give the stock or a second price."""
    before = _lines(takewhile(offer.headline.__ne__, offer.price.preceding), offer)
    after = _lines(offer.price.following, offer)
    return [*reversed(before[:_LINES_BEFORE_PRICE]), offer.price, *after[:_LINES_AFTER_PRICE]]


def _lines(nodes: Iterable[Node], offer: Offer) -> list[Element]:
    around = {offer.box, *offer.box.ancestors}
    lines: dict[Element, None] = {}
    for node in islice(nodes, _NODES_BY_PRICE):
        if type(node) is Text and node.data.strip() and not node.closest(_NOT_FACTS):
            is_outside = offer.box not in node.ancestors or node.closest(_SECTION_STARTS)
            if is_outside or len(node.data.strip()) > LONGEST_LINE:
                break
            block = node.closest(BLOCKS)
            line = block if block and block not in around and _is_line(block) else node.parent
            is_hint = node.closest("form") != offer.price.closest("form") and node.data.strip().isalpha()  # "required"
            if isinstance(line, Element) and not is_hint and line not in around and _is_line(line):
                lines[line] = None
    return list(lines)


def _is_line(element: Element) -> bool:
    is_short = 0 < length_of(element) <= LONGEST_LINE
    return is_short and not link_length(element) and not element.select_one("button, label")


def _stock(offer: Offer) -> Iterator[Element]:
    return (line for line in offer.box.select(NAMED_STOCK) if _is_line(line) and not line.closest(_NOT_FACTS))


def _specifications(offer: Offer) -> list[Element]:
    """Pairs of a name and a value, anywhere in the page's main part."""
    area = offer.box.closest(MAIN) or offer.box.closest("body") or offer.box
    rows = dict.fromkeys(filter(_is_row, area.iter_elements(("div", "li"))))
    parts = [
        *filter(_holds_pairs, area.select(f"table, dl, ul, {_NAMED_SPECIFICATIONS}")),
        *(row for row in rows if any(peer in rows for peer in _neighbours(row))),
    ]
    around: set[Node] = set(offer.headline.ancestors)
    own = (part for part in parts if part not in around and not part.closest(_ELSEWHERE))
    texts = (part for part in own if 4 * link_length(part) < length_of(part) <= _LONGEST_PART)
    return list(islice((part for part in texts if not part.select_one("img, button, label")), _MOST_PARTS))


def _holds_pairs(part: Element) -> bool:
    if part.tag == "table":
        return holds_data(part) and len(part.select("td, th")) <= 2 * len(part.select("tr"))
    if part.tag == "ul" and not part.matches(_NAMED_SPECIFICATIONS):
        items = [item.text.strip() for item in part if isinstance(item, Element)]
        return len(items) > 1 and all(len(item) <= LONGEST_LINE and (":" in item or "：" in item) for item in items)
    return True


def _is_row(box: Element) -> bool:
    """Whether it is a name and a value in a table made of `<div>`s. One with a price is another product."""
    if not 2 <= len(box) <= _MOST_NODES_IN_ROW or len(cells := list(islice(box.stripped_strings, 3))) != 2:
        return False
    name, value = cells
    return max(len(name), len(value)) < _LONGEST_CELL and name[0].isalpha() and not PRICE.search(value)


def _neighbours(row: Element) -> list[Node]:
    return [*islice(row.previous_siblings, 2), *islice(row.next_siblings, 2)]
