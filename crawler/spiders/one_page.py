"""`get` as a crawl."""

from typing import Any

from crawler.spiders.site import SiteSpider


class OnePageSpider(SiteSpider):
    name = ""  # It is run by `get`, and not by name.
    follows_listings = False
    warns_of_gaps = False  # Its one record has the cause.

    def __init__(self, **arguments: Any) -> None:
        super().__init__(SiteSpider.name, **arguments)
