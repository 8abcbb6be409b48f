"""What a crawl yields. docs/formats.md gives each key's meaning."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from scrapy.http import Response


@dataclass(kw_only=True)
class Article:
    title: str | None
    author: str | None
    published: str | None
    text: str
    words: int


class Heading(TypedDict):
    level: int
    text: str
    anchor: str | None


@dataclass(kw_only=True)
class Page:
    url: str
    status: int | None = None
    error: str | None = None
    depth: int
    referrer: str | None = None
    redirects: list[str] = field(default_factory=list)
    fetched_at: str
    elapsed_ms: int | None = None
    content_type: str | None = None
    size: int | None = None
    title: str | None = None
    description: str | None = None
    language: str | None = None
    canonical: str | None = None
    noindex: bool | None = None
    links: list[str] = field(default_factory=list)
    article: Article | None = None
    content_hash: str | None = None
    duplicate_of: str | None = None
    similar_to: str | None = None
    change: str | None = None
    file: str | None = None
    rendered: bool = False
    kind: str | None = None
    metadata: dict[str, Any] | None = None
    fields: dict[str, Any] | None = None
    h1: list[str] | None = None
    hreflang: dict[str, str] | None = None
    changed_fields: list[str] | None = None
    outline: list[Heading] = field(default_factory=list)

    def __post_init__(self) -> None:
        # For pipelines. It is no field, so feeds leave it out.
        self.response: Response | None = None
        # For `get`: where the article goes on, if it comes in parts.
        self.next_part: str | None = None


def timestamp(moment: datetime) -> str:
    """A UTC time as records write it. These sort as text."""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
