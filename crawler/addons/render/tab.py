"""One tab, whose every request the crawler answers.

It speaks the DevTools protocol, because Playwright's routes miss the hops of a redirect and switch off the
cache that keeps a site's compiled scripts from one page to the next.
"""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Error, Page
from scrapy.http import Headers

from crawler.addons.render.devtools import WANTED_TYPES, body_of, is_prefetch, log_in_to_tunnel, reply
from crawler.addons.render.failed_data import LARGEST_ANSWER, DataRequest
from crawler.addons.render.presses import Access, PressGuard
from crawler.addons.render.renderer import (
    LONGEST_PAUSE,
    SHORTEST_PAUSE,
    Result,
    Visit,
    page_script,
    read_result,
    script,
)
from crawler.addons.render.subrequests import Answer, Subrequest, Subrequests, describe_failure
from crawler.core.errors import FetchError
from crawler.core.media import is_binary_file
from crawler.core.tasks import start_in
from crawler.core.urls import host_of, origin_of, web_url

_MOST_REQUESTS = 1_000
_MOST_RELOADS = 2
# The page is laid out at this size, while only the browser's tiny window is painted.
_SCREEN = {"width": 1280, "height": 1024, "screenWidth": 1280, "screenHeight": 1024}
_SCREEN |= {"deviceScaleFactor": 1, "mobile": False, "dontSetVisibleSize": True}

# With a login. read_only.js does not run in workers, so a worker must come from a file, whose policy forbids sockets.
_WORKERS_FROM_FILES = "worker-src http: https:"
_NO_SOCKETS = f"connect-src http: https: data: blob:; {_WORKERS_FROM_FILES}"


@dataclass
class _Load:
    visit: Visit
    times_served: int = 0
    left_for: str | None = None  # The URL to which its scripts have sent the browser.
    requests: int = 0
    pending: list[str] = field(default_factory=list)
    queued: int = 0  # Of the pending requests, those that wait for their host's pace.
    ended: list[str] = field(default_factory=list)  # Since the last poll.
    failed: list[str] = field(default_factory=list)  # Of those that have ended.
    # (is a 401, is to another host, description), so that the most telling failure sorts first.
    failures: list[tuple[bool, bool, str]] = field(default_factory=list)
    data: list[DataRequest] = field(default_factory=list)
    presses: PressGuard = field(default_factory=PressGuard)

    @property
    def failure(self) -> str | None:
        """The most telling one, whatever the order of the answers."""
        return min(self.failures)[-1] if self.failures else None


