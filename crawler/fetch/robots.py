"""Fetches robots.txt before an origin's first page, and again when it expires."""

import asyncio
import logging
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured

from crawler.config.settings import is_set_by_user, robots_agent
from crawler.core.errors import FetchError
from crawler.core.urls import origin_of
from crawler.fetch.outages import Outages
from crawler.frontier.lanes import TURN, Lane, Turn
from crawler.frontier.lease import Skipped, lease_of
from crawler.frontier.robots_cache import CachedRobots, RobotsCache
from crawler.policy.robots import MAX_BYTES, Robots
from crawler.services import service

logger = logging.getLogger(__name__)

# With its retries. A host that cannot do this is given up, however it fails.
_DEADLINE = 16.0
_FAILURE_EXPIRY = 60.0
_DELAY_WORTH_A_WORD = 1.0


class RobotsTxtMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._crawler = crawler
        self._cache = service(crawler, RobotsCache)
        self._outages = service(crawler, Outages)
        self._agent = robots_agent(settings)
        self._expiry = settings.getfloat("ROBOTSTXT_EXPIRY")
        patience = settings.getfloat("DOWNLOAD_TIMEOUT") if is_set_by_user(settings, "DOWNLOAD_TIMEOUT") else 0
        self._deadline = max(_DEADLINE, patience)
        self._loading: dict[str, asyncio.Task[None]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Request | None:
        lease = lease_of(request)
        if lease is None or request.meta.get("dont_obey_robotstxt"):
            return None
        origin = origin_of(request.url)
        cached = self._cache.get(origin)
        # However short the expiry, a request that has just waited for the rules goes by them.
        is_current = cached and (
            request.meta.pop("has_waited_for", None) == origin or time.monotonic() < cached.expires_at
        )
        if cached is None or not is_current:
            await self._load_once(origin, request.meta[TURN])
            # robots.txt has used this turn, and may have set a longer wait for the next.
            return request.replace(meta={**request.meta, "has_waited_for": origin})
        if isinstance(cached.answer, Skipped):
            raise Skipped(cached.answer.reason)
        if isinstance(cached.answer, Exception):
            raise FetchError(str(cached.answer))
        if reason := cached.answer.refusal(request.url):
            raise Skipped(reason)
        return None

    async def _load_once(self, origin: str, turn: Turn) -> None:
        if origin not in self._loading:
            self._loading[origin] = asyncio.create_task(self._load(origin, turn.lane))
            self._loading[origin].add_done_callback(lambda _: self._loading.pop(origin))
        await self._loading[origin]
        turn.end()

    async def _load(self, origin: str, lane: Lane) -> None:
        url = f"{origin}/robots.txt"
        answer = await self._fetch(url, lane)
        expiry = self._expiry
        if isinstance(answer, Robots) and answer.available:
            self._obey_delay(lane, answer.crawl_delay)
        else:
            expiry = min(expiry, _FAILURE_EXPIRY)
            old = self._cache.get(origin)
            if old and isinstance(old.answer, Robots) and old.answer.available:
                answer = old.answer  # RFC 9309, 2.4: the old rules stand while the file is unreachable.
            elif not isinstance(answer, Skipped) and self._outages.is_suspected(lane, url, unreachable=True):
                return
        self._cache.put(origin, CachedRobots(answer, time.monotonic() + expiry))

    async def _fetch(self, url: str, lane: Lane) -> Robots | Exception:
        self._crawler.stats.inc_value("fetched/robots.txt")
        meta = {
            "verbatim_url": True,
            "cut_at": MAX_BYTES + 1,
            "give_up_at": time.monotonic() + self._deadline,
        }
        request = Request(url, meta=meta)
        try:
            response = await self._crawler.engine.download_async(request)
        except FetchError as error:
            if error.status and 300 <= error.status < 400:  # RFC 9309, 2.3.1.2: redirects that lead nowhere.
                return Robots(404, b"", url, self._agent)
            return error.with_traceback(None)
        except IgnoreRequest as error:
            was_redirected = "download_latency" in request.meta
            is_refused = isinstance(error, Skipped) and not was_redirected
            return error.with_traceback(None) if is_refused else Robots(503, b"", url, self._agent)
        assert response.request is not None
        lane.last_start = max(lane.last_start, time.monotonic() - response.request.meta.get("download_time", 0))
        return Robots(response.status, response.body, response.url, self._agent)

    def _obey_delay(self, lane: Lane, delay: float) -> None:
        if delay > self._outages.limit:
            lane.health.has_answered = True
            self._outages.give_up(lane, f"its Crawl-delay is {delay:,.0f} s")
        elif delay > lane.pace.delay:
            lane.pace.delay = delay
            if delay >= _DELAY_WORTH_A_WORD:
                message = "%s sets a Crawl-delay of %g s in robots.txt: at most %d pages an hour"
                logger.warning(message, lane.host, delay, 3600 / delay)
