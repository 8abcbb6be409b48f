"""The spider: its rules say which links are followed, and its callbacks turn pages into records."""

import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.link import Link
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from crawler.config.options import PARSERS, parse_options
from crawler.config.settings import apply_defaults, check_settings, enable_features, quieten
from crawler.core.errors import CrawlError
from crawler.core.urls import identity, origin_of
from crawler.frontier.entry import SEED_RULE, Entry, Kind
from crawler.frontier.intake import Intake
from crawler.frontier.lease import LEASE
from crawler.frontier.records import cause_of, failure_record, page_record
from crawler.frontier.scheduler import request_makers
from crawler.items import Page
from crawler.rules import PageLinks, is_plain
from crawler.services import provide, service
from crawler.workers.pool import Pool

logger = logging.getLogger(__name__)

P = TypeVar("P", bound=Page)


class SiteSpider(CrawlSpider):
    name = "site"
    rules: Sequence[Rule] = (Rule(PageLinks(), callback="parse_page", errback="parse_failure", follow=True),)

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # A subclass declares its own arguments as class attributes; scrapyd's begin with an underscore.
        own = {key: arguments.pop(key) for key in list(arguments) if self._is_own_argument(key)}
        super().__init__(name, **own)
        attributes = {key: getattr(self, key, None) for key in PARSERS}
        # A method called `index` or `articles` is a callback, not an argument.
        declared = {key: value for key, value in attributes.items() if value is not None and not callable(value)}
        self.options = parse_options({**declared, **arguments})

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
        quieten(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._agree_on_seeds()
        apply_defaults(crawler.settings)
        check_settings(crawler.settings)
        enable_features(crawler.settings, spider.options)
        provide(crawler, spider.options)
        service(crawler, Pool)  # The first worker starts while Scrapy is still importing its components.
        service(crawler, request_makers)[Kind.PAGE] = spider._request_for
        return spider

    async def start(self) -> AsyncIterator[Any]:
        urls = dict.fromkeys(identity(seed.url) for seed in self.options.seeds)
        service(self.crawler, Intake).offer([Entry(url) for url in urls])
        return
        yield  # Seeds, like links, become requests only when they are due.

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
        """For a request or rule that names no errback. What would have been a page record is one still."""
        request: Request = cast("Any", failure).request
        if request.callback == self._callback:
            is_page = self._rules[request.meta["rule"]].callback == self.parse_page
        else:
            is_page = request.callback in (None, self.parse_page)
        if is_page:
            yield from self.parse_failure(failure)
        elif isinstance(failure.value, HttpError):
            logger.warning("%s failed: %s", request.url, cause_of(failure.value.response))
        elif not isinstance(failure.value, IgnoreRequest):
            logger.warning("%s failed: %s", request.url, cause_of(None, failure.value))

    @cached_property
    def _has_plain_rules(self) -> bool:
        return all(map(is_plain, self.rules))

    def _agree_on_seeds(self) -> None:
        """This waits for a subclass's `__init__`, which may set `start_urls` after calling ours."""
        if not self.options.seeds:
            self.options = replace(self.options, seeds=parse_options({"seed": self.start_urls}).seeds)
        if not self.options.seeds and type(self).start is SiteSpider.start:
            raise CrawlError("no seed: give -a seed=URL or -a seeds_file=FILE")
        if not self.options.seeds and self.options.has_credentials:
            raise CrawlError("headers and cookies go only to the seeds' sites: give -a seed=URL or set start_urls")
        self.start_urls = [seed.url for seed in self.options.seeds]

    def _compile_rules(self) -> None:
        super()._compile_rules()
        for rule in self._rules:
            rule.errback = rule.errback or self.default_errback

    def _requests_to_follow(self, response: Response) -> Iterator[Request | None]:
        if not self._has_plain_rules:
            yield from super()._requests_to_follow(response)
            return
        intake = service(self.crawler, Intake)
        for number, rule in enumerate(self.rules):
            intake.offer_links(response.meta[LEASE], cast("PageLinks", rule.link_extractor).urls(response), number)

    def _request_for(self, entry: Entry) -> Request:
        meta: dict[str, Any] = {"verbatim_url": True, "pages_only": True}
        if entry.rule == SEED_RULE:
            return Request(entry.url, errback=self.parse_failure, meta=meta)
        rule = self.rules[entry.rule]
        meta |= {
            "rule": entry.rule,
            "rule_name": rule.name,
            "pages_only": rule.callback in {None, "parse_page"},
        }
        referrer = (entry.referrer or "").partition("#")[0]
        is_same_origin = referrer and origin_of(referrer) == origin_of(entry.url)
        headers = {"Referer": referrer} if is_same_origin else None
        return Request(entry.url, self._callback, errback=self._errback, headers=headers, meta=meta)

    def _build_request(self, rule_index: int, link: Link) -> Request:
        request = super()._build_request(rule_index, link)
        request.meta["pages_only"] = self.rules[rule_index].callback in {None, "parse_page"}
        return request

    @classmethod
    def _is_own_argument(cls, name: str) -> bool:
        return name.startswith("_") or (name not in PARSERS and hasattr(cls, name) and not hasattr(SiteSpider, name))
