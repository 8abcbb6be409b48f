"""A subclass whose own requests wait in the frontier. It runs on both releases."""

from crawler.spiders.site import SiteSpider


class ReviewsSpider(SiteSpider):
    name = "reviews"

    def parse_page(self, response):
        yield self.page(response)
        if "/p" in response.url:
            yield response.follow(response.url.replace("/p", "/r"), self.parse_review, cb_kwargs={"of": response.url})

    def parse_review(self, response, of):
        yield {"url": response.url, "of": of}
