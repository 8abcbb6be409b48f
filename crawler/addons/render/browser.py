"""Runs a page's scripts. The renderer is imported for the first page that needs it, and never in a static crawl."""

import asyncio
import sys
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.addons.render.subrequests import Subrequests
from crawler.config.saved_login import SavedLogin
from crawler.core.errors import CrawlError
from crawler.core.headers import type_and_charset
from crawler.core.urls import web_url
from crawler.extract.parsed import Parsed
from crawler.fetch.limits import max_size_in_memory
from crawler.fetch.login import Login
from crawler.fetch.proxy import EnvironmentProxies
from crawler.frontier.context import context_of
from crawler.policy.admission import Admission
from crawler.workers.pool import usable_cores

if TYPE_CHECKING:
    from crawler.addons.render.renderer import Renderer, Result

_MOST_TABS = 8


class Browser:
    def __init__(self, crawler: Crawler, admission: Admission, subrequests: Subrequests) -> None:
        settings = crawler.settings
        if settings["SPLASH_URL"] and not web_url(settings["SPLASH_URL"]):
            raise CrawlError("bad SPLASH_URL: not an http(s) URL, such as http://localhost:8050")
        self._crawler = crawler
        self._admission = admission
        self._max_size = max_size_in_memory(settings)
        self.subrequests = subrequests
        self.timeout = min(settings.getfloat("RENDER_TIMEOUT"), settings.getfloat("DOWNLOAD_TIMEOUT") or sys.maxsize)
        self.tab_count = settings.getint("RENDER_TABS") or min(usable_cores() + 1, _MOST_TABS)
        self._tabs = asyncio.Semaphore(self.tab_count)

    async def render(self, request: Request, response: Response, sent: Parsed) -> "Result":
        """The page runs with its real tokens, which are masked again in the result. Raises FetchError."""
        from crawler.addons.render.renderer import NoRendererError, NotSetUpError, Visit

        credentials = self._admission.credentials
        media_type = type_and_charset(response)[0] or "text/html"
        visit = Visit(
            request.url,
            response.replace(request=request, body=context_of(request).unmasked_body or response.body),
            content_type=f"{media_type}; charset={sent.encoding or 'utf-8'}",
            known_characters=0 if sent.is_shell or not sent.gap else len(sent.text),
            timeout=self.timeout,
            max_size=self._max_size,
            is_logged_in=credentials.is_logged_in(request.url),
            storage=credentials.storage_for(request.url),
        )
        try:
            async with self._tabs:
                result = await self._renderer.render(visit)
        except NoRendererError as error:
            is_forced = self._admission.options.render == "always"
            context_of(request).is_dead_end = is_forced
            if is_forced or sent.is_shell or not isinstance(error, NotSetUpError):
                self._crawler.stats.set_value("advice/render", error.advice)
            raise
        masked = credentials.redactor.hide_in_result(result)
        return replace(masked, cookies=result.cookies)  # The next hop sends these back to the site.

    async def log_in(self, login: Login, given: SavedLogin) -> SavedLogin:
        from crawler.addons.render.renderer import NoRendererError

        try:
            return await self._renderer.log_in(login, given)
        except NoRendererError as error:
            raise CrawlError(f"{login.account.url} has no plain login form. {error.advice}") from None

    @cached_property
    def _renderer(self) -> "Renderer":
        from crawler.addons.render.choice import choose_renderer
        from crawler.addons.render.routes import Routes

        routes = Routes(self._admission.guard, EnvironmentProxies.from_settings(self._crawler.settings))
        renderer = choose_renderer(self._crawler, routes, self.subrequests, self._admission.options)
        self._crawler.signals.connect(renderer.close, signals.spider_closed)
        return renderer
