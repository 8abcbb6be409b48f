"""What travels with a request, beside what Scrapy passes along.

Most of it is the `Context`, which rides in the request's meta under one key. Two values need a detour to reach the
page's step: its links (`follow`, `take_links`) and why it failed (`watch_failure`, `take_failure`).
"""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from crawler.core.compat import forget_environment_proxy
from crawler.extract.parsed import Parsed
from crawler.extract.template import Content
from crawler.frontier.body_reservation import BodyReservation
from crawler.frontier.entry import Entry, Links
from crawler.frontier.hosts import Turn
from crawler.frontier.lease import Lease, Skipped
from crawler.frontier.robots_cache import CachedRobots
from crawler.policy.credentials import Credentials
from crawler.policy.doubtful_answers import Doubt

Errback = Callable[[Failure], Any]

_KEY = "site_crawler"
_OWN_ERRBACK = "own_errback"
# An errback and the middlewares that handle its output run in one task.
_failure: ContextVar[Failure | None] = ContextVar("failure", default=None)


class Purpose(Enum):
    SCHEDULED = auto()  # It has a lease.
    AWAITED = auto()  # A user's code downloads it past the scheduler, as Scrapy's media pipelines do.
    ROBOTS = auto()  # It goes in the turn of the page that needs the rules.
    PROBE = auto()  # It asks whether a host is up.
    LOGIN = auto()  # It is a step in filling in the form that `login` names.
    SCRIPT = auto()  # A rendered page's script makes it.


class Precedent(NamedTuple):
    """What earlier crawls and records say about a page's record."""

    elders: tuple[str, ...] = ()  # Older stored pages that it copies or resembles, unless they have changed.
    is_original: bool = False  # It was an original in the last crawl, and has not changed.
    must_wait: bool = False  # Whether it is an original is known only when the crawl ends.


@dataclass(slots=True, eq=False)
class Context:
    """A retry or a redirect keeps its request's context."""

    purpose: Purpose = Purpose.AWAITED
    lease: Lease | None = None
    turn: Turn | None = None
    scripted_by: str | None = None  # The URL of the page whose script makes the request.
    robots: CachedRobots | None = None  # The rules that it has just waited for.
    session: int | None = None  # The login with which it was sent.
    is_delayed: bool = False  # It is back in its host's queue, to wait out the meta key `delay`.
    doubt: Doubt | None = None  # About its last answer.
    renamed_page: Response | None = None  # A rendered page whose scripts changed its URL, while that URL is judged.
    # The terms of its download. Times are by `time.monotonic()`.
    pages_only: bool = False  # Drop the body at its headers unless its type may be a page.
    cut_at: int | None = None  # Keep this many bytes, and drop the rest without an error.
    give_up_at: float = math.inf  # With all its retries.
    reservation: BodyReservation | None = None  # Where its body counts, if it is large.
    time_excused: float = 0.0  # Seconds of this download that were spent waiting for us.
    download_time: float | None = None  # Seconds, once a download has ended.
    # A user's request, on its way into the frontier.
    parent: Lease | None = None
    entry: Entry | None = None
    # Known once the response has arrived.
    unmasked_body: bytes | None = None  # For a browser, if the response's own has lost a credential.
    parsed: Parsed | None = None
    is_dead_end: bool = False  # It could not be rendered, and leads to no page that can be had.
    content: Content | None = None  # In a crawl that keeps whole files.
    file: str | None = None  # Where the mirror has put it.
    precedent: Precedent | None = None
    links: tuple[Links, ...] = ()  # Only for `follow` and `take_links`.

    @property
    def is_users_own(self) -> bool:
        """Whether a user's code made the request, and not a link."""
        return self.purpose is Purpose.AWAITED or bool(self.lease and self.lease.entry.request)


def context_of(message: Request | Response) -> Context:
    meta = message.meta
    context: Context = meta.get(_KEY) or meta.setdefault(_KEY, Context())
    return context


def lease_of(message: Request | Response) -> Lease | None:
    """None for a request from outside the scheduler, such as one for robots.txt."""
    return context_of(message).lease


def renew_context(request: Request, context: Context) -> Context:
    """Users often copy a whole meta, and with it the context of another request."""
    request.meta[_KEY] = context
    return context


def new_request(url: str, context: Context, *, meta: dict[str, Any] | None = None, **fields: Any) -> Request:
    """A request for exactly this URL. Scrapy would spell it anew, and not as browsers do."""
    return Request(url, meta={**(meta or {}), "verbatim_url": True, _KEY: context}, **fields)


def with_url(request: Request, url: str, **changes: Any) -> Request:
    """A copy of the request, for exactly this URL."""
    copy: Request = request.replace(url=url, meta={**request.meta, "verbatim_url": True}, **changes)
    return copy


def for_storage(request: Request, credentials: Credentials) -> Request:
    """The request without the crawl's credentials and context, which it has if a user copied one that was sent."""
    request = request.copy()
    request.meta.pop(_KEY, None)
    forget_environment_proxy(request)
    for name in credentials.header_names:
        request.headers.pop(name, None)
    return request


def follow(response: Response, rule: int, urls: Sequence[str]) -> None:
    """Scrapy lets a callback yield only requests and items, and a `Request` for each link would be slow."""
    context_of(response).links += (Links(rule, urls),)


def take_links(message: Request | Response) -> Sequence[Links]:
    """All that was to be followed from the page. It is now the caller's to offer."""
    context = context_of(message)
    links, context.links = context.links, ()
    return links


def watch_failure(errback: Errback | None) -> Errback:
    """An errback that keeps the failure for `take_failure`, then does as Scrapy would have done.

    Scrapy shows spider middlewares the output of an errback, but not the failure.
    """

    async def output(failure: Failure) -> AsyncIterator[Any]:
        if errback and not isinstance(failure.value, Skipped):
            result = errback(failure)
            result = await result if isinstance(result, Awaitable) else result
            if isinstance(result, AsyncIterator):
                async for item_or_request in result:
                    yield item_or_request
            elif not isinstance(result, Failure):
                for item_or_request in arg_to_iter(result):
                    yield item_or_request

    def watching(failure: Failure) -> AsyncIterator[Any]:
        _failure.set(failure)
        return output(failure)

    vars(watching)[_OWN_ERRBACK] = errback
    return watching


def unwatched(errback: Errback | None) -> Errback | None:
    """The user's own errback, for a copy of a request that was sent."""
    return getattr(errback, _OWN_ERRBACK, errback)


def take_failure() -> Failure | None:
    failure = _failure.get()
    _failure.set(None)
    return failure
