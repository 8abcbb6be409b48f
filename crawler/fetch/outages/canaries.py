"""Keeps pages that have worked, and asks for them again to learn whether a host is up and a login alive."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from w3lib.url import add_or_replace_parameter

from crawler.config.seeds import Seed
from crawler.core.engine import Engine
from crawler.core.errors import FetchError
from crawler.core.media import binary_links
from crawler.core.notes import Counts, Facts, Notes
from crawler.core.urls import host_of, path_of
from crawler.extract.parsed import Parsed
from crawler.fetch.internal_requests import ONE_TRY, internal_request
from crawler.fetch.outages.signs import (
    NO_ANSWER,
    asked_wait,
    is_from_cache,
    sign_of_answer,
    sign_of_redirect,
    target_of,
)
from crawler.frontier.context import Context, Purpose, context_of
from crawler.frontier.entry import Entry
from crawler.frontier.hosts import Host, HostQueue, Turn
from crawler.frontier.robots_cache import RobotsCache
from crawler.policy.admission import Admission
from crawler.policy.doubtful_answers import Sign
from crawler.policy.health import MANY_ALIKE
from crawler.policy.host_states import State
from crawler.policy.verdicts import Verdict, is_same_text, verdict_of
from crawler.policy.witnesses import ENOUGH_PAGES, Canary

_LOGIN_META = ("cookiejar", "dont_merge_cookies")
_MOST_HOPS_TO_A_FORM = 3


class Finding(NamedTuple):
    """What a canary has answered."""

    sent_at: float
    failure: str | None = None  # The mark of its answer, if that was bad.
    is_cached: bool = False
    is_logged_out: bool = False


class Canaries:
    def __init__(
        self,
        seeds: Iterable[Seed],
        notes: Notes,
        hosts: HostQueue,
        admission: Admission,
        robots: RobotsCache,
        engine: Engine,
    ) -> None:
        self._hosts = hosts
        self._admission = admission
        self._robots = robots
        self._engine = engine
        # By host, for a resumed job and for other workers.
        self._homes, self._others = Facts(notes, "canary"), Facts(notes, "second canary")
        self._counts, self._seed_hosts = Counts(notes, "pages that worked"), Facts(notes, "seed host")
        for seed in seeds:
            hosts[host_of(seed.url)].is_of_seed = True
            # Where a query names the form, as in `/index.php?page=login`, the path is any page's.
            if (login := admission.options.login) and "?" not in login.url:
                hosts[host_of(seed.url)].health.login.note_form(login.url)

    async def page_worked(
        self, turn: Turn, entry: Entry, request: Request, response: Response, mark: str | None
    ) -> None:
        name, health, url, parsed = turn.host.name, turn.host.health, request.url, context_of(request).parsed
        await self.recall(turn.host)
        if entry.is_seed and not turn.host.is_of_seed:
            turn.host.is_of_seed = True
            self._seed_hosts.put(name, "yes")
        if health.witnesses.home is None:
            self._homes.put(name, url)
        canary = Canary(url, mark)
        if entry.request:
            meta = {key: request.meta[key] for key in _LOGIN_META if key in request.meta}
            canary = canary._replace(login=(request.headers, meta))
        if parsed and self._admission.credentials.is_logged_in(url):
            canary = canary._replace(links=parsed.links)
            if parsed.asks_password:
                health.login.note_form(url)
        before, is_home = health.witnesses.pages, path_of(url) == "/" and "?" not in url
        is_cached = bool(health.alike) and is_from_cache(response)
        health.worked(canary, turn.start, entry.depth, is_home=is_home, is_cached=is_cached)
        if before < health.witnesses.pages <= ENOUGH_PAGES:
            self._others.put(name, url)
            self._counts.put(name, health.witnesses.pages)

    async def recall(self, host: Host) -> None:
        """Learn which pages have worked in an earlier run, or for another worker."""
        witnesses = host.health.witnesses
        if witnesses.home is None and (home := await self._homes.get(host.name)):
            other, witnesses.pages = await self._others.get(host.name), await self._counts.get(host.name)
            witnesses.home, witnesses.recent = Canary(home), (Canary(other),) if other else ()
            host.is_of_seed |= bool(await self._seed_hosts.get(host.name))

    async def ask(self, host: Host, canary: Canary, failed: Request) -> Finding:
        sent_at, response, parsed = await self.fetch(host, canary, failed)
        if response is None:
            return Finding(sent_at, NO_ANSWER)
        assert response.request is not None
        found = sign_of_redirect(response.request, response, host.health.witnesses)
        found = found or sign_of_answer(response.status, parsed)
        failure = found[1] if found and _is_failure(host, canary, *found) else None
        if self._admission.credentials.is_logged_in(canary.url) and (
            _asks_for_login(host, canary, response, parsed) or await self._leads_to_form(host, canary, response, failed)
        ):
            return Finding(sent_at, found[1] if found else canary.url, is_logged_out=True)
        return Finding(sent_at, failure, is_from_cache(response))

    async def ask_past_cache(self, host: Host, canary: Canary, failed: Request) -> None:
        """Ask for the canary under a URL that no cache has. A failure proves nothing: the URL may be its cause."""
        url = add_or_replace_parameter(canary.url, "_", str(time.time_ns()))
        if not (self._admission.refusal(url) or self._robots.refusal(url)):
            finding = await self.ask(host, canary._replace(url=url), failed)
            if not (finding.failure or finding.is_cached):
                host.health.witnesses.new_url_at = finding.sent_at

    async def is_everywhere(self, host: Host, request: Request, page: Parsed) -> bool:
        """Whether the pages that this one links to give its text too. None is fetched with a login.

        One is not enough, since it may be the page's other name. The home page is left out, since it may be cached.
        """
        avoided, paths = {*page.action_links, *binary_links(page.links)}, {path_of(request.url)}
        for url in () if self._admission.credentials.has_login or page.nofollow else page.links:
            is_other = host_of(url) == host.name and path_of(url) not in {"/", *paths}
            if is_other and not (url in avoided or self._admission.refusal(url) or self._robots.refusal(url)):
                *_, other = await self.fetch(host, Canary(url), request)
                if not (other and is_same_text(page, other)):
                    return False
                paths.add(path_of(url))
                if len(paths) == MANY_ALIKE:
                    return True
        return False

    async def _leads_to_form(self, host: Host, canary: Canary, response: Response | None, failed: Request) -> bool:
        """Follow the canary's redirect, since only its target shows whether it is a login form or a status page."""
        for _ in range(_MOST_HOPS_TO_A_FORM):
            if not (response and (target := target_of(response))):
                return False
            if host.health.login.is_form(target):
                return True
            if host_of(target) != host.name or self._admission.hazard(target) or self._robots.refusal(target):
                return False
            _, response, parsed = await self.fetch(host, canary._replace(url=target), failed)
            if response and (response.status == 401 or (parsed and parsed.asks_password)):
                return True
        return False

    async def fetch(self, host: Host, canary: Canary, failed: Request) -> tuple[float, Response | None, Parsed | None]:
        turn = await self._hosts.wait_for_turn(host, for_probe=True)
        context, (headers, meta) = Context(Purpose.PROBE, turn=turn), canary.login or ({}, {})
        proxy = {"proxy": host.proxy} if host.proxy else {}
        request = internal_request(canary.url, context, failed, ONE_TRY | meta | proxy)
        request.headers.update({name: values for name, values in headers.items() if name != b"Proxy-Authorization"})
        try:
            response = None if self._engine.is_stopping else await self._engine.download(request)
        except (FetchError, IgnoreRequest):
            response = None
        self._hosts.end_turn(turn)
        if response:
            self._hosts.pause(host, asked_wait(response))
        return turn.start, response, context.parsed


def _is_failure(host: Host, canary: Canary, sign: Sign, mark: str) -> bool:
    """A canary may have moved or changed by itself. That is a failure only if it answers as the doubtful URLs do."""
    if sign in {Sign.UNAVAILABLE, Sign.FAILED} or (sign is Sign.DETOUR and host.health.state is State.DOWN):
        return True
    return mark != canary.mark and host.health.is_destination(mark)


def _asks_for_login(host: Host, canary: Canary, response: Response, parsed: Parsed | None) -> bool:
    """Even a page that needs no login shows that it has ended, by a new link to the form."""
    if verdict_of(response.status, parsed.error if parsed else None) is Verdict.NEEDS_LOGIN:
        return True
    new_links = set(parsed.links).difference(canary.links) if parsed and canary.links is not None else ()
    return any(host.health.login.is_form(link) or host.health.is_destination(link) for link in new_links)
