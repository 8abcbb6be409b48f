"""Brings the requests that a user's own code yields into the frontier, as entries."""

import logging

from msgspec.structs import replace
from scrapy import Request

from crawler.core.reasons import Skip
from crawler.core.tasks import Tasks
from crawler.core.urls import identity, page_url, web_url
from crawler.frontier.backend import RequestCodec
from crawler.frontier.context import context_of
from crawler.frontier.entry import SEED_RULE, Entry
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Lease
from crawler.frontier.logins import is_deliberate, take_password_from_url
from crawler.frontier.repeats import Repeats
from crawler.frontier.requests import PageRequests
from crawler.policy.admission import Admission

logger = logging.getLogger(__name__)


class OwnRequests:
    def __init__(
        self,
        spider: PageRequests,
        intake: Intake,
        admission: Admission,
        codec: RequestCodec,
        repeats: Repeats,
        tasks: Tasks,
    ) -> None:
        self._spider = spider
        self._intake = intake
        self._admission = admission
        self._codec = codec
        self._repeats = repeats
        self._tasks = tasks
        self._unused_meta = {"body_file", "depth_reset", "priority_adjust", "redirect_http_codes"}  # Until warned of.

    def offer(self, request: Request) -> bool:
        """False if it is known not to be wanted."""
        url = (page_url if request.meta.get("verbatim_url") else web_url)(request.url)
        if url is None:
            logger.warning("Only http(s) URLs are fetched, not %s", request)
            return False
        self._warn_of_meta(request)
        context = context_of(request)
        parent, context.parent = context.parent, None
        is_seed = parent is None and bool(request.meta.get("is_start_request"))
        is_link = self._spider.is_from_rule(request)
        is_meant = is_deliberate(request) and not (is_link and request.method == "GET")
        if not is_link:
            take_password_from_url(request)
        entry = self._intake.child(parent, identity(url), SEED_RULE) if parent else Entry(identity(url))
        entry.priority += request.priority
        entry.tag = self._repeats.tag(request, is_plain=request.method == "GET" and not (request.body or is_meant))
        is_repeatable = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if is_repeatable:
            self._repeats.make_distinct(entry, parent)
        if parent and self._intake.keeps_leads:
            parent.leads.append(replace(entry, request=self._codec.encode(request)))
        if not is_seed:
            self._judge(entry, request, is_meant=is_meant)
        if not is_repeatable and self._repeats.is_filtered(request, entry, parent, is_link=is_link):
            return False
        fingerprint = None if is_repeatable or entry.skip else self._repeats.fingerprint(request)
        entry.request = self._codec.encode(request)
        return self._tasks.start(self._store(entry, parent, fingerprint, is_seed=is_seed)) is not False

    async def _store(self, entry: Entry, parent: Lease | None, fingerprint: str | None, *, is_seed: bool) -> bool:
        assert entry.request is not None
        if is_seed:
            await self._intake.add_seed(entry.url)
        is_repeat = fingerprint and await self._repeats.is_taken(fingerprint, entry)
        is_new = not is_repeat and bool(await self._intake.offer([entry], parent))
        if not is_new:
            self._codec.discard(entry.request)
        return is_new

    def _judge(self, entry: Entry, request: Request, *, is_meant: bool) -> None:
        self._intake.judge(entry)
        if entry.skip is Skip.SCOPE and (request.dont_filter or request.meta.get("allow_offsite")):
            entry.skip = self._admission.hazard(entry.url)
        may_act = entry.skip in {Skip.ACTION, Skip.CONTROL} or (entry.skip is Skip.LOGOUT and request.method != "GET")
        if is_meant and may_act:
            entry.skip = self._admission.guard.refusal(entry.url)

    def _warn_of_meta(self, request: Request) -> None:
        for key in self._unused_meta & request.meta.keys():
            self._unused_meta.remove(key)
            logger.warning("The meta key %s has no effect in this spider", key)
