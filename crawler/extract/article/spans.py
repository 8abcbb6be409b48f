"""A page's boxes as arrays. Nested boxes that hold the same blocks are one span: wrappers say nothing about shape."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.extract.article.blocks import Box, Layout
from crawler.extract.article.normalize.markup import HIDDEN
from crawler.extract.article.vocabulary import SLOT_BITS, Bags, Indices, slots_of
from crawler.extract.html import Element

Floats = NDArray[np.float32]

# Each group of tags or names gives a mark to all that is inside an element that has one of them.
_TAG_GROUPS = (
    "article", "main", "aside", "header", "form", "figure figcaption", "blockquote", "ul ol dl", "table", "pre",
    "noscript",
)  # fmt: skip
_NAME_GROUPS = (
    "comment comments commentlist kommentar respond disqus reply replies",
    "related recommended recommend more popular similar teaser trending latest recent next prev upsell hot",
    "nav navbar navigation menu breadcrumb pagination pager toc tabs toolbar dropdown filter filters",
    "footer foot copyright legal disclaimer",
    "sidebar side widget rail",
    "share sharing social newsletter subscribe signup cta promo ad ads advert advertisement banner sponsor",
    "cookie cookies consent gdpr modal popup overlay dialog login drawer cart",
    "author byline bio meta date tags tag category categories info signature user profile",
    "caption credit image photo gallery media slider carousel video",
    "hidden hide",
    "content body entry text story prose rich richtext description markdown articlebody",
    "post message answer topic thread",
    "review reviews testimonial rating",
    "card item product products grid",
    "faq accordion spec specs specification details panel",
)
MARK_COUNT = len(_TAG_GROUPS) + len(_NAME_GROUPS)
_TAG_MARKS = (1 << len(_TAG_GROUPS)) - 1
IN_ARTICLE, IN_COMMENTS = 0, len(_TAG_GROUPS)
PAGE_MARKS = len(_TAG_GROUPS) + np.array([0, 7, 11, 13])  # The name groups of comments, bylines, posts and cards.
_LONGEST_NAMES, _LONGEST_ID = 120, 40
_MOST_OF_THE_PAGE = 0.6  # A share of its blocks.
_UNSEEN = f"{HIDDEN}, [aria-hidden=true]"


def _mark_table() -> NDArray[np.uint32]:
    groups = Bags([*_TAG_GROUPS, *_NAME_GROUPS], are_names=True)
    slots = slots_of(groups.codes)
    table = np.zeros(1 << SLOT_BITS, np.uint32)
    table[slots] = (1 << np.arange(MARK_COUNT)).repeat(groups.sizes)
    table[slots[0]] = 0
    return table


_MARKS = _mark_table()


def array_of(numbers: Sequence[int]) -> Indices:
    """Quicker than `np.array`, which reads a list twice."""
    return np.fromiter(numbers, np.intp, len(numbers))


class Spans:
    """In document order. The first is the whole page, and is its own parent."""

    def __init__(self, layout: Layout) -> None:
        boxes = layout.boxes
        start, end = array_of([box.start for box in boxes]), array_of([box.end for box in boxes])
        used = (start < end).nonzero()[0]
        start, end = start[used], end[used]
        # A wrapper comes just before what it wraps, so a box is in the last span that began at or before it.
        differs = (start[1:] != start[:-1]) | (end[1:] != end[:-1])
        self._first_box = np.concatenate(([True], differs)).nonzero()[0]
        self.start: Indices = start[self._first_box]
        self.end: Indices = end[self._first_box]
        outermost = used[self._first_box]
        self.of_block: Indices = outermost.searchsorted(array_of([block.box for block in layout.blocks]), "right") - 1
        self.parent: Indices = outermost.searchsorted(array_of([box.parent for box in boxes])[outermost], "right") - 1
        self._jumps = []  # Each span's ancestors 1, 2, 4... levels up, until all of them are the page.
        jump = self.parent
        while np.count_nonzero(jump):
            self._jumps.append(jump)
            jump = jump[jump]
        self._names, self._box_kind = _read_names([box for box in boxes if box.start < box.end])
        self.name_slots = slots_of(self._names.codes)
        self.name_scale: Floats = self._over_boxes(self._names.sizes).astype(np.float32) ** -0.5

    def _over_boxes(self, of_kind: NDArray[Any], combine: np.ufunc = np.add) -> NDArray[Any]:
        return combine.reduceat(of_kind[self._box_kind], self._first_box)

    def over_names(self, table: NDArray[Any], combine: np.ufunc = np.add) -> NDArray[Any]:
        """For each span, what the table has for the words in its boxes' names, combined."""
        return self._over_boxes(combine.reduceat(table[self.name_slots], self._names.starts), combine)

    def over_blocks(self, *rows: NDArray[Any]) -> Floats:
        """Each row has a value for each block. Returns the rows summed over each span."""
        before = np.zeros((len(rows), len(self.of_block) + 1))
        before[:, 1:] = rows
        np.add.accumulate(before, 1, out=before)
        sums: Floats = (before.take(self.end, 1) - before.take(self.start, 1)).astype(np.float32)
        return sums

    def inherit(self, values: NDArray[Any], combine: np.ufunc) -> NDArray[Any]:
        """Combine each span's value with its ancestors' in place, leaving out the whole page's."""
        values[..., 0] = 0
        for jump in self._jumps:
            combine(values, values.take(jump, -1), out=values)
        return values

    def around(self, block: int) -> Indices:
        """The spans that hold it, from the outermost."""
        return ((self.start <= block) & (block < self.end)).nonzero()[0]

    def marks(self, around_headline: Indices) -> NDArray[np.uint32]:
        own = self.over_names(_MARKS, np.bitwise_or)
        # A name such as `has-sidebar` on a wrapper of the whole page describes none of its parts.
        sizes = (self.end - self.start)[around_headline]
        own[around_headline[sizes >= _MOST_OF_THE_PAGE * len(self.of_block)]] &= _TAG_MARKS
        return self.inherit(own, np.bitwise_or)

    def paths_and_depths(self) -> tuple[Indices, Indices]:
        """Spans that are reached through the same tags and first names share a path, as a thread's posts do."""
        codes, starts = self._names.codes, self._names.starts
        steps = np.ones((2, len(self.start)), np.intp)
        steps[0] = self._over_boxes(codes[starts + 1] + 3 * codes.take(starts + 2, mode="clip"))
        paths, depths = self.inherit(steps, np.add)
        numbers: Indices = np.sort(paths).searchsorted(np.asarray(paths))
        return numbers, depths

    def word_owners(self) -> tuple[Indices, Indices]:
        """For training: each pair of a span and the place of one of its words in `name_slots`."""
        sizes = self._names.sizes[self._box_kind]
        spans = np.arange(len(self.start)).repeat(np.diff(self._first_box, append=len(sizes)))
        offsets = self._names.starts[self._box_kind] - (sizes.cumsum() - sizes)
        return spans.repeat(sizes), offsets.repeat(sizes) + np.arange(sizes.sum())


