"""A site that answers conditional requests, and ways to look into an index."""

import json
import re
import sqlite3
import zlib
from contextlib import closing, contextmanager, nullcontext

from crawler import api
from crawler.addons.index.listing import ChangeListing
from crawler.addons.index.schema import open_index
from crawler.commands.changes import _as_json, _exit_status, _parse_since
from crawler.extract.parsed import Parsed
from tests.benchmarks.index import write
from tests.support.crawl import SCRAPY, run_command
from tests.support.pages import html
from tests.support.server import Reply
from tests.support.site import target_of


def tagged(site, target, links=(), *, delay=0, **content):
    """Add a page with an ETag."""
    body = html(content.pop("title", f"Page {target}"), links, **content)
    etag = f'"{zlib.crc32(body.encode())}"'

    def answer(request):
        is_current = request.headers["If-None-Match"] == etag
        return Reply("" if is_current else body, 304 if is_current else 200, headers={"ETag": etag}, delay=delay)

    site.add(target, answer)


def write_pages(index, pages):
    """An index without a crawl. `pages` maps a target to its title and text, in which `## ` opens a heading."""

    def parsed(title, text):
        outline = [{"level": 2, "text": words, "anchor": words.lower()} for words in re.findall("## (.*)", text)]
        return Parsed(title=title, text=text.replace("## ", ""), outline=outline)

    write(index, ((f"https://site.test{target}", parsed(*page)) for target, page in pages.items()))
    return index


def query(index, sql, *values):
    with closing(sqlite3.connect(index, isolation_level=None)) as database:
        return database.execute(sql, values).fetchall()


def committed_pages(index):
    """While a crawl runs. Even the tables come only with its first commit."""
    has_tables = index.exists() and query(index, "SELECT 1 FROM sqlite_master WHERE name = 'pages'")
    return query(index, "SELECT count(*) FROM pages")[0][0] if has_tables else 0


def stored(index, column):
    return {target_of(url): value for url, value in query(index, f"SELECT url, {column} FROM records")}


def check_integrity(index):
    """Raises unless the search tables agree with the pages."""
    for table in ("search", "search_titles", "search_headings"):
        query(index, f"INSERT INTO {table} ({table}, rank) VALUES ('integrity-check', 1)")


def run_changes(*arguments):
    return run_command(SCRAPY, "changes", *arguments)


def by_target(lines):
    rows = list(map(json.loads, lines))
    assert len({row["url"] for row in rows}) == len(rows)
    return {target_of(row["url"]): row for row in rows}


def printed_changes(index, *flags, status=0):
    result = run_changes(index, "--json", *flags)
    assert result.returncode == status, result.stderr
    return by_target(result.stdout.splitlines())


@contextmanager
def listing(index, *, since=None, against=None):
    with open_index(index) as database, open_index(against) if against else nullcontext() as other:
        yield ChangeListing(database, since=since and _parse_since(since), against=other)


def changes(index, **options):
    """What `changes --json` prints, without a process."""
    with listing(index, **options) as listed:
        return by_target(map(_as_json, listed))


def status(index, **options):
    """What `changes --exit-code` exits with, without a process."""
    with listing(index, **options) as listed:
        list(listed)
        return _exit_status(listed)


def run_search(*arguments):
    return run_command(SCRAPY, "search", *arguments)


def found(index, text):
    """The targets that a search finds, best first."""
    return [target_of(hit.url) for hit in api.search(index, text, limit=1000)]


def lasting(run):
    """The records without what differs from one crawl to the next."""
    passing = {"fetched_at", "elapsed_ms", "change"}
    return {
        record["url"]: {key: value for key, value in record.items() if key not in passing} for record in run.records
    }
