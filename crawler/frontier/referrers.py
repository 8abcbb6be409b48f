"""The `Referer` header, by Scrapy's settings. Its own middleware would wrap the output of every page."""

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.referer import RefererMiddleware

from crawler.config.settings import is_changed, is_enabled
from crawler.core.errors import CrawlError
from crawler.core.urls import origin_of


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
