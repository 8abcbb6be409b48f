"""Keeps a user's own requests, with their callbacks and meta, while their URLs wait."""

import logging
import pickle
from uuid import uuid4

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import request_from_dict

logger = logging.getLogger(__name__)

_IN_MEMORY = b"@"


class Shelf:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._must_last = bool(crawler.settings["JOBDIR"])
        self._requests: dict[bytes, Request] = {}

    def put(self, request: Request) -> bytes:
        """A ticket for the request: the request itself, pickled as Scrapy does, where that is possible."""
        if self._must_last:
            try:
                return pickle.dumps(request.to_dict(spider=self._crawler.spider))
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
