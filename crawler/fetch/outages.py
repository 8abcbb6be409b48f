"""Pauses a host that has gone down, and tries it again until it is back or given up."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.config.options import Options
from crawler.core.engine import Engine
from crawler.core.errors import FetchError
from crawler.core.headers import header
from crawler.core.notes import Facts, Notes
from crawler.core.outcome import Outcome
from crawler.core.tasks import Tasks
from crawler.core.urls import host_of
from crawler.frontier.context import Context, Purpose, new_request
from crawler.frontier.hosts import Host, HostQueue
from crawler.policy.pace import retry_after

logger = logging.getLogger(__name__)

THROTTLES = frozenset({429, 503})

_PAUSE_AFTER_429 = 1.0
_LONGEST_PAUSE = 30.0
_PROBE_META = {"dont_retry": True, "dont_redirect": True, "dont_cache": True, "download_timeout": 15.0}


def asked_wait(response: Response) -> float:
    """The seconds for which the response asks us to leave its host alone."""
    if response.status not in THROTTLES:
        return 0.0
    asked = retry_after(header(response, b"Retry-After"), header(response, b"Date"), datetime.now(UTC))
    return asked if asked is not None else _PAUSE_AFTER_429 if response.status == 429 else 0.0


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
        self._first_pause = settings.getfloat("RETRY_BACKOFF")
        self.failing_statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._probes: set[asyncio.Task[None]] = set()

    def page_worked(self, host: Host, url: str, *, is_seed: bool) -> None:
        if is_seed and host.name not in self._seed_hosts:
            self._moved_seed_hosts.put(host.name, "yes")
        if host.health.canary is None:
            self._canaries.put(host.name, url)
        host.health.canary = url  # The latest is the most like those that follow; a home page may be cached.

    async def is_suspected(self, host: Host, url: str, *, unreachable: bool) -> bool:
        """Note a failure. True if it may be the host's, in which case the host is paused until that is known."""
        health = host.health
        health.canary = health.canary or await self._canaries.get(host.name)
        if health.failed(url, unreachable=unreachable) and not host.is_probing and not health.given_up:
            host.is_probing = health.has_answered = True
            probe = asyncio.create_task(self._probe(host))
            self._probes.add(probe)
            probe.add_done_callback(self._probes.discard)
        return host.is_probing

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

    async def _probe(self, host: Host) -> None:
        started, pause, limit = time.monotonic(), self._first_pause, self._hosts.longest_wait
        if await self._is_up(host):
            host.health.was_up()
        else:
            logger.warning("%s is down; trying it again for up to %d s", host.name, limit)
            while not (host.health.given_up or self._outcome.is_stopping):
                left = started + limit - time.monotonic()
                if left <= 0:
                    self._hosts.give_up(host, f"down for {limit:g} s")
                    break
                await asyncio.sleep(min(pause, left))
                pause = min(pause * 1.5, _LONGEST_PAUSE)
                if await self._is_up(host):
                    logger.info("%s is back", host.name)
                    host.health.came_back()
                    break
        host.is_probing = False
        self._hosts.plan(host)

    async def _is_up(self, host: Host) -> bool:
        assert host.health.canary is not None
        turn = await self._hosts.wait_for_turn(host, for_probe=True)
        with suppress(FetchError, IgnoreRequest):
            if not self._outcome.is_stopping:
                request = new_request(host.health.canary, Context(Purpose.PROBE, turn=turn), meta=_PROBE_META)
                response = await self._engine.download(request)
                self._hosts.pause(host, asked_wait(response))
                return response.status not in self.failing_statuses
        self._hosts.end_turn(turn)
        return False
