"""The list of changes that the `changes` command and the report show, and what a reader must know about it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator

from crawler.addons.index.against import NOT_REACHED, TwoSites
from crawler.addons.index.history import History, PageChange
from crawler.addons.index.volatile import URL
from crawler.config.dialect import named
from crawler.core.errors import CrawlError
from crawler.core.reasons import PASSING_REASONS
from crawler.core.urls import identity

_LATEST = """
SELECT * FROM crawls WHERE json_extract(options, '$.is_link_check') ISNULL OR :any ORDER BY id DESC LIMIT 2
"""
_LAST_GOOD = """
SELECT max(id) FROM crawls WHERE id <= ?1 AND finish_reason NOT IN ('failed', 'shutdown')
    AND (id = ?1 OR json_extract(options, '$.is_link_check') ISNULL)
"""
_REACH = ("scope", "allow", "deny", "sitemaps", "render", "DEPTH_LIMIT")  # The options that decide what is found.
_UNANSWERED = """
SELECT 1 FROM pages WHERE error ISNULL AND NOT noindex
    AND (crawl < ? OR (failed_error NOTNULL AND failed_status ISNULL))
"""


class ChangeListing:
    """By default, what the last crawl found. A link check does not count as a crawl, but its findings are listed too.

    `since` is a timestamp. With `against`, that index stands in the place of the crawl before.
    """

    def __init__(
        self, index: sqlite3.Connection, *, since: str | None = None, against: sqlite3.Connection | None = None
    ) -> None:
        self.counts: Counter[str] = Counter()  # Of the changes that have been listed so far.
        self._index, self._against = index, against
        self._has_unreached = False
        self._last, *self._earlier = _latest_crawls(index)
        self.has_failed = self._last["finish_reason"] == "failed"
        self._source: History | TwoSites
        if against:
            self._earlier = _latest_crawls(against)[:1]
            self._source = TwoSites(index, against, self._last["started_at"])
        elif since is None:
            before = self._earlier[0]["id"] if self._earlier else 0
            # With `crawl && changes`, nothing is listed after a failed crawl. So the next good one lists that too.
            has_ended_well = self._last["finish_reason"] not in {None, "failed", "shutdown"}
            last_good = (index.execute(_LAST_GOOD, [before]).fetchone()[0] or 0) if has_ended_well else before
            self._source = History(index, after_crawl=last_good, last_seen=before)
        else:
            self._source = History(index, since=since)

    def __iter__(self) -> Iterator[PageChange]:
        """One for each URL, in their order."""
        for change in filter(None, map(self.change_of, self._source.identities())):
            self.counts[change.change] += 1
            self._has_unreached |= change.cause == NOT_REACHED
            yield change

    def change_of(self, url: str) -> PageChange | None:
        """`url` is a page's identity."""
        change = self._source.change_of(url)
        if change and change.duplicate_of and (original := self._source.change_of(identity(change.duplicate_of))):
            return change._replace(repeats_original=_has_same_diff(change, original))
        return change

    def failure(self) -> str | None:
        """Why the last crawl cannot tell what has changed, if it cannot."""
        crawl = self._last
        if not crawl["finished_at"]:
            return "The last crawl is still running, or did not get to its end"
        if self.has_failed:
            causes = [name for names in json.loads(crawl["gaps"] or "{}").values() for name in names]
            return "The last crawl failed" + (f" ({causes[0]})" if causes else "")
        if crawl["finish_reason"] not in {"finished", "closespider_pagecount"}:
            return f"The last crawl stopped early ({crawl['finish_reason']})"
        reasons = {row[0] for row in self._index.execute("SELECT DISTINCT reason FROM skipped")}
        left = sorted(reason.meaning for reason in PASSING_REASONS if reason in reasons)
        return f"The last crawl left pages unchecked ({left[0]})" if left else None

    def has_checked_all(self) -> bool:
        """Whether each known page got an answer in the last crawl. It may have failed anyway, on a broken seed."""
        return not self._index.execute(_UNANSWERED, [self._last["id"]]).fetchone()

    def caveats(self) -> Iterator[str]:
        """Once the changes have been listed."""
        before = "The other crawl" if self._against else "The crawl before"
        if failure := self.failure():
            yield f"{failure}, so changes may be missing from this list"
        for earlier in self._earlier if self.counts["new"] else ():
            if earlier["finish_reason"] != "finished" or json.loads(earlier["gaps"] or "{}"):
                yield f"{before} was incomplete, so new pages may only be newly reached"
            elif self._reach(earlier) != self._reach(self._last):
                yield f"{before} had other seeds or limits, so new pages may only be newly reached"
        if self._has_unreached:
            yield "A missing page that nothing led to may still work or redirect: crawl with its URL as one more seed"
        if isinstance(self._source, TwoSites) and self._source.is_one_hidden:
            yield "One site is noindex throughout: search engines will not list it, and its pages have no diffs here"
        if self._against and _option(self._last, "text_format") != _option(self._earlier[0], "text_format"):
            yield f"The two crawls have another {named('text_format')}, so pages may differ by that alone"

    def _reach(self, crawl: sqlite3.Row) -> list[object]:
        return [None if self._against else crawl["seeds"], *(_option(crawl, name) for name in _REACH)]


def _latest_crawls(index: sqlite3.Connection) -> list[sqlite3.Row]:
    """The last and the one before. They are link checks only in an index that has seen nothing else."""
    for is_any in (False, True):
        if crawls := index.execute(_LATEST, {"any": is_any}).fetchall():
            return crawls
    raise CrawlError("the index holds no crawl yet")


def _has_same_diff(copy: PageChange, original: PageChange) -> bool:
    if not (copy.change == original.change and copy.articles and original.articles):
        return False
    return copy.change == "new" or _edited_lines(*copy.articles) <= _edited_lines(*original.articles)


def _edited_lines(old: str, new: str) -> set[str]:
    """Without their links, in which a duplicate may have its own URL."""
    return {URL.sub("", line) for line in set(old.splitlines()).symmetric_difference(new.splitlines())}


def _option(crawl: sqlite3.Row, name: str) -> object:
    return json.loads(crawl["options"]).get(name)
