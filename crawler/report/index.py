"""Reads what an index knows of its last crawl."""

import sqlite3
from pathlib import Path

import msgspec

from crawler.addons.index.schema import open_index, record_of
from crawler.core.errors import CrawlError
from crawler.core.wording import counted
from crawler.report.refusals import Refusal
from crawler.report.survey import Record, Survey

_RECORDS = "SELECT * FROM records WHERE crawl = ?"


def read_index(path: Path) -> Survey:
    with open_index(path) as index:
        crawl = last_crawl(index, path)
        try:
            records = [_record(row) for row in index.execute(_RECORDS, [crawl["id"]])]
        except msgspec.DecodeError as error:
            raise CrawlError(f"cannot read {path}: a record is damaged ({error})") from None
        [older] = index.execute("SELECT count(*) FROM pages WHERE crawl != ?", [crawl["id"]]).fetchone()
        caveats = [*filter(None, [interruption(crawl)])]
        if older:
            caveats.append(f"Left out {counted(older, 'page')} that only earlier crawls reached")
        # A crawl lists what it turned away as it closes. Until then the list is that of the crawl before.
        refusals = [Refusal(**row) for row in index.execute("SELECT * FROM skipped")] if crawl["finished_at"] else None
        return Survey(records, caveats, refusals, dict(index.execute("SELECT url, location FROM redirects")))


def last_crawl(index: sqlite3.Connection, path: Path) -> sqlite3.Row:
    """The row of the last crawl that recorded a page."""
    crawl: sqlite3.Row = index.execute("SELECT * FROM crawls WHERE id = (SELECT max(crawl) FROM pages)").fetchone()
    if crawl is None:
        raise CrawlError(f"{path} holds no page yet")
    return crawl


def interruption(crawl: sqlite3.Row) -> str | None:
    if not crawl["finished_at"]:
        return "The last crawl is still running or was killed, so it has not listed what it turned away"
    if crawl["finish_reason"] not in {"finished", "closespider_pagecount"}:
        return f"The last crawl stopped early ({crawl['finish_reason']})"
    return None


def _record(row: sqlite3.Row) -> Record:
    values = record_of(row)
    if row["failed_error"]:  # The index keeps the last good record, but it is the failure that is news.
        failure = {"status": row["failed_status"], "error": row["failed_error"]}
        values = {name: values[name] for name in ("url", "depth", "fetched_at", "referrer", "redirects")} | failure
    return msgspec.convert(values, Record)