def _read_names(boxes: list[Box]) -> tuple[Bags, Indices]:
    """The names of each kind of box, and each box's kind. Boxes of one kind have the same names."""
    extra = _extra_names(boxes[0].element).get
    keys = [(box.tag, (element := box.element).attr("class"), element.attr("id"), extra(element)) for box in boxes]
    keys[0] = ("body", None, None, None)
    kinds: defaultdict[tuple[str, str | None, str | None, str | None], int] = defaultdict(count().__next__)
    of_box = np.fromiter(map(kinds.__getitem__, keys), np.intp, len(keys))
    names = [
        f"{tag} {more or ''} {(classes or '')[:_LONGEST_NAMES]} {(id_ or '')[:_LONGEST_ID]}".replace("\n", " ")
        for tag, classes, id_, more in kinds
    ]
    return Bags(names, are_names=True), of_box


def _extra_names(root: Element) -> dict[Element, str]:
    """Roles, microdata and being hidden count as names too. Few elements have any, so they are found by searching."""
    extra = {}
    for element in root.select(f"[role], [itemprop], {_UNSEEN}"):
        names = f"{element.attr('role') or ''} {element.attr('itemprop') or ''}"[:_LONGEST_NAMES]
        extra[element] = f"{names} hidden" if element.matches(_UNSEEN) else names
    return extra
