"""Subclasses as a user would write them, for test_subclassing.py."""

import asyncio

from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from crawler.spiders.site import SiteSpider


class ShopSpider(SiteSpider):
    name = "shop"
    rules = (
        Rule(LinkExtractor(allow="/product/"), callback="parse_product", cb_kwargs={"currency": "EUR"}),
        Rule(LinkExtractor(restrict_css=".pages")),
    )

    def parse_product(self, response, currency):
        yield {"product": response.url, "price": response.css(".price::text").get(), "currency": currency}


class ReviewSpider(SiteSpider):
    name = "reviews"
    rules = (Rule(LinkExtractor(allow="/product/"), callback="parse_product", process_request="mark"),)

    def mark(self, request, response):
        return None if request.url.endswith("/2") else request.replace(headers={"X-Marked": "yes"})

    def parse_product(self, response):
        price = response.css(".price::text").get()
        yield response.follow(f"{response.url}/reviews", self.parse_reviews, cb_kwargs={"price": price})

    def parse_reviews(self, response, price):
        yield {"reviews": response.url, "price": price}


class LateSpider(SiteSpider):
    name = "late"

    def __init__(self, home, **arguments):
        super().__init__(**arguments)
        self.start_urls = [home]
        self.rules = (
            Rule(LinkExtractor(allow="/product/"), callback="parse_page"),
            Rule(LinkExtractor(), callback="articles"),
        )
        self._compile_rules()

    def articles(self, response):
        yield response.follow("/lost", self.parse_page)


class SlowStartSpider(SiteSpider):
    name = "slow-start"
    home = None

    async def start(self):
        self.state["runs"] = self.state.get("runs", 0) + 1
        if self.state["runs"] > 1:
            await asyncio.sleep(1)
        yield Request(self.home)


class FormSpider(SiteSpider):
    name = "form"

    def parse_start_url(self, response):
        yield Request(response.url, self.parse_answer, method="POST", body="agree=1")

    def parse_answer(self, response):
        yield {"answer": response.css("title::text").get()}


class CopyingSpider(SiteSpider):
    name = "copying"

    def parse_start_url(self, response):
        yield response.request.replace(url=response.urljoin("/next"), callback=self.parse_page)


class BrokenSpider(SiteSpider):
    name = "broken"

    async def start(self):
        yield Request(self.start_urls[0], self.parse_price)

    def parse_price(self, response):
        return [{"price": int(response.css("title::text").get())}]
