"""Adds cookies and the user's credentials, afresh for every hop, to the requests that may carry them."""

from pathlib import Path
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from crawler.config.options import Options
from crawler.config.settings import is_enabled
from crawler.core.cookies import merge_cookies
from crawler.core.headers import header
from crawler.core.root import crawl_of
from crawler.core.urls import web_url
from crawler.fetch.cookies import Cookies
from crawler.fetch.sessions import LOGIN_JAR, SessionFile
from crawler.frontier.context import Purpose, context_of
from crawler.frontier.logins import is_deliberate
from crawler.policy.credentials import Credentials


class CredentialsMiddleware:
    def __init__(
        self, crawler: Crawler, options: Options, credentials: Credentials, session_file: SessionFile | None
    ) -> None:
        self._options = options
        self._credentials = credentials
        self._keeps_cookies = is_enabled(crawler.settings, "COOKIES_ENABLED")
        settings = crawler.settings
        self._usual_headers = Headers(
            {"User-Agent": settings["USER_AGENT"], **settings.getdict("DEFAULT_REQUEST_HEADERS")}
        )
        self._cookies = Cookies(session_file, logs=settings.getbool("COOKIES_DEBUG"))
        if options.cookies or options.login:
            self._cookies.jars[LOGIN_JAR] = credentials.jar
        self._session_file = session_file
        self._cookies.restore()
        for origin in session_file.origins if session_file else ():
            credentials.note_login(f"{origin}/")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        job = crawler.settings["JOBDIR"]
        session_file = SessionFile(Path(job), crawl.options, crawl.outcome) if job else None
        return cls(crawler, crawl.options, crawl.credentials, session_file)

    def process_request(self, request: Request) -> None:
        context = context_of(request)
        context.session = self._credentials.session
        if context.purpose is Purpose.LOGIN:  # It brings its own cookies.
            self._add_headers(request)
        elif context.scripted_by:
            self._add_for_script(request, context.scripted_by)
        else:
            self._note_own_login(request, is_users_own=context.is_users_own)
            self._add_cookies_and_headers(request)

    def _note_own_login(self, request: Request, *, is_users_own: bool) -> None:
        """A subclass may log in by itself. Only the site knows whether a posted form was a login, so each counts."""
        by_cookies = is_users_own and bool(request.cookies or is_deliberate(request))
        by_header = b"Authorization" in request.headers or (not self._cookies.jars and b"Cookie" in request.headers)
        if (by_cookies or by_header) and (url := web_url(request.url)):
            self._credentials.note_login(url)
            if self._session_file:
                self._session_file.note_login(url)

    def _add_cookies_and_headers(self, request: Request) -> None:
        if self._credentials:
            self._remove_earlier_headers(request)
            if request.meta.get("cookiejar") in {None, LOGIN_JAR}:
                request.meta["cookiejar"] = LOGIN_JAR if self._credentials.cover(request.url) else None
        if self._cookies.jars or (request.cookies and self._keeps_cookies):
            self._cookies.send(request)
        if self._credentials:
            self._add_headers(request)

    def process_response(self, request: Request, response: Response) -> Response:
        # Ignore a late answer from a session that has ended: it would delete or replace the new session's cookie.
        is_cookie = b"Set-Cookie" in response.headers
        if is_cookie and self._keeps_cookies and context_of(request).session in {None, self._credentials.session}:
            self._cookies.receive(request, response)
        return response

    def _add_for_script(self, request: Request, page: str) -> None:
        """A script's own cookies and token stay. The login is added only between the seeds' own pages."""
        if self._credentials and not all(map(self._credentials.cover, (request.url, page))):
            request.headers.pop("Cookie", None)  # A browser shares cookies between ports and schemes.
            request.meta["dont_merge_cookies"] = True
            return
        cookies, token = header(request, b"Cookie"), header(request, b"Authorization")
        self._add_cookies_and_headers(request)
        if cookies:
            request.headers["Cookie"] = merge_cookies(header(request, b"Cookie"), cookies)
        if token:
            request.headers.setdefault("Authorization", token)

    def _remove_earlier_headers(self, request: Request) -> None:
        """A redirect carries over what was added for the hop before it."""
        for name in self._options.headers:
            request.headers.pop(name, None)
            if usual := self._usual_headers.get(name):  # Other sites still get our own User-Agent.
                request.headers[name] = usual
        if not self._credentials.cover(request.url) and "redirect_urls" in request.meta:
            request.headers.pop("Authorization", None)

    def _add_headers(self, request: Request) -> None:
        for name, value in self._credentials.headers_for(request.url).items():
            if name.lower() == "cookie" and (from_jar := header(request, b"Cookie")):
                # What the site has set since replaces the cookie of the same name.
                request.headers[name] = merge_cookies(value.encode().decode("latin-1"), from_jar)
            else:
                request.headers[name] = value
