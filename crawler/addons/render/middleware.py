"""Swaps a fetched page for its finished DOM, where its scripts have something to add."""

from functools import partial
from typing import TYPE_CHECKING, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.settings import BaseSettings
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import StatsCollector

from crawler.addons.render.browser import Browser
from crawler.addons.render.failed_data import data_error
from crawler.addons.render.preflight import NoScriptsError, may_fill
from crawler.addons.render.render_diff import adds_text, loses_text, new_links
from crawler.addons.render.subrequests import Subrequests
from crawler.config.options import Options
from crawler.core.backlog import Backlog
from crawler.core.errors import FetchError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.core.signals import script_redirected
from crawler.core.urls import identity, origin_of, page_url
from crawler.extract.parsed import LEFT_EMPTY, LOGIN_WALL, RENDERED, Parsed
from crawler.fetch.parsing import PageParser
from crawler.fetch.redirects import next_hop
from crawler.frontier.context import Purpose, context_of, lease_of
from crawler.frontier.redirects import Redirects
from crawler.policy.credentials import Credentials

if TYPE_CHECKING:
    from crawler.addons.render.renderer import Result

_WAITING_PER_TAB = 4
# These headers describe the HTML as it was sent. Kept, they would let a recrawl miss a change in what scripts load.
_VALIDATORS = ("ETag", "Last-Modified", "Content-Length", "Content-MD5", "Content-Digest", "Repr-Digest", "Digest")


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        # It sees a response once that is parsed.
        settings["DOWNLOADER_MIDDLEWARES"].set(RenderingMiddleware, 580, "addon")


