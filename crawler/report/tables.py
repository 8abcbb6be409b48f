"""The report's lists. They travel as data, and the page's script draws a few rows of each at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from crawler.core.urls import identity
from crawler.report import findings
from crawler.report.refusals import Refusal, wording_of
from crawler.report.survey import Record, Survey

_EXTREMES = 100
_CHANGES = ("gone", "changed", "new")

# A `chain` is a list of URLs whose order matters; a `tag` is a word that has a colour.
Kind = Literal["url", "urls", "chain", "text", "tag", "status", "number", "ms", "bytes"]


@dataclass
class Table:
    name: str
    title: str
    about: str
    columns: dict[str, Kind]
    rows: Sequence[Sequence[Any]]
    # How bad it is to have rows. Tables with a tone make up the list of findings.
    tone: Literal["bad", "warn", "plain"] | None = None
    # Rows by kind, each as the word that finds them, their number, and a remark.
    tally: list[tuple[str, int, str]] = field(default_factory=list)


def tables(survey: Survey) -> list[Table]:
    listed = [*_links(survey), *_contents(survey.records)]
    # In a first crawl every page is new, which is no news.
    if any(record.change not in {None, "new"} for record in survey.records):
        listed.append(_changes(survey.records))
    if survey.refusals is not None:
        listed.append(_refusals(survey.refusals))
    return [*listed, *_extremes(survey.records), _pages(survey.records)]


def _links(survey: Survey) -> Iterator[Table]:
    chains = findings.redirect_chains(survey)
    yield Table(
        "broken",
        "Broken links",
        "Pages that gave no usable content, and every page that links to them.",
        {"Link": "url", "Error": "text", "Redirected from": "urls", "Found on": "urls"},
        [(page.url, page.error, starts, holders) for page, starts, holders in findings.broken_links(survey, chains)],
        "bad",
    )
    linking = findings.holders(survey, {identity(first): first for first, *_ in chains})
    yield Table(
        "redirects",
        "Redirect chains",
        "Links that could point straight at their destination.",
        {"Link": "url", "Hops": "number", "Leads to": "chain", "Found on": "urls"},
        [(first, len(hops), hops, linking[first]) for first, *hops in chains],
        "warn",
    )


def _contents(records: Sequence[Record]) -> Iterator[Table]:
    matches = {"same": findings.copies(records), "nearly the same": findings.near_copies(records)}
    yield Table(
        "duplicates",
        "Duplicate groups",
        "Pages whose main content is that of an earlier page, or nearly so.",
        {"Original": "url", "Content": "tag", "Copies": "urls"},
        [(original, match, urls) for match, groups in matches.items() for original, urls in groups],
        "warn",
    )
    yield Table(
        "untitled",
        "Missing titles",
        "HTML pages with no title, or an empty one.",
        {"Page": "url", "Found on": "url"},
        [(record.url, record.referrer) for record in findings.untitled(records)],
        "warn",
    )
    yield Table(
        "titles",
        "Repeated titles",
        "Titles shared by pages whose content differs.",
        {"Title": "text", "Pages": "urls"},
        findings.repeated_titles(records),
        "warn",
    )


def _changes(records: Sequence[Record]) -> Table:
    counts = Counter(record.change for record in records)
    return Table(
        "changes",
        "Changes",
        "Pages that are new, changed or gone since the crawl before.",
        {"Page": "url", "Change": "tag", "Title": "text"},
        [(record.url, change, record.title) for change in _CHANGES for record in records if record.change == change],
        "plain",
        [(change, counts[change], "") for change in _CHANGES if counts[change]],
    )


def _refusals(refusals: Sequence[Refusal]) -> Table:
    counts = Counter(refusal.reason for refusal in refusals)
    # The rare reasons are the telling ones: most refusals are just links to other sites.
    ordered = sorted(refusals, key=lambda refusal: (counts[refusal.reason], refusal.reason))
    return Table(
        "refusals",
        "Turned away",
        "URLs that were found, and that a rule kept out of the crawl.",
        {"URL": "url", "Reason": "tag", "Detail": "text", "Found on": "url"},
        [(refusal.url, refusal.reason, refusal.detail, refusal.referrer) for refusal in ordered],
        "plain",
        [(reason, count, _remark(reason)) for reason, count in counts.most_common()],
    )


def _remark(reason: str) -> str:
    meaning, remedy = wording_of(reason)
    return f"{meaning} ({remedy})" if remedy else meaning


def _extremes(records: Sequence[Record]) -> Iterator[Table]:
    slowest = findings.highest(records, lambda record: record.elapsed_ms, _EXTREMES)
    largest = findings.highest(records, lambda record: record.size, _EXTREMES)
    yield Table("slowest", "Slowest pages", "", {"Page": "url", "Time": "ms"}, [(r.url, r.elapsed_ms) for r in slowest])
    yield Table("largest", "Largest pages", "", {"Page": "url", "Size": "bytes"}, [(r.url, r.size) for r in largest])


def _pages(records: Sequence[Record]) -> Table:
    columns: dict[str, Kind] = {
        "URL": "url",
        "Title": "text",
        "Status": "status",
        "Depth": "number",
        "Time": "ms",
        "Size": "bytes",
        "Words": "number",
        "Type": "text",
    }
    rows = [
        (r.url, r.title, r.status, r.depth, r.elapsed_ms, r.size, r.article and r.article.words, r.content_type)
        for r in records
    ]
    return Table("pages", "All pages", "", columns, rows)
