"""Between Scrapy's requests and the frontier's entries. A link becomes a request only when it is due."""

import logging
from collections import Counter
from typing import Protocol, Self

from msgspec.structs import replace
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.http import Response
from scrapy.utils.request import RequestFingerprinterProtocol
from xxhash import xxh3_128_hexdigest

from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.tasks import Tasks
from crawler.core.urls import identity, origin_of, web_url
from crawler.frontier.backend import RequestCodec
from crawler.frontier.context import Context, Purpose, context_of, new_request, renew_context, with_url
from crawler.frontier.entry import SEED_RULE, Entry, Kind
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Lease, Skipped
from crawler.frontier.seen import SeenSet
from crawler.policy.admission import Admission

logger = logging.getLogger(__name__)


class PageRequests(Protocol):
    """The spider, whose rules know the callbacks."""

    def request_for(self, entry: Entry) -> Request: ...

    def with_errback(self, request: Request) -> Request: ...

    def is_from_rule(self, request: Request) -> bool: ...

    def reads_pages_only(self, request: Request) -> bool: ...


class SeenFilter(BaseDupeFilter):
    """Scrapy's dupefilter, which sees only the requests of a user's own code."""

    def __init__(self, seen: SeenSet) -> None:
        self._seen = seen

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawl_of(crawler).seen)

    def request_seen(self, request: Request) -> bool:
        entry = context_of(request).entry
        assert entry is not None
        return not self._seen.unseen([entry.key], entry)


class Requests:
    def __init__(
        self,
        spider: PageRequests,
        intake: Intake,
        admission: Admission,
        codec: RequestCodec,
        dupefilter: BaseDupeFilter,
        fingerprinter: RequestFingerprinterProtocol,
        tasks: Tasks,
    ) -> None:
        self._spider = spider
        self._intake = intake
        self._admission = admission
        self._codec = codec
        self._dupefilter = dupefilter
        self._fingerprinter = fingerprinter
        self._tasks = tasks
        self._repeats_in_start: Counter[str] = Counter()

    def for_lease(self, lease: Lease) -> Request:
        """Raises Skipped if it was a user's request that is lost."""
        entry = lease.entry
        if entry.request:
            stored = self._codec.decode(entry.request)
            if stored is None:
                raise Skipped(Skip.IGNORED)
            stored.meta.pop("pages_only", None)  # A job of format 1 may hold this key, which is not the user's.
            request = self._spider.with_errback(with_url(stored, entry.url))
        elif entry.kind is Kind.PAGE:
            request = self._spider.request_for(entry)
        else:  # The add-on that offered it takes the response in its spider middleware.
            request = new_request(entry.url, Context(), callback=_no_output, headers={"Accept": "*/*"})
        if entry.referrer and not entry.request and origin_of(entry.referrer) == origin_of(entry.url):
            request.headers["Referer"] = entry.referrer.partition("#")[0]
        request.meta["depth"] = entry.depth
        renew_context(request, Context(Purpose.SCHEDULED, lease, pages_only=self._spider.reads_pages_only(request)))
        return request

    def offer(self, request: Request) -> bool:
        """Bring in a request of a user's own code. False if it is known not to be wanted."""
        url = web_url(request.url)
        if url is None:
            logger.warning("Only http(s) URLs are fetched, not %s", request)
            return False
        context = context_of(request)
        parent, context.parent = context.parent, None
        is_seed = parent is None and bool(request.meta.get("is_start_request"))
        entry = self._intake.child(parent, identity(url), SEED_RULE) if parent else Entry(identity(url))
        entry.priority = request.priority
        entry.tag = self._tag(request)
        is_repeatable = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if is_repeatable:
            self._make_distinct(entry, parent)
        if parent and self._intake.keeps_leads:
            parent.leads.append(replace(entry, request=self._codec.encode(request)))
        if not is_seed:
            self._judge(entry, request)
        context.entry = entry
        if self._dupefilter.request_seen(request) and not is_repeatable:
            return False
        entry.request = self._codec.encode(request)
        return self._tasks.start(self._store(entry, parent, is_seed=is_seed)) is not False

    async def _store(self, entry: Entry, parent: Lease | None, *, is_seed: bool) -> bool:
        assert entry.request is not None
        if is_seed:
            await self._intake.add_seed(entry.url)
        is_new = bool(await self._intake.offer([entry], parent))
        if not is_new:
            self._codec.discard(entry.request)
        return is_new

    def _judge(self, entry: Entry, request: Request) -> None:
        self._intake.judge(entry)
        if entry.skip is Skip.SCOPE and (request.dont_filter or request.meta.get("allow_offsite")):
            entry.skip = self._admission.hazard(entry.url)
        # A form that the user's code posts is meant to act. A GET may be any link of a page.
        if entry.skip in {Skip.ACTION, Skip.LOGOUT} and request.method not in {"GET", "HEAD"}:
            entry.skip = self._admission.guard.refusal(entry.url)

    def _tag(self, request: Request) -> str:
        is_plain = request.method == "GET" and not request.body
        return "" if is_plain else self._fingerprinter.fingerprint(request).hex()

    def _make_distinct(self, entry: Entry, parent: Lease | None) -> None:
        """By where the request came from, so that a resumed job or another worker that makes it again knows it."""
        if parent:
            parent.repeatable_requests += 1
            entry.tag = xxh3_128_hexdigest(f"{parent.entry.key} {parent.repeatable_requests}".encode())
        else:
            self._repeats_in_start[key := entry.key] += 1
            if (count := self._repeats_in_start[key]) > 1:
                entry.tag += f"-{count}"


def _no_output(response: Response) -> None:
    pass
