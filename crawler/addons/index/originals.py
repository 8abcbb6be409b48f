"""Keeps an original the original from crawl to crawl, in whatever order the pages come.

A page that looks like an older one cannot be marked before that one is checked: it may have changed or gone.
So the page's links are followed, but its record waits until the crawl has nothing else to do. It waits in
the job's notes, where it survives a crash and takes no memory.
"""

import asyncio

import msgspec
from scrapy.http import Response

from crawler.addons.index.changes import is_inconclusive
from crawler.addons.index.index import Index
from crawler.core.notes import Counts, Facts, Notes
from crawler.core.outcome import Outcome
from crawler.core.urls import identity
from crawler.extract.parsed import Parsed
from crawler.frontier.context import Context, context_of, new_request
from crawler.frontier.intake import Intake
from crawler.items import Page
from crawler.pipelines.duplicates import DuplicatesPipeline, band_keys
from crawler.run.step import Steps

_HEADERS = ("ETag", "Last-Modified", "Date")


class _Held(msgspec.Struct):
    """A record, and as much of its response as our pipelines read."""

    page: Page
    parsed: Parsed
    flags: list[str]
    headers: dict[str, bytes]
    elders: list[str]
    meta: dict[str, str] = {}  # Format 1 kept the record's `file` here.


class Originals:
    def __init__(
        self, index: Index, notes: Notes, intake: Intake, steps: Steps, duplicates: DuplicatesPipeline, outcome: Outcome
    ) -> None:
        self._index = index
        self._reader = index.reader
        self._intake = intake
        self._steps = steps
        self._duplicates = duplicates
        self._outcome = outcome
        self._states = Facts(notes, "checked")  # "held" or "done", for each URL that this crawl has seen.
        # The held records go by number. Each has the date of its content, which is "" once it has been sent on.
        self._held_count = Counts(notes, "held records")
        self._held, self._held_since = Facts(notes, "held"), Facts(notes, "held since")

    def mark_checked(self, url: str, state: str = "done") -> None:
        if self._index.crawl > 1:
            self._states.put(identity(url), state)

    async def release(self) -> None:
        """Send the waiting records on, the oldest content first."""
        numbers = range(1, await self._held_count.get() + 1)
        ages = [(since, number) for number in numbers if (since := await self._held_since.get(str(number)))]
        for _, number in sorted(ages):
            if self._outcome.is_stopping:
                return
            await self._send_on(str(number))
            await asyncio.sleep(0)  # Checkpoints and Ctrl-C get their turn.

    async def hold(self, page: Page) -> bool:
        """Whether the record has to wait."""
        if self._index.crawl == 1:
            return False
        parsed = page.response and context_of(page.response).parsed
        known = self._reader.known(page.url)
        is_unchanged = known is not None and known.content_hash == page.content_hash
        elders = []
        if known and is_unchanged:
            elders = list(filter(None, (known.duplicate_of, known.similar_to)))
        elif parsed and page.content_hash and (prints := parsed.fingerprints) and prints.copy_hash:
            elders = self._reader.look_alikes(prints.copy_hash, band_keys(prints.signature), self._index.crawl)
        elders = [url for url in elders if identity(url) != identity(page.url) and await self._state(url) != "done"]
        if not (elders and type(page) is Page and page.response and parsed and page.content_hash):
            if not is_inconclusive(page, known):
                self.mark_checked(page.url)
            return False
        response = page.response
        held = _Held(
            page,
            msgspec.structs.replace(parsed, extras={}),
            response.flags,
            {name: value for name in _HEADERS if (value := response.headers.get(name))},
            elders,
        )
        number = str(await self._held_count.add("", 1))
        since = known.changed_at if known and is_unchanged else page.fetched_at
        self._held.put(number, msgspec.json.encode(held).decode())
        self._held_since.put(number, since)
        self.mark_checked(page.url, "held")
        return True

    async def _send_on(self, number: str) -> None:
        held = msgspec.json.decode(await self._held.get(number) or "", type=_Held)
        for url in held.elders:
            if await self._state(url) is None:
                await self._stand_in_for(url)
        page = held.page
        page.file = page.file or held.meta.get("mirror_file")
        request = new_request(page.url, Context(parsed=held.parsed))
        page.response = Response(page.url, page.status or 200, held.headers, flags=held.flags, request=request)
        async with self._steps.late_item(page, page.response) as is_kept:
            if is_kept:
                self._held_since.put(number, "")
                self._held.put(number, "")

    async def _stand_in_for(self, url: str) -> None:
        """An original that was down, or past the page limit, keeps its place. One outside this crawl does not."""
        self.mark_checked(url)
        known = self._reader.known(url)
        if known is None or known.duplicate_of or await self._intake.refusal(url):
            return
        parsed = self._reader.parsed(known)
        if parsed and parsed.fingerprints and not known.error:
            page = Page(url=known.url, depth=0, fetched_at=known.fetched_at, noindex=parsed.noindex)
            await self._duplicates.mark(page, parsed.fingerprints)

    async def _state(self, url: str) -> str | None:
        return await self._states.get(identity(url))
