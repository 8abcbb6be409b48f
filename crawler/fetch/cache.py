"""Wraps the storage of Scrapy's HTTP cache, so that no credential reaches its files."""

from scrapy import Request, Spider
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from crawler.core.headers import pairs_of
from crawler.core.root import crawl_of
from crawler.core.urls import web_url
from crawler.fetch.redirects import location_of
from crawler.frontier.logins import is_deliberate
from crawler.policy.credentials import Credentials


class RedactingStorage:
    _credentials: Credentials

    def __init__(self, settings: BaseSettings) -> None:
        self._storage = load_object(settings["HTTPCACHE_INNER_STORAGE"])(settings)

    def open_spider(self, spider: Spider) -> None:
        self._credentials = crawl_of(spider.crawler).credentials  # A storage has no `from_crawler`.
        self._storage.open_spider(spider)

    def close_spider(self, spider: Spider) -> None:
        self._storage.close_spider(spider)

    def retrieve_response(self, spider: Spider, request: Request) -> Response | None:
        response: Response | None = self._storage.retrieve_response(spider, request)
        return response

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        redactor = self._credentials.redactor
        logged_in = self._credentials.is_logged_in(web_url(request.url) or request.url)
        sent, received = pairs_of(request.headers), pairs_of(response.headers)
        # A 304 answers only the request that had its conditions, and the cache's key knows nothing of those.
        is_whole = response.status != 304 and "download_stopped" not in response.flags
        if not is_whole or (logged_in and not _works_when_masked(request, response)):
            return
        masked = request.replace(
            url=redactor.blank_text(request.url),
            headers=redactor.blank_headers(sent),
            body=redactor.blank(request.body),
        )
        fingerprint = spider.crawler.request_fingerprinter.fingerprint
        if fingerprint(masked) != fingerprint(request):  # A credential is a part of what was asked.
            return
        headers = Headers()
        for name, value in redactor.blank_headers(received) if logged_in else received:
            headers.appendlist(name, value if logged_in else redactor.blank(value))
        self._storage.store_response(
            spider, masked, response.replace(headers=headers, body=redactor.blank(response.body))
        )


def _works_when_masked(request: Request, response: Response) -> bool:
    """A login is of no use without the cookie that it sets, and a packed body cannot be searched."""
    is_login = b"Set-Cookie" in response.headers and (is_deliberate(request) or location_of(response))
    return not (is_login or (response.body and b"Content-Encoding" in response.headers))
