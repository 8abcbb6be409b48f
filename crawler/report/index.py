"""Reads what an index knows of its last crawl."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from crawler.addons.index.listing import ChangeListing
from crawler.addons.index.migration import caveats_of_format, has_search_flaws
from crawler.addons.index.schema import UNFINISHED, open_index
from crawler.addons.linkcheck.stored import read_link_check
from crawler.config.dialect import option, program
from crawler.core.errors import CrawlError
from crawler.core.reasons import PASSING_REASONS, Skip
from crawler.core.system import shell_command
from crawler.core.urls import identity
from crawler.core.wording import counted
from crawler.extract.parsed import Flaws
from crawler.output.summary import gap_lines, sampled_line
from crawler.report.changes import changes_in_listing
from crawler.report.refusals import Refusal, wording_of
from crawler.report.survey import Excerpt, LinkResults, Record, Survey

_RECORDS = """
SELECT url, depth, fetched_at, referrer, redirects, failed_status, failed_error, status, error, elapsed_ms,
    content_type, size, pages.title, description, language, canonical, noindex, duplicate_of, similar_to, change,
    rendered, CAST(links AS BLOB), CAST(more AS BLOB), flaws,
    CAST(iif(duplicate_of ISNULL AND typeof(article) != 'null', iif(:reads_articles, article, '{}'), NULL) AS BLOB)
FROM pages JOIN contents ON page = id
"""
_LAST_CHANGES = """
SELECT identity, strftime('%Y-%m-%d %H:%M UTC, ', at) || change || coalesce(' to ' || moved_to,
    ' (' || coalesce(cause, (SELECT group_concat(value, ', ') FROM json_each(changed_fields))) || ')', '')
