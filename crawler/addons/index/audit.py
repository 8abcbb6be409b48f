"""Gathers what the report's audit needs and no link gives: the targets of canonicals, and what sitemaps list."""

from collections.abc import Sequence

from scrapy.spiders import Rule

from crawler.addons.index.index import Index
from crawler.addons.index.writer import as_json
from crawler.core.urls import WEB_SCHEMES, identity
from crawler.extract.parsed import Listing
from crawler.frontier.context import lease_of
from crawler.frontier.entry import Tier
from crawler.frontier.intake import Intake
from crawler.items import Page
from crawler.rules import url_rule_for


class AuditNeeds:
    def __init__(self, index: Index, rules: Sequence[Rule], intake: Intake) -> None:
        self._index = index
        self._rules = rules
        self._intake = intake

    async def offer_named_pages(self, page: Page) -> None:
        """Queue the page's canonical and translations. They go after all linked pages, under the same rules."""
        lease = lease_of(page.response) if page.response else None
        if page.error or lease is None:
            return
        for url in dict.fromkeys([page.canonical, *(page.hreflang or {}).values()]):
            if not (url and url.startswith(WEB_SCHEMES)) or identity(url) == identity(page.url) or url in page.links:
                continue
            if (rule := url_rule_for(self._rules, url)) is not None:
                entry = self._intake.child(lease, "", rule)
                entry.tier = Tier.LISTED
                await self._intake.offer_like(entry, [url], lease)

    async def note_listing(self, listing: Listing, url: str) -> None:
        batch, crawl = self._index.batch, self._index.crawl
        batch.listed += [(identity(page), url, crawl) for page in listing.pages]
        batch.listed_hreflang += [(identity(page), as_json(urls), crawl) for page, urls in listing.hreflang.items()]
        await self._index.send_if_due()
