"""Fills in a login form that needs scripts. As in a tab, the crawler answers each request of the browser."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, CDPSession, Error, Locator, Page

from crawler.addons.render.devtools import WANTED_TYPES, body_of, reply
from crawler.addons.render.subrequests import Answer
from crawler.config.remedies import login_needs_person
from crawler.config.saved_login import SavedLogin, from_json
from crawler.core.errors import CrawlError, FetchError
from crawler.core.tasks import start_in
from crawler.core.urls import host_of, web_url
from crawler.fetch.login import Login

_PASSWORD = "input[type=password i]:visible"
_NAME = "input:is(:not([type]), [type=text i], [type=email i], [type=tel i]):not([tabindex='-1']):visible"
_FIRST_STEP = "input:is([type=email i], [autocomplete~=username i], [name*=user i], [name*=login i]):visible"
_CODE = "input[autocomplete=one-time-code i]:visible"
_BUTTON_WORDS = re.compile(r"^\W*(?:log ?[io]n|sign ?in|submit|continue|next)\W*$", re.IGNORECASE)
# Seconds with no request, after which the page counts as finished. We wait longer before calling the login refused.
_QUIET, _QUIET_BEFORE_REFUSAL = 1.0, 4.0
_RECHECK_DELAY = 0.05


class BrowserLogin:
    def __init__(self, login: Login, timeout: float) -> None:
        self._login = login
        self._account = login.account
        self._timeout = timeout
        self._answering: set[asyncio.Task[None]] = set()
        self._active_at = 0.0
        self._posts = 0
        self._failure: Exception | None = None  # Of the last request that may have held the password.

    async def run(self, browser: Browser, given: SavedLogin, user_agent: str) -> SavedLogin:
        context = await browser.new_context(user_agent=user_agent, accept_downloads=False, service_workers="block")
        try:
            for cookie in given.cookies:
                domain = "." * cookie.subdomains + cookie.domain
                name, value = cookie.name.decode(), cookie.value.decode()
                with suppress(Error):  # One that this browser refuses.
                    await context.add_cookies(
                        [{"name": name, "value": value, "domain": domain, "path": cookie.path, "secure": cookie.secure}]
                    )
            page = await context.new_page()
            page.set_default_timeout(self._timeout * 1000)
            session = await context.new_cdp_session(page)
            session.on("Fetch.requestPaused", lambda event: start_in(self._answering, self._answer(session, event)))
            await session.send("Fetch.enable")
            await self._fill_in(page)
            return from_json(await context.storage_state(), self._account.url)
        except Error:  # Its message may quote what was typed.
            if self._posts:
                raise login_needs_person(self._account, "could not be finished") from None
            raise FetchError("the browser could not use the form") from None
        finally:
            for task in self._answering:
                task.cancel()
            with suppress(Error):
                await context.close()

    async def _fill_in(self, page: Page) -> None:
        await page.goto(self._account.url, wait_until="domcontentloaded")
        password = page.locator(_PASSWORD).first
        try:
            await page.locator(f"{_PASSWORD}, {_FIRST_STEP}").first.wait_for()
            await self._settle(_QUIET)
            if not await password.count():  # It asks for the name first.
                name = page.locator(_FIRST_STEP).first
                await name.fill(self._account.user)
                await self._submit(page, name)
                await password.wait_for()
        except Error:
            raise login_needs_person(self._account, "shows no field for a password") from None
        form = password.locator("xpath=ancestor::*[.//input[not(@type='password' or @type='hidden')]][1]")
        name = (form if await form.count() else page).locator(_NAME).first
        if await name.count() and await name.is_editable():
            await name.fill(self._account.user)
        await password.fill(self._account.password)
        field = await password.get_attribute("name")
        await self._submit(page, password)
        if await password.count():
            await self._settle(_QUIET_BEFORE_REFUSAL)
        if await password.count() and await password.get_attribute("name") == field:
            raise self._failure or self._account.refused()
        if await page.locator(_CODE).count():
            raise login_needs_person(self._account, "asks for a one-time code")

    async def _submit(self, page: Page, field: Locator) -> None:
        """By Enter, or by a button if Enter has done nothing at all."""
        posts, url, fields = self._posts, page.url, await page.locator("input:visible").count()
        await field.press("Enter")
        await self._settle(_QUIET)
        if (posts, url, fields) == (self._posts, page.url, await page.locator("input:visible").count()):
            named = page.get_by_role("button", name=_BUTTON_WORDS).last
            button = named if await named.count() else field.locator("xpath=following::button[normalize-space()][1]")
            if await button.count():
                await button.click()
                await self._settle(_QUIET)

    async def _settle(self, quiet: float) -> None:
        self._active_at = time.monotonic()
        deadline = self._active_at + self._timeout
        while (now := time.monotonic()) < deadline and (self._answering or now < self._active_at + quiet):  # noqa: ASYNC110
            await asyncio.sleep(_RECHECK_DELAY)

    async def _answer(self, session: CDPSession, event: dict[str, Any]) -> None:
        request, answer = event["request"], None
        failure: Exception | None
        if event["resourceType"] in {*WANTED_TYPES, "Document", "Image"} and (url := web_url(request["url"])):
            is_post = request["method"] not in {"GET", "HEAD", "OPTIONS"}
            self._posts += is_post
            try:
                response = await self._login.send(request["method"], url, request["headers"], body_of(request))
                answer = Answer(response.status, response.headers, response.body)
                failure = FetchError(f"HTTP {answer.status}") if answer.status >= 500 else None
            except (FetchError, CrawlError) as error:
                failure = error
            # Only a POST to the form's own host counts: one that fails elsewhere is analytics.
            if is_post and host_of(url) == host_of(self._account.url):
                self._failure = failure
            self._active_at = time.monotonic()
        await reply(session, event, answer)
