"""Reads a JSON Lines feed, which may also hold other items, several crawls, or lines that a crash tore."""

from codecs import BOM_UTF8
from collections.abc import Iterable

import msgspec

from crawler.core.errors import CrawlError
from crawler.core.wording import counted
from crawler.report.survey import Record, Survey

_PAGE_KEYS = frozenset({"url", "depth", "fetched_at"})
# With brackets and commas, since `-O out.json` also writes one item a line.
_AROUND_ITEMS = b" \t\r\n[],"
_decode_record = msgspec.json.Decoder(Record, strict=False).decode


def read_feed(lines: Iterable[bytes], name: str) -> Survey:
    latest: dict[str, Record] = {}
    damaged: list[str] = []
    pages = other_items = 0
    for number, line in enumerate(lines, 1):
        if not (item := line.removeprefix(BOM_UTF8).strip(_AROUND_ITEMS)):
            continue
        try:
            record = _page_record(item)
        except msgspec.ValidationError as error:
            damaged.append(f"line {number} is not a valid record ({error})")
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            is_torn = item.startswith(b'{"') and not item.endswith(b"}")
            damaged.append(f"line {number} is {'cut off' if is_torn else 'not one JSON object in UTF-8'}")
        else:
            if record:
                latest[record.url] = record
                pages += 1
            else:
                other_items += 1
    if not latest:
        raise CrawlError(f"{name} {_why_unusable(damaged, other_items)}")
    return Survey(list(latest.values()), _caveats(damaged, other_items, superseded=pages - len(latest)))


def _page_record(line: bytes) -> Record | None:
    """None for an item of another kind, such as a subclass's own."""
    try:
        return _decode_record(line)
    except msgspec.ValidationError:
        item = msgspec.json.decode(line)
        if not isinstance(item, dict):
            raise msgspec.DecodeError from None
        if item.keys() >= _PAGE_KEYS:
            raise
        return None


def _why_unusable(damaged: list[str], other_items: int) -> str:
    if damaged:
        return f"is neither an index nor a JSON Lines feed of pages (-O out.jsonl): {damaged[0]}"
    if other_items:
        return f"holds {counted(other_items, 'item')} but no page record, which has url, depth and fetched_at"
    return "is empty"


def _caveats(damaged: list[str], other_items: int, superseded: int) -> list[str]:
    caveats = []
    if damaged:
        caveats.append(f"Left out {counted(len(damaged), 'damaged line')}: {damaged[0]}{', …' * (len(damaged) > 1)}")
    if other_items:
        caveats.append(f"Left out {counted(other_items, 'item')} of a kind other than page records")
    if superseded:
        caveats.append(
            f"The feed holds several crawls: each URL's last record is shown, "
            f"in place of {counted(superseded, 'earlier record')}"
        )
    return caveats
