"""What each shape of URL has yielded, and what follows for the next one: fetch, fetch last, sample, or cut.

`advise` and `learn` are pure functions of a link and its tally. `frontier/learning.py` keeps the tallies.

- Fetch last: most pages of its shape were wasted.
- Sample: its shape has given only copies or noindex pages. One useful sample opens the shape again.
- Cut: it was found on a barren page, one with no new words, and its pattern has spent its budget on such pages.
  A trap's links come from its own barren pages, so that ends it. A session id is cut once several pages have come
  back unchanged under another.

A pattern takes in many shapes, since a trap may never give the same shape twice.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from xxhash import xxh32_intdigest

from crawler.core.reasons import Skip
from crawler.extract.parsed import Fingerprints
from crawler.policy.shapes import Paging, Shape, are_siblings, paging_of
from crawler.policy.traps import Pattern, Trap, is_overgrown, pattern_of

# An allowance is how many barren pages in a row spend a budget. The rarer such URLs are on real sites, the fewer.
_ALLOWANCES = {
    **dict.fromkeys([Trap.REPEATING, Trap.NESTED], 10),
    Trap.TOKEN: 12,
    **dict.fromkeys([Trap.DATE, Trap.FILTER], 100),
    Trap.SUBDOMAIN: 25,
    Trap.SUBPATH: 150,
    Trap.QUERY: 1_000,
    Trap.PLAIN: 50_000,
}
_COPY_ALLOWANCE, _PLAIN_COPY_ALLOWANCE = 15, 200  # One page under many URLs.
_SHORT_CHAIN_ALLOWANCE, _LONG_CHAIN_ALLOWANCE = 100, 1_000  # By the length of the chain's pages.
_LITTLE_DATA_ALLOWANCE, _DATA_ALLOWANCE = 2_000, 20_000  # Few figures, as in invoices; many, or a picture.
_GROWTH_ALLOWANCE = 50  # Paths that go on repeating themselves, although each page has new words.
_BUDGET = 300_000  # Jobs store what has been spent in these units.
_REFUND = _BUDGET // 10  # For a barren page that leads to one with new words.
_WEAK_EVIDENCE_DISCOUNT = 20
_TREE_DEPTH, _CHAIN_DEPTH = 5, 30  # Barren pages in a row: the most in a usual site tree, and more than in any.
_MANY_COPIES = 10  # A site may have a few copies of every page.
_MANY_FIGURES = 4
_SPARSE = frozenset({Trap.DATE, Trap.FILTER})  # These have many empty pages between those that hold something.
_MAY_HOLD_DATA = frozenset({Trap.PLAIN, Trap.QUERY, Trap.SUBPATH, Trap.DATE, Trap.TOKEN})
_SESSION_PROOF = 4

_COPIES_BEFORE_SAMPLING = 30
_MOST_TELLING_LABELS = 10  # If more labels than this have led to copies, they only quote a title or a name.
_WASTE_FOR_EACH_DOUBT = (3, 12, 48)
_WEIGHT_OF_USEFUL = 3
_ENOUGH_CONTENT = 10
# Alone in a query, these name another page and no variant, as in `/wiki?name=Oak` beside `/wiki`.
_NAMING = re.compile(r"\?(?:(?:name|title|slug|article|topic)=[^&;]+|id=\d{1,6})$", re.IGNORECASE)


@dataclass
class Link:
    """All that is known of a URL before it is fetched."""

    url: str
    referrer: str | None
    shape: Shape
    pattern: Pattern
    barren_trail: int = 0  # How many barren pages in a row led here.
    is_about_known_page: bool = False  # Its shape's name is that of a useful page.
    is_from_view: bool = False  # It was found on a barren view.
    label: str | None = None  # Stands for the link's words, if they are on the page that it is about.
    blanked: str | None = None  # The URL with its token blanked, if it has one.
    token_place: str | None = None  # Where its token stands, if the URL has been seen with another.

    @property
    def site(self) -> str:
        return self.pattern.where.partition("/")[0]

    @property
    def draws_on_budget(self) -> bool:
        return self.barren_trail > 0 or self.pattern.trap is Trap.REPEATING

    @cached_property
    def paging(self) -> Paging:
        """After a long run of barren pages, a sibling is the next page, however its cursor is spelled."""
        if self.barren_trail > _TREE_DEPTH and are_siblings(self.url, self.referrer):
            return Paging.YES
        return paging_of(self.url, self.referrer)

    @property
    def is_in_chain(self) -> bool:
        """Whether it is the next of many barren pages. Calendars and filters have no end to ask for."""
        return self.barren_trail > _TREE_DEPTH and self.paging is Paging.YES and self.pattern.trap not in _SPARSE


class Tally(NamedTuple):
    """The counts that bear on a link. Their names are topics of the stored notes."""

    useful: int = 0  # Pages of its shape.
    wasted: int = 0
    variants: int = 0  # Copies and noindex pages of its shape, since the last useful one.
    wasted_labels: int = 0  # How many different labels have led to those.
    is_label_wasted: int = 0  # 1 if its own label has.
    spent: int = 0  # Of its pattern's budget.
    has_end: int = 0  # 1 if the site has shown that its pattern's chain of pages is finite.
    session: int = 0  # Evidence that its token is a session id.
    indexable: int = 0  # Useful pages of its whole site.

    @property
    def sampling_interval(self) -> int:
        """One URL in so many is fetched. It grows with each wasted sample, so that n URLs cost about √(2n)."""
        return max(self.variants + 2 - _COPIES_BEFORE_SAMPLING * (1 + self.useful) ** 2, 1)

    @property
    def is_productive(self) -> bool:
        return self.useful >= _ENOUGH_CONTENT and not self.variants and self.wasted <= self.useful


class Gave(Enum):
    CONTENT = auto()  # A page that may be indexed, and is no copy.
    COPY = auto()
    NOINDEX = auto()
    NOTHING = auto()  # A dead link, or a file with nothing to read.


@dataclass(slots=True)
class Result:
    """What a link gave. A page with no new words is barren."""

    gave: Gave
    prints: Fingerprints | None = None  # None if there was no page.
    has_new_words: bool = False
    has_own_data: bool = False  # It is barren, but has figures, pictures or a row of its own.
    is_view: bool = False
    copies: int = 1  # About how many pages have been just like it, itself included.
    times_unchanged: int | None = None  # Under other tokens; 0 if this token changed it.
    new_links: list[str] = field(default_factory=list)  # The first few of those that were not known before.

    @property
    def adds_content(self) -> bool:
        return self.gave is Gave.CONTENT and (self.has_new_words or self.has_own_data)


class Advice(NamedTuple):
    doubt: int = 0  # Above 0, fetch it last: after all that is less doubtful.
    skip: Skip | None = None  # It is cut, or is not in the sample.
    must_wait: bool = False  # The links under way may decide its fate.


def advise(link: Link, tally: Tally, under_way: Iterable[Link] = ()) -> Advice:
    doubt, skip = _doubt(link, tally), _refusal(link, tally)
    is_untried_variant = link.is_about_known_page and not tally.useful
    if skip or not (doubt or link.draws_on_budget or link.token_place or is_untried_variant):
        return Advice(doubt, skip)
    others = [other for other in under_way if other.site == link.site]
    spenders = sum(other.draws_on_budget and other.pattern == link.pattern for other in others)
    at_worst = tally._replace(
        variants=tally.variants + sum(other.shape.template == link.shape.template for other in others),
        spent=tally.spent + spenders * _BUDGET // _ALLOWANCES[link.pattern.trap],
        session=tally.session + sum(other.token_place == link.token_place for other in others),
    )
    # A list is read to its end before its other views, which then have nothing new.
    follows_list = _is_variant(link, tally) and any(other.paging is not Paging.NO for other in others)
    return Advice(doubt, must_wait=follows_list or _refusal(link, at_worst) is not None)


def learn(link: Link, tally: Tally, result: Result) -> Tally:
    tally = _count_for_shape(link, tally, result)
    if link.token_place and result.times_unchanged == 0:
        tally = tally._replace(session=tally.session - (_SESSION_PROOF if result.has_new_words else 1))
    elif link.token_place and result.times_unchanged in {1, 2}:  # One page, such as a login form, can't prove it alone.
        tally = tally._replace(session=tally.session + 1)
    if link.draws_on_budget and result.prints:
        cost = _cost(link, result, result.prints)
        if cost and tally.has_end and link.is_in_chain:
            cost = min(cost, _BUDGET // _DATA_ALLOWANCE)
        tally = tally._replace(spent=0 if cost is None else tally.spent + cost)
    return tally


def credit(tally: Tally, result: Result) -> Tally:
    """The tally of a wasted or barren page, once a link on it has given this."""
    if result.has_new_words:
        tally = tally._replace(spent=max(tally.spent - _REFUND, 0))
    return tally._replace(useful=tally.useful + 1, variants=0) if result.adds_content else tally


def _is_variant(link: Link, tally: Tally) -> bool:
    if link.pattern.trap is Trap.FILTER and link.barren_trail:
        return link.paging is Paging.NO
    is_query_on_page = link.is_about_known_page and "?" in link.url and not _NAMING.search(link.url)
    return is_query_on_page and tally.useful <= tally.wasted and link.paging is Paging.NO


def _doubt(link: Link, tally: Tally) -> int:
    # Wasted pages that all lie on the way to this link are one chain, and no reason to put it off.
    wasted = tally.wasted // (1 + _WEIGHT_OF_USEFUL * tally.useful) if tally.wasted > link.barren_trail else 0
    return _is_variant(link, tally) + 2 * sum(wasted >= step for step in _WASTE_FOR_EACH_DOUBT)


def _refusal(link: Link, tally: Tally) -> Skip | None:
    if link.token_place and tally.session >= _SESSION_PROOF:
        return Skip.SESSION_ID
    is_spent = link.draws_on_budget and tally.spent >= _BUDGET
    if link.pattern.trap is Trap.REPEATING and (is_spent or is_overgrown(link.url)):
        return Skip.REPEATING_PATH
    if is_spent:
        return Skip.BARREN_PATTERN
    # A link is fetched if its words stand out, as "2 comments" does among hundreds that say "No comments".
    stands_out = link.label and not tally.is_label_wasted and tally.wasted_labels <= _MOST_TELLING_LABELS
    # By a hash, so that every worker and every run picks the same sample.
    is_in_sample = xxh32_intdigest(link.url.encode()) * tally.sampling_interval < 2**32
    return None if is_in_sample or stands_out or link.paging is Paging.YES else Skip.VARIANT


def _count_for_shape(link: Link, tally: Tally, result: Result) -> Tally:
    if result.gave is Gave.CONTENT:
        indexable = min(tally.indexable + 1, _ENOUGH_CONTENT)
        return tally._replace(useful=tally.useful + 1, variants=0, indexable=indexable)
    if result.gave is Gave.NOINDEX:
        if not link.is_about_known_page and tally.indexable < _ENOUGH_CONTENT:
            return tally._replace(variants=0)  # The site may be noindex throughout.
        is_variant = link.paging is Paging.NO
    else:  # One page under many names is a placeholder, and the next name may have a real page.
        is_variant = result.gave is Gave.COPY and (link.is_about_known_page or result.copies < _MANY_COPIES)
        is_variant = is_variant and link.paging is not Paging.YES
    if link.label and not tally.is_label_wasted:
        tally = tally._replace(is_label_wasted=1, wasted_labels=tally.wasted_labels + 1)
    return tally._replace(wasted=tally.wasted + 1, variants=tally.variants + is_variant)


def _cost(link: Link, result: Result, prints: Fingerprints) -> int | None:
    """The more a page shows its pattern to have no end, the more it spends. None if it restores the budget."""
    trap = link.pattern.trap
    if result.has_new_words and trap is not Trap.REPEATING:
        return None
    onward = {pattern_of(url, link.url) for url in result.new_links}
    if result.has_new_words:
        return _BUDGET // _GROWTH_ALLOWANCE if link.pattern in onward else None
    cost = _BUDGET // _allowance(link, result, prints)
    if onward:
        leads_to_pages = any(pattern.trap in {Trap.PLAIN, Trap.QUERY} for pattern in onward - {link.pattern})
        is_weak = leads_to_pages and trap not in {Trap.FILTER, Trap.REPEATING}
    elif trap in _SPARSE and not (result.has_own_data and trap in _MAY_HOLD_DATA):
        is_weak = False
    elif link.barren_trail <= _TREE_DEPTH:
        return 0
    else:
        is_weak = True
    return cost // _WEAK_EVIDENCE_DISCOUNT if is_weak else cost


def _allowance(link: Link, result: Result, prints: Fingerprints) -> int:
    """How many barren pages like this one its pattern may yield in a row."""
    trap = link.pattern.trap
    if result.gave is Gave.NOTHING:
        return _COPY_ALLOWANCE
    if result.has_own_data and trap in _MAY_HOLD_DATA:
        return _DATA_ALLOWANCE if prints.pictures_hash or prints.figures >= _MANY_FIGURES else _LITTLE_DATA_ALLOWANCE
    allowances = [_ALLOWANCES[trap]]
    if prints.has_date_for_title:
        allowances.append(_ALLOWANCES[Trap.DATE])
    elif trap not in _SPARSE and prints.copy_hash:
        if prints.quotes_path and result.copies > 1:  # An apology for a missing page, in words that we don't know.
            allowances.append(_COPY_ALLOWANCE)
        elif result.copies >= _MANY_COPIES:
            allowances.append(_PLAIN_COPY_ALLOWANCE if trap is Trap.PLAIN else _COPY_ALLOWANCE)
    if link.barren_trail > _CHAIN_DEPTH:
        allowances.append(_SHORT_CHAIN_ALLOWANCE if prints.is_short else _LONG_CHAIN_ALLOWANCE)
    return min(allowances)