class Tab:
    def __init__(self, page: Page, session: CDPSession, frame_id: str, subrequests: Subrequests) -> None:
        self._page = page
        self._session = session
        self._frame_id = frame_id
        self._subrequests = subrequests
        self._load: _Load | None = None
        self._answering: set[asyncio.Task[None]] = set()
        self._crash: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._login_script, self._login_script_id = "", ""
        self._last_origin: str | None = None
        self.pages = 0
        self.has_loaded = False  # Whether the current page got as far as to run.
        self.is_reusable = True
        session.on("Fetch.requestPaused", lambda event: start_in(self._answering, self._answer(event, self._load)))
        page.once("crash", lambda _: self._crash.set_result(None))
        page.on("popup", _close_quietly)

    @classmethod
    async def open(cls, context: BrowserContext, subrequests: Subrequests, tunnel_password: str) -> Self:
        """Each tab has a window of its own, since one in the background would draw only one frame a second."""
        page = await context.new_page()
        await page.add_init_script(page_script())
        session = await context.new_cdp_session(page)
        await log_in_to_tunnel(session, tunnel_password)
        await session.send("Emulation.setDeviceMetricsOverride", _SCREEN)
        tree = await session.send("Page.getFrameTree")
        tab = cls(page, session, tree["frameTree"]["frame"]["id"], subrequests)
        await session.send("Fetch.enable")
        return tab

    @property
    def has_crashed(self) -> bool:
        return self._crash.done()

    async def render(self, visit: Visit) -> Result:
        self.pages += 1
        self.has_loaded = self.pages == 1
        running = asyncio.ensure_future(self._run(visit))
        try:
            # A crashed page answers no call.
            await asyncio.wait([running, self._crash], return_when=asyncio.FIRST_COMPLETED)
            if not running.done():
                raise Error("the page crashed")
            return running.result()
        finally:
            self._load = None
            for task in (running, *self._answering):
                task.cancel()

    async def close(self) -> None:
        await self._page.context.close()

    async def _run(self, visit: Visit) -> Result:
        if "#" in visit.url and self.pages > 1:  # Or the browser might only move within the last document.
            await self._page.goto("about:blank")
        await self._prepare_for(visit)
        load = self._load = _Load(visit)
        navigation = await self._session.send("Page.navigate", {"url": visit.url})
        if "errorText" in navigation and not load.left_for:
            raise FetchError(f"the browser refused the page: {navigation['errorText']}")
        self.has_loaded = True
        pause = 0.0
        while not load.left_for:
            if pause >= 0:
                await asyncio.sleep(min(max(pause, SHORTEST_PAUSE), LONGEST_PAUSE))
            if self._awaited(load) and self._answering:
                await asyncio.wait(self._answering, timeout=LONGEST_PAUSE)
                await asyncio.sleep(SHORTEST_PAUSE)  # For the page to draw the answers.
            value = await self._poll(load)
            if isinstance(value, int | float):
                if value in {Access.GUARDED, Access.LISTS_ONLY, Access.BLOCKED}:
                    load.presses.access = Access(int(value))
                pause = value / 1000
            elif not load.left_for:
                self._subrequests.long_polls.outlasted_page(load.pending)
                return read_result(value, visit, load.failure, load.data)
        self.is_reusable = False  # Its scripts are still running.
        return Result(load.left_for, cookies=await self._cookies_for(load.left_for))

    async def _cookies_for(self, url: str) -> dict[str, str]:
        """A cookie that a script has just set may reach the jar after its navigation, but not after it is read."""
        with suppress(Error):
            await self._session.send("Runtime.evaluate", {"expression": "document.cookie"})
        jar = await self._session.send("Network.getCookies", {"urls": [url]})
        return {cookie["name"]: cookie["value"] for cookie in jar["cookies"]}

    async def _prepare_for(self, visit: Visit) -> None:
        """A page must not depend on which pages this tab has shown before it."""
        send = self._session.send
        if self._last_origin:
            await send("Storage.clearDataForOrigin", {"origin": self._last_origin, "storageTypes": "cookies,indexeddb"})
        self._last_origin = origin_of(visit.url)
        source = _login_script(visit)
        if source == self._login_script:
            return
        if self._login_script:
            await send("Page.removeScriptToEvaluateOnNewDocument", {"identifier": self._login_script_id})
        if source:
            await send("Page.enable")
            added = await send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
            self._login_script_id = added["identifier"]
        self._login_script = source

    def _awaited(self, load: _Load) -> list[str]:
        return [url for url in load.pending if url not in self._subrequests.long_polls]

    async def _poll(self, load: _Load) -> Any:
        news = {
            "pending": self._awaited(load),
            "longPolls": [url for url in load.pending if url in self._subrequests.long_polls],
            "ended": load.ended,
            "failed": load.failed,
            "isQueued": load.queued > 0,
            "access": load.presses.access,
        }
        arguments = json.dumps([news, load.visit.limits])
        load.ended, load.failed = [], []
        call = {"expression": f"__siteCrawler.poll(...{arguments})", "returnByValue": True}
        try:
            result = await self._session.send("Runtime.evaluate", call)
        except Error as error:
            if "context" in error.message and "closed" not in error.message:
                return 0  # The page is reloading.
            raise
        if "exceptionDetails" in result:
            raise FetchError("rendering failed")
        return result["result"].get("value")

    async def _answer(self, event: dict[str, Any], load: _Load | None) -> None:
        answer = None
        if load and event["resourceType"] == "Document":
            # A frame is a page: the crawl follows it as a link, by its rules for pages.
            answer = _navigate(load, event["request"]) if event["frameId"] == self._frame_id else None
        elif load and load.times_served and event["resourceType"] in WANTED_TYPES:
            answer = await self._fetch(load, event)
            answer = _restricted(answer, _NO_SOCKETS) if answer and load.visit.is_logged_in else answer
        await reply(self._session, event, answer)

    async def _fetch(self, load: _Load, event: dict[str, Any]) -> Answer | None:
        request = event["request"]
        url, accepted = request["url"], request["headers"].get("Accept", "")
        is_needless = is_prefetch(request["headers"]) or accepted.startswith(("image/", "text/event-stream"))
        load.requests += 1
        if load.requests > _MOST_REQUESTS or is_needless:
            return None
        is_code = event["resourceType"] in {"Script", "Stylesheet"}
        asked = Subrequest(url, request["method"], request["headers"], body_of(request), load.visit.url, is_code)
        answer, failure, is_pressed = None, None, load.presses.access is not Access.UNPRESSED
        load.pending.append(url)
        try:
            answer = await self._send(load, asked)
            self._subrequests.long_polls.answered(url)
            failure = f"HTTP {answer.status}" if answer.status >= 400 else None
        except FetchError as error:
            failure = str(error)
        finally:
            load.pending.remove(url)
            load.ended.append(url)
        status = answer.status if answer else None
        if failure:
            load.failed.append(url)
        if failure and is_pressed:  # The page was whole before the press, so this is not its error.
            return answer
        if failure and event["resourceType"] not in {"Stylesheet", "Other"}:
            is_foreign = host_of(url) != host_of(load.visit.url)
            load.failures.append((status == 401, is_foreign, describe_failure(url, failure)))
        if event["resourceType"] in {"XHR", "Fetch"}:
            kept = answer.body if answer and not failure and len(answer.body) <= LARGEST_ANSWER else b""
            was_refused = not answer and self._subrequests.refusal(asked) is not None
            load.data.append(DataRequest(url, asked.body, status, failure, kept, was_refused))
        return answer

    async def _send(self, load: _Load, asked: Subrequest) -> Answer:
        """A request caused by a press loads what amounts to a page, so it is paced as one. Raises FetchError."""
        asked = load.presses.admit(asked)
        if load.presses.access is not Access.UNPRESSED and not (asked.is_code or self._subrequests.refusal(asked)):
            load.queued += 1
            try:
                await self._subrequests.keep_pace(asked.url)
            finally:
                load.queued -= 1
        return await self._subrequests.fetch(asked)


