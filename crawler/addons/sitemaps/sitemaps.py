"""Finds a site's sitemaps and offers their pages, once its links have run out. A seed may be a sitemap too."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from posixpath import commonpath
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.signalmanager import SignalManager
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import Rule

from crawler.config.options import Options
from crawler.config.remedies import with_remedy
from crawler.core.errors import FetchError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.core.signals import sitemap_read
from crawler.core.urls import host_of, identity, origin_of, path_of
from crawler.extract.parsed import Listing
from crawler.extract.topic import FULL_MATCH
from crawler.frontier.entry import Entry, Kind, Tier
from crawler.frontier.frontier import Frontier
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Ending, Lease
from crawler.frontier.robots_cache import RobotsCache
from crawler.output.sinks import Sinks
from crawler.policy.admission import Admission
from crawler.rules import PageLinks, rule_for
from crawler.run.records import cause_of
from crawler.workers.pool import Pool

_DEEPEST_INDEX = 5
_URLS_AT_ONCE = 2_000
# With `about`, the first few sitemaps get a priority that puts them before the links that match poorly.
_EARLY, _MOST_EARLY_SITEMAPS = FULL_MATCH // 2, 10
# The tags of a sitemap's entry: one that the site names or that is guessed, and one that a seed names.
_OF_THE_SITE, _OF_A_SEED = "sitemap", "seed-sitemap"


class Sitemaps:
    def __init__(
        self,
        options: Options,
        rules: Sequence[Rule],
        frontier: Frontier,
        intake: Intake,
        admission: Admission,
        robots: RobotsCache,
        pool: Pool,
        sinks: Sinks,
        outcome: Outcome,
        signals: SignalManager,
    ) -> None:
        self._options = options
        self._rules = rules
        self._frontier = frontier
        self._intake = intake
        self._admission = admission
        self._robots = robots
        self._pool = pool
        self._sinks = sinks
        self._outcome = outcome
        self._signals = signals
        self._origins: set[str] = set()
        self._awaiting_login: set[str] = set()
        # A user's own link extractor may go by where a link stands, which a sitemap cannot say.
        follows_all = any(isinstance(rule.link_extractor, PageLinks) for rule in rules)
        is_whole_crawl = follows_all and admission.depth_limit is None
        self._discovers = options.sitemaps == "yes" or (options.sitemaps == "auto" and is_whole_crawl)
        # With revisit_after=auto a sitemap's dates decide which pages are due, so sitemaps are read first.
        self.go_first = self._discovers and options.revisit_after == "auto"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        frontier = crawl.frontier, crawl.intake, crawl.admission, crawl.robots
        sitemaps = cls(
            crawl.options, crawl.spider.rules, *frontier, crawl.pool, crawl.sinks, crawl.outcome, crawl.signals
        )
        crawl.frontier.on_ending.append(sitemaps.note_ending)
        return sitemaps

    def is_first_of_origin(self, lease: Lease) -> bool:
        """Whether the page is the first of an origin whose sitemaps are wanted."""
        if not self._discovers or (origin := origin_of(lease.url)) in self._origins:
            return False
        is_of_domain = self._options.scope == "domain" and lease.entry.kind is Kind.PAGE
        return lease.entry.is_seed or is_of_domain or origin in self._awaiting_login

    def wait_for_login(self, lease: Lease) -> None:
        """The sitemaps' pages would overtake the login, so they are looked for at the origin's next page."""
        self._awaiting_login.add(origin_of(lease.url))

    async def discover(self, lease: Lease) -> None:
        """Offer the sitemaps of the page's origin. Its robots.txt is known by now, if it is obeyed."""
        if self.is_first_of_origin(lease):
            self._origins.add(origin := origin_of(lease.url))
            robots_txt, rules = f"{origin}/robots.txt", self._robots.rules(origin)
            if rules and rules.sitemaps:
                await self._offer_sitemaps(rules.sitemaps, 1, robots_txt, _OF_THE_SITE)
            guesses = [f"{origin}/sitemap.xml"] if rules else [robots_txt, f"{origin}/sitemap.xml"]
            await self._offer_sitemaps(guesses, 1, None, _OF_THE_SITE)

    async def read(self, response: Response, lease: Lease) -> None:
        entry = lease.entry
        try:
            listing: Listing = await self._pool.run(
                "crawler.extract.sitemap:parse_sitemap", response.body, response.url
            )
        except FetchError as error:
            self._note_failure(entry, str(error))
            return
        listing = self._admission.credentials.redactor.hide_in_result(listing)
        if listing.cut:
            self._outcome.note_gap("sitemap cut", f"{entry.url}: {listing.cut}")
        elif not (listing.is_sitemap or _is_guess(entry)):
            self._note_failure(entry, "not a sitemap")
        await self._signals.send_catch_log_async(sitemap_read, listing=listing, url=response.url)
        depth = 1
        if _is_of_a_seed(entry):
            await self._stand_in_for_seed(lease, listing)
            if self._admission.depth_limit == 0:  # The seeds alone are asked for, and these pages take their place.
                depth = 0
        if entry.depth < _DEEPEST_INDEX:
            tag = _OF_A_SEED if _is_of_a_seed(entry) else _OF_THE_SITE
            await self._offer_sitemaps(listing.sitemaps, entry.depth + 1, response.url, tag)
        elif listing.sitemaps:
            self._outcome.note_gap("sitemap cut", f"{entry.url}: indexes are nested {_DEEPEST_INDEX} deep")
        await self._intake.translations.note(listing.languages)
        await self._offer_pages(listing.pages, depth, response.url)

    async def _offer_pages(self, pages: list[str], depth: int, referrer: str) -> None:
        by_rule: dict[int | None, list[str]] = {}
        for url in pages:
            by_rule.setdefault(rule_for(self._rules, url), []).append(url)
        for rule, urls in by_rule.items():
            if rule is not None:
                model = Entry("", depth, referrer, Tier.LISTED, rule=rule)
                for start in range(0, len(urls), _URLS_AT_ONCE):
                    await self._intake.offer_like(model, urls[start : start + _URLS_AT_ONCE])
                    await asyncio.sleep(0)  # Downloads go on meanwhile.

    def note_ending(self, ending: Ending) -> None:
        entry, error = ending.lease.entry, ending.error
        if entry.kind is not Kind.SITEMAP:
            return
        if ending.skip and not _is_guess(entry):
            self._note_failure(entry, ending.skip.meaning)
        elif error and ending.is_fetched:
            response = error.response if isinstance(error, HttpError) else None
            status = response.status if response else getattr(error, "status", None)
            is_absent = status is not None and 300 <= status < 500 and status != 429
            if not (is_absent and _is_guess(entry)):
                self._note_failure(entry, cause_of(response, error) or "")

    async def _stand_in_for_seed(self, lease: Lease, listing: Listing) -> None:
        """The seed has worked if it leads to a page."""
        url, pages = lease.entry.url, listing.pages
        if lease.hops and lease.entry.depth == 0:
            await self._intake.move_seed(url, lease.url)
        if not any(page in self._admission.scope for page in pages) and (home := _common_folder(pages)):
            await self._intake.move_seed(url, home)  # A feed may be served from another host or folder than its site.
        if any(self._admission.refusal(identity(page)) is None for page in pages):
            await self._sinks.begin()
        elif not listing.sitemaps:
            reason = self._admission.refusal(identity(pages[0])) if pages else None
            cause = f"lists only pages that are {with_remedy(reason)}" if reason else "lists no pages"
            if lease.entry.depth == 0:
                self._outcome.note_failed_seed(url, cause)
            else:  # It is one of an index, whose others may yet list some.
                self._outcome.explain_no_seed(f"{url}: {cause}")

    def _note_failure(self, entry: Entry, cause: str) -> None:
        self._outcome.note_gap("sitemap failed", f"{entry.url}: {cause}")
        if _is_of_a_seed(entry):
            self._outcome.explain_no_seed(f"{entry.url}: {cause}")

    async def _offer_sitemaps(self, urls: list[str], depth: int, referrer: str | None, tag: str) -> None:
        tier = Tier.NEEDED if self.go_first else Tier.LISTED
        entries = [
            Entry(url, depth, referrer, tier, Kind.SITEMAP, skip=self._admission.hazard(url), tag=tag)
            for url in dict.fromkeys(urls)
        ]
        for entry in entries[:_MOST_EARLY_SITEMAPS] if self._options.about else ():
            entry.priority = _EARLY
        for entry in entries:
            if entry.skip and not _is_guess(entry):
                self._note_failure(entry, entry.skip.meaning)
        waiting = await self._intake.offer(entries)
        if self.go_first:
            self._frontier.wait_for(waiting)


def _is_guess(sitemap: Entry) -> bool:
    return sitemap.referrer is None and sitemap.depth > 0


def _is_of_a_seed(sitemap: Entry) -> bool:
    return sitemap.depth == 0 or sitemap.tag == _OF_A_SEED


def _common_folder(pages: list[str]) -> str | None:
    """The folder that holds the pages of the host which has most of them. A feed of many sites has none."""
    for host, count in Counter(map(host_of, pages)).most_common(1):
        if count > len(pages) / 2:
            own = [page for page in pages if host_of(page) == host]
            folder = commonpath([path_of(page).rpartition("/")[0] or "/" for page in own])
            return f"{origin_of(own[0])}{folder.rstrip('/')}/"
    return None
