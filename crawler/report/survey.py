"""What a report is made from, whether a feed or an index gave it."""

import sys
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from functools import cached_property
from itertools import chain
from typing import Annotated

import msgspec

from crawler.core.urls import identity
from crawler.report.refusals import Refusal

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class ArticleSize(msgspec.Struct, gc=False):
    words: Count | None = None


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
    links: tuple[str, ...] = ()
    article: ArticleSize | None = None
    duplicate_of: str | None = None
    similar_to: str | None = None
    change: str | None = None

    def __post_init__(self) -> None:
        if not MINYEAR < self.fetched_at.year < MAXYEAR:  # Such a time may not exist in UTC.
            raise ValueError("fetched_at is out of range")
        # Most links are repeats, which then cost a pointer each.
        self.links = tuple(map(sys.intern, self.links))


@dataclass
class Survey:
    records: list[Record]
    # What the reader should know about the source, such as that its end is missing.
    caveats: list[str]
    # Only an index has these. Its redirects include those to a page that was recorded by another way.
    refusals: list[Refusal] | None = None
    locations: dict[str, str] = field(default_factory=dict)

    @cached_property
    def link_identities(self) -> dict[str, str]:
        links = dict.fromkeys(chain.from_iterable(record.links for record in self.records))
        return {link: identity(link) for link in links}
