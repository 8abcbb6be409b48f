"""Keeps an original the original from crawl to crawl, in whatever order the pages come.

A page that looks like an older one cannot be marked before that one is checked: it may have changed or gone.
So the page's links are followed, but its record waits until the crawl has nothing else to do. It waits in
the job's notes, where it survives a crash and takes no memory.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Self

import msgspec
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.addons.index.changes import is_inconclusive
from crawler.addons.index.index import Index
from crawler.core.notes import note_key
from crawler.core.urls import identity
from crawler.extract.parsed import PARSED, Parsed
from crawler.frontier.intake import Intake
from crawler.frontier.job import Job
from crawler.items import Page
from crawler.pipelines.duplicates import DuplicatesPipeline, band_keys
from crawler.services import service

_HELD = note_key("held records")
_HEADERS = ("ETag", "Last-Modified", "Date")
_META = ("mirror_file",)


class _Held(msgspec.Struct):
    """A record, and as much of its response as our pipelines read."""

    page: Page
    parsed: Parsed
    flags: list[str]
    headers: dict[str, bytes]
    meta: dict[str, str]
    elders: list[str]


class Originals:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._index = service(crawler, Index)
        self._reader = self._index.reader
        self._job = service(crawler, Job)
        self._notes = self._job.store.notes
        self._intake = service(crawler, Intake)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return service(crawler, cls)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in result:
            if not (self._index.crawl > 1 and isinstance(item, Page) and self._hold(item)):
                yield item

    def mark_checked(self, url: str, state: str = "done") -> None:
        if self._index.crawl > 1:
            self._notes.put(_state_key(url), state)

    async def release(self) -> None:
        """Send the waiting records on, the oldest content first."""
        numbers = range(1, self._notes.add(_HELD, 0) + 1)
        ages = ((self._notes.get([note_key("held since", str(number))])[0], number) for number in numbers)
        for _, number in sorted((since, number) for since, number in ages if since):
            async with self._job:
                if not self._crawler.crawling:
                    return
                await self._send_on(str(number))
            await asyncio.sleep(0)  # Checkpoints and Ctrl-C get their turn.

    def _hold(self, page: Page) -> bool:
        known = self._reader.known(page.url)
        is_unchanged = known is not None and known.content_hash == page.content_hash
        elders = []
        if known and is_unchanged:
            elders = list(filter(None, (known.duplicate_of, known.similar_to)))
        elif page.response and page.content_hash and (prints := page.response.meta[PARSED].fingerprints).copy_hash:
            elders = self._reader.look_alikes(prints.copy_hash, band_keys(prints.signature), self._index.crawl)
        elders = [url for url in elders if identity(url) != identity(page.url) and self._state(url) != "done"]
        if not (elders and type(page) is Page and page.response and page.content_hash):
            if not is_inconclusive(page, known):
                self.mark_checked(page.url)
            return False
        response = page.response
        held = _Held(
            page,
            msgspec.structs.replace(response.meta[PARSED], extras={}),
            response.flags,
            {name: value for name in _HEADERS if (value := response.headers.get(name))},
            {key: response.meta[key] for key in _META if response.meta.get(key)},
            elders,
        )
        number = str(self._notes.add(_HELD, 1))
        since = known.changed_at if known and is_unchanged else page.fetched_at
        self._notes.put(note_key("held", number), msgspec.json.encode(held).decode())
        self._notes.put(note_key("held since", number), since)
        self.mark_checked(page.url, "held")
        return True

    async def _send_on(self, number: str) -> None:
        held = msgspec.json.decode(self._notes.get([note_key("held", number)])[0] or "", type=_Held)
        for url in held.elders:
            if self._state(url) is None:
                self._stand_in_for(url)
        page = held.page
        request = Request(page.url, meta={**held.meta, PARSED: held.parsed, "verbatim_url": True})
        page.response = Response(page.url, page.status or 200, held.headers, flags=held.flags, request=request)
        self._notes.put(note_key("held since", number), "")
        self._notes.put(note_key("held", number), "")
        await self._crawler.engine.scraper.start_itemproc_async(page, response=page.response)

    def _stand_in_for(self, url: str) -> None:
        """An original that was down, or past the page limit, keeps its place. One outside this crawl does not."""
        self.mark_checked(url)
        known = self._reader.known(url)
        if known is None or known.duplicate_of or self._intake.refusal(url):
            return
        parsed, duplicates = self._reader.parsed(known), self._crawler.get_item_pipeline(DuplicatesPipeline)
        if duplicates and parsed and parsed.fingerprints and not known.error:
            page = Page(url=known.url, depth=0, fetched_at=known.fetched_at, noindex=parsed.noindex)
            duplicates.mark(page, parsed.fingerprints)

    def _state(self, url: str) -> str | None:
        return self._notes.get([_state_key(url)])[0]


def _state_key(url: str) -> int:
    return note_key("checked", identity(url))
