"""Takes credentials out of each response as it arrives, so that no output, store or callback ever sees them."""

import logging
from contextlib import suppress
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.core.headers import header, pairs_of
from crawler.core.root import crawl_of
from crawler.core.secrets import is_login_header
from crawler.core.urls import host_of, web_url
from crawler.frontier.context import Purpose, context_of, with_url
from crawler.policy.credentials import Credentials
from crawler.policy.redaction import Redactor


class MaskingMiddleware:
    """It sees a request once that has its credentials, and a response as soon as that is unpacked."""

    def __init__(self, credentials: Credentials, *, archives: bool) -> None:
        self._credentials = credentials
        self._redactor = credentials.redactor
        self._archives = archives

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        archives = bool(crawl.options.warc or crawl.settings.getbool("HTTPCACHE_ENABLED"))
        if not (crawl.options.has_credentials or crawl.spider.is_subclass or archives):  # A subclass may log in.
            raise NotConfigured
        middleware = cls(crawl.credentials, archives=archives)
        for handler in logging.root.handlers:
            handler.addFilter(middleware._mask_log_record)
            crawl.resources.callback(handler.removeFilter, middleware._mask_log_record)
        return middleware

    def process_request(self, request: Request) -> None:
        self._learn(request, request)

    def process_response(self, request: Request, response: Response) -> Response:
        self._learn(request, response)
        context = context_of(request)
        context.unmasked_body = None
        # Scripts need the real values. What they make of them is masked when the page has been rendered.
        if not self._redactor.knows_secrets or context.purpose in {Purpose.SCRIPT, Purpose.LOGIN}:
            return response
        if (body := self._redactor.hide(response.body)) != response.body:
            context.unmasked_body, response = response.body, response.replace(body=body)
        for name, values in list(response.headers.items()):
            if not is_login_header(name.decode("latin-1")):  # `Set-Cookie` and its kin must keep their tokens.
                response.headers[name] = [self._redactor.hide(value) for value in values]
        return response

    def _learn(self, request: Request, message: Request | Response) -> None:
        if (self._archives or self._credentials.has_login) and context_of(request).purpose is not Purpose.LOGIN:
            url = web_url(request.url) or "http:///"
            self._redactor.learn(
                pairs_of(message.headers),
                logged_in=self._credentials.is_logged_in(url),
                host=host_of(url),
                request_body=request.body if message is request else b"",
            )

    def _mask_log_record(self, record: logging.LogRecord) -> bool:
        """A log line may have a token that was in no response, as in the URL that a script asks for."""
        if self._redactor.knows_secrets:
            with suppress(TypeError, ValueError, KeyError):  # The handler reports a message that cannot be made.
                if (masked := self._redactor.hide_text(message := record.getMessage())) != message:
                    record.msg, record.args = masked, ()
        return True


def unmasked(request: Request, redactor: Redactor) -> Request:
    """The request with real tokens in place of placeholders. A link gets only those that its host was sent before."""
    if not request.url.startswith(("http://", "https://")):
        return request
    # Only a user's own code puts a placeholder in a body or in a header of its own, and it may send a token anywhere.
    reveal = partial(redactor.reveal, host=host_of(request.url), from_any_host=context_of(request).is_users_own)
    reveal_link = partial(reveal, is_quoted=True, from_any_host=False)
    url = redactor.reveal_url(request.url)
    body = reveal(request.body, is_quoted="urlencoded" in header(request, b"Content-Type"))
    headers = {
        name: [reveal_link(value) if name == b"Referer" else reveal(value, is_quoted=False) for value in values]
        for name, values in request.headers.items()
    }
    is_same = (url, body, headers) == (request.url, request.body, dict(request.headers.items()))
    return request if is_same else with_url(request, url, body=body, headers=headers)
