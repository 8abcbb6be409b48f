"""The report's lists. They travel as data, and the page's script draws a few rows of each at a time."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from crawler.addons.linkcheck.results import NOT_CHECKED, Problem
from crawler.report import changes
from crawler.report.audit import Audit
from crawler.report.audit.check import Kind
from crawler.report.audit.links import group_problems
from crawler.report.graph import Graph
from crawler.report.refusals import Refusal, wording_of
from crawler.report.survey import Change, Record

_EXTREMES = 100
_TONES = {"error": "bad", "warning": "warn", "notice": "plain"}


@dataclass
class Table:
    name: str
    title: str
    about: str
    columns: dict[str, Kind]
    rows: Sequence[Sequence[Any]]
    tone: str = "plain"  # How bad it is to have rows.
    # Rows by kind, each as the word that finds them, their number, and a remark.
    tally: list[tuple[str, int, str]] = field(default_factory=list)
    severity: str | None = None  # Only a check's table has one.
    gap: str | None = None  # What that check could not look at.
    remedy: str = ""
    subjects: Sequence[int] = ()  # The columns that name the pages in whose view a row is shown.


def tables(graph: Graph, results: Audit) -> list[Table]:
    """Those that have rows, with the findings first."""
    survey = graph.survey
    listed = [
        Table(
            check.name,
            check.title,
            check.why,
            check.columns,
            result.rows,
            _TONES[check.severity],
            severity=check.severity,
            gap=result.gap,
            remedy=check.remedy,
            subjects=check.subjects,
        )
        for check, result in results
    ]
    listed.append(_failed(graph))
    if survey.changes:
        listed.append(_changes(survey.changes, survey.compared_with))
    if survey.link_results:
        listed.append(_unchecked(survey.link_results.problems))
    listed += [_refusals(survey.refusals or []), *_extremes(survey.records), _pages(graph)]
    return [table for table in listed if table.rows]


def _failed(graph: Graph) -> Table:
    pages = zip(graph.records, graph.inlinks, strict=True)
    rows = [(page.url, page.status, page.error, inlinks, page.referrer) for page, inlinks in pages if page.error]
    columns: dict[str, Kind] = {
        "Page": "url",
        "Status": "status",
        "Error": "error",
        "Inlinks": "number",
        "Found on": "url",
    }
    about = "They gave an error, or something else in place of the page."
    return Table("failed", "Failed pages", about, columns, sorted(rows, key=lambda row: -row[3]), "bad")


def _changes(found: Sequence[Change], other: str | None) -> Table:
    counts = Counter(change.change for change in found)
    period = f"compared with {other}" if other else "since the crawl before"
    about = f"Pages that are new, changed, moved, gone, broken or restored {period}."
    if counts["changed"] > changes.MOST_DIFFS and any(change.diff for change in found):
        about += f" The first {changes.MOST_DIFFS} edits are shown; the `changes` command prints all."
    return Table(
        "changes",
        "Changes",
        about,
        {"Page": "url", "Change": "tag", "Title": "text", "Detail": "text", "Difference": "diff"},
        sorted(found, key=lambda change: changes.KINDS.index(change.change)),
        tally=[(kind, counts[kind], "") for kind in changes.KINDS if counts[kind]],
        subjects=[0],
    )


def _unchecked(problems: Sequence[Problem]) -> Table:
    links = group_problems(problem for problem in problems if problem.is_unchecked)
    return Table(
        "unchecked",
        "Links not checked",
        "The link check was kept from them, so they may be broken.",
        {"Link": "url", "Reason": "text", "Found on": "urls"},
        [(link.url, link.error.removeprefix(NOT_CHECKED), link.holders) for link in links],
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
        tally=[(reason, count, _remark(reason)) for reason, count in counts.most_common()],
    )


def _remark(reason: str) -> str:
    meaning, remedy = wording_of(reason)
    return f"{meaning} ({remedy})" if remedy else meaning


def _extremes(records: Sequence[Record]) -> Iterator[Table]:
    def highest(name: str) -> list[tuple[str, int]]:
        measure = attrgetter(name)
        return [(page.url, measure(page)) for page in heapq.nlargest(_EXTREMES, filter(measure, records), measure)]

    yield Table("slowest", "Slowest pages", "", {"Page": "url", "Time": "ms"}, highest("elapsed_ms"))
    yield Table("largest", "Largest pages", "", {"Page": "url", "Size": "bytes"}, highest("size"))


def _words(record: Record) -> int | None:
    return record.article.words if record.article else None


def _pages(graph: Graph) -> Table:
    columns: dict[str, Kind] = {
        "URL": "url",
        "Title": "text",
        "Status": "status",
        "Error": "error",
        "Depth": "number",
        "Inlinks": "number",
        "Time": "ms",
        "Size": "bytes",
        "Words": "number",
        "Type": "text",
    }
    rows = [
        (r.url, r.title, r.status, r.error, r.depth, inlinks, r.elapsed_ms, r.size, _words(r), r.content_type)
        for r, inlinks in zip(graph.records, graph.inlinks, strict=True)
    ]
    return Table("pages", "All pages", "", columns, rows)
