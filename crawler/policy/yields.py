"""What each shape of URL has yielded, and what follows for the next one: fetch, fetch last, sample, or cut.

Each shape has a budget, of which each wasted page spends a share. Once that is spent the shape is closed, and its URLs
are sampled or cut. A useful page opens it again. A link has up to three shapes, and any of them may turn it away:

- its exact shape, as `example.com/*/print`, which copies and noindex pages close;
- its wide shape, as `dates under example.com/events`, if it was found on a barren page: one with no new words.
  A trap's links come from its own barren pages, so cutting those ends it;
- the place of its token, as `session ids at example.com sid=`, if it has been seen with another token.

All here is pure. `frontier/learning.py` keeps the tallies.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from math import ceil
from typing import NamedTuple, Self

from xxhash import xxh32_intdigest

from crawler.core.reasons import Skip
from crawler.extract.parsed import Fingerprints
from crawler.policy.link import SPARSE, TREE_DEPTH, Link
from crawler.policy.shapes import Paging, Shape, Waste, paging_of
from crawler.policy.traps import is_overgrown, wide_shape_of

BUDGET = 300_000
_REFUND = BUDGET // 10  # For a barren page that leads to content.
# An allowance is how many pages in a row spend a budget. Each `Waste` has one. What a page shows may replace it.
_COPY_ALLOWANCE, _PLAIN_COPY_ALLOWANCE = 15, 200  # One page under many URLs, by whether those are easily made up.
_GROWTH_ALLOWANCE = 50  # Paths that go on repeating themselves, although each page has new words.
_SHORT_PAGE_ALLOWANCE = 100  # In a long chain.
_FIGURES_ALLOWANCE = 2_000  # A few figures, as in invoices.
_DATA_ALLOWANCE = 20_000  # Many figures, a picture, or a list that is short so far or is known to end.
_CHAIN_DEPTH = 30  # More barren pages in a row than any site tree has.
_TREE_SAMPLING = 32  # One in so many.
_MANY_COPIES = 10  # A site may have a few copies of every page.
_MANY_FIGURES = 4
_MOST_TELLING_LABELS = 10  # If more labels than this have led to copies, they only quote a title or a name.
_WASTE_FOR_EACH_DOUBT = (3, 12, 48)
_WEIGHT_OF_USEFUL = 3
_ENOUGH_CONTENT = 10
# Alone in a query, these name another page and no variant, as in `/wiki?name=Oak` beside `/wiki`.
_NAMING = re.compile(r"\?(?:(?:name|title|slug|article|topic)=[^&;]+|id=\d{1,6})$", re.IGNORECASE)


class Tally(NamedTuple):
    """What a shape has yielded. The names of the counts are topics of the stored notes."""

    spent: int = 0  # Of its budget.
    # The others matter only for exact shapes.
    samples: int = 0  # Wasted pages since it was closed.
    useful: int = 0
    wasted: int = 0
    wasted_labels: int = 0

    @property
    def is_closed(self) -> bool:
        return self.spent >= BUDGET

    @property
    def is_productive(self) -> bool:
        return self.useful >= _ENOUGH_CONTENT and not self.spent and self.wasted <= self.useful

    def spend(self, allowance: int) -> Self:
        if self.is_closed:
            return self._replace(samples=self.samples + 1)
        return self._replace(spent=self.spent + ceil(BUDGET / allowance))

    def restored(self, *, useful: int = 0) -> Self:
        return self._replace(spent=0, samples=0, useful=self.useful + useful)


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
    is_mix: bool = False  # Its many lines are all known, but never stood together: it lists what other pages have.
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


def advise(link: Link, tallies: Mapping[Shape, Tally], under_way: Iterable[Link] = ()) -> Advice:
    """`tallies` has one for each of the link's shapes."""
    exact = tallies[link.exact_shape]
    doubt, skip = _doubt(link, exact), _refusal(link, tallies)
    if skip or not (doubt or len(tallies) > 1 or (link.is_about_known_page and not exact.useful)):
        return Advice(doubt, skip)
    others = [other for other in under_way if other.site == link.site]
    at_worst = dict(tallies)
    for shape in (shape for other in others for shape in other.shapes if shape in tallies):
        at_worst[shape] = at_worst[shape].spend(_usual_allowance(shape, at_worst[shape]))
    # A list is read to its end before its other views, which then have nothing new.
    follows_list = _is_variant(link, exact) and any(other.paging is not Paging.NO for other in others)
    return Advice(doubt, must_wait=follows_list or _refusal(link, at_worst) is not None)


