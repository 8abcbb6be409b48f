"""The spider: its rules say which links are followed, and its callbacks turn pages into records."""

import logging
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import Rule
from twisted.python.failure import Failure

from crawler.config.arguments import SPIDER_ARGUMENTS
from crawler.config.components import install_components, reads_requests
from crawler.config.dialect import option, speak
from crawler.config.job_file import read_job_file
from crawler.config.options import parse_options
from crawler.config.settings import check_settings, hide_scrapys_chatter
from crawler.config.unused import warn_of_unused_settings
from crawler.core.compat import RuleSpider
from crawler.core.errors import CrawlError
from crawler.core.media import binary_links
from crawler.core.root import crawl_of
from crawler.core.urls import identity
from crawler.frontier.context import Context, follow, lease_of, new_request
from crawler.frontier.entry import SEED_RULE, Entry
from crawler.items import Page
from crawler.rules import PageLinks, is_plain
from crawler.run.records import cause_of, failure_record, page_record

logger = logging.getLogger(__name__)

P = TypeVar("P", bound=Page)


class SiteSpider(RuleSpider):
    name = "site"
    rules: Sequence[Rule] = (Rule(PageLinks(), callback="parse_page", errback="parse_failure", follow=True),)
    follows_listings = True  # Whether a seed that is a sitemap, a feed or an llms.txt stands for the pages it lists.
    warns_of_gaps = True  # Whether a Python caller is told that pages may be missing.
    yields_records = True  # If not, its pages need no articles.

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # A subclass declares its own arguments as class attributes; scrapyd's begin with an underscore.
        own = {key: arguments.pop(key) for key in list(arguments) if self._is_own_argument(key)}
        super().__init__(name, **own)
        attributes = {key: getattr(self, key, None) for key in SPIDER_ARGUMENTS}
        # A method called `index` or `articles` is a callback, not an argument.
        declared = {key: value for key, value in attributes.items() if value is not None and not callable(value)}
        self.options = parse_options({**declared, **arguments})

    @property
    def is_subclass(self) -> bool:
        return type(self) is not SiteSpider

    @property
    def needs_bodies(self) -> bool:
        """Whether a subclass's own code reads responses, so that a record from the index cannot stand in for one."""
        hooks = ("page", "parse_page", "parse_start_url", "process_results")
        has_hooks = any(getattr(type(self), name) is not getattr(SiteSpider, name) for name in hooks)
        has_callbacks = any(rule.callback not in {None, "parse_page"} for rule in self.rules)
        return has_hooks or has_callbacks or not self._has_plain_rules

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        hide_scrapys_chatter(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not cls._is_own_argument("config"):  # From scrapyd, a script, or the command line of a subclass.
            job = read_job_file(kwargs.pop("config", None))
            speak(job.dialect())
            kwargs = job.under(kwargs)
            job.apply_to(crawler.settings)
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._sync_seeds_with_start_urls()
        install_components(crawler.settings, spider.options, getattr(spider, "_job", None))
        check_settings(crawler.settings)
        warn_of_unused_settings(crawler.settings)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        hide = crawl_of(self.crawler).credentials.redactor.hide_text
        urls = dict.fromkeys(identity(hide(seed.url)) for seed in self.options.seeds)
        if self._shows_requests:
            for url in urls:
                yield self.request_for(Entry(url))
            return
        with suppress(CrawlError):  # Whatever raised it has stopped the crawl.
            await crawl_of(self.crawler).intake.offer([Entry(url) for url in urls])

    def page(self, response: Response, page_class: type[P] = Page, **own_fields: Any) -> P:  # type: ignore[assignment]
        """The response's record. Pass a subclass of Page, and its fields, to add your own."""
        return page_record(response, page_class, **own_fields)

    def parse_page(self, response: Response) -> Iterator[Any]:
        yield self.page(response)

    def parse_start_url(self, response: Response, **kwargs: Any) -> Any:
        return self.parse_page(response)

    def parse_failure(self, failure: Failure) -> Iterator[Page]:
        if isinstance(failure.value, HttpError):
            yield self.page(failure.value.response)
        elif not isinstance(failure.value, IgnoreRequest):
            yield failure_record(cast("Any", failure).request, failure.value)

    def default_errback(self, failure: Failure) -> Iterator[Page]:
        """For a request or rule that names no errback. A page that fails still gets its record."""
        request: Request = cast("Any", failure).request
        if self.is_from_rule(request):
            is_page = self.bound_rules[request.meta["rule"]].callback == self.parse_page
        else:
            is_page = request.callback in (None, self.parse_page)
        if is_page:
            yield from self.parse_failure(failure)
        elif isinstance(failure.value, HttpError):
            logger.warning("%s failed: %s", request.url, cause_of(failure.value.response))
        elif not isinstance(failure.value, IgnoreRequest):
            logger.warning("%s failed: %s", request.url, cause_of(None, failure.value))

    def follow_links(self, response: Response) -> Iterable[Request | None]:
        if not (lease_of(response) and self._has_plain_rules):
            return super().follow_links(response)
        requests: list[Request] = []
        for number, rule in enumerate(self.rules):
            urls = cast("PageLinks", rule.link_extractor).urls(response)
            if self._shows_requests:
                files = binary_links(urls)  # The frontier turns these away.
                requests += [self.request_for(Entry(url, rule=number)) for url in urls if url not in files]
                urls = list(files)
            follow(response, number, urls)
        return requests

    def request_for(self, entry: Entry) -> Request:
        """For a seed or a plain link that is due."""
        if entry.rule == SEED_RULE:
            return new_request(entry.url, Context(), errback=self.parse_failure)
        meta = {"rule": entry.rule, "rule_name": self.rules[entry.rule].name}
        return self.with_errback(new_request(entry.url, Context(), meta=meta, **self.rule_callbacks))

    def with_errback(self, request: Request) -> Request:
        is_from_rule = request.errback == self.rule_callbacks["errback"]
        if not (self.bound_rules[request.meta["rule"]].errback if is_from_rule else request.errback):
            request.errback = self.default_errback
        return request

    def is_from_rule(self, request: Request) -> bool:
        return bool(request.callback == self.rule_callbacks["callback"])

    def reads_pages_only(self, request: Request) -> bool:
        """Whether its callback is known to have no use for the body of a file that is no page."""
        if self.is_from_rule(request):
            return self.rules[request.meta["rule"]].callback in {None, "parse_page"}
        is_our_seed = request.callback is None and request.errback == self.parse_failure
        return is_our_seed and type(self).parse_start_url is SiteSpider.parse_start_url

    @cached_property
    def _shows_requests(self) -> bool:
        """If not, seeds and links become requests only when they are due, which is much cheaper."""
        return reads_requests(self.settings)

    @cached_property
    def _has_plain_rules(self) -> bool:
        return all(map(is_plain, self.rules))

    def _sync_seeds_with_start_urls(self) -> None:
        """Not in `__init__`, since a subclass may set `start_urls` after calling that."""
        if not self.options.seeds:
            self.options = replace(self.options, seeds=parse_options({"seed": self.start_urls}).seeds)
        if not self.options.seeds and type(self).start is SiteSpider.start:
            raise CrawlError(f"no seed: give {option('seed')} or {option('seeds_file')}")
        if not self.options.seeds and self.options.has_credentials:
            raise CrawlError(f"headers and cookies go only to seeds' sites: give {option('seed')} or set start_urls")
        self.start_urls = [seed.url for seed in self.options.seeds]

    @classmethod
    def _is_own_argument(cls, name: str) -> bool:
        return name.startswith("_") or (
            name not in SPIDER_ARGUMENTS and hasattr(cls, name) and not hasattr(SiteSpider, name)
        )
