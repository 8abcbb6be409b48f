"""Fetches what a page's scripts ask for through Scrapy's downloader.

So the address guard, the proxy, the trusted certificates, the size limit and the rules for credentials are the
crawl's own. Redirects go back to the browser, which asks again for each hop.
"""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Headers
from scrapy.statscollectors import StatsCollector

from crawler.addons.render.long_polls import LongPolls
from crawler.core.engine import Engine
from crawler.core.errors import FetchError
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, origin_of, web_url
from crawler.frontier.context import Context, Purpose, new_request
from crawler.frontier.hosts import HostQueue
from crawler.policy.admission import Admission
from crawler.policy.script_requests import script_request_reason, server_action_reason

_CACHE_BYTES = 64 * 2**20
_ENTRY_BYTES = 2_000
# Seconds. A request that takes longer may be a long poll, so it gives its turn up to others.
_LONGEST_TURN = 1.0


class Subrequest(NamedTuple):
    url: str
    method: str
    headers: Mapping[str, str]
    body: bytes
    page: str
    is_code: bool  # A script or a stylesheet, which the site's pages share.
    is_doubtful: bool = False  # If so, it is judged by the stricter rules that hold with a login.


class Answer(NamedTuple):
    status: int
    headers: Headers
    body: bytes


def describe_failure(url: str, cause: str) -> str:
    """Without the query, which may hold a token."""
    return f"{url.partition('?')[0][:200]}: {cause}"


class Subrequests:
    def __init__(self, admission: Admission, hosts: HostQueue, engine: Engine, stats: StatsCollector) -> None:
        self._admission = admission
        self._hosts = hosts
        self._engine = engine
        self._stats = stats
        self._code: LRUCache[str, Answer] = LRUCache(_CACHE_BYTES, lambda answer: len(answer.body) + _ENTRY_BYTES)
        self.long_polls = LongPolls()
        # In a mirror or an archive, `deny` holds for all that a page loads. Elsewhere it only chooses pages, and a
        # pattern such as `\?` or `/api/` must not take the data away from the pages that it lets in.
        self.obeys_deny = bool(admission.options.deny and admission.options.keeps_files)
        self._loading: dict[str, asyncio.Task[Answer]] = {}

    async def fetch(self, asked: Subrequest) -> Answer:
        """Raises FetchError."""
        if not asked.is_code:
            return await self._download(asked)
        # What one site's pages were given, perhaps under a login, is not for another's.
        origin = asked.headers.get("Origin") if origin_of(asked.url) != origin_of(asked.page) else None
        key = f"{host_of(asked.page)} {origin} {asked.url}"
        if key in self._code:
            return self._code[key]
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load_code(key, asked))
            # If no page waits any longer, asyncio would log the unread exception.
            self._loading[key].add_done_callback(lambda task: task.cancelled() or task.exception())
        # The download goes on if this page stops waiting, since the next page will want the file too.
        return await asyncio.shield(self._loading[key])

    async def keep_pace(self, url: str) -> None:
        """Wait for a turn among the host's pages."""
        turn = await self._hosts.wait_for_turn(self._hosts[host_of(url)])
        turn.is_used = True
        self._hosts.end_turn(turn)

    def close(self) -> None:
        for task in self._loading.values():
            task.cancel()

    async def _load_code(self, key: str, asked: Subrequest) -> Answer:
        try:
            answer = await self._download(asked)
        finally:
            del self._loading[key]
        if answer.status in {200, 404} and b"no-store" not in (answer.headers.get("Cache-Control") or b""):
            self._keep(key, answer)
        return answer

    def _keep(self, key: str, answer: Answer) -> None:
        # The browser need not even ask again, and keeps the compiled code.
        answer.headers["Cache-Control"] = "max-age=86400"
        for name in ("Vary", "Pragma"):
            answer.headers.pop(name, None)
        with suppress(ValueError):  # It is larger than the whole cache.
            self._code[key] = answer

    def refusal(self, asked: Subrequest) -> str | None:
        """Why the request may not be sent."""
        url = web_url(asked.url)
        if url is None:
            return "invalid URL"
        if self.obeys_deny and url != asked.page and self._admission.is_denied(url):
            return Skip.DENIED.meaning
        # A page that a login has opened may hold a token for an API on another host.
        logged_in = any(map(self._admission.credentials.is_logged_in, (url, asked.page)))
        action = next((value for name, value in asked.headers.items() if name.lower() == "next-action"), None)
        if action and asked.method == "POST":
            reason = server_action_reason(self._name_of_action(action))
        else:
            is_strict = logged_in or asked.is_doubtful
            reason = script_request_reason(asked.method, url, asked.body, asked.headers, logged_in=is_strict)
        reason = reason or self._admission.action(url)
        return reason.meaning if reason and not self._admission.is_forced(url) else None

    def _name_of_action(self, action: str) -> str | None:
        """The name of a Next.js server action, from the script that says `createServerReference("ID", …, "name")`."""
        naming = re.compile(rb'"%b",[^"()]{0,200}"(\w+)"\)' % re.escape(action.encode()))
        found = (naming.search(answer.body) for answer in list(self._code.values()))
        return next((match[1].decode() for match in found if match), None)

    async def _download(self, asked: Subrequest) -> Answer:
        if refusal := self.refusal(asked):
            raise FetchError(refusal)
        url = str(web_url(asked.url))
        is_worth_retries = asked.method == "GET" and host_of(url) == host_of(asked.page)
        meta = {"dont_redirect": True, "dont_retry": not is_worth_retries}
        context = Context(Purpose.SCRIPT, scripted_by=asked.page)
        request = new_request(
            url, context, meta=meta, method=asked.method, headers=dict(asked.headers), body=asked.body
        )
        self._stats.inc_value("fetched/for scripts")
        turn = await self._hosts.wait_for_turn(self._hosts.for_scripts(host_of(url)))
        turn.is_used = True
        download = asyncio.ensure_future(self._engine.download(request))
        try:
            await asyncio.wait([download], timeout=_LONGEST_TURN)
            self._hosts.end_turn(turn)
            response = await download
        except (IgnoreRequest, DownloadCancelledError, ValueError) as error:
            raise FetchError(str(error) if isinstance(error, IgnoreRequest) else "not sent") from None
        finally:
            self._hosts.end_turn(turn)
            download.cancel()
        return Answer(response.status, response.headers, response.body)
