"""`extract`: records from pages that are on disk already."""

import argparse

from crawler.config.arguments import ExtractArguments
from crawler.console.exits import fail
from crawler.console.flags import CrawlingCommand
from crawler.console.running import run_crawl
from crawler.core.errors import CrawlError


class Command(CrawlingCommand):
    example = "saved-pages/ site.warc.gz -O out.jsonl"
    common = ("articles",)
    explained = (*ExtractArguments.__annotations__, "articles", "workers")

    def syntax(self) -> str:
        return "INPUT... [options]"

    def short_desc(self) -> str:
        return "Make records from HTML files, documents, folders, WARC files or - (standard input)"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        return [parser.add_argument("--url", metavar="URL", help="the address of a lone file, or of a folder")]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.offline.inputs import check_inputs
        from crawler.offline.spider import ExtractSpider
        from crawler.workers.pool import usable_cores

        if not args:
            self.refuse("give a file, a folder or -")
        try:
            if other := self.first_unexplained(opts):
                raise CrawlError(f"{other} has no meaning for extract, which fetches nothing")
            check_inputs(args, opts.url)
        except CrawlError as error:
            fail(self, str(error))
            return
        if not self.has_output(opts):
            self.print_records("jsonlines")
        opts.spargs = {"workers": usable_cores(), **opts.spargs, "inputs": args, "url": opts.url}
        run_crawl(self, ExtractSpider, opts)
