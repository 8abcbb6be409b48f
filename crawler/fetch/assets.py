"""The add-on that the mirror and the WARC share."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.fetch.parsing import parse_extras
from crawler.frontier.assets import PAGE_TEMPLATE, AssetsMiddleware
from crawler.services import service


class Addon:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        service(crawler, parse_extras).append(PAGE_TEMPLATE)
        return cls()

    def update_settings(self, settings: BaseSettings) -> None:
        settings["SPIDER_MIDDLEWARES"].set(AssetsMiddleware, 10, "addon")
