"""`export` as a crawl whose records come from an index or a feed, so that it has the outputs of any other."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from dataclasses import field, fields, make_dataclass
from functools import cache
from keyword import iskeyword
from pathlib import Path
from typing import Any

import msgspec

from crawler.addons.index.schema import is_database, open_index, record_of
from crawler.core.database import scratch_database
from crawler.core.errors import CrawlError
from crawler.core.root import crawl_of
from crawler.items import Page
from crawler.report.feed import FeedReader
from crawler.report.index import last_crawl
from crawler.spiders.site import SiteSpider

logger = logging.getLogger(__name__)

_KEYS = frozenset(each.name for each in fields(Page))
# All of the last crawl's records, and of earlier crawls the pages that worked.
_RECORDS = "SELECT * FROM records WHERE crawl = ? OR error ISNULL ORDER BY id"
_ITEMS_IN_A_ROW = 50


class ExportSpider(SiteSpider):
    name = "export"
    source = ""

    async def start(self) -> AsyncIterator[Any]:
        crawl = crawl_of(self.crawler)
        try:
            for number, item in enumerate(stored_items(Path(self.source))):
                if not crawl.sinks.has_begun:
                    await crawl.sinks.begin()
                await crawl.sinks.write(crawl.sinks.writes_for(item, "records", "articles"))
                if number % _ITEMS_IN_A_ROW == 0:
                    await asyncio.sleep(0)  # For signals, and for the feeds' batches.
        except CrawlError as error:
            crawl.outcome.fail(str(error))
        return
        yield  # Scrapy wants a generator. Nothing is yielded, since these records have passed the pipelines already.


def stored_items(source: Path) -> Iterator[Any]:
    try:
        yield from _from_index(source) if source.is_file() and is_database(source) else _from_feed(source)
    except OSError as error:
        raise CrawlError(f"cannot read {source}: {error.strerror}") from None


def _from_index(path: Path) -> Iterator[Page]:
    with open_index(path) as index:
        crawl = last_crawl(index, path)
        if not crawl["finished_at"]:
            logger.warning("The last crawl is still running or was killed, so pages may be missing")
        for row in index.execute(_RECORDS, [crawl["id"]]):
            try:
                yield _page({key: value for key, value in record_of(row).items() if key in _KEYS})
            except msgspec.DecodeError as error:
                raise CrawlError(f"cannot read {path}: the record of {row['url']} is damaged ({error})") from None


def _from_feed(path: Path) -> Iterator[Any]:
    """All is read first, onto disk, since a later line may take the place of an earlier one."""
    feed = FeedReader(str(path))
    with closing(scratch_database("CREATE TABLE items (url TEXT UNIQUE, line BLOB);")) as items:
        with path.open("rb", buffering=2**20) as file:
            rows = ((page and page.url, line) for line, page in feed.items(file, _decode_page))
            items.executemany("REPLACE INTO items VALUES (?, ?)", rows)
        [urls] = items.execute("SELECT count(url) FROM items").fetchone()
        for caveat in feed.caveats(urls=urls, kept_other_items=True):
            logger.warning("%s", caveat)
        for url, line in items.execute("SELECT * FROM items ORDER BY rowid"):
            yield _decode_page(line) if url else json.loads(line)
    if feed.first_fault:
        raise CrawlError(f"the export lacks a part of {path}: {feed.first_fault}")


def _decode_page(line: bytes) -> Page:
    return _page(msgspec.json.decode(line, type=dict[str, Any]))


def _page(values: dict[str, Any]) -> Page:
    """The keys that a subclass added are kept."""
    page = msgspec.convert(values, Page, strict=False)
    if values.keys() <= _KEYS:
        return page
    own = {key: value for key, value in values.items() if key not in _KEYS and _is_field_name(key)}
    return _page_class(tuple(own))(**{key: getattr(page, key) for key in _KEYS}, **own)


def _is_field_name(key: str) -> bool:
    return key.isidentifier() and not (iskeyword(key) or key.startswith("__") or key == "response")


@cache
def _page_class(names: tuple[str, ...]) -> type[Page]:
    return make_dataclass("Page", [(name, Any, field(default=None)) for name in names], bases=(Page,), kw_only=True)
