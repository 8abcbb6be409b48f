"""What a report is made from, whether a feed or an index gave it."""

import re
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from operator import itemgetter
from typing import Annotated, Any, NamedTuple

import msgspec

from crawler.addons.index.diffs import Line
from crawler.addons.linkcheck.results import Problem, Totals
from crawler.core.media import HTML_TYPES
from crawler.extract.parsed import Flaws
from crawler.report.link_table import LinkTable
from crawler.report.refusals import Refusal

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]

THIN_WORDS = 50
_OPENING = 200  # Characters.
_LINE_WITH_LINK = re.compile(r"\n[-\d. #]*\[")
_CODE_OR_TABLE = re.compile(r"`|^\|", re.MULTILINE)
_PICTURE = re.compile(r"!\[(?:[^\[\]\\]++|\\.?)*+\]\([^)]*+\)?")
_LINK = re.compile(r"\[((?:[^\[\]\\]++|\\.?)*+)\]\([^)]*+\)?")
_NO_OUTLINE = msgspec.Raw(b"[]")


class Excerpt(msgspec.Struct, gc=False):
    """An article, of which only the opening is kept."""

    words: Count | None = None
    text: str | None = None
    # It only lists other pages, as a chapter's contents do, or it is an entry of a reference.
    is_short_by_nature: bool = False

    def __post_init__(self) -> None:
        text = self.text or ""
        if (self.words or 0) < THIN_WORDS:
            self.is_short_by_nature = bool(len(_LINE_WITH_LINK.findall(text)) > 1 or _CODE_OR_TABLE.search(text))
        start = text.find("\n") + 1 if text.startswith("# ") else 0  # The headline is a fact of its own.
        opening = text[start : start + 5 * _OPENING]
        opening = (_LINK.sub(itemgetter(1), _PICTURE.sub("", opening)) if "[" in opening else opening).lstrip()
        self.text = f"{opening[:_OPENING]}…" if len(opening) > _OPENING else opening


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
    language: str | None = None
    canonical: str | None = None
    noindex: bool | None = None
    links: tuple[str, ...] = ()  # Only until the survey has numbered them.
    article: Excerpt | None = None
    duplicate_of: str | None = None
    similar_to: str | None = None
    change: str | None = None
    changed_fields: tuple[str, ...] | None = None
    # A subclass may have keys of its own by these names, which then count as missing.
    kind: Any = None
    h1: Any = None
    hreflang: Any = None
    fields: Any = None
    rendered: Any = None
    outline: msgspec.Raw = _NO_OUTLINE  # As JSON, which is only passed on.
    googlebot_noindex: Any = False  # Only an index knows.

    def __post_init__(self) -> None:
        if not MINYEAR < self.fetched_at.year < MAXYEAR:  # Such a time may not exist in UTC.
            raise ValueError("fetched_at is out of range")
        self.outline = self.outline.copy()  # Or it would keep the whole line.
        if not (isinstance(self.h1, list) and {str}.issuperset(map(type, self.h1))):
            self.h1 = None
        if not (isinstance(self.hreflang, dict) and {str}.issuperset(map(type, self.hreflang.values()))):
            self.hreflang = None

    @property
    def is_hidden(self) -> bool:
        """From search results."""
        return bool(self.noindex or self.googlebot_noindex)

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
    links: LinkTable = field(default_factory=LinkTable)
    # Only an index has the rest.
    is_index: bool = False
    knows_googlebot: bool = False
    is_cut_short: bool = False
    refusals: list[Refusal] | None = None
    # Each redirect's next hop. It includes chains that no record lists, since their end was reached otherwise.
    locations: dict[str, str] = field(default_factory=dict)
    listed: dict[str, str] | None = None  # For each page in a sitemap, that sitemap.
    flaws: dict[str, Flaws] = field(default_factory=dict)  # Of each page that was searched for them.
    link_results: LinkResults | None = None
    compared_with: str | None = None  # The index that stands in the place of the crawl before.
    link_check_command: str | None = None  # The command that would add `link_results`.
    last_changes: dict[str, str] = field(default_factory=dict)  # In words, for each page by its identity.
    seeds: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
