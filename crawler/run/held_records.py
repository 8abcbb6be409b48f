"""Keeps records in the crawl's notes while they wait, where they take no memory and survive a crash."""

import asyncio
import pickle
import time
import zlib
from copy import copy

import msgspec
from scrapy.http import HtmlResponse, Response

from crawler import __version__
from crawler.core.notes import Counts, Facts, Notes
from crawler.extract.parsed import Parsed
from crawler.frontier.context import Context, Precedent, new_request
from crawler.items import Page
from crawler.output.sinks import Sink
from crawler.run.step import Steps

EARLIER_RELEASE = "earlier release"  # The flag of a response that was parsed before an upgrade.

_HEADERS = ("Content-Type", "ETag", "Last-Modified", "Date")
_CLAIM_SECONDS = 15


class Held(msgspec.Struct):
    """A record, and as much of its response as pipelines read."""

    page: Page
    parsed: Parsed
    flags: list[str]
    headers: dict[str, bytes]
    elders: list[str]
    meta: dict[str, str] = {}  # Release 0.1.0 kept the record's `file` here.
    is_original: bool = False
    body: bytes = b""  # Compressed.
    release: str = "0.1.0"
    pickled: bytes = b""  # The record, if it is of a user's own class.

    def restored(self, *, may_unpickle: bool) -> Page:
        page: Page = pickle.loads(self.pickled) if self.pickled and may_unpickle else self.page
        page.file = page.file or self.meta.get("mirror_file")
        precedent = Precedent(tuple(self.elders), self.is_original, must_wait=True, is_contested=True)
        request = new_request(page.url, Context(parsed=self.parsed, precedent=precedent))
        flags = [*self.flags, *[EARLIER_RELEASE] * (self.release != __version__)]
        body = zlib.decompress(self.body) if self.body else b""
        response = Response(page.url, page.status or 200, self.headers, body, flags, request)
        page.response = response.replace(cls=HtmlResponse) if self.parsed.is_html else response
        return page


class HeldRecords(Sink[None]):
    """They go by number. It is a sink so that a record is struck off only when the outputs have it for good."""

    def __init__(self, notes: Notes, steps: Steps, *, is_shared: bool, keeps_bodies: bool) -> None:
        self._steps = steps
        self._is_shared = is_shared
        self._keeps_bodies = keeps_bodies
        self._count, self._records = Counts(notes, "held records"), Facts(notes, "held")
        self._urls, self._claims = Facts(notes, "held URL"), Facts(notes, "held claim")
        self._sent: set[int] = set()  # Since the last commit.
        self._refused: set[int] = set()  # By a pipeline that raised. A resumed job tries them again.
        self._lock = asyncio.Lock()

    async def count(self) -> int:
        return await self._count.get()

    async def add(self, page: Page, response: Response, parsed: Parsed, precedent: Precedent) -> int | None:
        """None if the record cannot be stored."""
        pickled = b"" if type(page) is Page else self._pickled(page)
        if pickled is None:
            return None
        held = Held(
            Page(url=page.url, depth=page.depth, fetched_at=page.fetched_at) if pickled else page,
            msgspec.structs.replace(parsed, extras={}),
            response.flags,
            {name: value for name in _HEADERS if (value := response.headers.get(name))},
            list(precedent.elders),
            is_original=precedent.is_original,
            body=zlib.compress(response.body, 1) if self._keeps_bodies else b"",
            release=__version__,
            pickled=pickled,
        )
        number = await self._count.add("", 1)
        self._records.put(str(number), msgspec.json.encode(held).decode())
        if self._is_shared:
            self._urls.put(page.url, "yes")
        return number

    async def has_had(self, url: str) -> bool:
        """Shared notes outlive a killed worker, whose last pages are fetched again."""
        return self._is_shared and await self._urls.get(url) is not None

    async def get(self, number: int) -> Page | None:
        """None if it has been sent on."""
        text = None if number in self._sent or number in self._refused else await self._records.get(str(number))
        return msgspec.json.decode(text, type=Held).restored(may_unpickle=not self._is_shared) if text else None

    async def send_on(self, number: int) -> bool:
        """Pass the record to the pipelines, unless that has been done. False if another worker is about to."""
        async with self._lock:
            page = await self.get(number)
            if not (page and page.response):
                return True
            if self._is_shared and not await self._claim(number):
                return False
            async with self._steps.late_item(page, page.response) as is_kept:
                (self._sent if is_kept else self._refused).add(number)
            return True

    def commit(self, *, durably: bool) -> None:
        while self._sent:
            self._records.put(str(self._sent.pop()), "")

    def _pickled(self, page: Page) -> bytes | None:
        """Never into Redis: whoever can write there could run code in every worker."""
        bare = copy(page)
        bare.response = None
        try:
            return None if self._is_shared else pickle.dumps(bare)
        except (pickle.PicklingError, TypeError, AttributeError):
            return None

    async def _claim(self, number: int) -> bool:
        """A claim runs out, since its worker may have died."""
        attempt = 0
        while since := await self._claims.first(f"{number} {attempt}", str(time.time())):
            if time.time() - float(since) < _CLAIM_SECONDS:
                return False
            attempt += 1
        return True