def learn(link: Link, result: Result, shape: Shape, tally: Tally) -> Tally:
    """The tally of one of the link's shapes, once it has given this."""
    if shape.waste.reason is Skip.VARIANT:
        return _learn_exact(link, result, shape, tally)
    return _learn_session(result, tally) if shape.waste is Waste.SESSIONS else _learn_wide(link, result, tally)


def credit(link: Link, result: Result, shape: Shape, tally: Tally) -> Tally:
    """The tally of a wasted or barren page's shape, once a link beyond that page has given this."""
    if shape.waste.reason is Skip.VARIANT:
        return tally.restored(useful=1) if result.adds_content else tally
    is_leaf = link.may_be_in_tree and not (result.new_links or result.is_mix or result.is_view)
    is_content = result.has_new_words or (is_leaf and result.has_own_data)
    return Tally(max(min(tally.spent, BUDGET) - _REFUND, 0)) if is_content else tally


def _usual_allowance(shape: Shape, tally: Tally) -> int:
    return shape.waste.allowance * (1 + tally.useful) ** 2


def _learn_exact(link: Link, result: Result, shape: Shape, tally: Tally) -> Tally:
    if result.gave is Gave.CONTENT:
        return tally.restored(useful=1)
    if result.gave is Gave.NOINDEX:
        if not (link.is_about_known_page or link.is_site_indexable):
            return tally.restored()
        is_variant = link.paging is Paging.NO
    else:  # One page under many names is a placeholder, and the next name may have a real page.
        is_variant = result.gave is Gave.COPY and (link.is_about_known_page or result.copies < _MANY_COPIES)
        is_variant = is_variant and link.paging is not Paging.YES
    tally = tally._replace(wasted=tally.wasted + 1, wasted_labels=tally.wasted_labels + bool(link.new_label))
    return tally.spend(_usual_allowance(shape, tally)) if is_variant else tally


