"""Scrapy's dupefilter: the visited set. It is asked about a page's links all at once, and about requests one by one.

It keeps the recent URLs in memory. A URL that it has forgotten costs a query of the store, which has them all.
"""

from collections.abc import Mapping, Sequence
from itertools import islice

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.statscollectors import StatsCollector

from crawler.core.root import crawl_of
from crawler.frontier.context import context_of
from crawler.frontier.entry import Entry

_CAPACITY = 50_000


class SeenSet(BaseDupeFilter):
    def __init__(self, stats: StatsCollector | None = None) -> None:
        self._stats = stats
        # The lowest level of each key, by the grade of its link: sound, from a barren page, or refused.
        self._levels: list[dict[str, int]] = [{}, {}, {}]
        self._priorities: dict[str, int] = {}  # The highest of each key, where links have any.

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "SeenSet":
        return crawl_of(crawler).seen

    def request_seen(self, request: Request) -> bool:
        entry = context_of(request).entry
        assert entry is not None
        return not self.unseen([entry.key], entry)

    def log(self, request: Request, spider: Spider) -> None:
        """`unseen` has counted it."""

    def __contains__(self, key: str) -> bool:
        """Whether a link that was not refused has led there."""
        return key in self._levels[0] or key in self._levels[1]

    def unseen(self, keys: Sequence[str], link: Entry) -> Sequence[str]:
        """The keys that no link as good as this one has led to. They now count as seen."""
        grade = 2 if link.skip else 1 if link.barren_trail else 0
        level = link.level
        worse, offered = level + 1, len(keys)
        for levels in self._levels[: grade + 1]:
            known = levels.get
            keys = [key for key in keys if known(key, worse) > level]
        if self._stats is not None and len(keys) < offered:
            self._stats.inc_value("dupefilter/filtered", offered - len(keys))
        levels.update(dict.fromkeys(keys, level))
        if len(levels) > _CAPACITY:
            self._levels[grade] = dict(islice(levels.items(), len(levels) - _CAPACITY // 2, None))
        return keys

    def note_priorities(self, priorities: Mapping[str, int]) -> None:
        """A key counts as unseen again once a link to it has a higher priority than any before."""
        raised = {key: priority for key, priority in priorities.items() if priority > self._priorities.get(key, 0)}
        for levels in self._levels[:2]:
            for key in raised:
                levels.pop(key, None)
        if len(self._priorities) > _CAPACITY:
            self._priorities.clear()
        self._priorities |= raised

    def forget(self) -> None:
        for levels in self._levels:
            levels.clear()
