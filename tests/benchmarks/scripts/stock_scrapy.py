"""stock_scrapy.py SEED IN_FLIGHT [trafilatura]: a plain CrawlSpider."""

import re
import sys
from urllib.parse import urljoin

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

seed, in_flight, *with_articles = sys.argv[1:]
if with_articles:
    import trafilatura


class Spider(CrawlSpider):
    name = "stock"
    start_urls = (seed,)
    rules = (Rule(LinkExtractor(allow=f"^{re.escape(urljoin(seed, '/'))}"), "parse_page", follow=True),)

    def parse_start_url(self, response):
        return self.parse_page(response)

    def parse_page(self, response):
        item = {"url": response.url}
        if with_articles and isinstance(response, HtmlResponse):
            item["text"] = trafilatura.extract(response.text, url=response.url)
        yield item


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": in_flight,
        "CONCURRENT_REQUESTS_PER_DOMAIN": in_flight,
        "DOWNLOAD_DELAY": 0,
        "FEEDS": {"out.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
crawler = process.create_crawler(Spider)
process.crawl(crawler)
process.start()
if crawler.stats.get_value("spider_exceptions/count"):
    sys.exit("The callback failed, so this run did less than its share of work.")
