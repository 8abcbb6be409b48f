"""Pauses a host that has gone down, and tries it again until it is back or given up."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings

from crawler.config.options import Options
from crawler.core.engine import Engine
from crawler.core.errors import FetchError
from crawler.core.headers import header
from crawler.core.notes import Facts, Notes
from crawler.core.outcome import Outcome
from crawler.core.tasks import Tasks
from crawler.core.urls import host_of, path_of, web_url
from crawler.extract.parsed import MAINTENANCE_PAGE
from crawler.fetch.errands import ERRAND_TIMEOUT, errand
from crawler.fetch.redirects import location_of
from crawler.frontier.context import Context, Purpose, context_of
from crawler.frontier.entry import Entry
from crawler.frontier.hosts import Host, HostQueue, Turn
from crawler.policy.health import OUTAGE_STATUSES
from crawler.policy.pace import retry_after

logger = logging.getLogger(__name__)

THROTTLES = frozenset({429, 503})

_PAUSE_AFTER_429 = 1.0
_LONGEST_PAUSE = 30.0
_PROBE_META = {"dont_retry": True, "dont_redirect": True, "dont_cache": True, "download_timeout": ERRAND_TIMEOUT}
_LOGIN_META = ("cookiejar", "dont_merge_cookies")
# A failure waits this long for another page to show that the host is up, before a request is spent on finding out.
_WAIT_FOR_OTHER_PAGES = 0.5
_RECHECK_DELAY = 0.02
_CACHE_HEADERS = (b"X-Cache", b"X-Cache-Status", b"X-Proxy-Cache", b"CF-Cache-Status", b"Cache-Status")
_CACHE_HIT = re.compile(r"hit|stale|updating", re.IGNORECASE)


def asked_wait(response: Response) -> float:
    """The seconds for which the response asks us to leave its host alone."""
    if response.status not in THROTTLES:
        return 0.0
    asked = retry_after(header(response, b"Retry-After"), header(response, b"Date"), datetime.now(UTC))
    return asked if asked is not None else _PAUSE_AFTER_429 if response.status == 429 else 0.0


def is_maintenance(context: Context) -> bool:
    return context.parsed is not None and context.parsed.error == MAINTENANCE_PAGE


def _is_from_cache(response: Response) -> bool:
    has_age = header(response, b"Age").strip() not in {"", "0"}
    return has_age or any(_CACHE_HIT.search(header(response, name)) for name in _CACHE_HEADERS)


def _leads_to(response: Response, failed: Request) -> bool:
    """Whether a page that had worked now redirects to the one that fails, as all do to a notice of maintenance."""
    location = location_of(response)
    target = location and web_url(location, response.url)
    return bool(target and target.partition("?")[0] == failed.url.partition("?")[0])


class Outages:
    def __init__(
        self,
        settings: BaseSettings,
        options: Options,
        notes: Notes,
        hosts: HostQueue,
        engine: Engine,
        tasks: Tasks,
        outcome: Outcome,
    ) -> None:
        self._hosts = hosts
        self._engine = engine
        self._tasks = tasks
        self._outcome = outcome
        self._seed_hosts = {host_of(seed.url) for seed in options.seeds}
        self._moved_seed_hosts = Facts(notes, "seed host")
        self._canaries = Facts(notes, "canary")  # For each host, a page that has worked.
        # Where a user's code made the canary's request: its headers and meta, without which it may be forbidden.
        self._canary_logins: dict[str, tuple[Headers, dict[str, Any]]] = {}
        self._first_pause = settings.getfloat("RETRY_BACKOFF")
        self.failing_statuses = OUTAGE_STATUSES | set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._probes: set[asyncio.Task[None]] = set()

    def page_worked(self, turn: Turn, entry: Entry, request: Request, response: Response) -> None:
        host, url = turn.host, request.url
        if entry.is_seed and host.name not in self._seed_hosts:
            self._moved_seed_hosts.put(host.name, "yes")
        if host.health.canary is None:
            self._canaries.put(host.name, url)
        is_cached = host.health.failures > 0 and _is_from_cache(response)
        host.health.worked(url, turn.start, is_home=path_of(url) == "/" and "?" not in url, is_cached=is_cached)
        if host.health.canary == url:
            self._canary_logins.pop(host.name, None)
            if entry.request:
                meta = {key: request.meta[key] for key in _LOGIN_META if key in request.meta}
                self._canary_logins[host.name] = request.headers, meta

    async def note_failure(self, host: Host, request: Request, *, unreachable: bool) -> bool:
        """True if the failure may be the host's, in which case the host is paused until that is known."""
        health, context = host.health, context_of(request)
        health.canary = health.canary or await self._canaries.get(host.name)
        if context.outages != health.outages:  # Tries from before an outage ended say nothing of the URL.
            request.meta.pop("retry_times", None)
            context.outages, context.failing_since = health.outages, time.monotonic()
            health.failed()
        if health.needs_check(context.failing_since, unreachable=unreachable):
            self._start_probe(host, request)
        return host.is_probing

    async def wait_before_another_try(self, turn: Turn, request: Request, *, by_gateway: bool) -> float | None:
        """For a failure with no retries left. None if it is the URL's own, which only a later answer can show."""
        host, health, since = turn.host, turn.host.health, context_of(request).failing_since
        ask_at = time.monotonic() + _WAIT_FOR_OTHER_PAGES + host.pace.delay
        with self._hosts.may_stall(requests=1):
            while not (self._outcome.is_stopping or health.is_down or turn.start < health.recovered_at):
                now = time.monotonic()
                if health.given_up:  # The scheduler keeps the URL of a host that has worked for a resume.
                    return 0.0 if health.has_answered else None
                if health.up_at > since:
                    return None
                if health.canary is None or health.checked_at > since:  # At most a cache has answered.
                    left = since + min(health.patience * self._first_pause, self._hosts.longest_wait) - now
                    return min(max((now - since) / 2, self._first_pause), left) if by_gateway and left > 0 else None
                if now >= ask_at or not (host.has_waiting or host.in_flight):
                    self._start_probe(host, request)
                await asyncio.sleep(_RECHECK_DELAY)
        return 0.0

    def note_given_up(self, host: Host) -> None:
        """The URLs of a host that never answered get records with the cause, and need no other word."""
        if host.health.has_answered:
            logger.warning("Giving up on %s: %s", host.name, host.health.given_up)
            self._outcome.note_gap("host given up", f"{host.name}: {host.health.given_up}")
            self._tasks.start(self._fail_for_a_seed(host))

    def stop(self) -> None:
        for probe in self._probes:
            probe.cancel()

    async def _fail_for_a_seed(self, host: Host) -> None:
        if host.name in self._seed_hosts or await self._moved_seed_hosts.get(host.name):
            self._outcome.fail(f"gave up on {host.name} with pages still waiting: {host.health.given_up}")

    def _start_probe(self, host: Host, failed: Request) -> None:
        if not (host.is_probing or host.health.given_up):
            host.is_probing = host.health.has_answered = True
            probe = asyncio.create_task(self._probe(host, failed))
            self._probes.add(probe)
            probe.add_done_callback(self._probes.discard)

    async def _probe(self, host: Host, failed: Request) -> None:
        try:
            if not await self._is_up(host, failed) and not self._outcome.is_stopping:
                await self._wait_out(host, failed)
        finally:
            host.is_probing = False
            self._hosts.plan(host)

    async def _wait_out(self, host: Host, failed: Request) -> None:
        started, pause, limit = time.monotonic(), self._first_pause, self._hosts.longest_wait
        host.health.is_down = True
        logger.warning("%s is down; trying it again for up to %d s", host.name, limit)
        while not (host.health.given_up or self._outcome.is_stopping):
            left = started + limit - time.monotonic()
            if left <= 0:
                self._hosts.give_up(host, f"down for {limit:g} s")
                return
            await asyncio.sleep(min(pause, left))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
            if await self._is_up(host, failed):
                logger.info("%s is back", host.name)
                return

    def _probe_request(self, host: Host, context: Context, failed: Request) -> Request:
        assert host.health.canary is not None
        headers, meta = self._canary_logins.get(host.name) or (Headers(), {})
        proxy = {"proxy": host.proxy} if host.proxy else {}
        request = errand(host.health.canary, context, failed, _PROBE_META | meta | proxy)
        request.headers.update({name: values for name, values in headers.items() if name != b"Proxy-Authorization"})
        return request

    async def _is_up(self, host: Host, failed: Request) -> bool:
        turn = await self._hosts.wait_for_turn(host, for_probe=True)
        with suppress(FetchError, IgnoreRequest):
            if not self._outcome.is_stopping:
                context = Context(Purpose.PROBE, turn=turn)
                response = await self._engine.download(self._probe_request(host, context, failed))
                self._hosts.pause(host, asked_wait(response))
                if response.status in self.failing_statuses or is_maintenance(context) or _leads_to(response, failed):
                    return False
                host.health.canary_worked(turn.start, is_cached=_is_from_cache(response))
                return True
        self._hosts.end_turn(turn)
        return False
