"""stock_playwright.py SEED TABS CHROMIUM: plain scrapy-playwright, told which element to wait for."""

import sys

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy_playwright.page import PageMethod

seed, tabs, chromium = sys.argv[1:]


def rendered(url):
    meta = {"playwright": True, "playwright_page_methods": [PageMethod("wait_for_selector", "article")]}
    return Request(url, meta=meta)


class Stock(Spider):
    name = "stock"

    async def start(self):
        yield rendered(seed)

    def parse(self, response):
        yield {"url": response.url, "text": " ".join(response.css("article ::text").getall())}
        for href in response.css("a::attr(href)").getall():
            yield rendered(response.urljoin(href))


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": tabs,
        "CONCURRENT_REQUESTS_PER_DOMAIN": tabs,
        "DOWNLOAD_DELAY": 0,
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": chromium},
        "FEEDS": {"out.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
process.crawl(Stock)
process.start()
