"""Runs one Chromium and reuses its tabs. Both are replaced after a number of pages, since their memory grows."""

import asyncio
import logging
from contextlib import suppress

from playwright.async_api import Browser
from scrapy.crawler import Crawler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from crawler.addons.render.launch import launch, provider_for
from crawler.addons.render.login import BrowserLogin
from crawler.addons.render.renderer import TIMED_OUT, NoRendererError, Result, Visit
from crawler.addons.render.routes import Routes
from crawler.addons.render.subrequests import Subrequests
from crawler.addons.render.tab import Tab
from crawler.addons.render.tunnel import Tunnel
from crawler.config.saved_login import SavedLogin
from crawler.core.errors import FetchError
from crawler.fetch.login import Login

logger = logging.getLogger(__name__)

_PAGES_PER_TAB = 100
_OPEN_TIMEOUT, _CLOSE_TIMEOUT = 60.0, 10.0


class _Browser:
    def __init__(self, provider: PlaywrightBrowserProvider, process: Browser) -> None:
        self.provider = provider
        self.process = process
        self.idle_tabs: list[Tab] = []
        self.opening = asyncio.Lock()
        self.pages = 0
        self.open_pages = 0
        self.is_broken = False

    async def close(self) -> None:
        # Either may be dead already. Closing Playwright's driver also ends its browser.
        with suppress(Exception):
            await asyncio.wait_for(self.process.close(), _CLOSE_TIMEOUT)
        with suppress(Exception):
            await asyncio.wait_for(self.provider.close(), _CLOSE_TIMEOUT)


class Chromium:
    def __init__(self, crawler: Crawler, routes: Routes, subrequests: Subrequests) -> None:
        self._crawler = crawler
        self._subrequests = subrequests
        self._tunnel = Tunnel(routes)
        self._pages_per_browser = crawler.settings.getint("RENDER_PAGES_PER_BROWSER")
        self._current: _Browser | None = None
        self._browsers: set[_Browser] = set()
        self._starting = asyncio.Lock()
        self._missing: NoRendererError | None = None

    async def render(self, visit: Visit) -> Result:
        """A page gets a second try in a new tab, since the fault may lie with the browser or the page before it."""
        for is_second_try in (False, True):
            try:
                browser = await self._take_browser()
            except FetchError:
                raise
            except Exception:  # Playwright's driver has died, as happens on Ctrl-C while it starts.
                logger.debug("The browser did not start", exc_info=True)
                continue
            try:
                if result := await self._render_in(browser, visit, in_new_tab=is_second_try):
                    return result
            finally:
                browser.open_pages -= 1
                await self._close_if_done(browser)
        raise FetchError("the browser crashed")

    async def log_in(self, login: Login, given: SavedLogin) -> SavedLogin:
        """In a browser of its own, with images: some forms appear only when their logo has loaded."""
        settings = self._crawler.settings
        browser = await _launched(provider_for(settings, await self._tunnel.port(), loads_images=True))
        try:
            form = BrowserLogin(login, settings.getfloat("RENDER_TIMEOUT"))
            return await form.run(browser.process, given, settings["USER_AGENT"])
        finally:
            await browser.close()

    async def close(self) -> None:
        await asyncio.gather(*(browser.close() for browser in self._browsers))
        self._tunnel.close()

    async def _render_in(self, browser: _Browser, visit: Visit, *, in_new_tab: bool) -> Result | None:
        """None if the tab or the browser failed, which may not be this page's fault."""
        tab = result = None
        try:
            tab = await self._take_tab(browser, is_new=in_new_tab)
            async with asyncio.timeout(visit.timeout):
                result = await tab.render(visit)
        except FetchError:
            raise
        except Exception as error:  # When its driver dies, Playwright raises a bare Exception.
            if isinstance(error, TimeoutError) and tab and tab.has_loaded:
                raise FetchError(TIMED_OUT) from None
            logger.debug("A tab failed on %s", visit.url, exc_info=True)
            browser.is_broken |= tab is None or not tab.has_crashed
        finally:
            if tab and result and tab.is_reusable and tab.pages < _PAGES_PER_TAB:
                browser.idle_tabs.append(tab)
            elif tab:
                try:
                    await asyncio.wait_for(tab.close(), _CLOSE_TIMEOUT)
                except Exception:  # noqa: BLE001 - as above
                    browser.is_broken = True
        return result

    async def _take_tab(self, browser: _Browser, *, is_new: bool) -> Tab:
        """Opening a tab costs as much as several pages. So tabs open one at a time, and a freed one is preferred."""
        if is_new or not browser.idle_tabs:
            async with browser.opening:
                if is_new or not browser.idle_tabs:
                    return await asyncio.wait_for(self._open_tab(browser), _OPEN_TIMEOUT)
        return browser.idle_tabs.pop()

    async def _open_tab(self, browser: _Browser) -> Tab:
        settings = self._crawler.settings
        context = await browser.process.new_context(
            user_agent=settings["USER_AGENT"],
            no_viewport=True,  # The tab sets its own.
            accept_downloads=False,
            service_workers="block",
            ignore_https_errors=not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        )
        return await Tab.open(context, self._subrequests, self._tunnel.password)

    async def _take_browser(self) -> _Browser:
        async with self._starting:
            old = self._current
            if old and (old.is_broken or old.pages >= self._pages_per_browser):
                self._current = None
                await self._close_if_done(old)
            browser = self._current = self._current or await self._start()
            browser.pages += 1
            browser.open_pages += 1
            return browser

    async def _close_if_done(self, browser: _Browser) -> None:
        if browser is not self._current and not browser.open_pages and browser in self._browsers:
            self._browsers.remove(browser)
            await browser.close()

    async def _start(self) -> _Browser:
        if self._missing:
            raise NoRendererError(str(self._missing), self._missing.advice)
        try:
            browser = await _launched(provider_for(self._crawler.settings, await self._tunnel.port()))
        except NoRendererError as error:
            if not self._crawler.stats.get_value("render/browsers"):
                self._missing = error
            raise
        self._crawler.stats.inc_value("render/browsers")
        self._browsers.add(browser)
        return browser


async def _launched(provider: PlaywrightBrowserProvider) -> _Browser:
    try:
        return _Browser(provider, await launch(provider))
    except BaseException:
        with suppress(Exception):
            await asyncio.wait_for(provider.close(), _CLOSE_TIMEOUT)
        raise
