"""What a report is made from, whether a feed or an index gave it."""

import re
import sys
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Annotated, Any, NamedTuple

import msgspec

from crawler.addons.index.diffs import Line
from crawler.addons.linkcheck.results import Problem, Totals
from crawler.core.media import HTML_TYPES
from crawler.extract.parsed import Flaws
from crawler.report.refusals import Refusal

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]

THIN_WORDS = 50
_NO_TEXT = msgspec.Raw()
_LINE_WITH_LINK = re.compile(rb"\\n[-\d. #]*\[")


class ArticleSize(msgspec.Struct, gc=False):
    words: Count | None = None
    text: msgspec.Raw = _NO_TEXT  # As JSON. It is dropped at once, and looked at only if it is short.
    is_signpost: bool = False  # It is short because it only lists other pages, as a chapter's contents do.

    def __post_init__(self) -> None:
        self.is_signpost = (self.words or 0) < THIN_WORDS and len(_LINE_WITH_LINK.findall(bytes(self.text))) > 1
        self.text = _NO_TEXT


class Record(msgspec.Struct, kw_only=True, gc=False):
    """The part of a page record that a report shows. The decoder skips the rest, which is most of the bytes."""

    url: str
    depth: Count
    fetched_at: Annotated[datetime, msgspec.Meta(tz=True)]
    status: Count | None = None
    error: str | None = None
    referrer: str | None = None
    redirects: tuple[str, ...] = ()
    elapsed_ms: Count | None = None
    content_type: str | None = None
    size: Count | None = None
    title: str | None = None
    description: str | None = None
    canonical: str | None = None
    noindex: bool | None = None
    links: tuple[str, ...] = ()
    article: ArticleSize | None = None
    duplicate_of: str | None = None
    similar_to: str | None = None
    change: str | None = None
    changed_fields: tuple[str, ...] | None = None
    # A subclass may have keys of its own by these names, which then count as missing.
    kind: Any = None
    h1: Any = None
    hreflang: Any = None

    def __post_init__(self) -> None:
        if not MINYEAR < self.fetched_at.year < MAXYEAR:  # Such a time may not exist in UTC.
            raise ValueError("fetched_at is out of range")
        # Most links are repeats, which then cost a pointer each.
        self.links = tuple(map(sys.intern, self.links))
        if not (isinstance(self.h1, list) and {str}.issuperset(map(type, self.h1))):
            self.h1 = None
        if not (isinstance(self.hreflang, dict) and {str}.issuperset(map(type, self.hreflang.values()))):
            self.hreflang = None

    @property
    def is_working_html(self) -> bool:
        return not self.error and self.content_type in HTML_TYPES


class Change(NamedTuple):
    url: str
    change: str
    title: str | None
    detail: str  # The fields that differ, where it has moved, or why it is gone.
    diff: list[Line]


class LinkResults(NamedTuple):
    totals: Totals
    problems: list[Problem]


@dataclass
class Survey:
    records: list[Record]
    # What the reader should know about the source, such as that its end is missing.
    caveats: list[str]
    changes: list[Change] | None = None  # None for a first crawl, where every page is new.
    started_at: datetime | None = None  # Older records come from an earlier crawl.
    # Only an index has the rest.
    is_index: bool = False
    is_cut_short: bool = False
    refusals: list[Refusal] | None = None
    # Each redirect's next hop, also on the way to a page that was recorded by another way.
    locations: dict[str, str] = field(default_factory=dict)
    listed: dict[str, str] | None = None  # For each page in a sitemap, that sitemap.
    flaws: dict[str, Flaws] = field(default_factory=dict)  # Of each page that was searched for them.
    link_results: LinkResults | None = None
