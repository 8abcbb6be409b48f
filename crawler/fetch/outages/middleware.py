"""Lets an answer through to the spider only if it is the URL's own, and not caused by an outage or by our stopping."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.config.settings import is_enabled
from crawler.core.errors import TransientError, UnreachableError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.extract.parsed import RENDERED, RESTORED, Parsed
from crawler.fetch.action_answers import ActionAnswers
from crawler.fetch.outages.holding import Outages, first_url
from crawler.fetch.outages.signs import NO_ANSWER, WITH_MESSAGE, leads_back, sign_of_answer, sign_of_redirect, target_of
from crawler.fetch.parsing import PageParser
from crawler.fetch.stored_pages import StoredPages
from crawler.frontier.context import Purpose, context_of
from crawler.frontier.entry import Kind
from crawler.frontier.hosts import Turn
from crawler.frontier.lease import Lease
from crawler.policy.admission import Admission
from crawler.policy.credentials import Credentials
from crawler.policy.doubtful_answers import Sign
from crawler.policy.verdicts import (
    ONE_FOR_MANY,
    Verdict,
    has_shrunk,
    is_dead_end,
    stand_in_error,
    verdict_of,
)


class OutageMiddleware:
    """It sees a response after the retries, the redirects, the parse and the rendering."""

    def __init__(
        self,
        outages: Outages,
        parser: PageParser,
        stored: StoredPages,
        credentials: Credentials,
        outcome: Outcome,
        *,
        may_retry: bool,
    ) -> None:
        self._outages = outages
        self._parser = parser
        self._stored = stored
        self._credentials = credentials
        self._outcome = outcome
        self._may_retry = may_retry

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl, may_retry = crawl_of(crawler), is_enabled(crawler.settings, "RETRY_ENABLED")
        return cls(
            crawl.outages, crawl.parser, crawl.stored_pages, crawl.credentials, crawl.outcome, may_retry=may_retry
        )

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        context = context_of(request)
        lease, turn, is_probe = context.lease, context.turn, context.purpose is Purpose.PROBE
        if is_probe and response.status == 200:
            context.parsed = await self._parser.parse(request, response)
        parsed = context.parsed
        if parsed and (is_probe or _is_page(request)) and response.status == 200 and RESTORED not in response.flags:
            parsed.error = parsed.error or await self._stand_in_error(request, response, parsed)
        verdict = verdict_of(response.status, parsed.error if parsed else None)
        if self._outcome.is_stopping and lease and _may_be_cut_short(verdict, parsed, response):
            return request.copy()  # It is never sent, so its URL is left for a resumed job.
        if is_probe or turn is None or not turn.is_used:
            return response
        return await self._retry_unless_own(turn, request, response, verdict) or response

    async def _stand_in_error(self, request: Request, response: Response, page: Parsed) -> str | None:
        lease, turn = context_of(request).lease, context_of(request).turn
        asked = lease.entry.url if lease and _is_lost_seed(lease, page) else response.url
        if not (stored := await self._stored.replaced_by(asked, response, page)):
            return None
        if error := stand_in_error(page, stored):
            return error
        # The seed may be the only page of the crawl. Fetch others, to see if the site shows one notice everywhere.
        if lease and turn and lease.entry.is_seed and has_shrunk(page, stored):
            return ONE_FOR_MANY if await self._outages.canaries.is_everywhere(turn.host, request, page) else None
        return None

    async def _retry_unless_own(
        self, turn: Turn, request: Request, response: Response, verdict: Verdict
    ) -> Request | None:
        context, is_page = context_of(request), _is_page(request)
        lease, parsed = context.lease, context.parsed
        is_detour = bool(lease and lease.detoured_at and not lease.entry.is_seed)
        found = sign_of_answer(response.status, parsed, is_detour=is_detour)
        if found and lease and verdict is Verdict.NEEDS_LOGIN and self._credentials.is_logged_in(response.url):
            found, lease.may_have_acted = (Sign.LOGIN, found[1]), False
            if lease.hops:
                turn.host.health.login.note_form(response.url)
        is_in_doubt = found and (is_page or found[0] in {Sign.UNAVAILABLE, Sign.FAILED}) and self._may_repeat(request)
        if found and is_in_doubt and (retry := await self._outages.retry_unless_own(turn, request, *found)):
            return retry
        turn.host.health.ended(first_url(request), turn.start)
        if not (lease and is_page and verdict is Verdict.PAGE):
            return None
        if _is_lost_seed(lease, parsed):
            self._outages.leave_unresolved(lease, turn.host, response.url)
        # The page to which other URLs are redirected proves nothing: it works during an outage too.
        if not lease.is_unresolved and (is_detour or not turn.host.health.is_destination(request.url)):
            await self._outages.canaries.page_worked(turn, lease.entry, request, response, found[1] if found else None)
            await self._outages.host_is_up(turn.host)
        return None

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        context = context_of(request)
        if self._outcome.is_stopping and context.lease and not isinstance(exception, IgnoreRequest):
            return request.copy()
        has_failed = isinstance(exception, TransientError) and context.download_time is not None
        is_unreachable = isinstance(exception, UnreachableError)
        if has_failed and context.turn and self._may_repeat(request, is_unsent=is_unreachable):
            await self._outages.note_failure(context.turn.host, request, unreachable=is_unreachable)
            return await self._outages.retry_unless_own(context.turn, request, Sign.FAILED, NO_ANSWER)
        return None

    def _may_repeat(self, request: Request, *, is_unsent: bool = False) -> bool:
        """A POST is repeated only if it was never sent, since the server may have acted on it."""
        is_safe = request.method in {"GET", "HEAD"} or is_unsent
        return is_safe and self._may_retry and not (request.meta.get("dont_retry") or self._outcome.is_stopping)


class DetourMiddleware:
    """It sees a redirect before it is followed, since a site that is down may send every URL to one place."""

    def __init__(self, outages: Outages, admission: Admission, actions: ActionAnswers, *, may_retry: bool) -> None:
        self._outages = outages
        self._actions = actions
        self._may_retry = may_retry
        self._admission = admission

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        may_retry = is_enabled(crawler.settings, "RETRY_ENABLED") and is_enabled(crawler.settings, "REDIRECT_ENABLED")
        return cls(crawl.outages, crawl.admission, ActionAnswers(crawl.probation, crawl.canaries), may_retry=may_retry)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if not 300 < response.status < 400:
            return response
        lease, turn = context_of(request).lease, context_of(request).turn
        if not (lease and turn and turn.is_used and _is_page(request)):
            return response
        # Look for a flash message first, since a canary would use it up. An outage may still explain the answer.
        has_acted = await self._actions.is_answer_of_action(lease, turn.host, request, response)
        may_retry = self._may_retry and not (request.meta.get("dont_retry") or request.meta.get("dont_redirect"))
        if may_retry and (retry := await self._retry_unless_own(lease, turn, request, response, has_acted=has_acted)):
            return retry
        if has_acted:
            await self._actions.note(lease)
        return response

    async def _retry_unless_own(
        self, lease: Lease, turn: Turn, request: Request, response: Response, *, has_acted: bool
    ) -> Request | None:
        await self._outages.canaries.recall(turn.host)
        health = turn.host.health
        found = first_sign = sign_of_redirect(request, response, health.witnesses)
        # Until a page has worked, doubt only links on a seed's host. Seeds, and links to other hosts, often redirect.
        if not (found and (health.witnesses.home or (turn.host.is_of_seed and not lease.entry.is_seed))):
            return None
        is_logged_in = self._admission.credentials.is_logged_in(request.url)
        if is_logged_in and health.login.is_form(str(target_of(response))):
            found = Sign.LOGIN, found[1].partition("?")[0]
        # An action leads back to the linking page. So does an outage to a cached home page, before others have worked.
        home = health.witnesses.home
        is_from_lone_home = home and home.url == lease.entry.referrer and not health.witnesses.are_enough
        may_have_acted = found[0] is not Sign.LOGIN and bool(
            has_acted
            or self._admission.looks_like_action(request.url)
            or (found[0] is Sign.DETOUR and found[1].endswith(WITH_MESSAGE))
            or ((is_logged_in or not is_from_lone_home) and leads_back(response, lease.entry.referrer))
        )
        retry = await self._outages.retry_unless_own(
            turn, request, *found, is_redirect=True, may_have_acted=may_have_acted
        )
        if not retry and sign_of_redirect(request, response, health.witnesses) != first_sign:
            # Enough pages have worked meanwhile to tell a ticket from a page's id.
            return await self._retry_unless_own(lease, turn, request, response, has_acted=has_acted)
        lease.may_have_acted |= may_have_acted and not retry
        return retry


def _is_page(request: Request) -> bool:
    lease = context_of(request).lease
    return lease is not None and lease.entry.kind is Kind.PAGE and request.method == "GET"


def _is_lost_seed(lease: Lease, parsed: Parsed | None) -> bool:
    """With no other page to ask, a seed's temporary redirect to a page with no links is the only sign of an outage."""
    return bool(lease.detoured_at and lease.entry.is_seed and is_dead_end(parsed))


def _may_be_cut_short(verdict: Verdict, parsed: Parsed | None, response: Response) -> bool:
    """Whether it may have failed only because the crawl is stopping, and so got no retry, worker or browser."""
    lacks_rendering = parsed and parsed.gap and RENDERED not in response.flags
    return verdict in {Verdict.UNAVAILABLE, Verdict.FAILED} or bool(lacks_rendering or (parsed and parsed.error))
