"""Reads a JSON Lines feed, which may also hold other items, several crawls, or lines that a crash tore."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec

from crawler.core.errors import CrawlError
from crawler.core.wording import counted
from crawler.report.changes import changes_in_feed
from crawler.report.survey import Record, Survey

T = TypeVar("T")

_PAGE_KEYS = frozenset({"url", "depth", "fetched_at"})
# With brackets and commas, since `-O out.json` also writes one item a line.
_AROUND_ITEMS = b" \t\r\n[],"
_decode_record = msgspec.json.Decoder(Record, strict=False).decode


def read_feed(lines: Iterable[bytes], name: str) -> Survey:
    feed = FeedReader(name)
    survey = Survey([], [])
    latest: dict[str, tuple[int, Record]] = {}
    of_last_crawl: set[str] = set()
    for number, record in enumerate(filter(None, (record for _, record in feed.items(lines, _decode_record)))):
        if record.url in of_last_crawl:  # No crawl records a page twice, so another has begun.
            of_last_crawl, survey.started_at = set(), record.fetched_at
        of_last_crawl.add(record.url)
        survey.links.add(record.links)
        latest[record.url], record.links = (number, record), ()
    survey.caveats = feed.caveats(urls=len(latest), kept_other_items=False)
    survey.records = [record for _, record in latest.values()]
    survey.links.keep([number for number, _ in latest.values()])
    survey.changes = changes_in_feed(survey.records)
    return survey


class FeedReader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._first_damage: str | None = None
        self.first_fault: str | None = None  # Damage that no crash explains.
        self._damaged = self._pages = self._other_items = 0

    def items(self, lines: Iterable[bytes], decode: Callable[[bytes], T]) -> Iterator[tuple[bytes, T | None]]:
        """Each sound item's JSON, with its record if it is a page's. Raises CrawlError if none is."""
        for number, line in enumerate(lines, 1):
            if not (item := line.removeprefix(BOM_UTF8).strip(_AROUND_ITEMS)):
                continue
            try:
                record = _page_record(item, decode)
            except msgspec.ValidationError as error:
                self._note_damage(f"line {number} is not a valid record ({error})")
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                is_torn = item.startswith(b'{"') and not item.endswith(b"}")
                what = "cut off" if is_torn else "not one JSON object in UTF-8"
                self._note_damage(f"line {number} is {what}", is_torn=is_torn)
            else:
                self._pages += record is not None
                self._other_items += record is None
                yield item, record
        if not self._pages:
            raise CrawlError(f"{self._name} {self._why_unusable()}")

    def caveats(self, *, urls: int, kept_other_items: bool) -> list[str]:
        """For a reader that has kept the last record of each of that many URLs."""
        caveats = []
        if self._damaged:
            more = ", …" * (self._damaged > 1)
            caveats.append(f"Left out {counted(self._damaged, 'damaged line')}: {self._first_damage}{more}")
        if self._other_items and not kept_other_items:
            caveats.append(f"Left out {counted(self._other_items, 'item')} of a kind other than page records")
        if superseded := self._pages - urls:
            caveats.append(
                f"The feed holds several crawls: each URL's last record is shown, "
                f"in place of {counted(superseded, 'earlier record')}"
            )
        return caveats

    def _note_damage(self, damage: str, *, is_torn: bool = False) -> None:
        self.first_fault = self.first_fault or (None if is_torn else damage)
        self._first_damage = self._first_damage or damage
        self._damaged += 1

    def _why_unusable(self) -> str:
        if self._damaged:
            return f"is neither an index nor a JSON Lines feed of pages (such as out.jsonl): {self._first_damage}"
        if self._other_items:
            return f"holds {counted(self._other_items, 'item')} but no page record, which has url, depth and fetched_at"
        return "is empty"


def _page_record(line: bytes, decode: Callable[[bytes], T]) -> T | None:
    """None for an item of another kind, such as a subclass's own."""
    try:
        return decode(line)
    except msgspec.ValidationError:
        item = msgspec.json.decode(line)
        if not isinstance(item, dict):
            raise msgspec.DecodeError from None
        if item.keys() >= _PAGE_KEYS:
            raise
        return None
