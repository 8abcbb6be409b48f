"""A stored page as the response that a crawl would have had, and as its record."""

from collections.abc import Iterable

from scrapy.http import Response

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.core.urls import NO_URL, page_url
from crawler.fetch.parsing import source_of
from crawler.frontier.context import Context, context_of, new_request
from crawler.frontier.entry import Entry
from crawler.frontier.lease import Lease
from crawler.items import Page
from crawler.run.records import page_record


def stored_response(
    url: str, body: bytes, headers: Iterable[tuple[str, str]] = (), *, status: int = 200, flags: Iterable[str] = ()
) -> Response:
    request = new_request(url, Context(lease=Lease(Entry(url))))
    return Response(url, status, list(headers), body, list(flags), request)


def address_of(url: str) -> str:
    if (address := page_url(url)) is None:
        raise CrawlError(f"bad url: {url!r} is not an http(s) URL")
    return address


def record_now(content: bytes | str, url: str | None, options: Options) -> Page:
    """Parse a page in this process, with no crawl or worker."""
    from crawler.extract.page import parse_page  # A process that only crawls needs no parser.

    headers = []
    if isinstance(content, str):  # Whatever encoding it declares, it has been decoded already.
        content, headers = content.encode(errors="replace"), [("Content-Type", "text/html; charset=utf-8")]
    response = stored_response(address_of(url) if url else NO_URL, content, headers)
    if source := source_of(response, options):
        context_of(response).parsed = parse_page(source)
    page = page_record(response, Page)
    page.response = None
    return page
