"""Has each page parsed by a worker on its way to the spider."""

import logging
from collections.abc import Callable
from typing import Self

from msgspec import msgpack
from msgspec.structs import replace
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes
from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding
from xxhash import xxh3_128_digest

from crawler.config.options import Options
from crawler.core.errors import FetchError
from crawler.core.headers import header, type_and_charset, upgrades_requests
from crawler.core.link_header import Link, is_page_link, names_a_page, parse_link_header
from crawler.core.media import effective_type, may_be_page
from crawler.core.root import crawl_of
from crawler.core.urls import refresh_target, web_url
from crawler.core.validators import kept_headers
from crawler.extract.parsed import BOT_CHALLENGE, RENDERED, RESTORED, Flaws, Parsed, Source, has_directive
from crawler.extract.template import PAGE_TEMPLATE
from crawler.fetch.skimming import Skimming
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.entry import Kind
from crawler.frontier.lease import Lease
from crawler.policy.credentials import Credentials
from crawler.policy.robots import directives_for
from crawler.workers.pool import Pool
from crawler.workers.worker import PARSE_PAGE

logger = logging.getLogger(__name__)

_TELLING_HEADERS = frozenset(
    {b"x-robots-tag", b"content-language", b"link", b"refresh", b"retry-after", b"cf-mitigated", b"x-amzn-waf-action"}
)


class ParsingMiddleware:
    def __init__(self, parser: "PageParser") -> None:
        self._parser = parser

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawl_of(crawler).parser)

    async def process_response(self, request: Request, response: Response) -> Response:
        context = context_of(request)
        if context.lease is None or context.lease.entry.kind is not Kind.PAGE:
            return _typed(response, None)
        if RESTORED in response.flags:
            return response
        stored = self._parser.stored_parse(context.lease)
        parsed = context.parsed = await self._parser.parse(request, response, stored)
        if parsed is stored:
            response.flags.append(RESTORED)
        if parsed.links_cut:
            logger.warning("%s has too many links; the first %d are kept", response.url, len(parsed.links))
        return _typed(response, parsed)


class PageParser:
    def __init__(self, pool: Pool, options: Options, credentials: Credentials, agent: str) -> None:
        self._pool = pool
        self._options = options
        self._credentials = credentials
        self._agent = agent
        self._extras: tuple[str, ...] = ()
        self.stored_parse: Callable[[Lease], Parsed | None] = lambda _: None  # An index replaces this.
        self._skimming: Skimming | None = None
        self.may_replace_files = False  # A mirror that has earlier files sets this.

    def do_without_articles(self) -> None:
        self._skimming = Skimming()

    def add_extra(self, function: str) -> None:
        """Have the worker call this function with every page's tree too; see `Source.extras`."""
        self._extras += (function,)

    async def parse(self, request: Request, response: Response, stored: Parsed | None = None) -> Parsed:
        """Returns `stored` itself if that was made from the same input."""
        parsed = Parsed()
        if source := source_of(response, self._options):
            lease = lease_of(request)
            source.agent, source.logged_in = self._agent, self._credentials.is_logged_in(response.url)
            source.extras += self._extras
            source.redirected_from = lease.entry.url if lease and lease.hops else None
            input_hash = _input_hash(source, response) if self._options.index else None
            if stored and input_hash and input_hash == stored.input_hash:
                return stored
            try:
                parsed = await self._run(source, lease)
                if self._credentials.redactor.knows_secrets:
                    parsed = self._credentials.redactor.hide_in_result(parsed)
            except FetchError as error:
                parsed.error = str(error)
            if not (parsed.gap or source.rendered):  # Scripts may make another page of the same bytes.
                parsed.input_hash = input_hash
        self._read_headers(response, parsed)
        return parsed

    async def _run(self, source: Source, lease: Lease | None) -> Parsed:
        source.may_replace = self.may_replace_files
        skimming = self._skimming
        if skimming and lease:
            source.text_format = "none"
            source.may_skim = self._options.render != "always" and skimming.is_worth_trying(source, lease)
        parsed: Parsed = await self._pool.run(PARSE_PAGE, source)
        if skimming and lease and parsed.is_skimmed and not skimming.suffices(parsed, lease):
            whole: Parsed = await self._pool.run(PARSE_PAGE, replace(source, may_skim=False, extras=()))
            return replace(whole, extras=parsed.extras)  # They need not be made twice.
        return parsed

    def _read_headers(self, response: Response, parsed: Parsed) -> None:
        parsed.headers = kept_headers(response) if self._options.index else {}
        for raw_name, values in dict.items(response.headers):
            name = raw_name.lower()
            for value in values if name in _TELLING_HEADERS else ():
                self._read_header(name, value.decode(errors="replace"), response.url, parsed)
        if parsed.flaws and upgrades_requests(response):
            parsed.flaws.mixed_content = []

    def _read_header(self, name: bytes, value: str, url: str, parsed: Parsed) -> None:
        match name:
            case b"x-robots-tag":
                parsed.obey(directives_for(self._agent, value))
                if self._options.index and has_directive(directives_for("googlebot", value), "noindex"):
                    parsed.flaws = replace(parsed.flaws or Flaws(), googlebot_noindex=True)
            case b"content-language":
                parsed.language = parsed.language or value.partition(",")[0].strip() or None
            case b"link":
                _read_links(list(parse_link_header(value, url)), url, parsed)
            case b"refresh" if (href := refresh_target(value)) and (link := web_url(href, url)):
                parsed.links = list(dict.fromkeys([link, *parsed.links]))
            case b"refresh" | b"retry-after":
                parsed.reloads = True
            case b"cf-mitigated" | b"x-amzn-waf-action":
                parsed.error, parsed.links = BOT_CHALLENGE, []


