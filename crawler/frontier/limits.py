"""Scrapy's other `CLOSESPIDER_*` limits. The page count is the frontier's, which keeps it exactly."""

from scrapy.crawler import Crawler
from scrapy.extensions import closespider


class CloseSpider(closespider.CloseSpider):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.close_on["pagecount"] = 0
