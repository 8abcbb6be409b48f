"""Keeps a user's own requests, with their callbacks and meta, while their URLs wait."""

import logging
import pickle
from uuid import uuid4

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import request_from_dict

from crawler.config.options import Options
from crawler.services import service

logger = logging.getLogger(__name__)

_IN_MEMORY = b"@"


class Shelf:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._options = service(crawler, Options)
        self._must_last = bool(crawler.settings["JOBDIR"])
        self._requests: dict[bytes, Request] = {}

    def put(self, request: Request) -> bytes:
        """A ticket for the request: the request itself, pickled as Scrapy does, where that is possible."""
        if self._must_last:
            try:
                return pickle.dumps(self._without_secrets(request).to_dict(spider=self._crawler.spider))
            except (ValueError, TypeError, AttributeError, pickle.PicklingError) as error:
                logger.warning("%s cannot be saved in JOBDIR, and a resume will lose it: %s", request, error)
        ticket = _IN_MEMORY + uuid4().bytes
        self._requests[ticket] = request
        return ticket

    def take(self, ticket: bytes) -> Request | None:
        """None if the request was only in the memory of an earlier run."""
        if ticket.startswith(_IN_MEMORY):
            return self._requests.pop(ticket, None)
        return request_from_dict(pickle.loads(ticket), spider=self._crawler.spider)

    def discard(self, ticket: bytes) -> None:
        self._requests.pop(ticket, None)

    def _without_secrets(self, request: Request) -> Request:
        """A copy of a sent request holds the crawl's credentials, which are added afresh to each that is sent."""
        request = request.copy()
        names = ["Authorization", "Cookie", *self._options.headers] if self._options.has_credentials else []
        if request.meta.pop("_scheme_proxy", False):  # The environment's proxy.
            request.meta.pop("proxy", None)
            names.append("Proxy-Authorization")
        for name in names:
            request.headers.pop(name, None)
        return request
