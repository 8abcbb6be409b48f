"""Makes the request for a URL that is due. Until then a link is only an entry, which costs far less.

It also does what Scrapy's stock components do for a new request: the `Referer`, the depth and `request_scheduled`.
Their middlewares would wrap the output of every page.
"""

from typing import Protocol

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.referer import RefererMiddleware
from twisted.python.failure import Failure

from crawler.config.settings import is_changed, is_enabled
from crawler.core.compat import has_listeners
from crawler.core.errors import CrawlError
from crawler.core.reasons import Skip
from crawler.core.urls import origin_of
from crawler.frontier.backend import RequestCodec
from crawler.frontier.context import Context, Purpose, new_request, renew_context, watch_failure, with_url
from crawler.frontier.entry import Entry, Kind
from crawler.frontier.hosts import Host
from crawler.frontier.lease import Lease, Skipped


class PageRequests(Protocol):
    """The spider, whose rules know the callbacks."""

    def request_for(self, entry: Entry) -> Request: ...

    def with_errback(self, request: Request) -> Request: ...

    def is_from_rule(self, request: Request) -> bool: ...

    def reads_pages_only(self, request: Request) -> bool: ...


class Referrers:
    def __init__(self, settings: BaseSettings) -> None:
        try:
            self._stock = RefererMiddleware(settings) if is_enabled(settings, "REFERER_ENABLED") else None
        except (RuntimeError, ImportError, NameError) as error:
            raise CrawlError(f"bad REFERRER_POLICY: {error}") from None
        self._has_own_policy = is_changed(settings, "REFERRER_POLICY")

    def add_to_link(self, request: Request, page_url: str) -> None:
        """Unless the user has chosen a policy, other sites do not learn where the crawl has been."""
        if self._stock and self._has_own_policy:
            self.add_to_own(request, Response(page_url))
        elif self._stock and origin_of(page_url) == origin_of(request.url):
            request.headers["Referer"] = page_url.partition("#")[0]

    def add_to_own(self, request: Request, page: Response) -> None:
        if self._stock:
            self._stock.get_processed_request(request, page)


class Requests:
    def __init__(self, crawler: Crawler, spider: PageRequests, codec: RequestCodec, referrers: Referrers) -> None:
        self._signals, self._stats = crawler.signals, crawler.stats
        self._counts_depths = crawler.settings.getbool("DEPTH_STATS_VERBOSE")
        self._spider = spider
        self._codec = codec
        self._referrers = referrers

    def for_lease(self, lease: Lease, host: Host) -> Request:
        """Raises Skipped if it was a user's request that is lost, or a user's code drops it."""
        entry = lease.entry
        request = self._stored(entry.url, entry.request) if entry.request else self._new(entry)
        request.meta["depth"] = entry.depth
        renew_context(request, Context(Purpose.SCHEDULED, lease, pages_only=self._spider.reads_pages_only(request)))
        if entry.request:
            host.proxy = request.meta.get("proxy") or host.proxy
        elif not self._announce(request):
            raise Skipped(Skip.IGNORED)
        elif host.proxy and entry.kind is not Kind.PAGE:  # A site's sitemaps and assets go the way of its pages.
            request.meta["proxy"] = host.proxy
        self._stats.max_value("request_depth_max", entry.depth)
        if self._counts_depths:
            self._stats.inc_value(f"request_depth_count/{entry.depth}")
        request.errback = watch_failure(request.errback)
        return request

    def _stored(self, url: str, data: bytes) -> Request:
        if (request := self._codec.decode(data)) is None:
            raise Skipped(Skip.IGNORED)
        return self._spider.with_errback(with_url(request, url))

    def _new(self, entry: Entry) -> Request:
        if entry.kind is Kind.PAGE:
            request = self._spider.request_for(entry)
        else:  # The add-on that offered it takes the response in its spider middleware.
            request = new_request(entry.url, Context(), callback=no_output, headers={"Accept": "*/*"})
        if entry.referrer:
            self._referrers.add_to_link(request, entry.referrer)
        return request

    def _announce(self, request: Request) -> bool:
        """False if a listener drops it."""
        if not has_listeners(self._signals, signals.request_scheduled):
            return True
        results = self._signals.send_catch_log(
            signals.request_scheduled, request=request, spider=self._spider, dont_log=IgnoreRequest
        )
        return not any(isinstance(result, Failure) and isinstance(result.value, IgnoreRequest) for _, result in results)


def no_output(response: Response) -> None:
    pass
