"""What became of one URL, in plain lines."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from crawler.addons.index.listing import ChangeListing
from crawler.addons.index.schema import open_index, record_of
from crawler.config.seeds import parse_seed
from crawler.core.collector import collector_paused
from crawler.core.errors import CrawlError
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, identity, origin_of, without_passwords
from crawler.core.wording import byte_size, counted, duration, moment
from crawler.report.audit import audit
from crawler.report.audit.links import group_problems
from crawler.report.changes import diff_of
from crawler.report.facts import FACTS, Fact, findings_on
from crawler.report.graph import Graph, follow
from crawler.report.index import decoding, interruption, last_crawl, read_records, survey_of
from crawler.report.refusals import Refusal, particulars, wording_of
from crawler.report.survey import Record, Survey

_LONGEST_TRAIL = 12
_MOST_IN_A_LINE = 3
_KNOWN_URLS = "SELECT identity FROM pages UNION ALL SELECT url FROM redirects UNION ALL SELECT url FROM skipped"


def explain(path: Path, spelling: str) -> list[str]:
    try:
        url = identity(parse_seed(spelling.strip()).url)
    except (CrawlError, UnicodeError):
        raise CrawlError(f"{without_passwords(spelling)!r} is not a whole http(s) URL") from None
    with open_index(path) as index, decoding(path), collector_paused():
        crawl = last_crawl(index, path)
        explainer = _Explainer(index, crawl, Graph(survey_of(index, path, crawl, reads_articles=False)))
        return [url, *(f"  {line}" for line in explainer.answer(url))]


class _Explainer:
    def __init__(self, index: sqlite3.Connection, crawl: sqlite3.Row, graph: Graph) -> None:
        self._graph = graph
        self._index = index
        self._crawl = crawl

    def answer(self, url: str) -> Iterator[str]:
        if lines := list(self._fate(url)):
            yield from lines
        elif (twin := self._twin(url)) and (lines := list(self._fate(twin))):
            yield f"The index knows it as {twin}"
            yield from lines
        else:
            yield from self._never_met(url)
        yield from self._link_problems(url)

    def _fate(self, url: str) -> Iterator[str]:
        _, *hops = follow(url, self._location)
        if hops:
            yield f"Redirects to {' -> '.join(hops)}"
        end = identity(hops[-1]) if hops else url
        page = self._page(end)
        refusal = self._refusal(end) or self._refusal(url)
        if refusal and not (page and page["crawl"] == self._crawl["id"] and refusal.url == end):
            yield from self._turned_away(refusal, url)
        if page:
            yield from self._crawled(page)
        if (hops or (refusal and not page)) and (sitemap := (self._graph.survey.listed or {}).get(url)):
            yield f"Listed in {sitemap}"

    def _crawled(self, page: sqlite3.Row) -> Iterator[str]:
        whole = self._whole_record(page)
        record = self._graph.page_at(page["url"]) or whole
        record.article = whole.article
        when, outcome = moment(record.fetched_at), _outcome(page["status"], page["error"])
        if page["crawl"] == self._crawl["id"]:
            change = page["change"] if self._crawl["id"] > 1 else None
            if change and (fields := record_of(page).get("changed_fields")):
                change += f": {', '.join(fields)}"
            yield f"Crawled {when}: {outcome}" + (f" ({change})" if change else "")
        else:
            yield f"Crawled {when}, by an earlier crawl than the last: {outcome}"
        if page["failed_error"]:
            yield f"The last check failed: {_outcome(page['failed_status'], page['failed_error'])}"
        if record.elapsed_ms is not None:
            size, time = byte_size(record.size or 0), duration(record.elapsed_ms / 1000)
            yield f"Response: {record.content_type or 'no type'}, {size} in {time}, at depth {record.depth}"
        if page["title"]:
            yield f"Title: {page['title']}"
        yield from self._trail(page)
        for check, details in findings_on(record.url, audit(self._graph)):
            yield f"{check.severity.capitalize()}, {check.name}:"
            yield from (f"  {line}" for line in [*details, f"What to do: {check.remedy}"])
        for fact in FACTS:
            yield from _lines_of(fact, fact.of(record, self._graph))
        yield from self._difference(page["identity"])

    def _whole_record(self, page: sqlite3.Row) -> Record:
        survey = Survey([], [])
        read_records(self._index, survey, "id", page["id"])
        return survey.records[0]

    def _difference(self, url: str) -> Iterator[str]:
        change = ChangeListing(self._index).change_of(url) if self._crawl["id"] > 1 else None
        if change and (diff := diff_of(change)):
            yield "Difference:"
            yield from (f"  {sign} {''.join(text for text, _ in pieces)}" for sign, pieces in diff)

    def _trail(self, page: sqlite3.Row) -> Iterator[str]:
        trail = follow(page["url"], self._referrer)[::-1]
        if len(trail) == 1:
            yield "It is a seed" if page["depth"] == 0 else "Requested by the spider itself"
            return
        first = self._page(identity(trail[0]))
        source = "a seed" if first and first["depth"] == 0 else "a sitemap or a page that the index does not hold"
        yield f"Reached in {counted(len(trail) - 1, 'link')} from {source}:"
        if len(trail) > _LONGEST_TRAIL:
            half = _LONGEST_TRAIL // 2
            trail[half:-half] = [f"({len(trail) - _LONGEST_TRAIL:,} more)"]
        yield from (f"  {'-> ' if step else '   '}{url}" for step, url in enumerate(trail))
        referrer = self._page(identity(page["referrer"]))
        if referrer and not self._leads_to(page, json.loads(referrer["links"])):
            if self._leads_to(page, filter(None, [referrer["canonical"]])):
                yield "That last step is a canonical, not a link"
            elif page["first_crawl"] != page["crawl"]:
                yield "That last link has since been removed"

    def _leads_to(self, page: sqlite3.Row, links: Iterable[str]) -> bool:
        return any(identity(follow(link, self._location)[-1]) == page["identity"] for link in links)

    def _link_problems(self, url: str) -> Iterator[str]:
        if check := self._graph.survey.link_results:
            problems = [each for each in check.problems if identity(each.target.partition("#")[0]) == url]
            for link in group_problems(problems):
                yield from _listed(f"Link check of {link.url}: {link.error}, on", link.holders)

    def _turned_away(self, refusal: Refusal, link: str) -> Iterator[str]:
        seeds = [url for seed in self._graph.survey.seeds for url in follow(seed, self._location)]
        rule, remedy = particulars(refusal, seeds, self._graph.survey.options)
        meaning, _ = wording_of(refusal.reason)
        if refusal.reason in {Skip.ROBOTS, Skip.ROBOTS_UNAVAILABLE}:
            meaning = meaning.replace("robots.txt", f"{origin_of(refusal.url)}/robots.txt")
        yield f"Not crawled: {meaning}" + (f" ({rule})" if rule else "")
        referrer = refusal.referrer
        if referrer and self._location(identity(referrer)):
            if link == refusal.url:
                yield f"Reached by a redirect from {referrer}"
            referrer = None
        yield from _listed("Linked from", list(dict.fromkeys(filter(None, [referrer, *self._graph.linking_to(link)]))))
        if remedy:
            yield f"To let it in: {remedy}"

    def _never_met(self, url: str) -> Iterator[str]:
        if holders := self._graph.linking_to(url):
            yield from _listed("Not crawled, though linked from", holders)
            cause = "The last crawl did not reach those pages, or the spider's rules do not follow this link"
            yield interruption(self._crawl) or cause
        else:
            yield "Not crawled: no page that was crawled links to it"
            yield from filter(None, [interruption(self._crawl)])
        yield "To let it in: give it as a seed"

    def _twin(self, url: str) -> str | None:
        """Another spelling of the URL that the index knows."""
        address, hash_sign, _ = url.partition("#")
        if hash_sign and not self._row("SELECT 1 FROM pages WHERE instr(identity, ?) = 1", f"{address}#"):
            url = address  # The page is no app, so what looks like a route is a mere fragment.
        wanted = _loosely(url)
        return next((known for (known,) in self._index.execute(_KNOWN_URLS) if _loosely(known) == wanted), None)

    def _page(self, url: str) -> sqlite3.Row | None:
        return self._row("SELECT * FROM records WHERE identity = ?", url)

    def _refusal(self, url: str) -> Refusal | None:
        row = self._row("SELECT * FROM skipped WHERE url = ?", url) if self._crawl["finished_at"] else None
        return Refusal(**row) if row else None

    def _location(self, url: str) -> str | None:
        return next(iter(self._column("SELECT location FROM redirects WHERE url = ?", url)), None)

    def _referrer(self, url: str) -> str | None:
        return next(iter(self._column("SELECT referrer FROM pages WHERE identity = ? AND depth > 0", url)), None)

    def _row(self, query: str, url: str) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self._index.execute(query, [url]).fetchone()
        return row

    def _column(self, query: str, key: str | int) -> list[str]:
        return [value for (value,) in self._index.execute(query, [key])]


def _lines_of(fact: Fact, value: Any) -> Iterator[str]:
    if fact.kind == "outline":
        if headings := msgspec.json.decode(value):
            yield fact.label
            yield from ("  " * heading["level"] + heading["text"] for heading in headings)
    elif value:
        yield from _listed(fact.label, [" ".join(value.split())] if isinstance(value, str) else value)


def _listed(label: str, items: Sequence[str]) -> Iterator[str]:
    if len(items) > _MOST_IN_A_LINE:
        yield f"{label.rstrip(':')} ({len(items):,}):"
        yield from (f"  {item}" for item in items)
    elif items:
        yield f"{label} {', '.join(items)}"


def _loosely(url: str) -> tuple[str, str, list[str]]:
    """The same for spellings that servers may tell apart and people don't: scheme, www, escapes, a last slash."""
    path, _, query = url[len(origin_of(url)) :].partition("?")
    return host_of(url), unquote(path).rstrip("/"), sorted(map(unquote, query.split("&")))


def _outcome(status: int | None, error: str | None) -> str:
    return ", ".join(dict.fromkeys(filter(None, [f"HTTP {status}" if status else None, error])))
