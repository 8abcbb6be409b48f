"""The problems as text, JSON Lines, JUnit XML and GitHub's annotations. In each, a page's words stay words."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import msgspec

from crawler.addons.linkcheck.results import Problem, Totals
from crawler.config.dialect import option
from crawler.config.remedies import remedy_for
from crawler.core.control_characters import printable
from crawler.core.reasons import Skip
from crawler.core.wording import counted

_MOST_PAGES_LISTED = 20
_MOST_UNCHECKED_LISTED = 10
_NOT_XML = re.compile("[\ufffe\uffff]")
_REASONS = {reason.meaning: reason for reason in Skip}


@dataclass
class Findings:
    problems: Iterable[Problem]  # The worst first, and those of one target together.
    count: int
    totals: Totals
    folder: Path | None  # If there is one, sources are paths in it.
    failure: str | None  # Why the check is not whole.

    def place_of(self, problem: Problem) -> str:
        return str(self.folder / problem.source) if self.folder else problem.source


def as_json(findings: Findings) -> Iterator[str]:
    return (msgspec.json.encode(problem).decode() for problem in findings.problems)


def as_text(findings: Findings) -> Iterator[str]:
    for reason, problems in groupby(findings.problems, lambda problem: problem.is_unchecked and problem.problem):
        targets = groupby(problems, lambda problem: (_label(problem), problem.target, problem.problem))
        for (label, target, problem), links in islice(targets, _MOST_UNCHECKED_LISTED if reason else None):
            yield printable(f"{label}: {target}: {problem}")
            for link in islice(links, 1 if reason else _MOST_PAGES_LISTED):
                yield printable(f"    in {findings.place_of(link)}: {_mention(link)}")
            if more := sum(1 for _ in links):
                yield f"    and {more:,} more"
        if more := sum(1 for _ in targets):
            yield f"and {counted(more, 'more target')} {reason}; --format json lists all"


def as_junit(findings: Findings) -> Iterator[str]:
    """A failed test for each error, a skipped one for each warning, and one for the check itself."""
    totals, failure = findings.totals, findings.failure
    counts = f'tests="{findings.count + 1}" failures="{totals.errors}" errors="{int(bool(failure))}"'
    yield '<?xml version="1.0" encoding="utf-8"?>'
    yield f"<testsuites {counts}>"
    yield f'<testsuite name="linkcheck" {counts} skipped="{findings.count - totals.errors}">'
    for problem in findings.problems:
        kind, place = "failure" if problem.severity == "error" else "skipped", findings.place_of(problem)
        name = f"{problem.target} in <{problem.element}>"
        yield f"<testcase classname={_attribute(place)} name={_attribute(name)}>"
        yield f"<{kind} message={_attribute(problem.problem)}>{escape(_xml(_sentence(problem, place)))}</{kind}>"
        yield "</testcase>"
    error = f"<error message={_attribute(failure)}/>" if failure else ""
    lines = "\n".join(escape(_xml(line)) for line in summary(totals))
    yield f'<testcase classname="linkcheck" name="the site was checked">{error}<system-out>{lines}</system-out>'
    yield "</testcase>\n</testsuite>\n</testsuites>"


def as_github(findings: Findings) -> Iterator[str]:
    """GitHub shows only a few annotations, so what was not checked gets one for each reason."""
    if findings.failure:
        yield _annotation("error", findings.failure, title="The check is incomplete")
    for problem in findings.problems:
        if not problem.is_unchecked:
            place = findings.place_of(problem)
            file = {"file": place} if findings.folder else {}
            file |= {"line": str(problem.line)} if file and problem.line else {}
            yield _annotation(problem.severity, _sentence(problem, place), **file, title=problem.problem)
    for line in _omissions(findings.totals):
        yield _annotation("warning", line, title="Not checked")


FORMATS: dict[str, Callable[[Findings], Iterator[str]]] = {
    "text": as_text,
    "json": as_json,
    "junit": as_junit,
    "github": as_github,
}


def summary(totals: Totals) -> Iterator[str]:
    counts = [counted(totals.errors, "error"), counted(totals.warnings, "warning")]
    counts += [f"{totals.known:,} known from the baseline"] * bool(totals.known)
    counts += [f"{sum(totals.unchecked.values()):,} not checked"] * bool(totals.unchecked)
    yield f"{counted(totals.links, 'link')} on {counted(totals.pages, 'page')}: {', '.join(counts)}"
    yield from _omissions(totals)


def _omissions(totals: Totals) -> Iterator[str]:
    for noun, verb, counts in (
        ("link", "not checked", totals.unchecked),
        ("page", "not searched for links", totals.unread),
    ):
        for reason, count in counts.items():
            remedy = _remedy(_REASONS.get(reason))
            yield f"{counted(count, noun)} {verb}: {reason}" + (f" ({remedy})" if remedy else "")


def _remedy(reason: Skip | None) -> str:
    if reason is Skip.NOFOLLOW:
        return option("NOFOLLOW_OBEY", False)
    return remedy_for(reason) if reason and reason is not Skip.HOST_DOWN else ""


def _label(problem: Problem) -> str:
    return "known" if problem.known else problem.severity


def _mention(problem: Problem) -> str:
    element = f"<{problem.element}>" if problem.element.isalnum() and problem.element != "import" else problem.element
    return f'{element} "{problem.text}"' if problem.text else element


def _sentence(problem: Problem, place: str) -> str:
    known = ", known from the baseline" * problem.known
    return f"{problem.target}: {problem.problem}{known}, in {place}: {_mention(problem)}"


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def _attribute(text: str) -> str:
    return quoteattr(_xml(text))


def _annotation(level: str, message: str, **properties: str) -> str:
    def data(text: str) -> str:
        return printable(text).replace("%", "%25")

    pairs = (f"{name}={data(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items())
    return f"::{level} {','.join(pairs)}::{data(message)}"
