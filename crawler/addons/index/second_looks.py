"""Fetches a few pages again at the end of a crawl. A figure that has moved once more is a counter or a clock.

It waits for the end because a list may show view counts of other pages, which move only once we have visited those.
"""

import asyncio
from collections import Counter, defaultdict
from typing import NamedTuple

from msgspec.structs import replace
from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from crawler.addons.index.noise import Difference
from crawler.addons.index.versions import Version, article_of
from crawler.core.engine import Engine
from crawler.core.errors import FetchError
from crawler.fetch.internal_requests import ONE_TRY, internal_request
from crawler.fetch.parsing import PageParser
from crawler.frontier.context import Context
from crawler.policy.shapes import shape_of
from crawler.policy.verdicts import Verdict, verdict_of

_MOST_PER_FIGURE, _MOST_PER_SHAPE, _MOST_IN_ALL = 2, 3, 100
_MOST_FAILURES = 3  # The site is down, or wants no more requests.
_MOMENT = 1.0  # Seconds, so that a clock has moved.


class _Sample(NamedTuple):
    request: Request
    version: Version
    keys: set[str]


class SecondLooks:
    def __init__(self, engine: Engine, parser: PageParser) -> None:
        self._engine = engine
        self._parser = parser
        self._waiting: list[_Sample] = []
        self._pages: Counter[str] = Counter()  # How many samples each shape has,
        self._figures: Counter[tuple[str, str]] = Counter()  # and each figure of a shape.
        self._moving: defaultdict[str, set[str]] = defaultdict(set)

    def moving_keys(self, url: str) -> set[str]:
        """Of the figures that have moved again on pages of this shape."""
        return self._moving.get(shape_of(url).template, set()) if self._moving else set()

    def offer(self, request: Request, version: Version, keys: set[str]) -> None:
        """The page that `request` gave has changed in the figures with these keys, and in nothing else."""
        shape = shape_of(request.url).template
        figures = [(shape, key) for key in keys]
        has_room = self._pages[shape] < _MOST_PER_SHAPE and self._pages.total() < _MOST_IN_ALL
        if has_room and any(self._figures[figure] < _MOST_PER_FIGURE for figure in figures):
            self._pages[shape] += 1
            self._figures.update(figures)
            self._waiting.append(_Sample(internal_request(request.url, Context(), request, ONE_TRY), version, keys))

    async def fetch_all(self) -> bool:
        """False if there was none to fetch."""
        samples, self._waiting = self._waiting, []
        if samples:
            await asyncio.sleep(_MOMENT)
        failures = 0
        for request, version, keys in samples:
            if self._engine.is_stopping or failures == _MOST_FAILURES:
                break
            if keys <= self.moving_keys(request.url):
                continue
            if again := await self._fetch(request, version):
                self._moving[shape_of(request.url).template] |= Difference(version, again).keys()
            else:
                failures += 1
        return bool(samples)

    async def _fetch(self, request: Request, version: Version) -> Version | None:
        try:
            response = await self._engine.download(request)
        except (FetchError, IgnoreRequest):
            return None
        parsed = await self._parser.parse(request, response)
        if verdict_of(response.status, parsed.error) is not Verdict.PAGE:
            return None
        return replace(version, title=parsed.title, description=parsed.description, article=article_of(parsed))
