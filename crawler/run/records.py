"""Turns a lease, with its response or its failure, into a page record."""

from datetime import UTC, datetime
from typing import Any, TypeVar

from scrapy import Request
from scrapy.http import Response

from crawler.core.errors import FetchError
from crawler.core.headers import size_of, type_and_charset
from crawler.extract.parsed import LEFT_EMPTY, NOT_RENDERED, RENDERED, Parsed
from crawler.frontier.context import context_of, lease_of
from crawler.items import Page, timestamp

P = TypeVar("P", bound=Page)


def cause_of(response: Response | None, error: BaseException | None = None) -> str | None:
    """Why a page gave no usable content; None if it did.

    A parse gives an article for any text, unless it has an error or is a shell. So no record of text lacks both.
    """
    if response is None:
        return str(error) if isinstance(error, FetchError) else type(error).__name__
    parsed = context_of(response).parsed
    if parsed and parsed.error:
        return parsed.error
    if parsed and parsed.is_shell:
        return LEFT_EMPTY if RENDERED in response.flags else NOT_RENDERED
    return None if 200 <= response.status < 300 else f"HTTP {response.status}"


def page_record(response: Response, page_class: type[P], **own_fields: Any) -> P:
    assert response.request is not None
    parsed = context_of(response).parsed or Parsed()
    error = cause_of(response)
    # A subclass may have keys of its own by these names.
    stated: dict[str, Any] = {
        "metadata": None if error else parsed.metadata,
        "fields": None if error else parsed.fields,
        "h1": parsed.h1,
        "hreflang": parsed.hreflang,
        "outline": [] if parsed.noindex or error else parsed.outline,
    }
    page = page_class(
        **_request_fields(response.request),
        status=response.status,
        error=error,
        content_type=type_and_charset(response)[0],
        size=size_of(response),
        title=parsed.title,
        description=parsed.description,
        language=parsed.language,
        canonical=parsed.canonical,
        noindex=parsed.noindex,
        links=parsed.links,
        rendered=RENDERED in response.flags,
        file=context_of(response).file,
        kind=None if error else parsed.kind,
        article=None if parsed.noindex or error else parsed.article,
        content_hash=parsed.fingerprints.content_hash if parsed.fingerprints and not error else None,
        **(stated | own_fields),
    )
    page.response, page.next_part = response, parsed.next_part
    return page


def failure_record(request: Request, error: BaseException | None) -> Page:
    status = error.status if isinstance(error, FetchError) else None
    return Page(**_request_fields(request), status=status, error=cause_of(None, error))


def _request_fields(request: Request) -> dict[str, Any]:
    lease = lease_of(request)
    assert lease is not None
    seconds = context_of(request).download_time
    return {
        "url": lease.url,
        "depth": lease.entry.depth,
        "referrer": lease.entry.referrer,
        "redirects": lease.redirects,
        "fetched_at": timestamp(datetime.now(UTC)),
        "elapsed_ms": None if seconds is None else round(seconds * 1000),
    }
