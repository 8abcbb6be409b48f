"""What robots.txt has said so far, for each origin. The scheduler asks; the middleware fills it in."""

import time
from dataclasses import dataclass

from scrapy.crawler import Crawler

from crawler.core.reasons import Skip
from crawler.core.urls import origin_of
from crawler.policy.robots import Robots

_MOST_ORIGINS = 10_000


@dataclass
class CachedRobots:
    answer: Robots | Exception
    expires_at: float


class RobotsCache:
    def __init__(self, crawler: Crawler) -> None:
        self._robots: dict[str, CachedRobots] = {}

    def get(self, origin: str) -> CachedRobots | None:
        return self._robots.get(origin)

    def put(self, origin: str, cached: CachedRobots) -> None:
        self._robots.pop(origin, None)
        self._robots[origin] = cached
        if len(self._robots) > _MOST_ORIGINS:
            del self._robots[next(iter(self._robots))]

    def refusal(self, url: str) -> Skip | None:
        """None if the rules allow the URL, or if they have to be fetched first."""
        cached = self._robots.get(origin_of(url))
        if cached and isinstance(cached.answer, Robots) and time.monotonic() < cached.expires_at:
            return cached.answer.refusal(url)
        return None
