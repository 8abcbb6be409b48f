"""Scrapy's dupefilter: the recently offered URLs, so that a repeated link costs one lookup.

The store is the full visited set. This cache is bounded, and a URL that it forgets costs a query there.
"""

from collections.abc import Sequence
from enum import IntEnum
from itertools import islice
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from crawler.services import service

ENTRY = "entry"
_CAPACITY = 50_000


class Grade(IntEnum):
    """How good a link is. A URL is worth offering again by a better link, or from a lower level."""

    SOUND = 0
    SUSPECT = 1
    REFUSED = 2


class Visited:
    def __init__(self, crawler: Crawler | None = None) -> None:
        self._levels: list[dict[str, int]] = [{} for _ in Grade]

    def unseen(self, keys: Sequence[str], level: int, grade: Grade) -> Sequence[str]:
        """Those keys that were not offered as well before. They now count as seen."""
        worse = level + 1
        for levels in self._levels[: grade + 1]:
            known = levels.get
            keys = [key for key in keys if known(key, worse) > level]
        levels.update(dict.fromkeys(keys, level))
        if len(levels) > _CAPACITY:
            self._levels[grade] = dict(islice(levels.items(), len(levels) - _CAPACITY // 2, None))
        return keys

    def forget(self) -> None:
        for levels in self._levels:
            levels.clear()


class VisitedFilter(BaseDupeFilter):
    """Judges the requests that callbacks yield. Plain links never become requests until they are due."""

    def __init__(self, visited: Visited) -> None:
        self._visited = visited

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(service(crawler, Visited))

    def request_seen(self, request: Request) -> bool:
        entry = request.meta[ENTRY]
        grade = Grade.REFUSED if entry.skip else Grade.SUSPECT if entry.barren_trail else Grade.SOUND
        return not self._visited.unseen([entry.key], entry.level, grade)