FROM (SELECT identity, at, change, changed_fields, moved_to, cause, max(crawl) FROM changes GROUP BY identity)
"""
_MOST_SEEDS_SHOWN = 10
# Why a crawl did not get to a URL that its rules admit.
_UNREACHED = (Skip.PAGE_LIMIT, Skip.DEPTH, UNFINISHED, *sorted(PASSING_REASONS))


class _More(msgspec.Struct, gc=False):
    kind: Any = None
    h1: Any = None
    hreflang: Any = None
    fields: Any = None
    outline: msgspec.Raw = msgspec.Raw(b"[]")


_decode_urls = msgspec.json.Decoder(tuple[str, ...]).decode
_decode_article = msgspec.json.Decoder(Excerpt).decode
_decode_more = msgspec.json.Decoder(_More).decode
_decode_flaws = lru_cache(maxsize=256)(msgspec.json.Decoder(Flaws).decode)


def read_index(path: Path, against: Path | None = None) -> Survey:
    with open_index(path) as index, open_index(against) if against else nullcontext() as other, decoding(path):
        crawl = last_crawl(index, path)
        survey = survey_of(index, path, crawl)
        if crawl["id"] > 1 or other:
            listing = ChangeListing(index, against=other)
            survey.changes = changes_in_listing(listing)
            survey.caveats += listing.caveats()
    survey.compared_with = against.name if against else None
    return survey


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, ValueError, zlib.error) as error:
        raise CrawlError(f"cannot read {path}: a record is damaged ({error})") from None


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


def survey_of(index: sqlite3.Connection, path: Path, crawl: sqlite3.Row, *, reads_articles: bool = True) -> Survey:
    """All but the list of changes. Without `reads_articles`, each article is there but empty."""
    number = crawl["id"]
    stops = [*filter(None, [interruption(crawl)]), *_limits_met(index, crawl)]
    survey = Survey([], stops, is_index=True, knows_googlebot=has_search_flaws(index), is_cut_short=bool(stops))
    survey.started_at = datetime.fromisoformat(crawl["started_at"])
    survey.seeds, survey.options = json.loads(crawl["seeds"]), json.loads(crawl["options"])
    read_records(index, survey, "crawl", number, reads_articles=reads_articles)
    _add_hreflang_of_sitemaps(index, number, survey.records)
    survey.last_changes = dict(index.execute(_LAST_CHANGES))
    survey.locations = dict(index.execute("SELECT url, location FROM redirects"))
    # A crawl lists what it turned away as it closes. Until then the list is that of the crawl before.
    if crawl["finished_at"]:
        survey.refusals = [
            Refusal(*row) for row in index.execute("SELECT url, reason, depth, referrer, detail FROM skipped")
        ]
        sampled = Counter(each.detail for each in survey.refusals if each.reason == Skip.VARIANT)
        if shapes := [shape for shape, _ in sampled.most_common() if shape]:
            survey.caveats.append(sampled_line(shapes))
    survey.caveats += [*gap_lines(json.loads(crawl["gaps"] or "{}")), *caveats_of_format(index)]
    survey.listed = dict(index.execute("SELECT url, sitemap FROM listed WHERE crawl = ?", [number]))
    if (check := read_link_check(index)) and check.crawl >= number:
        survey.link_results = LinkResults(check.totals, list(check.problems))
    elif check:
        survey.caveats.append("Left out the link check, which is older than the last crawl")
    if index.execute("SELECT 1 FROM crawls WHERE id > ?", [number]).fetchone():
        survey.caveats.append("A later crawl than this one has recorded no page")
    if older := index.execute("SELECT count(*) FROM pages WHERE crawl != ?", [number]).fetchone()[0]:
        survey.caveats.append(f"Left out {counted(older, 'page')} that only earlier crawls reached")
    survey.link_check_command = _link_check_command(path, survey)
    return survey


def _limits_met(index: sqlite3.Connection, crawl: sqlite3.Row) -> Iterator[str]:
    counts = dict(index.execute("SELECT reason, count(*) FROM skipped GROUP BY 1")) if crawl["finished_at"] else {}
    options = json.loads(crawl["options"])
    stops: dict[str, str] = {
        Skip.PAGE_LIMIT: f"stopped at its page limit of {options.get('CLOSESPIDER_PAGECOUNT', 0):,}",
        Skip.DEPTH: "stopped at its depth limit",
    }
    for reason in filter(counts.get, _UNREACHED):
        left = f"{counted(counts[reason], 'URL')} not checked"
        if reason in stops:
            yield f"The crawl is incomplete: it {stops[reason]}, with {left}"
        else:
            yield f"The crawl is incomplete: {left} ({wording_of(reason)[0]})"


def read_records(
    index: sqlite3.Connection, survey: Survey, column: str, value: object, *, reads_articles: bool = True
) -> None:
    """Adds the pages that have that value. Columns go by position, since a dict for each row is slow."""
    rows = index.cursor()
    rows.row_factory = None
    for row in rows.execute(f"{_RECORDS} WHERE {column} = :value", {"value": value, "reads_articles": reads_articles}):
        url, depth, fetched_at, referrer, redirects, failed_status, failed_error = row[:7]
        links, more, flaws, article = row[-4:]
        stated = _decode_more(more or b"{}")
        record = Record(
            url=url,
            depth=depth,
            fetched_at=datetime.fromisoformat(fetched_at),
            referrer=referrer,
            redirects=_decode_urls(redirects),
            kind=stated.kind,
            h1=stated.h1,
            hreflang=None if failed_error else stated.hreflang,
            fields=stated.fields,
            outline=stated.outline,
        )
        survey.records.append(record)
        survey.links.add(() if failed_error else _decode_urls(links))
        if failed_error:  # The index keeps the last good record, but it is the failure that is news.
            record.status, record.error, record.title = failed_status, failed_error, row[12]
            continue
        record.status, record.error, record.elapsed_ms, record.content_type, record.size, record.title = row[7:13]
        record.description, record.language, record.canonical, record.noindex = row[13:17]
        record.duplicate_of, record.similar_to, record.change, record.rendered = row[17:21]
        record.article = article and _decode_article(article)
        if flaws:
            found = survey.flaws[url] = _decode_flaws(flaws)
            record.googlebot_noindex = found.googlebot_noindex


def _add_hreflang_of_sitemaps(index: sqlite3.Connection, crawl: int, records: list[Record]) -> None:
    """To Google, a sitemap is as good a place for them as the page."""
    listed = dict(index.execute("SELECT url, hreflang FROM listed_hreflang WHERE crawl = ?", [crawl]))
    for record in records if listed else ():
        if (translations := listed.get(identity(record.url))) and not record.error:
            record.hreflang = msgspec.json.decode(translations) | (record.hreflang or {})


def _link_check_command(path: Path, survey: Survey) -> str:
    """With the crawl's own reach, so that it checks the same pages."""
    reach = {name: survey.options.get(name) for name in ("scope", "allow", "deny", "force")}
    flags = [option(name, value) for name, value in reach.items() if value and (name, value) != ("scope", "host")]
    seeds = shell_command(survey.seeds) if len(survey.seeds) <= _MOST_SEEDS_SHOWN else option("seeds_file")
    return " ".join([program(), "linkcheck", seeds, *flags, option("index", path)])
