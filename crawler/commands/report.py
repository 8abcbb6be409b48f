"""`report`: what a crawl found, as one HTML page or as JSON Lines."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.console.command import BaseCommand
from crawler.console.exits import exit_with, fail, print_result
from crawler.core.control_characters import printable
from crawler.core.errors import CrawlError
from crawler.core.wording import counted, suggestion

if TYPE_CHECKING:
    from crawler.report.audit import Audit


class Command(BaseCommand):
    requires_crawler_process = False
    example = "site.db -o report.html --fail-on error"

    def syntax(self) -> str:
        return "INDEX|FEED [options]"

    def short_desc(self) -> str:
        return "Audit a crawled site, as an HTML report or as JSON"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        add, formats = parser.add_argument, ("html", "json")
        fails = "exit with 1 if these checks, or those of a severity, find anything"
        return [
            add("-o", "-O", "--output", metavar="FILE", help="where to write (default: report.html; JSON is printed)"),
            add("--format", choices=formats, default="html", metavar="WORD", help="html (default) or json"),
            add("--fail-on", metavar="CHECK,...", action="append", default=[], help=fails),
            add("--against", metavar="OTHER", help="show what differs from the crawl in this index"),
        ]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.report.build import Report, write_report

        if len(args) != 1:
            self.refuse("give one index or JSON Lines feed")
        if opts.against and opts.format == "json":
            self.refuse("for the differences as JSON, use changes --against --json")
        against = Path(opts.against).expanduser() if opts.against else None
        decisive = _checks_named(",".join(opts.fail_on))
        source, output = Path(args[0]).expanduser(), opts.output or ("report.html" if opts.format == "html" else None)
        try:
            if output:
                report = write_report(source, Path(output).expanduser(), opts.format, against)
            else:
                report = Report(source)
                print_result(report.as_json())
        except CrawlError as error:
            fail(self, str(error))
            return
        for caveat in report.survey.caveats:
            _say(f"warning: {caveat}")
        for check, result in report.results:
            if result.gap and (check.name in decisive or (opts.format == "json" and result.state != "idle")):
                _say(f"not checked: {check.name}: {result.gap}")
        pages = counted(len(report.survey.records), "page")
        found = ", ".join(f"{len(result.rows):,} {check.name}" for check, result in report.results if result.rows)
        _say((f"Wrote {output}: {pages}" if output else f"Audited {pages}") + (f". Found {found}" if found else ""))
        _enforce([(check, result) for check, result in report.results if check.name in decisive])


def _checks_named(text: str) -> set[str]:
    from crawler.report.audit import CHECKS, SEVERITIES

    words = set(text.replace(",", " ").split())
    if unknown := words.difference(CHECKS, SEVERITIES):
        hint = suggestion(min(unknown), [*SEVERITIES, *CHECKS])
        exit_with(f"bad --fail-on: no check is called {min(unknown)!r}; {hint}", status=2)
    return {name for name, check in CHECKS.items() if words & {name, check.severity}}


def _enforce(results: "Audit") -> None:
    """A check that could not be made must not pass a build."""
    if failed := [check.name for check, result in results if result.rows]:
        exit_with(f"the site fails {', '.join(failed)}", status=1)
    if blind := [check.name for check, result in results if result.state == "blind"]:
        exit_with(f"could not check {', '.join(blind)}", status=2)


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
