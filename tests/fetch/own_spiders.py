"""A subclass that watches its downloads as a Scrapy user would, for test_transfers.py."""

from scrapy import Request, signals
from scrapy.exceptions import StopDownload

from crawler.spiders.site import SiteSpider


class WireMiddleware:
    def process_response(self, request, response):
        request.meta["wire"] = [len(response.body), (response.headers.get("Content-Encoding") or b"").decode()]
        return response


class WatchingSpider(SiteSpider):
    name = "watching"

    def parse_page(self, response):
        self.crawler.signals.connect(self.on_headers, signals.headers_received)
        self.crawler.signals.connect(self.on_bytes, signals.bytes_received)
        for path in response.css("p.asks::text").get().split():
            meta = {"download_warnsize": 100} if path == "/packed" else {}
            yield Request(response.urljoin(path), self.answered, errback=self.failed, meta=meta)

    def on_headers(self, request):
        if request.url.endswith("/stop-at-headers"):
            raise StopDownload

    def on_bytes(self, request):
        if request.url.endswith("/stop-at-bytes"):
            raise StopDownload(fail=False)

    def answered(self, response):
        yield {"url": response.url, "start": response.text[:5], "flags": response.flags, "wire": response.meta["wire"]}

    def failed(self, failure):
        kinds = [kind.__name__ for kind in type(failure.value).__mro__ if kind.__module__ == "scrapy.exceptions"]
        yield {"url": failure.request.url, "kinds": kinds}