def _input_hash(source: Source, response: Response) -> bytes:
    """A hash of all that a parse depends on, except the extractor's version, which the index's recipe has."""
    telling = sorted(each for each in dict.items(response.headers) if each[0].lower() in _TELLING_HEADERS)
    return xxh3_128_digest(msgpack.encode((source, telling, kept_headers(response))))


def _read_links(links: list[Link], url: str, parsed: Parsed) -> None:
    """Add what the `Link` headers say. Where the page's markup says otherwise, the markup wins."""
    for canonical in filter(None, (web_url(link.href, url) for link in links if "canonical" in link.relations)):
        parsed.canonical = parsed.canonical or canonical
        if parsed.flaws and canonical not in {parsed.canonical, *parsed.flaws.other_canonicals}:
            parsed.flaws.other_canonicals.append(canonical)
    followed = []
    for link in links:
        if names_a_page(link.relations, has_language=bool(link.languages)) and is_page_link(link.href, link.media_type):
            followed.append(target := web_url(link.href, url))
            for language in link.languages if "alternate" in link.relations else ():
                parsed.hreflang = parsed.hreflang or {}
                parsed.hreflang.setdefault(language, target or link.href)
    if followed and parsed.error != BOT_CHALLENGE:
        parsed.links = list(dict.fromkeys([*parsed.links, *filter(None, followed)]))


def source_of(response: Response, options: Options) -> Source | None:
    """What a worker needs to parse the response; None if it is no page."""
    media_type, charset = type_and_charset(response)
    disposition = header(response, b"Content-Disposition")
    if not (response.body and may_be_page(media_type, response.url, disposition)):
        return None
    return Source(
        response.url,
        response.body,
        effective_type(media_type, response.url, disposition),
        charset,
        ok=200 <= response.status < 300,
        text_format=options.text_format,
        extras=(PAGE_TEMPLATE,) if options.keeps_files else (),
        may_render=options.render != "never",
        rendered=RENDERED in response.flags,
        keeps_text=options.index is not None,
        select=options.select,
        drop=options.drop,
        about=options.about,
        fields=options.fields.rules if options.fields else (),
    )


def _typed(response: Response, parsed: Parsed | None) -> Response:
    """The response as the class that a user's callback expects, with the encoding that the worker found."""
    cls: type[Response]
    if parsed and parsed.is_html:
        cls, label = HtmlResponse, parsed.encoding
    else:
        cls = responsetypes.from_args(headers=response.headers, url=response.url, body=response.body)
        label = type_and_charset(response)[1]
        label = read_bom(response.body)[0] or label or html_body_declared_encoding(response.body)
        label = label or (parsed.encoding if parsed else None)
    if not issubclass(cls, TextResponse):
        return response
    # Left to itself, Scrapy would sniff the encoding with a parser that some bodies crash.
    typed = response.replace(cls=cls, encoding=resolve_encoding(label or "") or "utf-8", headers=None)
    typed.headers = response.headers
    return typed