def _login_script(visit: Visit) -> str:
    """What runs before a logged-in page's own scripts. page.js empties the storage again when the page is done."""
    source = script("read_only.js") if visit.is_logged_in else ""
    if visit.storage:
        origin, items = json.dumps(origin_of(visit.url)), json.dumps(list(visit.storage.items()))
        source += f"if (origin === {origin}) for (const [key, value] of {items}) localStorage.setItem(key, value);"
    return source


def _restricted(answer: Answer, policy: str) -> Answer:
    headers = answer.headers.copy()
    headers.appendlist("Content-Security-Policy", policy)
    return answer._replace(headers=headers)


def _navigate(load: _Load, request: dict[str, Any]) -> Answer | None:
    """Serve the visit's page, and note where its scripts send the browser from there."""
    visit = load.visit
    target = web_url(request["url"])
    may_leave = request["method"] == "GET" and load.presses.access is Access.UNPRESSED
    if not load.times_served or (may_leave and target == web_url(visit.url) and load.times_served <= _MOST_RELOADS):
        load.times_served += 1
        headers = visit.response.headers.copy()
        headers["Content-Type"] = visit.content_type
        page = Answer(200, headers, visit.response.body)
        return _restricted(page, _WORKERS_FROM_FILES) if visit.is_logged_in else page
    if may_leave and target and target != web_url(visit.url) and not is_binary_file(target):
        load.left_for = load.left_for or target + request.get("urlFragment", "")
    return Answer(204, Headers(), b"")  # On this a browser stays where it is.


async def _close_quietly(page: Page) -> None:
    with suppress(Error):
        await page.close()
