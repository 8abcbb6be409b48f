"""What a new look at a page means: whether it has changed, and when it is due again."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Literal

import msgspec

from crawler.items import Page, timestamp
from crawler.policy.verdicts import Verdict, verdict_of

FIRST_INTERVAL = timedelta(days=1).total_seconds()
SHORTEST_INTERVAL = timedelta(hours=1).total_seconds()
LONGEST_INTERVAL = timedelta(days=30).total_seconds()


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"


class Known(msgspec.Struct, kw_only=True, frozen=True):
    """What a recrawl needs of a row of `pages`."""

    id: int
    url: str
    status: int | None
    error: str | None
    fetched_at: str
    elapsed_ms: int | None
    content_type: str | None
    size: int | None
    title: str | None
    description: str | None
    canonical: str | None
    noindex: int | None
    content_hash: str | None
    duplicate_of: str | None
    similar_to: str | None
    change: str | None
    rendered: int
    crawl: int
    changed_at: str
    failed_error: str | None
    etag: str | None
    last_modified: str | None
    revisit_seconds: float
    recipe: str
    copy_hash: str | None
    changed_fields: str | None
    body_hash: str | None

    @property
    def has_worked(self) -> bool:
        return self.error is None or self.change == Change.GONE

    @property
    def is_listed(self) -> bool:
        """Whether it is a working page that may be indexed, and so one that `changes` reports on."""
        return self.error is None and not self.noindex


def is_inconclusive(page: Page, known: Known | None) -> bool:
    """Whether a page that once worked has failed in a way that says nothing about its content."""
    return bool(known and known.has_worked and page.error and not verdict_of(page.status, page.error).is_conclusive)


def change_of(page: Page, known: Known | None, crawl: int) -> Change | None:
    """None if the page failed in a way that says nothing. `page.changed_fields` must be set first."""
    if known is None:
        return Change.NEW
    change = _difference(page, known)
    # After a crash the index may be ahead of the job, so the page is being compared with its own new self.
    is_seen_twice = known.crawl == crawl and known.change in {Change.NEW, Change.CHANGED}
    return Change(str(known.change)) if is_seen_twice and change in {Change.CHANGED, Change.UNCHANGED} else change


def next_interval(known: Known | None, change: Change | None, checked_at: str) -> float:
    """Seconds until the next visit. A change halves them. No change doubles them, or adds the time waited if less."""
    if known is None:
        return FIRST_INTERVAL
    interval = known.revisit_seconds
    if change is Change.CHANGED:
        return max(interval / 2, SHORTEST_INTERVAL)
    waited = (datetime.fromisoformat(checked_at) - datetime.fromisoformat(known.fetched_at)).total_seconds()
    return min(interval + max(0, min(waited, interval)), LONGEST_INTERVAL)


def is_fresh(known: Known, revisit_after: float | Literal["auto"], now: datetime, modified_at: str | None) -> bool:
    """`modified_at` is when a sitemap says that the page last changed."""
    if known.failed_error or (modified_at and modified_at > known.fetched_at):
        return False
    age = (now - datetime.fromisoformat(known.fetched_at)).total_seconds()
    return 0 <= age < (known.revisit_seconds if revisit_after == "auto" else revisit_after)


def modified_at(lastmod: str, now: datetime) -> str | None:
    """The latest moment up to now that a sitemap's `lastmod` can stand for; None if it is no date."""
    try:
        moment = datetime.fromisoformat(lastmod)
        if len(lastmod) <= len("2000-01-01"):
            moment += timedelta(days=1)
        return timestamp(min(moment if moment.tzinfo else moment.replace(tzinfo=UTC), now).astimezone(UTC))
    except (ValueError, OverflowError):
        return None


def _difference(page: Page, known: Known) -> Change | None:
    if page.error and known.has_worked:
        return Change.GONE if verdict_of(page.status, page.error) is Verdict.GONE else None
    if page.error:
        return Change.UNCHANGED if page.error == known.error else None
    if known.error:
        return Change.NEW
    return Change.CHANGED if page.changed_fields else Change.UNCHANGED
