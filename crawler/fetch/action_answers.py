"""Recognises the redirect that follows an action: it leads back to the linking page, with a flash message."""

import re

from scrapy import Request
from scrapy.http import Response

from crawler.core.urls import path_of
from crawler.fetch.outages.canaries import Canaries
from crawler.fetch.outages.signs import target_of
from crawler.fetch.redirects import TEMPORARY
from crawler.frontier.hosts import Host
from crawler.frontier.lease import Lease
from crawler.frontier.probation import Probation
from crawler.policy.actions import parameters_of
from crawler.policy.witnesses import Canary

_MESSAGE = re.compile(r"flash|message|msg|notice|alert|toast|success|^(?:ok|done|saved|updated|status)$", re.IGNORECASE)


class ActionAnswers:
    def __init__(self, probation: Probation, canaries: Canaries) -> None:
        self._probation = probation
        self._canaries = canaries

    async def is_answer_of_action(self, lease: Lease, host: Host, request: Request, response: Response) -> bool:
        target, referrer = target_of(response), lease.entry.referrer
        if not (lease.shape and target and referrer and response.status in TEMPORARY) or target == request.url:
            return False
        is_back = _is_at(target, referrer)
        if not (is_back or _is_above(target, request.url)):
            return False
        set_cookies = _cookie_names(response.headers.getlist(b"Set-Cookie"))
        sent_cookies = _cookie_names(b";".join(request.headers.getlist(b"Cookie")).split(b";"))
        new_keys = {key for key, _ in _query(target) - _query(referrer) - _query(request.url)}
        return (
            any(map(_MESSAGE.search, set_cookies | new_keys))
            or (is_back and not set_cookies <= sent_cookies)  # A cookie that is only renewed is no message.
            or (self._probation.is_untried(lease.shape) and await self._shows_a_notice_once(host, referrer, request))
        )

    async def note(self, lease: Lease) -> None:
        lease.may_have_acted = True
        await self._probation.note_action(lease)

    async def _shows_a_notice_once(self, host: Host, url: str, action: Request) -> bool:
        """A message that is kept in the session shows only on the next page."""
        *_, first = await self._canaries.fetch(host, Canary(url), action)
        if not (first and first.notices):
            return False
        *_, second = await self._canaries.fetch(host, Canary(url), action)
        return second is not None and not set(first.notices) <= set(second.notices)


def _is_at(target: str, page: str) -> bool:
    """Whether the target is that page, perhaps with more parameters."""
    return target.partition("?")[0] == page.partition("?")[0] and _query(page) <= _query(target)


def _is_above(target: str, url: str) -> bool:
    """As `/orders/7` is above `/orders/7/cancel` and `/orders/7?cancel`."""
    place = target.partition("?")[0].rstrip("/")
    return path_of(target) != "/" and url.startswith((f"{place}/", f"{place}?"))


def _query(url: str) -> set[tuple[str, str]]:
    return set(parameters_of(url.partition("?")[2]))


def _cookie_names(cookies: list[bytes]) -> set[str]:
    return {cookie.partition(b"=")[0].strip().decode("latin-1") for cookie in cookies}
