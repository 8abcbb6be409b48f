"""Brings the requests of a user's own rules and callbacks into the frontier."""

import logging
from uuid import uuid4

import msgspec
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object

from crawler.core.reasons import Skip
from crawler.core.urls import identity, web_url
from crawler.frontier.entry import SEED_RULE, Entry
from crawler.frontier.intake import Intake, admission
from crawler.frontier.lease import Lease, Skipped
from crawler.frontier.shelf import Shelf
from crawler.frontier.visited import ENTRY
from crawler.services import service

logger = logging.getLogger(__name__)

PARENT = "parent_lease"


class UserRequests:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._intake = service(crawler, Intake)
        self._admission = service(crawler, admission)
        self._shelf = service(crawler, Shelf)
        dupefilter_class = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._dupefilter: BaseDupeFilter = build_from_crawler(dupefilter_class, crawler)

    def offer(self, request: Request) -> bool:
        parent: Lease | None = request.meta.pop(PARENT, None)
        url = web_url(request.url)
        if url is None:
            logger.warning("Only http(s) URLs are fetched, not %s", request)
            return False
        is_repeatable = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        entry = self._intake.child(parent, identity(url), SEED_RULE) if parent else Entry(identity(url))
        entry.tag = self._tag(request, is_repeatable=is_repeatable and parent is not None)
        if self._intake.depth_limit is None:  # With a limit, only going level by level is exact.
            entry.priority = request.priority
        if parent and self._intake.keeps_leads:
            parent.leads.append(msgspec.structs.replace(entry, request=self._shelf.put(request)))
        self._judge(entry, request, is_start=parent is None)
        request.meta[ENTRY] = entry
        is_seen = self._dupefilter.request_seen(request)
        del request.meta[ENTRY]
        if is_seen and not is_repeatable:
            return False
        entry.request = self._shelf.put(request)
        if self._intake.offer([entry], parent):
            return True
        self._shelf.discard(entry.request)
        return False

    def take(self, entry: Entry) -> Request:
        assert entry.request is not None
        request = self._shelf.take(entry.request)
        if request is None:
            raise Skipped(Skip.IGNORED)
        errback = request.errback or getattr(self._crawler.spider, "default_errback", None)
        return request.replace(url=entry.url, errback=errback, meta={**request.meta, "verbatim_url": True})

    def _judge(self, entry: Entry, request: Request, *, is_start: bool) -> None:
        if is_start and request.meta.get("is_start_request"):
            self._intake.add_seed(entry.url)
            return
        self._intake.judge(entry)
        if entry.skip is Skip.SCOPE and (request.dont_filter or request.meta.get("allow_offsite")):
            entry.skip = self._admission.hazard(entry.url)

    def _tag(self, request: Request, *, is_repeatable: bool) -> str:
        if is_repeatable:
            return uuid4().hex
        is_plain = request.method == "GET" and not request.body
        return "" if is_plain else self._crawler.request_fingerprinter.fingerprint(request).hex()
