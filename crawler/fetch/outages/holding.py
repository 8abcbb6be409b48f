"""Holds a doubtful answer back until it is known to be the URL's own. `policy/health.py` has the rules."""

import asyncio
import math
import time
from collections import defaultdict

from scrapy import Request
from scrapy.statscollectors import StatsCollector

from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.wording import counted
from crawler.fetch.outages.canaries import Canaries
from crawler.fetch.outages.recovery import Recovery
from crawler.fetch.outages.signs import is_redirect_mark, mark_of_status
from crawler.frontier.context import context_of
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Host, HostQueue, Turn
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Lease
from crawler.policy.doubtful_answers import Doubt, Sign
from crawler.policy.health import Ruling

_POLL = 0.02
_POLLS_AT_FULL_RATE = 20  # With more answers held, each is looked at less often, so that the cost stays the same.


class Outages:
    def __init__(
        self,
        canaries: Canaries,
        recovery: Recovery,
        frontier: Frontier,
        intake: Intake,
        hosts: HostQueue,
        outcome: Outcome,
        stats: StatsCollector,
    ) -> None:
        self.canaries = canaries
        self._recovery = recovery
        self._frontier = frontier
        self._intake = intake
        self._hosts = hosts
        self._outcome = outcome
        self._stats = stats
        self._held: defaultdict[str, list[Doubt]] = defaultdict(list)  # By host, the oldest first.
        self._unresolved: dict[str, str] = {}  # For each host of which hardly any page works, where its URLs lead.

    async def note_failure(
        self, host: Host, request: Request, status: int | None = None, *, unreachable: bool, has_one_try: bool = False
    ) -> bool:
        """Count a failure that is retried anyway, and send a canary if one is due. True if the host is paused."""
        doubt = await self._doubt(host, request, Sign.FAILED, mark_of_status(status))
        # A canary that came only after the last try would miss an outage that ends in between.
        is_due = has_one_try and host.health.witnesses.up_at <= doubt.since
        if host.health.needs_check(doubt, at_once=unreachable or is_due):
            self._recovery.check(host, request, doubt)
        return host.health.is_paused

    async def retry_unless_own(
        self,
        turn: Turn,
        request: Request,
        sign: Sign,
        mark: str,
        *,
        is_redirect: bool = False,
        may_have_acted: bool = False,
    ) -> Request | None:
        """The request to send again, or None if the answer stands."""
        host, lease = turn.host, context_of(request).lease
        doubt = await self._doubt(host, request, sign, mark, lease.entry.depth if lease and is_redirect else None)
        doubt.may_have_acted = may_have_acted
        ruling = await self._await_ruling(host, request, doubt)
        if ruling is Ruling.TRY_AGAIN:
            if not host.health.has_met_outage(doubt):
                host.health.trying_again(doubt, time.monotonic())
            self._stats.inc_value("fetched/retries")
            is_first = lease and doubt.url == host.health.login.suspect
            return await try_again(request, -math.inf if is_first else 0)
        host.health.accepted(doubt)
        if lease and doubt.url == host.health.login.logout_url:
            lease.may_have_acted = True  # Or its redirects would be followed again after the next login.
        if may_have_acted and (ruling is Ruling.UNRESOLVED or host.health.is_paused):
            self._outcome.note_gap("answered as an action does, and was not asked again", doubt.url)
        elif ruling is Ruling.UNRESOLVED and lease:
            self.leave_unresolved(lease, host, mark)
        return None

    def leave_unresolved(self, lease: Lease, host: Host, place: str) -> None:
        """The redirect is followed, but its first URL is kept for another try."""
        if not host.health.witnesses.are_enough:
            lease.is_unresolved = True
            self._unresolved[host.name] = place.partition("?")[0]

    async def host_is_up(self, host: Host) -> None:
        """URLs that redirected while hardly any page worked get another try, once enough pages have."""
        if host.name in self._unresolved and host.health.witnesses.are_enough:
            del self._unresolved[host.name]
            await self._intake.reconsider([Skip.DETOUR])

    def note_detours_left(self, count: int) -> None:
        places = ", ".join(filter(is_redirect_mark, self._unresolved.values())) or "one page"
        self._outcome.note_gap("hardly any page works", f"{counted(count, 'URL')} redirected for now to {places}")
        self._outcome.has_left_pages = True

    async def _doubt(self, host: Host, request: Request, sign: Sign, mark: str, depth: int | None = None) -> Doubt:
        health, context = host.health, context_of(request)
        await self.canaries.recall(host)
        now, earlier, lease = time.monotonic(), context.doubt, context.lease
        if earlier and earlier.outages != health.outages:  # Tries from before an outage ended say nothing of the URL.
            request.meta.pop("retry_times", None)
            earlier = None
        since = earlier.since if earlier and earlier.mark == mark else now
        sent_at = (lease and not lease.may_have_acted and lease.detoured_at) or (
            context.turn.start if context.turn else now
        )
        tries = request.meta.get("retry_times", 0)
        context.doubt = Doubt(
            first_url(request), sign, mark, sent_at, since, depth, outages=health.outages, tries=tries
        )
        health.doubted(context.doubt)
        return context.doubt

    async def _await_ruling(self, host: Host, request: Request, doubt: Doubt) -> Ruling:
        held = self._held[host.name]
        held.append(doubt)
        try:
            with self._hosts.may_stall(requests=1, after=_POLL):
                while True:
                    # Only the oldest counts as idle: once it goes on, its links may settle the others.
                    is_idle = held[0] is doubt and self._is_idle(host)
                    ruling = host.health.ruling(
                        doubt, time.monotonic(), gap=host.pace.delay, has_waiting=host.has_waiting, is_idle=is_idle
                    )
                    if ruling not in {Ruling.WAIT, Ruling.ASK_CANARY}:
                        return ruling
                    if self._outcome.is_stopping:  # What is tried again now is left for a resumed job.
                        is_suspect = host.health.needs_proof(doubt) and not doubt.may_have_acted
                        return Ruling.TRY_AGAIN if is_suspect else Ruling.OWN
                    if ruling is Ruling.ASK_CANARY:
                        self._recovery.check(host, request, doubt)
                    pause = _POLL * max(1, len(held) / _POLLS_AT_FULL_RATE)
                    await self._recovery.wait_for_outage(pause)
                    doubt.held_for += pause
        finally:
            held.remove(doubt)

    def _is_idle(self, host: Host) -> bool:
        if host.has_waiting or host.in_flight:
            return False
        return sum(lease.entry.host == host.name for lease in self._frontier.open_leases) <= len(self._held[host.name])


def first_url(request: Request) -> str:
    """Before any redirect. Doubts go by this URL."""
    lease = context_of(request).lease
    return lease.entry.url if lease else request.url


async def try_again(request: Request, delay: float) -> Request:
    context = context_of(request)
    if context.lease:  # It waits in its host's queue, where it holds no download slot.
        context.lease.not_before = time.monotonic() + delay
    else:
        await asyncio.sleep(delay)
    context.parsed = None
    return request.replace(meta={**request.meta, "retry_times": request.meta.get("retry_times", 0) + 1})
