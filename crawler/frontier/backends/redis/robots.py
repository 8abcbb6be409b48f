"""Lets the workers share each robots.txt, so that a host is not asked for it by every one of them."""

import time
from typing import Self

import msgspec
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.core.urls import path_of
from crawler.frontier.backends.redis.link import Link
from crawler.frontier.lease import lease_of
from crawler.services import service

# A worker keeps the rules for ROBOTSTXT_EXPIRY from when it got them, so the shared copy must be young.
_SHARE_OF_EXPIRY = 1 / 24
_FROM_REDIS = "from redis"
_ASKED_AT = "robots_asked_at"
_FETCHED = "fetched/robots.txt"


class SharedRobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        self._link = service(crawler, Link)
        self._milliseconds = int(crawler.settings.getfloat("ROBOTSTXT_EXPIRY") * _SHARE_OF_EXPIRY * 1000)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Response | None:
        if (url := _robots_url(request)) is None:
            return None
        request.meta.setdefault(_ASKED_AT, time.monotonic())
        if answer := self._link.call("get_robots", url):
            final_url, status, body = msgspec.json.decode(answer, type=tuple[str, int, bytes])
            self._stats.inc_value(_FETCHED, -1)
            if not self._stats.get_value(_FETCHED):
                del self._stats.get_stats()[_FETCHED]
            return Response(final_url, status, body=body, flags=[_FROM_REDIS])
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        is_lasting = response.status < 500 and response.status != 429 and _FROM_REDIS not in response.flags
        if is_lasting and (url := _robots_url(request)):
            body = response.body if response.status < 300 else b""
            answer = msgspec.json.encode((response.url, response.status, body)).decode()
            self._link.send("put_robots", url, answer, self._milliseconds)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """The time that we stood still waiting for Redis is not held against the host."""
        asked_at = request.meta.get(_ASKED_AT)
        if asked_at is None or asked_at > self._link.back_since:
            return None
        now = time.monotonic()
        renewed = {_ASKED_AT: now, "give_up_at": request.meta["give_up_at"] + now - asked_at}
        return request.replace(meta=request.meta | renewed)


def _robots_url(request: Request) -> str | None:
    """The URL that was first asked for, if this is the crawler's own request for a robots.txt."""
    if lease_of(request) or "cut_at" not in request.meta:
        return None
    url: str = request.meta.get("redirect_urls", [request.url])[0]
    return url if path_of(url) == "/robots.txt" else None
