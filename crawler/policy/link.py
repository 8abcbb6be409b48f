"""A link before it is fetched, and the shapes that it belongs to. `yields.py` decides by those."""

from dataclasses import dataclass
from functools import cached_property

from crawler.core.reasons import Skip
from crawler.extract.views import is_other_view
from crawler.policy.shapes import Paging, Shape, Waste, are_siblings, paging_of, shape_of
from crawler.policy.traps import section_of, wide_shape_of, without_token

TREE_DEPTH = 5  # The most barren pages in a row in a usual site tree.
SPARSE = frozenset({Waste.DATES, Waste.VIEWS})  # These have many empty pages, and no end to ask for.


@dataclass
class Link:
    """All that is known of a URL before it is fetched."""

    url: str
    referrer: str | None
    barren_trail: int = 0  # How many barren pages in a row led here.
    is_from_view: bool = False  # It was found on a barren view.
    has_end: bool = False  # The site has shown that its chain of pages is finite.
    is_about_known_page: bool = False  # Its name is that of a useful page.
    is_site_indexable: bool = False  # Its site is not noindex throughout.
    has_other_token: bool = False  # The URL has been seen with another token.
    new_label: str | None = None  # Stands for its words on the page that it is about, unless those have been wasted.

    def __post_init__(self) -> None:
        self.template, self.name, _ = shape_of(self.url, self.referrer)
        self.wide_shape = wide_shape_of(self.url, self.referrer)
        self.site = self.wide_shape.site
        self.blanked, self.token_place = without_token(self.url) or ("", "")

    def note_view(self, view: str, *, is_filtered: bool) -> None:
        """However they are spelled, the other views of a barren one share a wide shape."""
        self.is_from_view = is_filtered or self.paging is Paging.NO
        if self.is_from_view and self.wide_shape.waste is not Waste.REPEATS and is_other_view(self.url, view):
            self.wide_shape = Shape(section_of(self.url, view), waste=Waste.VIEWS)

    @cached_property
    def paging(self) -> Paging:
        """After a long run of barren pages, a sibling is the next page, however its cursor is spelled."""
        if self.barren_trail > TREE_DEPTH and are_siblings(self.url, self.referrer):
            return Paging.YES
        return paging_of(self.url, self.referrer)

    @property
    def is_in_chain(self) -> bool:
        return self.barren_trail > TREE_DEPTH and self.paging is Paging.YES and self.wide_shape.waste not in SPARSE

    @property
    def may_be_in_tree(self) -> bool:
        return self.barren_trail <= TREE_DEPTH and self.wide_shape.waste is Waste.PAGES

    @property
    def exact_shape(self) -> Shape:
        if self.paging is Paging.MAYBE:
            return Shape(self.template, waste=Waste.SECOND_PAGES)
        return Shape(self.template, waste=Waste.VARIANTS if self.is_about_known_page else Waste.DUPLICATES)

    @property
    def trap_shapes(self) -> list[Shape]:
        shapes = [self.shape_for(Skip.SESSION_ID)] if self.has_other_token else []
        return [*shapes, self.wide_shape] if self.barren_trail or self.wide_shape.waste is Waste.REPEATS else shapes

    @property
    def shapes(self) -> list[Shape]:
        return [*self.trap_shapes, self.exact_shape]

    def shape_for(self, reason: Skip | None) -> Shape:
        """The one that turns it away for this reason."""
        if reason is Skip.SESSION_ID:
            return Shape(self.token_place, waste=Waste.SESSIONS)
        return self.exact_shape if reason is Skip.VARIANT else self.wide_shape
