"""Swaps a fetched page for its finished DOM, where its scripts have something to add."""

import asyncio
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.settings import BaseSettings
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import StatsCollector

from crawler.addons.render.experience import Experience, Part, adds_something
from crawler.config.options import Options
from crawler.core.backlog import Backlog
from crawler.core.errors import CrawlError, FetchError
from crawler.core.headers import header
from crawler.core.media import parse_content_type
from crawler.core.root import crawl_of
from crawler.core.signals import script_redirected
from crawler.core.urls import identity, origin_of, page_url, web_url
from crawler.extract.parsed import RENDERED, Parsed
from crawler.fetch.parsing import PageParser
from crawler.fetch.redirects import next_hop
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.redirects import Redirects

if TYPE_CHECKING:
    from crawler.addons.render.renderer import Renderer, Result

_WAITING_PER_TAB = 4
# These describe the HTML that the server sent. By its validators a recrawl would take new content for unchanged.
_OF_THE_SOURCE = ("ETag", "Last-Modified", "Content-Length", "Content-MD5", "Content-Digest", "Repr-Digest", "Digest")


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        # It sees a response once that is parsed.
        settings["DOWNLOADER_MIDDLEWARES"].set(RenderingMiddleware, 580, "addon")


class RenderingMiddleware:
    def __init__(
        self,
        settings: BaseSettings,
        options: Options,
        parser: PageParser,
        redirects: Redirects,
        backlog: Backlog,
        stats: StatsCollector,
        signals: SignalManager,
        new_renderer: Callable[[], "Renderer"],
    ) -> None:
        if settings["SPLASH_URL"] and not web_url(settings["SPLASH_URL"]):
            raise CrawlError("bad SPLASH_URL: not an http(s) URL, such as http://localhost:8050")
        self._parser = parser
        self._redirects = redirects
        self._backlog = backlog
        self._stats = stats
        self._signals = signals
        self._new_renderer = new_renderer
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE") or 2**30
        self._is_forced = options.render == "always"
        self._experience = Experience()
        self._timeout = min(settings.getfloat("RENDER_TIMEOUT"), settings.getfloat("DOWNLOAD_TIMEOUT") or sys.maxsize)
        self._tab_count = settings.getint("RENDER_TABS")
        self._tabs = asyncio.Semaphore(self._tab_count)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)

        def new_renderer() -> "Renderer":
            """For the first page that needs it, so that a static crawl imports none of this."""
            from crawler.addons.render.choice import choose_renderer
            from crawler.addons.render.routes import Routes
            from crawler.addons.render.subrequests import Subrequests

            routes = Routes(crawl.admission.guard, uses_proxies=crawl.settings.getbool("HTTPPROXY_ENABLED"))
            subrequests = Subrequests(crawl.admission, crawl.hosts, crawl.engine, crawl.stats)
            return choose_renderer(crawler, routes, subrequests, crawl.options)

        parts = crawl.parser, crawl.redirects, crawl.backlog, crawl.stats, crawl.signals
        return cls(crawl.settings, crawl.options, *parts, new_renderer)

    def process_request(self, request: Request) -> Response | None:
        context = context_of(request)
        renamed, context.renamed_page = context.renamed_page, None
        return renamed.replace(request=request) if renamed and renamed.url == request.url else None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        parsed = context_of(request).parsed
        if parsed is None or not (parsed.gap or self._is_forced or "#" in request.url) or RENDERED in response.flags:
            return response
        is_candidate = parsed.is_html and response.body and request.method == "GET" and lease_of(request)
        if not is_candidate or not (parsed.gap or parsed.fingerprints or (self._is_forced and not parsed.error)):
            return response
        with self._backlog.holding_one_of(self._tab_count * _WAITING_PER_TAB):
            result = await self._choose(request, response, parsed)
        if result is response and parsed.gap:
            response.headers = _without_validators(response)
        return result

    async def _choose(self, request: Request, response: Response, plain: Parsed) -> Request | Response:
        if self._is_forced or plain.gap is None:
            outcome, helped = await self._try(request, response, plain, is_needed=self._is_forced)
        else:
            part = self._experience.part_of(request.url, plain.gap)
            outcome, helped = await self._try_if_worthwhile(request, response, plain, part)
        if "#" in request.url and not (helped or _is_shell(plain) or plain.error):
            return await self._follow(request, response, request.url.partition("#")[0])  # It was a mere anchor.
        return outcome

    async def _try_if_worthwhile(
        self, request: Request, response: Response, plain: Parsed, part: Part
    ) -> tuple[Request | Response, bool]:
        async with part.turn() as is_wanted:
            if is_wanted:
                outcome, helped = await self._try(request, response, plain, is_needed=part.is_shell or part.is_proven)
                # A shell that failed has not shown that there is nothing to gain.
                parsed = context_of(request).parsed
                part.learn(helped=helped or bool(part.is_shell and parsed and parsed.error))
                return outcome, helped
        if part.is_shell:  # Those like it were finished as they came, so its few words are its content.
            context_of(request).parsed = await self._parser.parse(request, response.replace(flags=[RENDERED]))
        return response, False

    async def _try(
        self, request: Request, response: Response, plain: Parsed, *, is_needed: bool
    ) -> tuple[Request | Response, bool]:
        """The outcome, and whether rendering helped. If it fails, a page that may well be whole stays as it is."""
        try:
            result = await self._render(request, response, plain)
        except FetchError as error:
            if is_needed:
                plain.error, plain.fingerprints = str(error), None
            return response, False
        self._stats.inc_value("render/pages")
        target = page_url(result.url) or request.url
        if result.html is None:
            hop = await self._follow_script(request, response, target)
            return (hop.replace(cookies=result.cookies) if origin_of(hop.url) == origin_of(request.url) else hop), True
        rendered = _finished(response, result.html)
        lease = lease_of(request)
        assert lease is not None
        is_renamed = identity(target) not in map(identity, [lease.entry.url, *lease.hops])
        if is_renamed and origin_of(target) == origin_of(request.url) and response.status == 200:
            hop = await self._follow_script(request, response, target)
            context_of(hop).renamed_page = rendered.replace(url=target)
            return hop, True
        parsed = await self._parser.parse(request, rendered)
        if plain.article and _is_shell(parsed):  # The scripts broke a page that had content.
            return response, False
        context_of(request).parsed = parsed
        helped = adds_something(plain, parsed, request.url)
        is_empty = _is_shell(parsed) or (_is_shell(plain) and not helped)
        if is_empty and result.failure and not parsed.error:
            parsed.error = f"scripts left the page empty: {result.failure}"
        return rendered, helped

    async def _render(self, request: Request, response: Response, plain: Parsed) -> "Result":
        from crawler.addons.render.renderer import NoRendererError, Visit

        media_type = parse_content_type(header(response, b"Content-Type"))[0] or "text/html"
        visit = Visit(
            request.url,
            response.replace(request=request),
            content_type=f"{media_type}; charset={plain.encoding or 'utf-8'}",
            known_characters=len(plain.article.text) if plain.gap and plain.article else 0,
            timeout=self._timeout,
            max_size=self._max_size,
        )
        try:
            async with self._tabs:
                return await self._renderer.render(visit)
        except NoRendererError as error:
            self._stats.set_value("advice/render", error.advice)
            raise

    async def _follow_script(self, request: Request, response: Response, target: str) -> Request:
        await self._signals.send_catch_log_async(script_redirected, request=request, response=response, target=target)
        return await self._follow(request, response, target)

    async def _follow(self, request: Request, response: Response, target: str) -> Request:
        """A script's redirect meets the same rules as the server's. Like one that sets a cookie, it may not recur."""
        lease = lease_of(request)
        assert lease is not None
        await self._redirects.follow(lease, target, response.status, changes_state=True)
        self._stats.inc_value("fetched/redirects")
        context_of(request).parsed = None
        return next_hop(request, lease.url, 302)

    @cached_property
    def _renderer(self) -> "Renderer":
        renderer = self._new_renderer()
        self._signals.connect(renderer.close, signals.spider_closed)
        return renderer


def _is_shell(parsed: Parsed) -> bool:
    return bool(parsed.gap and parsed.gap.is_whole_page)


def _finished(response: Response, html: str) -> HtmlResponse:
    body = html.encode(errors="replace")
    headers = _without_validators(response)
    headers.update({"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)})
    flags = [*response.flags, RENDERED]
    return response.replace(cls=HtmlResponse, headers=headers, body=body, encoding="utf-8", flags=flags)


def _without_validators(response: Response) -> Headers:
    headers = response.headers.copy()
    for name in _OF_THE_SOURCE:
        headers.pop(name, None)
    return headers
