"""Whether a page offers one product: it has a price near its headline that belongs to no teaser, and a way to buy."""

import re
from collections.abc import Iterable
from itertools import chain, islice, takewhile
from typing import NamedTuple

from crawler.extract.article.blocks import BLOCKS
from crawler.extract.article.posts import tag_and_class
from crawler.extract.article.words import length_of, names_of, squeeze
from crawler.extract.currencies import CURRENCY, PRICE
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import HEADINGS, elements_in

LONGEST_LINE = 100
NAMED_STOCK = (
    "[class*=stock i], [class*=availab i], [class*=sold i], [id*=stock i], [id*=availab i], [itemprop=availability]"
)

_TEASER = f":is({HEADINGS}) a[href], a[href] :is({HEADINGS})"
_OWN_NAME = f"a[href], img, {HEADINGS}"
_NODES_AFTER, _NODES_BEFORE = 500, 30
_MOST_SENTENCES_BEFORE = 3
_MOST_WORDS_BY_PRICE = 4
_LONGEST_CARD = 400
_DIGIT = re.compile(r"\d")
_NAMED_PRICE = re.compile(r"price|preis|prix|precio|prezzo|preco|prijs", re.IGNORECASE)
_NAMED_CART = re.compile(r"cart|basket|add.?to.?bag", re.IGNORECASE)
_NAMED_BUTTON = re.compile(r"btn|button", re.IGNORECASE)
_CENTS = re.compile(r"\d[.,](?:\d\d(?!\w)|[-–])")
# A page sells something if it has all the signs in one of these groups. `find_offer` says what each sign means.
_ENOUGH_SIGNS = (
    "cart", "form named", "form exact early", "form first", "button named early", "button exact first",
    "link cents first", "stock named early", "stock exact first", "named cents first",
)  # fmt: skip


class Offer(NamedTuple):
    headline: Element
    price: Element
    """The line that shows it."""
    box: Element
    """The smallest element that holds the headline and the price."""
    control: Element | None
    """The first form or button after the price."""
    signs: set[str]

    @property
    def is_for_sale(self) -> bool:
        """A price and a button are not enough: an article may name a price, and have a share button."""
        return any(self.signs.issuperset(signs.split()) for signs in _ENOUGH_SIGNS)


def find_offer(headline: Element) -> Offer | None:
    around: set[Node] = set(headline.ancestors)
    later = _first_price(islice(headline.following, _NODES_AFTER), around)
    price = later or _first_price(islice(headline.preceding, _NODES_BEFORE), around)
    if price is None:
        return None
    own = [price, *takewhile(lambda node: node not in around, elements_in(price.ancestors))]
    box = own[-1].parent
    if not isinstance(box, Element) or any(_is_card(part, price) for part in own):
        return None
    control = _control(price, box)
    signs = {
        "price": True,
        "named": any(map(_is_named_price, (*own[:2], *price.iter_elements()))),
        "early": not later or _is_early(price, headline),
        "cents": _CENTS.search(price.text),
        "exact": _CENTS.search(price.text) or not any(map(str.isalpha, CURRENCY.sub("", price.text))),
        "first": price in islice(headline.following, _NODES_BEFORE),
        "stock": box.select_one(NAMED_STOCK),
        "cart": control and control.tag != "a" and _is_named_cart(control),
        "form": control and (control.attr("method") or "").lower() == "post" and length_of(control) < _LONGEST_CARD,
        "button": control and control.tag != "a",
        "link": control and control.tag == "a",
    }
    return Offer(headline, price, box, control, {sign for sign, is_there in signs.items() if is_there})


def _is_early(price: Element, headline: Element) -> bool:
    """Further into a text, a sum is likely to be something that the text is about."""
    between = takewhile(headline.__ne__, islice(price.preceding, _NODES_AFTER))
    sentences = sum(type(node) is Text and len(node.data.strip()) > LONGEST_LINE for node in between)
    return sentences <= _MOST_SENTENCES_BEFORE


def _first_price(nodes: Iterable[Node], around_headline: set[Node]) -> Element | None:
    for node in nodes:
        if type(node) is Text and (text := node.data.strip()):
            may_be_price = len(text) <= 3 or (len(text) <= LONGEST_LINE and _DIGIT.search(text))
            if may_be_price and (line := _price_line(node, text, around_headline)):
                return line
    return None


def _price_line(node: Text, text: str, around_headline: set[Node]) -> Element | None:
    """The amount and its currency are often in elements of their own."""
    holder = node.parent
    if not isinstance(holder, Element) or holder in around_headline:
        return None
    is_named = text[0].isdigit() and _is_named_price(holder)
    if not (is_named or CURRENCY.search(text) or text.endswith("-")) or holder.closest("nav, pre, code, h1"):
        return None
    line = holder.closest(BLOCKS) or holder
    if line in around_headline or length_of(line) > LONGEST_LINE:
        line = holder
    shown = squeeze(line.text)
    words = sum(map(str.isalpha, shown.split()))
    is_brief = words <= _MOST_WORDS_BY_PRICE and sum(map(str.isalpha, shown)) <= 8 * _MOST_WORDS_BY_PRICE
    return line if is_named or (PRICE.search(shown) and (is_brief or _is_named_price(line))) else None


def _is_named_price(element: Element) -> bool:
    return bool(_NAMED_PRICE.search(f"{names_of(element)} {element.attr('itemprop')}"))


def _is_named_cart(control: Element) -> bool:
    return bool(_NAMED_CART.search(f"{names_of(control)} {control.attr('action')} {control.attr('href')}"))


def _is_card(box: Element, price: Element) -> bool:
    """A teaser of another page, or one of several similar boxes that each have a name and a price."""
    teaser = box.select_one(_TEASER)
    is_teaser = teaser and length_of(box) < _LONGEST_CARD and price in islice(teaser.following, _NODES_BEFORE)
    if box.tag == "a" or is_teaser:
        return True
    peers = (node for side in (box.next_siblings, box.previous_siblings) for node in islice(side, 4))
    twins = (peer for peer in elements_in(peers) if tag_and_class(peer) == tag_and_class(box))
    return bool(box.select_one(_OWN_NAME)) and any(
        tag_and_class(line) == tag_and_class(price)
        and PRICE.search(squeeze(line.text))
        and _depth(line) == _depth(price)
        for twin in twins
        if twin.select_one(_OWN_NAME)
        for line in twin.iter_elements(price.tag, include_self=True)
    )


def _depth(element: Element) -> int:
    return len(list(element.ancestors))


def _control(price: Element, box: Element) -> Element | None:
    """The form or button to buy with: one named for the cart, or else the first in the box. Its text is not read."""
    nodes = islice(price.following, _NODES_AFTER)
    controls = [node for node in nodes if type(node) is Element and node.tag in ("form", "button", "a")]
    if (form := price.closest("form")) and form.parent != form.closest("body"):
        controls.insert(0, form)
    near = [one for one in controls if box.parent in set(one.ancestors) and not one.closest("nav, footer")]
    buttons = [control for control in near if control.tag != "a" or _NAMED_BUTTON.search(names_of(control))]
    in_box = (control for control in buttons if box in (control, *control.ancestors))
    return next(chain(filter(_is_named_cart, buttons), in_box, filter(_is_named_cart, near)), None)