def _learn_session(result: Result, tally: Tally) -> Tally:
    if result.times_unchanged == 0:
        return Tally(tally.spent - (BUDGET if result.has_new_words else BUDGET // Waste.SESSIONS.allowance))
    # One page, such as a login form, can't prove it alone.
    return tally.spend(Waste.SESSIONS.allowance) if result.times_unchanged in {1, 2} else tally


def _learn_wide(link: Link, result: Result, tally: Tally) -> Tally:
    shape = link.wide_shape
    if result.prints is None:
        return tally
    # Among many views, one may have a stray new line. So a sample that leads to more of its kind earns only `credit`.
    if result.has_new_words and shape.waste is not Waste.REPEATS and not tally.is_closed:
        return tally.restored()
    shapes = {url: wide_shape_of(url, link.url) for url in result.new_links}
    if result.has_new_words:
        return tally.spend(_GROWTH_ALLOWANCE) if shape in shapes.values() else tally.restored()
    onward = [url for url, other in shapes.items() if other == shape or other.waste is not Waste.PAGES]
    # A finite tree soon comes to its leaves, so most pages count only if they lead on.
    counts = onward or shape.waste in SPARSE or (result.new_links and link.barren_trail > TREE_DEPTH)
    return tally.spend(_allowance(link, result, result.prints, onward)) if counts else tally


def _allowance(link: Link, result: Result, prints: Fingerprints, onward: list[str]) -> int:
    """How many barren pages like this one close its wide shape."""
    waste = link.wide_shape.waste
    if link.has_end:
        return _DATA_ALLOWANCE
    branches = any(paging_of(url, link.url) is Paging.NO for url in onward)
    if result.is_mix and branches:
        return min(waste.allowance, Waste.VIEWS.allowance)
    if result.has_own_data and waste in {Waste.PAGES, Waste.DATES, Waste.TOKENS}:
        return _DATA_ALLOWANCE if prints.pictures_hash or prints.figures >= _MANY_FIGURES else _FIGURES_ALLOWANCE
    # A short page that quotes its path is an apology, in words that we don't know.
    if result.gave is Gave.NOTHING or (prints.quotes_path and result.copies > 1 and waste not in SPARSE):
        return min(waste.allowance, _COPY_ALLOWANCE)
    if waste is not Waste.PAGES:
        return waste.allowance
    if prints.has_date_for_title and not result.is_mix:  # A month's archive is a list, and no calendar.
        return Waste.DATES.allowance
    grows = link.url.startswith(link.referrer or "")
    is_easily_made_up = grows or "?" in link.url
    if prints.copy_hash and result.copies >= _MANY_COPIES:
        return _COPY_ALLOWANCE if is_easily_made_up else _PLAIN_COPY_ALLOWANCE
    if prints.is_short and branches and grows:
        return _PLAIN_COPY_ALLOWANCE
    if link.barren_trail > _CHAIN_DEPTH:
        return _SHORT_PAGE_ALLOWANCE if prints.is_short else waste.allowance
    return waste.allowance if branches and is_easily_made_up else _DATA_ALLOWANCE


def _is_variant(link: Link, exact: Tally) -> bool:
    if link.wide_shape.waste is Waste.VIEWS and link.barren_trail:
        return link.paging is Paging.NO
    is_query_on_page = link.is_about_known_page and "?" in link.url and not _NAMING.search(link.url)
    return is_query_on_page and exact.useful <= exact.wasted and link.paging is Paging.NO


def _doubt(link: Link, exact: Tally) -> int:
    # Wasted pages that all lie on the way to this link are one chain, and no reason to put it off.
    wasted = exact.wasted // (1 + _WEIGHT_OF_USEFUL * exact.useful) if exact.wasted > link.barren_trail else 0
    doubt = 2 * sum(wasted >= step for step in _WASTE_FOR_EACH_DOUBT)
    # Likely copies go in the order of their lots, so that the sample comes from the whole site and not from its start.
    turn = int(256 * _lot(link)).bit_length() if doubt and exact.spent and link.paging is not Paging.YES else 0
    return _is_variant(link, exact) + doubt + turn


def _refusal(link: Link, tallies: Mapping[Shape, Tally]) -> Skip | None:
    if link.wide_shape.waste is Waste.REPEATS and is_overgrown(link.url):
        return Skip.REPEATING_PATH
    return next((shape.waste.reason for shape, tally in tallies.items() if not _admits(link, shape.waste, tally)), None)


def _admits(link: Link, waste: Waste, tally: Tally) -> bool:
    if not tally.is_closed:
        return True
    if waste.reason is not Skip.VARIANT:
        # Content may lie below a tree of barren pages.
        return waste is Waste.PAGES and link.may_be_in_tree and _lot(link) * _TREE_SAMPLING < 1
    # A link is fetched if its words stand out, as "2 comments" does among hundreds that say "No comments".
    stands_out = bool(link.new_label) and tally.wasted_labels <= _MOST_TELLING_LABELS
    return _lot(link) * (2 + tally.samples / 2) < 1 or stands_out or link.paging is Paging.YES


def _lot(link: Link) -> float:
    """From 0 to 1, by a hash, so that every worker and every run picks the same sample."""
    return xxh32_intdigest(link.url.encode()) / 2**32
