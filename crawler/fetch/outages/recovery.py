"""Pauses a host that is in doubt until it is seen to be up, renews a login that has ended, or gives the host up."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from scrapy import Request

from crawler.config.dialect import can_give, option
from crawler.core.errors import CrawlError, FetchError
from crawler.core.outcome import Outcome
from crawler.core.tasks import start_in
from crawler.fetch.outages.canaries import Canaries, Finding
from crawler.fetch.outages.signs import is_redirect_mark, mark_of_status
from crawler.frontier.hosts import Host, HostQueue
from crawler.policy.credentials import Credentials
from crawler.policy.doubtful_answers import Doubt, Sign
from crawler.policy.host_states import Event
from crawler.policy.witnesses import Canary

logger = logging.getLogger(__name__)

_PAUSE_GROWTH, _LONGEST_PAUSE = 1.5, 30.0
_MOST_VAIN_LOGINS = 3  # In a row, with no new page between them.


class Recovery:
    def __init__(self, canaries: Canaries, hosts: HostQueue, credentials: Credentials, outcome: Outcome) -> None:
        self._canaries = canaries
        self._hosts = hosts
        self._credentials = credentials
        self._outcome = outcome
        self._checks: set[asyncio.Task[None]] = set()
        self._outage_found = asyncio.Event()
        self._logins: Counter[tuple[str, int]] = Counter()  # By the host, and how many of its pages had worked.
        # Set if the crawl can log in by itself. Raises FetchError if the form is out of reach, or else CrawlError.
        self.log_in: Callable[[], Awaitable[None]] | None = None

    def check(self, host: Host, failed: Request, doubt: Doubt) -> None:
        if not (host.health.is_paused or host.health.given_up):
            host.health.on(Event.CANARY_ASKED)
            start_in(self._checks, self._check(host, failed, doubt))

    async def wait_for_outage(self, seconds: float) -> None:
        """Sleep, but wake when an outage is found, so that held requests queue again before the host reopens."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._outage_found.wait()

    def stop(self) -> None:
        for check in self._checks:
            check.cancel()

    async def _check(self, host: Host, failed: Request, doubt: Doubt) -> None:
        with self._outcome.unattended():
            canary = host.health.canary_for(doubt)
            assert canary is not None
            finding = await self._canaries.ask(host, canary, failed)
            better = host.health.canary_for(doubt)  # The first page besides the home page may have worked meanwhile.
            if not finding.failure and canary is host.health.witnesses.home and better and better is not canary:
                canary, finding = better, await self._canaries.ask(host, better, failed)
            if not finding.failure and doubt.sign is Sign.LOGIN:
                canary, finding = await self._check_login(host, failed, doubt, canary) or (canary, finding)
            elif not (finding.failure or finding.is_cached) and host.health.needs_new_url(doubt):
                await self._canaries.ask_past_cache(host, canary, failed)
            finding = await self._wait_out(host, canary, failed, finding)
            if not finding.failure:
                host.health.canary_worked(canary, finding.sent_at, is_cached=finding.is_cached)
        self._hosts.plan(host)

    async def _check_login(
        self, host: Host, failed: Request, doubt: Doubt, asked: Canary
    ) -> tuple[Canary, Finding] | None:
        """The canary worked, but it may need no login. Try others, and return one that shows the login has ended."""
        health, started = host.health, time.monotonic()
        section = health.witnesses.section_of(doubt.url)
        for witness in filter(None, (section.first if section else None, health.witnesses.home)):
            if witness is not asked and (finding := await self._canaries.ask(host, witness, failed)).is_logged_out:
                return witness, finding
        if health.hardly_any_works(doubt):
            return asked, Finding(started, doubt.mark, is_logged_out=True)
        health.login.alive_at = started
        return None

    async def _wait_out(self, host: Host, canary: Canary, failed: Request, finding: Finding) -> Finding:
        """Repeat the canary until it works or the host is given up, logging in if need be. Returns its last answer."""
        health, limit = host.health, self._hosts.longest_wait
        pause, deadline, was_down = health.backoff, time.monotonic() + limit, False
        while finding.failure and not (health.given_up or self._outcome.is_stopping):
            health.canary_failed(finding.failure, is_logged_out=finding.is_logged_out)
            self._outage_found.set()
            self._outage_found.clear()
            # A site may also answer a stranger with 403, or send them to its home page.
            is_refusal = is_redirect_mark(finding.failure) or finding.failure == mark_of_status(403)
            may_be_logged_out = is_refusal and self._credentials.is_logged_in(canary.url)
            needs_login = finding.is_logged_out or (may_be_logged_out and not was_down)
            if not (needs_login and await self._renew(host, is_needed=finding.is_logged_out)) and not health.given_up:
                if (left := deadline - time.monotonic()) <= 0:
                    self._hosts.give_up(host, _cause(finding.failure, limit, may_be_logged_out=may_be_logged_out))
                    break
                if not was_down:
                    logger.warning("%s is down; trying it again for up to %d s", host.name, limit)
                    if is_redirect_mark(finding.failure) and (home := health.witnesses.home) and home is not canary:
                        await self._canaries.fetch(host, home, failed)  # It may renew a cookie that has run out.
                await asyncio.sleep(min(pause, left))
                pause = min(pause * _PAUSE_GROWTH, _LONGEST_PAUSE)
            was_down = was_down or not finding.is_logged_out
            finding = finding if health.given_up else await self._canaries.ask(host, canary, failed)
        if was_down and not finding.failure:
            logger.info("%s is back", host.name)
        return finding

    async def _renew(self, host: Host, *, is_needed: bool) -> bool:
        """Whether the crawl has logged in again. If that `is_needed` and cannot be done, the host is given up."""
        cause, progress = _login_remedy(), (host.name, host.health.witnesses.pages)
        if self._logins[progress] >= _MOST_VAIN_LOGINS:
            cause = "logging in again does not help"
        elif self.log_in:
            try:
                await self.log_in()
            except FetchError:
                return False
            except CrawlError as error:
                cause = str(error)
            else:
                self._logins[progress] += 1
                logger.info("Logged in to %s again", host.name)
                return True
        if is_needed:
            self._hosts.give_up(host, f"the login has ended: {cause}")
        return False


def _login_remedy() -> str:
    return f"give fresh cookies, or {option('login')}" if can_give("login") else "this tool cannot log in"


def _cause(mark: str, seconds: float, *, may_be_logged_out: bool) -> str:
    place = f", and redirecting to {mark.partition('?')[0]}" if is_redirect_mark(mark) else ""
    advice = f"; if the login has ended, {_login_remedy()}" if may_be_logged_out else ""
    return f"down for {seconds:g} s{place}{advice}"
