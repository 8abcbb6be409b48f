"""Keeps records in the crawl's notes, where they take no memory and survive a crash, and sends them on later."""

import asyncio
import zlib
from collections.abc import Iterable
from contextlib import suppress
from copy import copy

import msgspec
from scrapy.http import HtmlResponse, Response

from crawler import __version__
from crawler.core.engine import Engine
from crawler.core.errors import CrawlError
from crawler.core.notes import Facts, Notes
from crawler.core.outcome import Outcome
from crawler.extract.parsed import Parsed
from crawler.frontier.context import Context, Precedent, context_of, new_request
from crawler.frontier.custody import Custody
from crawler.items import Page
from crawler.output.deliveries import Deliveries

EARLIER_RELEASE = "earlier release"  # The flag of a response that was parsed before an upgrade.

_HEADERS = ("Content-Type", "ETag", "Last-Modified", "Date")
_CLAIM_POLL_SECONDS = 0.1


class Held(msgspec.Struct):
    """A record, and as much of its response as pipelines read."""

    page: Page
    parsed: Parsed
    flags: list[str]
    headers: dict[str, bytes]
    elders: list[str]
    is_original: bool = False
    body: bytes = b""  # Compressed.
    release: str = ""
    pickled: bytes = b""  # The record, if it is of a user's own class.

    def response(self) -> Response:
        precedent = Precedent(tuple(self.elders), self.is_original, must_wait=True)
        request = new_request(self.page.url, Context(parsed=self.parsed, precedent=precedent))
        flags = self.flags if self.release == __version__ else [*self.flags, EARLIER_RELEASE]
        body = zlib.decompress(self.body) if self.body else b""
        cls = HtmlResponse if self.parsed.is_html else Response
        return cls(self.page.url, self.page.status or 200, self.headers, body, flags, request)


class HeldRecords:
    """Records go by the numbers that `custody` gives them."""

    def __init__(
        self,
        notes: Notes,
        custody: Custody,
        deliveries: Deliveries,
        engine: Engine,
        outcome: Outcome,
        *,
        keeps_bodies: bool,
    ) -> None:
        self._custody = custody
        self._deliveries = deliveries
        self._engine = engine
        self._outcome = outcome
        self._keeps_bodies = keeps_bodies
        self._records = Facts(notes, "held")
        self._sent: set[int] = set()  # Since the last commit.
        self._refused: set[int] = set()  # By a pipeline that raised. A resumed job tries them again.
        self._lock = asyncio.Lock()
        self._sent_up_to = 0  # By `send_all`.
        self._may_have_more = True

    @property
    def needs_checkpoint(self) -> bool:
        return bool(self._sent)

    async def has_had(self, url: str) -> bool:
        """Whether the URL's record was held by a worker that died before it had committed the fetch."""
        return await self._custody.has_entered(url)

    async def add(self, page: Page) -> int | None:
        """For a record whose response has been parsed. Returns its number, or None if it cannot be stored."""
        response = page.response
        assert response is not None
        context = context_of(response)
        assert context.parsed is not None
        precedent = context.precedent or Precedent()
        pickled = b"" if type(page) is Page else self._custody.pack(_without_response(page))
        if pickled is None:
            return None
        held = Held(
            Page(url=page.url, status=page.status, depth=page.depth, fetched_at=page.fetched_at) if pickled else page,
            msgspec.structs.replace(context.parsed, extras={}),
            response.flags,
            {name: value for name in _HEADERS if (value := response.headers.get(name))},
            list(precedent.elders),
            is_original=precedent.is_original,
            body=zlib.compress(response.body, 1) if self._keeps_bodies else b"",
            release=__version__,
            pickled=pickled,
        )
        number = await self._custody.enter(page.url)
        self._records.put(str(number), msgspec.json.encode(held).decode())
        self._may_have_more = True
        return number

    async def send(self, numbers: Iterable[int], *, is_closing: bool = False) -> list[int]:
        """Pass these records to the pipelines. Returns those that other workers have claimed, but not yet committed."""
        claimed = []
        for number in numbers:
            if self._outcome.aborted or (self._outcome.is_stopping and not is_closing):
                break
            async with self._lock:
                if held := await self._unsent(number):
                    if await self._custody.claim(number):
                        await self._deliver(number, held)
                    else:
                        claimed.append(number)
            await asyncio.sleep(0)  # Checkpoints and Ctrl-C get their turn.
        return claimed

    async def send_all(self) -> bool:
        """For when nothing is left to fetch. False if no record has been held since the last call."""
        if not self._may_have_more:
            return False
        self._may_have_more = False
        await asyncio.sleep(0)  # So that the rest runs in a task of its own.
        count = await self._custody.count()
        claimed = await self.send(range(self._sent_up_to + 1, count + 1))
        while claimed and not self._outcome.is_stopping:
            await asyncio.sleep(_CLAIM_POLL_SECONDS)
            claimed = await self.send(claimed)
        if not self._outcome.is_stopping:
            self._sent_up_to = count
        return True

    async def send_own(self) -> None:
        """For when the crawl closes, even if it was stopped."""
        with suppress(CrawlError):  # It has stopped the crawl already.
            await self.send(await self._custody.own_after(self._sent_up_to), is_closing=True)

    def forget_sent(self) -> None:
        """Only at a checkpoint, when the outputs have them for good."""
        while self._sent:
            self._records.put(str(self._sent.pop()), "")

    async def _unsent(self, number: int) -> Held | None:
        text = None if number in self._sent or number in self._refused else await self._records.get(str(number))
        return msgspec.json.decode(text, type=Held) if text else None

    async def _deliver(self, number: int, held: Held) -> None:
        page: Page = (held.pickled and self._custody.unpack(held.pickled)) or held.page
        page.response = held.response()
        delivery = self._deliveries.open()
        await self._engine.process_item(page, page.response)
        async with self._deliveries.writing(delivery):
            (self._refused if delivery.has_failed else self._sent).add(number)


def _without_response(page: Page) -> Page:
    bare = copy(page)
    bare.response = None
    return bare
