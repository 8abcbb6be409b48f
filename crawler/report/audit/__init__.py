"""What is wrong with a site: the checks, in the order in which they rank."""

from collections.abc import Iterator

from crawler.report.audit import links, pages, search_hints
from crawler.report.audit.check import SEVERITIES, Check, Result
from crawler.report.graph import Graph

CHECKS: dict[str, Check] = {check.name: check for check in (*links.CHECKS, *search_hints.CHECKS, *pages.CHECKS)}

__all__ = ["CHECKS", "SEVERITIES", "Audit", "audit", "findings"]

Audit = list[tuple[Check, Result]]


def audit(graph: Graph) -> Audit:
    """The gravest first, and among equals the one with the most findings."""
    results = [(check, check.run(graph)) for check in CHECKS.values()]
    return sorted(results, key=lambda each: (SEVERITIES.index(each[0].severity), -len(each[1].rows)))


def findings(results: Audit) -> Iterator[dict[str, str]]:
    """The objects of `--format json`."""
    for check, result in results:
        for row in result.rows:
            for url, detail in check.describe(*row):
                yield {"check": check.name, "url": url, "detail": detail, "severity": check.severity}
