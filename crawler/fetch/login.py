"""Logs in by the form at `login`: before the first request, and again when the login has ended."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from crawler.config.account import Account
from crawler.config.dialect import option
from crawler.config.options import Options
from crawler.config.remedies import login_needs_person
from crawler.config.saved_login import SavedLogin
from crawler.core.cookie_jar import CookieJar
from crawler.core.cookies import parse_set_cookie
from crawler.core.engine import Engine
from crawler.core.errors import CrawlError, FetchError
from crawler.core.headers import type_and_charset
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.urls import host_of, origin_of
from crawler.fetch.outages.signs import target_of
from crawler.frontier.context import Context, Purpose, context_of, new_request
from crawler.frontier.hosts import HostQueue
from crawler.frontier.lease import Skipped
from crawler.policy.actions import action_reason
from crawler.policy.credentials import Credentials
from crawler.workers.pool import Pool

if TYPE_CHECKING:  # The engine needs no parser.
    from crawler.extract.login_form import LoginForm, LoginPage

logger = logging.getLogger(__name__)

_READ_PAGE = "crawler.extract.login_form:read_login_page"
_MOST_HOPS = 20
_TAKES_NO_POST = frozenset({404, 405, 415, 501})  # The password was not looked at: a script sends it elsewhere.


class Login:
    def __init__(
        self, account: Account, options: Options, credentials: Credentials, hosts: HostQueue, engine: Engine, pool: Pool
    ) -> None:
        self.account = account
        self._seeds = [seed.url for seed in options.seeds]
        self._given = options.cookies.only_for([*self._seeds, account.url])
        self._credentials = credentials
        self._hosts = hosts
        self._engine = engine
        self._pool = pool
        self._lock = asyncio.Lock()
        self._refusal: str | None = None
        # Logs in with a browser that has the given cookies, if the crawl may render. Raises what `log_in` does.
        self.with_browser: Callable[[SavedLogin], Awaitable[SavedLogin]] | None = None

    async def log_in(self) -> None:
        """Raises FetchError if the form is out of reach, and CrawlError if another try would be of no use."""
        session = self._credentials.session
        async with self._lock:
            if self._refusal:  # Never try a refused password again: that may lock the account.
                raise CrawlError(self._refusal)
            if session != self._credentials.session:  # Another host has just asked for the same.
                return
            try:
                saved = await self._by_form() or await self._by_browser()
                if not saved.only_for(self._seeds):
                    raise CrawlError(f"the login at {self.account.url} gave no cookie or stored data for a seed")
            except CrawlError as error:
                self._refusal = str(error)
                raise
            self._credentials.begin_session(saved)

    async def send(self, method: str, url: str, headers: Mapping[str, str | bytes], body: bytes) -> Response:
        """One exchange, with no cookies but those in `headers`. It is never cached or archived. Raises FetchError."""
        is_safe = method in {"GET", "HEAD"}
        if not is_safe and self.account.url.startswith("https:") and not url.startswith("https:"):
            raise CrawlError(f"the login form would send the password unencrypted, to {origin_of(url)}")
        meta = {"dont_redirect": True, "dont_cache": True, "dont_merge_cookies": True, "dont_retry": not is_safe}
        request = new_request(url, Context(Purpose.LOGIN), meta=meta, method=method, headers=dict(headers), body=body)
        turn = await self._hosts.wait_for_turn(self._hosts[host_of(url)], for_probe=True)
        turn.is_used = True
        try:
            return await self._engine.download(request)
        except (IgnoreRequest, DownloadCancelledError) as error:
            reason = error.reason if isinstance(error, Skipped) else None
            raise FetchError(f"{origin_of(url)} is {reason.meaning}" if reason else "not sent") from None
        finally:
            self._hosts.end_turn(turn)

    async def _by_form(self) -> SavedLogin | None:
        """None if it takes a browser. The jar is new, since a site may show no form to a session that it knows."""
        jar = CookieJar(self._given.cookies)
        response, *earlier = await self._visit(jar, self.account.url)
        form = (await self._read(response)).form
        if form is None and response.status >= 400:
            raise FetchError(f"HTTP {response.status}")
        if form is None and earlier and self._given:  # The given cookies still work.
            return SavedLogin(tuple(jar), self._given.storage)
        if form is None or form.action is None:
            return None
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": origin_of(response.url),
            "Referer": response.url,
        }
        before, body = _pairs(jar), form.filled(self.account.user, self.account.password)
        answers = await self._visit(jar, form.action, headers, body)
        if answers[-1].status in _TAKES_NO_POST:
            return None
        await self._check(form, answers, jar, has_new_cookie=bool(_pairs(jar) - before))
        return SavedLogin(tuple(jar), self._given.storage)

    async def _check(self, form: "LoginForm", answers: list[Response], jar: CookieJar, *, has_new_cookie: bool) -> None:
        """Raises an error unless the answers to the form show a login."""
        status, page = answers[-1].status, await self._read(answers[0])
        if status >= 500 or status == 429:
            raise FetchError(f"HTTP {status}")
        if page.asks_code:
            raise login_needs_person(self.account, "asks for a one-time code")
        can_log_out = any(action_reason(link, logged_in=True) is Skip.LOGOUT for link in page.links)
        asks_again = page.form and page.form.password_field == form.password_field
        if status >= 400 or (asks_again and not can_log_out):
            raise self.account.refused()
        links_to_form = self.account.url.partition("?")[0] in {link.partition("?")[0] for link in page.links}
        if can_log_out or (has_new_cookie and not links_to_form):
            return
        # Neither is sure: some sites set no new cookie, and some refuse with no form. So compare a seed with the
        # cookies and without.
        member, stranger = [(await self._visit(each, self._seeds[0]))[0] for each in (jar, CookieJar())]
        ours, theirs = await self._read(member), await self._read(stranger)
        is_same = (member.status, bool(ours.form), ours.links) == (stranger.status, bool(theirs.form), theirs.links)
        if is_same or ours.form or member.status >= 400:
            raise self.account.refused()

    async def _by_browser(self) -> SavedLogin:
        if self.with_browser is None:
            raise CrawlError(f"{self.account.url} has no plain login form: leave out {option('render', 'never')}")
        return await self.with_browser(self._given)

    async def _visit(
        self, jar: CookieJar, url: str, headers: Mapping[str, str] = {}, body: bytes = b""
    ) -> list[Response]:
        """Follow redirects as a browser does. Returns each answer, the last one first."""
        answers: list[Response] = []
        for _ in range(_MOST_HOPS):
            cookies = {"Cookie": value} if (value := jar.header_for(url, time.time())) else {}
            response = await self.send("POST" if body else "GET", url, {**headers, **cookies}, body)
            answers.insert(0, response)
            for line in response.headers.getlist(b"Set-Cookie"):
                if cookie := parse_set_cookie(line, url, time.time()):
                    jar.add(cookie, time.time())
            if not (target := target_of(response)):
                return answers
            if response.status not in {307, 308} or host_of(target) != host_of(url):
                headers, body = {}, b""
            url = target
        raise FetchError("too many redirects")

    async def _read(self, response: Response) -> "LoginPage":
        charset = type_and_charset(response)[1]
        page: LoginPage = await self._pool.run(_READ_PAGE, response.url, response.body, charset)
        return page


def _pairs(jar: CookieJar) -> set[tuple[bytes, bytes]]:
    return {(cookie.name, cookie.value) for cookie in jar}


class LoginMiddleware:
    """Holds every request back until the crawl has logged in."""

    def __init__(self, login: Login, outcome: Outcome) -> None:
        self._login = login
        self._outcome = outcome
        self._first: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        assert crawl.login is not None
        crawl.recovery.log_in = crawl.login.log_in
        return cls(crawl.login, crawl.outcome)

    async def process_request(self, request: Request) -> Request | None:
        context = context_of(request)
        if context.purpose is Purpose.LOGIN or (self._first and self._first.done()):
            return None
        self._first = self._first or asyncio.create_task(self._log_in())
        await asyncio.shield(self._first)
        if context.turn:
            context.turn.is_used = True
        return request.copy()  # It queues again, since the login has used its turn.

    async def _log_in(self) -> None:
        with self._outcome.unattended():
            try:
                await self._login.log_in()
            except FetchError as error:
                raise CrawlError(f"the login form at {self._login.account.url} is out of reach: {error}") from None
            logger.info("Logged in at %s", self._login.account.url)
