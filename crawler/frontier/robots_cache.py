"""What robots.txt has said so far, for each origin. The scheduler asks; the middleware fills it in."""

import time
from typing import NamedTuple

from cachetools import FIFOCache

from crawler.core.reasons import Skip
from crawler.core.urls import origin_of
from crawler.policy.robots import Robots

_MOST_BYTES = 96 * 2**20
_BYTES_PER_ORIGIN = 500


class CachedRobots(NamedTuple):
    origin: str
    answer: Robots | Exception
    expires_at: float

    @property
    def size(self) -> int:
        """Roughly, in memory."""
        rules = self.answer
        own = len(rules.packed) + sum(map(len, rules.sitemaps)) if isinstance(rules, Robots) else 0
        return _BYTES_PER_ORIGIN + own


class RobotsFile(NamedTuple):
    url: str  # After redirects.
    status: int
    body: bytes


class SharedRobots:
    """The files that other workers have fetched. In a crawl of one process, none."""

    async def get(self, url: str) -> RobotsFile | None:
        return None

    def put(self, url: str, file: RobotsFile) -> None:
        pass


class RobotsCache:
    def __init__(self) -> None:
        self._robots: FIFOCache[str, CachedRobots] = FIFOCache(_MOST_BYTES, lambda cached: cached.size)

    def get(self, origin: str) -> CachedRobots | None:
        try:
            return self._robots[origin]  # cachetools' own `get` looks twice, and each page asks.
        except KeyError:
            return None

    def put(self, cached: CachedRobots) -> None:
        self._robots[cached.origin] = cached

    def rules(self, origin: str) -> Robots | None:
        """However old they are."""
        cached = self.get(origin)
        return cached.answer if cached and isinstance(cached.answer, Robots) else None

    def refusal(self, url: str) -> Skip | None:
        """None if the rules allow the URL, or if they have to be fetched first."""
        cached = self.get(origin_of(url))
        if cached and isinstance(cached.answer, Robots) and time.monotonic() < cached.expires_at:
            return cached.answer.refusal(url)
        return None
