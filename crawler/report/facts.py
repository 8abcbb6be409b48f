"""The facts about one page that both the report and `explain` show."""

import json
from collections.abc import Callable, Iterator
from textwrap import shorten
from typing import Any, Literal, NamedTuple

from crawler.core.urls import identity
from crawler.report.audit import Audit
from crawler.report.audit.check import Check
from crawler.report.graph import Graph
from crawler.report.survey import Record

_LONGEST_FIELDS = 300


class Fact(NamedTuple):
    label: str  # As it opens a line of `explain`.
    # The report holds `inlinks` and `outlinks` for all pages at once, as numbers.
    kind: Literal["text", "texts", "url", "urls", "outline", "inlinks", "outlinks"]
    of: Callable[[Record, Graph], Any]  # Empty if there is nothing to tell.


def _indexing(page: Record, _: Graph) -> str | None:
    if page.noindex:
        return "noindex, so its text is not kept or searched"
    return "noindex for Googlebot" if page.googlebot_noindex else None


def _content(page: Record, _: Graph) -> str | None:
    if not (page.article and page.article.words):
        return None
    return f"{page.kind or 'text'}, {page.article.words:,} words" + (", rendered in a browser" if page.rendered else "")


def _translations(page: Record, _: Graph) -> list[str] | None:
    return [f"{language} {url}" for language, url in page.hreflang.items()] if page.hreflang else None


def _fields(page: Record, _: Graph) -> str | None:
    return shorten(json.dumps(page.fields, ensure_ascii=False), _LONGEST_FIELDS) if page.fields else None


FACTS = (
    Fact("Last change:", "text", lambda page, graph: graph.survey.last_changes.get(identity(page.url))),
    Fact("Description:", "text", lambda page, _: page.description),
    Fact("Marked", "text", _indexing),
    Fact("Redirected from", "urls", lambda page, _: page.redirects),
    Fact("Its canonical is", "url", lambda page, _: page.canonical != page.url and page.canonical),
    Fact("A duplicate of", "url", lambda page, _: page.duplicate_of),
    Fact("Nearly the same as", "url", lambda page, _: page.similar_to),
    Fact("Duplicated by", "urls", lambda page, graph: graph.copies.get(page.url)),
    Fact("Translations:", "texts", _translations),
    Fact("Listed in", "url", lambda page, graph: graph.survey.listed and graph.survey.listed.get(identity(page.url))),
    Fact("Content:", "text", _content),
    Fact("Fields:", "text", _fields),
    Fact("Headings:", "texts", lambda page, _: page.h1 != [page.title] and page.h1),
    Fact("Outline:", "outline", lambda page, _: page.outline),
    Fact("Opening:", "text", lambda page, _: page.article and page.article.text),
    Fact("Linked from", "inlinks", lambda page, graph: graph.linking_to(page.url)),
    Fact("Links to", "outlinks", lambda page, graph: graph.links_of(page)),
)


def findings_on(url: str, results: Audit) -> Iterator[tuple[Check, list[str]]]:
    """Each check that has rows about the URL, with those in words."""
    for check, result in results:
        subjects, details = check.subjects, []
        for row in result.rows:
            if any(row[at] == url if isinstance(row[at], str) else url in row[at] for at in subjects):
                found = list(check.describe(*row))
                own = [detail for subject, detail in found if subject == url]
                details += own or [f"{subject}: {detail}" for subject, detail in found]
        if details:
            yield check, details
