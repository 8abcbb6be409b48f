"""Records each URL's answer in the ledger, and queues the links and files that it names."""

from itertools import pairwise

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.addons.linkcheck.asking import MOST_PAGE_BYTES
from crawler.addons.linkcheck.check import Check
from crawler.addons.linkcheck.findings import Answer
from crawler.addons.linkcheck.ledger import Weight
from crawler.addons.linkcheck.targets import CHECK, ONLY_NOT_CRAWLED, RENDER, Targets
from crawler.core.errors import FetchError
from crawler.core.headers import type_and_charset
from crawler.core.media import effective_type, starts_with_tag
from crawler.core.reasons import Skip
from crawler.core.tasks import Tasks
from crawler.core.urls import host_of, identity
from crawler.extract.inventory import FILE_INVENTORY, PAGE_INVENTORY, Inventory, pack, unpack_anchors
from crawler.extract.parsed import RENDERED, SOFT_404, Parsed, Source
from crawler.extract.template import Role
from crawler.fetch.parsing import PageParser
from crawler.frontier.context import context_of
from crawler.frontier.entry import Kind
from crawler.frontier.lease import Ending, Lease
from crawler.run.records import cause_of
from crawler.workers.pool import Pool

NOT_IN_FOLDER = "on the folder's host, but not in the folder"

_NO_SUCH_RANGE = 416  # The file is there, but empty.
_CODE_TYPES = {Role.STYLE: "text/css", Role.SCRIPT: "text/javascript", Role.MODULE: "text/javascript"}


class Answers:
    def __init__(self, check: Check, targets: Targets, parser: PageParser, pool: Pool, tasks: Tasks) -> None:
        self._check = check
        self._ledger = check.ledger
        self._targets = targets
        self._parser = parser
        self._pool = pool
        self._tasks = tasks
        self.failed_renderings = 0

    async def take_response(self, lease: Lease, response: Response) -> None:
        if lease.entry.kind is Kind.PAGE:
            await self._take_page(lease, response)
        elif lease.entry.tag == CHECK:
            await self._take_check(lease, response)
        elif lease.entry.tag == RENDER:
            self._take_rendering(lease.entry.url, response)

    def note_ending(self, ending: Ending) -> None:
        """Record what no response shows: the redirects on the way, or why there was no response."""
        lease, error = ending.lease, ending.error
        if lease.entry.kind is not Kind.PAGE and lease.entry.tag != CHECK:
            return
        url = identity(lease.url)
        for hop, location in pairwise([lease.entry.url, *lease.hops]):
            if identity(hop) != url:
                self._ledger.put(identity(hop), Weight.REDIRECT, Answer(moved_to=location))
        if ending.skip is Skip.SCOPE and self._check.folder and self._check.folder.has_host(url):
            self._ledger.put(url, Weight.UNASKED, Answer(unchecked=NOT_IN_FOLDER))
        elif ending.skip in ONLY_NOT_CRAWLED and lease.entry.kind is Kind.PAGE:
            self._tasks.start(self._targets.offer({url: Role.LINK}, lease.entry.referrer))
        elif ending.skip:
            self._ledger.put(url, Weight.UNASKED, Answer(unchecked=ending.skip.meaning))
        elif error and not isinstance(error, IgnoreRequest):
            answer = Answer(getattr(error, "status", None), cause_of(None, error))
            if answer.status == 200 and lease.entry.kind is Kind.PAGE:
                self._check.unread[str(answer.error)] += 1
            self._ledger.put(url, Weight.CHECK, answer)

    async def _take_page(self, lease: Lease, response: Response) -> None:
        parsed = context_of(response).parsed or Parsed()
        url, answer, inventory = identity(lease.url), self._answer(response, parsed), _inventory(parsed)
        self._ledger.put(url, Weight.PAGE, answer, inventory.anchors if inventory else None)
        if answer.error and answer.error != SOFT_404 and response.status < 300:
            self._check.unread[answer.error] += 1
        elif parsed.is_shell and not answer.is_rendered and not parsed.links:
            self._check.unread["empty until its scripts run"] += 1
        if inventory:
            self._check.bounds.hosts.add(host_of(url))
            self._ledger.put_source(lease.url, inventory.uses, is_page=True)
            await self._targets.take_loads(lease, inventory)
            await self._targets.take_links(lease, response, inventory.links)

    async def _take_check(self, lease: Lease, response: Response) -> None:
        assert response.request is not None
        media_type, charset = type_and_charset(response)
        media_type, role = effective_type(media_type, response.url), Role(lease.entry.rule)
        # PHP scripts often label images and code as text/html, and browsers accept that.
        may_be_page = starts_with_tag(response.body) or role < Role.MEDIA or not response.body
        parsed = await self._parser.parse(response.request, response) if may_be_page else Parsed()
        answer, inventory = self._answer(response, parsed), _inventory(parsed)
        is_code = response.status == 200 and response.body and not parsed.is_html
        if is_code and self._check.bounds.is_own(lease.url):
            source = Source(response.url, response.body, _CODE_TYPES.get(role, media_type), charset)
            answer.may_add_ids = await self._read_code(lease, source, is_module=role is Role.MODULE)
        is_whole = len(response.body) < MOST_PAGE_BYTES
        self._ledger.put(
            identity(lease.url), Weight.CHECK, answer, inventory.anchors if inventory and is_whole else None
        )

    async def _read_code(self, lease: Lease, source: Source, *, is_module: bool) -> bool:
        """Returns whether it may add ids to a page."""
        try:
            inventory: Inventory = await self._pool.run(FILE_INVENTORY, source, is_module)
        except FetchError as error:
            self._check.unread[f"a style sheet or script: {error}"] += 1
            return True
        self._ledger.put_source(lease.url, inventory.uses, is_page=False)
        await self._targets.take_loads(lease, inventory)
        return inventory.may_add_ids

    def _take_rendering(self, url: str, response: Response) -> None:
        inventory, answer = _inventory(context_of(response).parsed or Parsed()), self._ledger.answer(url)
        if not (inventory and answer):
            self.failed_renderings += 1
            return
        before, after = self._ledger.anchors(url) or frozenset(), unpack_anchors(inventory.anchors)
        has_gained = not after <= before
        self._ledger.note_rendering(url, has_gained=has_gained)
        if has_gained:
            answer.is_rendered = True
            self._ledger.put(url, Weight.RENDERED, answer, pack(before | after))

    def _answer(self, response: Response, parsed: Parsed) -> Answer:
        status = 200 if response.status == _NO_SUCH_RANGE else response.status
        # In a folder, a file that says "not found", such as 404.html, exists like any other. A hash route may not.
        is_file = self._check.folder is not None and self._check.folder.holds(response.url) and "#" not in response.url
        error = None if parsed.error == SOFT_404 and is_file else parsed.error
        answer = Answer(status, error, is_html=parsed.is_html, is_rendered=RENDERED in response.flags)
        answer.asks_password = parsed.asks_password
        if inventory := _inventory(parsed):
            answer.refresh_to, answer.scripts = inventory.refresh_to, inventory.scripts
            answer.may_add_ids = inventory.may_add_ids
        return answer


def _inventory(parsed: Parsed) -> Inventory | None:
    return parsed.extras.get(PAGE_INVENTORY)
