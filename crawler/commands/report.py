"""`scrapy report`: one HTML page on what a crawl found."""

import argparse
import sys
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.console.exits import fail
from crawler.core.errors import CrawlError
from crawler.core.terminal import printable


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] <index or out.jsonl>"

    def short_desc(self) -> str:
        return "Write an HTML report on a crawl"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "-O", "--output", metavar="FILE", default="report.html", help="where to write (default: report.html)"
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.core.wording import counted
        from crawler.report.build import write_report

        if len(args) != 1:
            raise UsageError("give one index or JSON Lines feed")
        try:
            survey = write_report(Path(args[0]).expanduser(), Path(opts.output).expanduser())
        except CrawlError as error:
            fail(self, printable(str(error)))
            return
        for caveat in survey.caveats:
            print(printable(f"warning: {caveat}"), file=sys.stderr)
        print(printable(f"Wrote {opts.output}: {counted(len(survey.records), 'page')}"), file=sys.stderr)
