"""`explain`: what became of one URL."""

import argparse
from pathlib import Path

from crawler.console.command import BaseCommand
from crawler.console.exits import escape_what_cannot_be_shown, fail
from crawler.core.control_characters import printable
from crawler.core.errors import CrawlError


class Command(BaseCommand):
    requires_crawler_process = False
    example = "site.db https://example.com/docs/missing"

    def syntax(self) -> str:
        return "INDEX URL"

    def short_desc(self) -> str:
        return "Say how a URL was reached, or why it was not crawled"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.report.explain import explain

        if len(args) != 2:
            self.refuse("give an index and a URL")
        escape_what_cannot_be_shown()
        try:
            print(*map(printable, explain(Path(args[0]).expanduser(), args[1])), sep="\n")
        except CrawlError as error:
            fail(self, str(error))
