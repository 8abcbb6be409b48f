"""A user's own requests: pickled as Scrapy does in a job, and otherwise left in memory."""

import logging
import pickle
from uuid import uuid4

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from crawler.frontier.context import for_storage
from crawler.policy.credentials import Credentials

logger = logging.getLogger(__name__)

_IN_MEMORY = b"@"


class PickleCodec:
    def __init__(self, spider: Spider, credentials: Credentials, *, must_last: bool) -> None:
        self._spider = spider
        self._credentials = credentials
        self._must_last = must_last
        self._requests: dict[bytes, Request] = {}

    def encode(self, request: Request) -> bytes:
        if self._must_last:
            try:
                return pickle.dumps(for_storage(request, self._credentials).to_dict(spider=self._spider))
            except (ValueError, TypeError, AttributeError, pickle.PicklingError) as error:
                logger.warning("%s cannot be saved in the job, and a resume will lose it: %s", request, error)
        key = _IN_MEMORY + uuid4().bytes
        self._requests[key] = request
        return key

    def decode(self, data: bytes) -> Request | None:
        if data.startswith(_IN_MEMORY):
            return self._requests.pop(data, None)
        return request_from_dict(pickle.loads(data), spider=self._spider)

    def discard(self, data: bytes) -> None:
        self._requests.pop(data, None)