class RenderingMiddleware:
    def __init__(
        self,
        browser: Browser,
        options: Options,
        parser: PageParser,
        redirects: Redirects,
        backlog: Backlog,
        stats: StatsCollector,
        signals: SignalManager,
        outcome: Outcome,
        credentials: Credentials,
    ) -> None:
        self._browser = browser
        self._parser = parser
        self._redirects = redirects
        self._backlog = backlog
        self._stats = stats
        self._signals = signals
        self._outcome = outcome
        self._credentials = credentials
        self._is_forced = options.render == "always"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        subrequests = Subrequests(crawl.admission, crawl.hosts, crawl.engine, crawl.stats)
        crawl.signals.connect(subrequests.close, signals.spider_closed)
        browser = Browser(crawler, crawl.admission, subrequests)
        if crawl.login:
            crawl.login.with_browser = partial(browser.log_in, crawl.login)
        parts = crawl.parser, crawl.redirects, crawl.backlog, crawl.stats, crawl.signals, crawl.outcome
        return cls(browser, crawl.options, *parts, crawl.credentials)

    def process_request(self, request: Request) -> Response | None:
        context = context_of(request)
        renamed, context.renamed_page = context.renamed_page, None
        return renamed.replace(request=request) if renamed and renamed.url == request.url else None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        parsed = context_of(request).parsed
        if parsed is None and context_of(request).purpose is Purpose.PROBE:
            return await self._for_canary(request, response)
        if parsed is None or not (parsed.gap or self._is_forced or "#" in request.url) or RENDERED in response.flags:
            return response
        is_candidate = parsed.is_html and response.body and request.method == "GET" and lease_of(request)
        if not is_candidate or not (parsed.gap or parsed.fingerprints or (self._is_forced and not parsed.error)):
            return response
        with self._backlog.holding_one_of(self._browser.tab_count * _WAITING_PER_TAB):
            result = await self._improve(request, response, parsed)
        if result is not response:
            return result
        if "#" in request.url and not (parsed.is_shell or parsed.error):
            return await self._follow(request, response, request.url.partition("#")[0])  # An anchor, and no route.
        if parsed.gap:
            response.headers = _without_validators(response)
        return response

    async def _for_canary(self, request: Request, response: Response) -> Response:
        """A server sends an application's shell to anyone. Only its scripts show whether the login still works."""
        if response.status != 200 or not self._credentials.is_logged_in(request.url):
            return response
        sent = await self._parser.parse(request, response)
        try:
            result = await self._browser.render(request, response, sent) if sent.is_shell else None
        except FetchError:
            return response
        if result and result.html is None:
            return Response(request.url, status=302, headers={"Location": result.url}, request=request)
        if not (result and result.html):
            return response
        rendered = _finished(response, result.html)
        is_refused = self._is_refused(sent, await self._parser.parse(request, rendered), result)
        return rendered.replace(status=401) if is_refused else rendered

    def _is_refused(self, sent: Parsed, rendered: Parsed, result: "Result") -> bool:
        """Whether a logged-in page has nothing to show because a request for its data got a 401."""
        if not (self._credentials.is_logged_in(result.url) and any(each.status == 401 for each in result.data)):
            return False
        return bool(rendered.is_shell or data_error(result.url, sent, rendered, result.data))

    async def _improve(self, request: Request, response: Response, sent: Parsed) -> Request | Response:
        """Render the page. If that fails, a shell gets an error, and a page that has content stays as it was sent."""
        try:
            if not await self._may_help(request.url, sent):
                return response
            result = await self._browser.render(request, response, sent)
            if result.failure and self._outcome.is_stopping:
                raise FetchError(result.failure)
        except FetchError as error:
            # While the crawl is stopping, a page with an error is left for a resumed job to fetch again.
            if self._is_forced or sent.is_shell or self._outcome.is_stopping:
                cause = f"{LEFT_EMPTY}: {error}" if isinstance(error, NoScriptsError) else str(error)
                sent.error, sent.fingerprints = cause, None
                context_of(request).is_dead_end |= not sent.links
            return response
        self._stats.inc_value("render/pages")
        if result.html is None and self._leads_to_login(request, result.url):
            sent.error, sent.fingerprints = LOGIN_WALL, None
            return response
        if result.html is None:
            hop = await self._follow_script(request, response, page_url(result.url) or request.url)
            return hop.replace(cookies=result.cookies) if origin_of(hop.url) == origin_of(request.url) else hop
        return await self._choose(request, response, sent, _finished(response, result.html), result)

    def _leads_to_login(self, request: Request, target: str) -> bool:
        turn = context_of(request).turn
        is_form = turn is not None and turn.host.health.login.is_form(target)
        return is_form and self._credentials.is_logged_in(request.url)

    async def _may_help(self, url: str, sent: Parsed) -> bool:
        """Whether to render. Only this page and its scripts count, so that every run and every worker decides alike."""
        if self._is_forced or sent.gap is None or ("#" in url and not sent.is_shell):
            return True
        return await may_fill(sent.gap, url, self._browser.subrequests, self._browser.timeout)

    async def _choose(
        self, request: Request, response: Response, sent: Parsed, rendered: Response, result: "Result"
    ) -> Request | Response:
        """The page as it was sent, unless its scripts have added something."""
        parsed = await self._parser.parse(request, rendered)
        links = new_links(sent, parsed, request.url)
        gains_text = adds_text(sent, parsed)
        is_refused = self._is_refused(sent, parsed, result)
        if error := LOGIN_WALL if is_refused else data_error(result.url, sent, parsed, result.data):
            parsed.error, context_of(request).parsed = error, parsed
            return rendered
        if result.is_loading and not parsed.error and sent.is_shell:
            parsed.error = f"{LEFT_EMPTY}: {result.failure or 'still loading when its time ran out'}"
        for cause in result.unreached:
            self._outcome.note_gap(cause, request.url)
        has_lost_text = parsed.is_shell or (loses_text(sent, parsed) and not (gains_text or self._is_forced))
        if has_lost_text and not sent.is_shell:
            sent.links, sent.action_links = sent.links + links, sent.action_links + parsed.action_links
            sent.looks |= {link: parsed.looks[link] for link in links if link in parsed.looks}
            return response
        if not (gains_text or links or self._is_forced or sent.is_shell):
            return response
        is_shut_out = parsed.error == LOGIN_WALL and self._credentials.is_logged_in(request.url)
        target = _new_name(request, parsed.heading_of or page_url(result.url), response.status)
        if target and not is_shut_out:
            hop = await self._follow_script(request, response, target)
            context_of(hop).renamed_page = rendered.replace(url=target)
            return hop
        is_empty = parsed.is_shell or (sent.is_shell and not (gains_text or links))
        if is_empty and result.failure and not parsed.error:
            parsed.error = f"{LEFT_EMPTY}: {result.failure}"
        context_of(request).parsed = parsed
        # A shell that gained nothing is passed on as it was sent, but with the second parse, which has its few words.
        is_unchanged = not (links or parsed.error or self._is_forced) and parsed.text == sent.text
        return response if is_unchanged and parsed.title == sent.title and parsed.text else rendered

    async def _follow_script(self, request: Request, response: Response, target: str) -> Request:
        await self._signals.send_catch_log_async(script_redirected, request=request, response=response, target=target)
        return await self._follow(request, response, target)

    async def _follow(self, request: Request, response: Response, target: str) -> Request:
        """A script's redirect meets the same rules as the server's. It may lead elsewhere next time."""
        lease = lease_of(request)
        assert lease is not None
        await self._redirects.follow(lease, target, response.status, changes_state=True)
        self._stats.inc_value("fetched/redirects")
        context_of(request).parsed = None
        return next_hop(request, lease.url, 302)


def _new_name(request: Request, url: str | None, status: int) -> str | None:
    """`url`, if the page's scripts have given the page that address in place of its own."""
    lease = lease_of(request)
    assert lease is not None
    if not url or status != 200 or origin_of(url) != origin_of(request.url):
        return None
    return None if identity(url) in map(identity, [lease.entry.url, *lease.hops]) else url


def _finished(response: Response, html: str) -> HtmlResponse:
    body = html.encode(errors="replace")
    headers = _without_validators(response)
    headers.update({"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)})
    flags = [*response.flags, RENDERED]
    return response.replace(cls=HtmlResponse, headers=headers, body=body, encoding="utf-8", flags=flags)


def _without_validators(response: Response) -> Headers:
    headers = response.headers.copy()
    for name in _VALIDATORS:
        headers.pop(name, None)
    return headers
