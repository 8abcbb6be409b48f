"""Fetches robots.txt before an origin's first page, and again when it expires."""

import asyncio
import logging
import time
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.robotstxt import ProtegoRobotParser

from crawler.config.settings import is_set_by_user
from crawler.core.compat import has_listeners
from crawler.core.engine import Engine
from crawler.core.errors import FetchError
from crawler.core.root import crawl_of
from crawler.core.urls import origin_of, web_url
from crawler.fetch.failures import passed_on
from crawler.fetch.internal_requests import INTERNAL_TIMEOUT, internal_request
from crawler.fetch.outages.holding import Outages
from crawler.frontier.context import Context, Purpose, context_of
from crawler.frontier.hosts import Host, HostQueue, Turn
from crawler.frontier.lease import Skipped
from crawler.frontier.robots_cache import CachedRobots, RobotsCache, RobotsFile, SharedRobots
from crawler.policy.robots import MAX_BYTES, Robots

logger = logging.getLogger(__name__)

_FAILURE_EXPIRY = 60.0
_SHORTEST_LOGGED_DELAY = 1.0


class RobotsTxtMiddleware:
    def __init__(
        self,
        crawler: Crawler,
        agent: str,
        cache: RobotsCache,
        shared: SharedRobots,
        hosts: HostQueue,
        outages: Outages,
        engine: Engine,
    ) -> None:
        self._agent = agent
        self._cache = cache
        self._shared = shared
        self._hosts = hosts
        self._outages = outages
        self._engine = engine
        self._stats, self._signals, self._spider = crawler.stats, crawler.signals, crawler.spider
        settings = crawler.settings
        self._expiry = settings.getfloat("ROBOTSTXT_EXPIRY")
        patience = settings.getfloat("DOWNLOAD_TIMEOUT") if is_set_by_user(settings, "DOWNLOAD_TIMEOUT") else 0
        self._deadline = max(INTERNAL_TIMEOUT, patience)  # With its retries.
        self._loading: dict[str, asyncio.Task[CachedRobots | None]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        if not crawl.admission.obeys_robots:
            raise NotConfigured
        robots = crawl.agent, crawl.robots, crawl.backend.robots
        return cls(crawler, *robots, crawl.hosts, crawl.outages, crawl.engine)

    async def process_request(self, request: Request) -> Request | None:
        context = context_of(request)
        if context.turn is None or context.purpose is Purpose.PROBE or request.meta.get("dont_obey_robotstxt"):
            return None
        url = request.url if context.lease else web_url(request.url) or request.url
        origin = origin_of(url)
        # A request that has waited for the rules uses them even if they have expired since, or it could wait forever.
        cached, context.robots = context.robots, None
        if not (cached and cached.origin == origin):
            cached = self._cache.get(origin)
            if cached is None or time.monotonic() >= cached.expires_at:
                context.robots = await self._load_once(origin, context.turn, request)
                return request.copy()  # robots.txt has used this turn, and may have set a longer wait for the next.
        if isinstance(cached.answer, Skipped):
            raise Skipped(cached.answer.reason)
        if isinstance(cached.answer, Exception):
            raise passed_on(cached.answer)
        if reason := cached.answer.refusal(url):
            raise Skipped(reason)
        return None

    async def _load_once(self, origin: str, turn: Turn, page: Request) -> CachedRobots | None:
        if origin not in self._loading:
            self._loading[origin] = asyncio.create_task(self._load(origin, turn.host, page))
            self._loading[origin].add_done_callback(lambda _: self._loading.pop(origin))
        turn.is_used = True
        return await self._loading[origin]

    async def _load(self, origin: str, host: Host, page: Request) -> CachedRobots | None:
        """None if the host may be down, so that there is no answer yet."""
        url = f"{origin}/robots.txt"
        with self._hosts.may_stall(requests=2):  # The page's, and that for robots.txt.
            answer = await self._fetch(url, host, page)
        expiry = self._expiry
        if isinstance(answer, Robots) and answer.available:
            self._obey_delay(host, answer.crawl_delay)
        else:
            expiry = min(expiry, _FAILURE_EXPIRY)
            old = self._cache.rules(origin)
            if old and old.available:
                answer = old  # RFC 9309, 2.4: the old rules stand while the file is unreachable.
            elif not isinstance(answer, Skipped) and await self._outages.note_failure(host, page, unreachable=True):
                return None
        self._cache.put(cached := CachedRobots(origin, answer, time.monotonic() + expiry))
        return cached

    async def _fetch(self, url: str, host: Host, page: Request) -> Robots | Exception:
        if file := await self._shared.get(url):
            return Robots(file.status, file.body, file.url, self._agent)
        self._stats.inc_value("fetched/robots.txt")
        self._stats.inc_value("robotstxt/request_count")
        context = Context(Purpose.ROBOTS, cut_at=MAX_BYTES + 1, give_up_at=time.monotonic() + self._deadline)
        request = internal_request(url, context, page, {"is_robotstxt_request": True})
        try:
            response = await self._engine.download(request)
        except FetchError as error:
            if error.status and 300 <= error.status < 400:  # RFC 9309, 2.3.1.2: redirects that lead nowhere.
                return Robots(404, b"", url, self._agent)
            return passed_on(error)  # The error itself would keep its frames and their requests alive.
        except IgnoreRequest as error:
            was_redirected = "download_latency" in request.meta
            is_refused = isinstance(error, Skipped) and not was_redirected
            return error.with_traceback(None) if is_refused else Robots(503, b"", url, self._agent)
        host.last_start = max(host.last_start, time.monotonic() - (context.download_time or 0))
        await self._announce(page, response)
        robots = Robots(response.status, response.body, response.url, self._agent)
        if robots.available:
            body = response.body if response.status < 300 else b""
            self._shared.put(url, RobotsFile(response.url, response.status, body))
        return robots

    async def _announce(self, request: Request, response: Response) -> None:
        """As Scrapy's own middleware does."""
        self._stats.inc_value("robotstxt/response_count")
        self._stats.inc_value(f"robotstxt/response_status_count/{response.status}")
        if has_listeners(self._signals, signals.robots_parsed):
            parser = ProtegoRobotParser(response.body, self._spider)
            await self._signals.send_catch_log_async(
                signals.robots_parsed, robotparser=parser, request=request, response=response
            )

    def _obey_delay(self, host: Host, delay: float) -> None:
        if delay > self._hosts.longest_wait:
            self._hosts.give_up(host, f"its Crawl-delay is {delay:,.0f} s")
        elif delay > host.pace.delay:
            host.pace.delay = delay
            if delay >= _SHORTEST_LOGGED_DELAY:
                message = "%s sets a Crawl-delay of %g s in robots.txt: at most %d pages an hour"
                logger.warning(message, host.name, delay, 3600 / delay)
