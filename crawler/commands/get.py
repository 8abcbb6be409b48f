"""`get`: one page's article."""

import argparse
import sys

from scrapy.utils.log import configure_logging

from crawler.config.dialect import current_dialect
from crawler.config.job_file import JobFile
from crawler.config.settings import hide_scrapys_chatter
from crawler.console.exits import fail, print_result
from crawler.console.flags import REQUEST_ARGUMENTS, CrawlingCommand, given_settings
from crawler.core.control_characters import printable, without_controls
from crawler.core.errors import CrawlError


class Command(CrawlingCommand):
    requires_crawler_process = False
    example = "https://example.com/docs/intro > intro.md"
    writes_feeds = False
    common = ("text_format", "select", "render")
    explained = ("drop", "fields", *REQUEST_ARGUMENTS)

    def syntax(self) -> str:
        return "URL [options]"

    def short_desc(self) -> str:
        return "Print one page's article as Markdown"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        return [parser.add_argument("--json", action="store_true", help="print the page's whole record")]

    def output_advice(self, uri: str) -> str:
        return f"get prints the article, so save it with > {uri}"

    def part_of_job(self, job: JobFile) -> JobFile:
        return job.without_outputs()

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.embed.one_page import OnePage
        from crawler.output.documents import why_no_article, with_headline
        from crawler.output.exporters import json_line

        assert self.settings is not None
        seeds = opts.spargs.pop("seed", [])  # From a `config` file.
        args = args or (seeds.split() if isinstance(seeds, str) else seeds)
        if len(args) != 1:
            self.refuse("give one URL")
        self.refuse_strays(args)
        if opts.loglevel or opts.logfile:  # Otherwise Python itself prints the warnings.
            hide_scrapys_chatter(self.settings)
            configure_logging(self.settings)
        try:
            page = OnePage(args[0], opts.spargs, given_settings(self.settings), current_dialect()).get()
        except CrawlError as error:
            fail(self, str(error))
            return
        if opts.json:
            print_result(json_line(page))
        elif page.article:
            text = with_headline(page.article, is_markdown=opts.spargs.get("text_format") != "plain")
            print_result(without_controls(text))
        if page.article and page.next_part:
            print(f"note: the article goes on at {printable(page.next_part)}", file=sys.stderr)
        if page.error or not (page.article or opts.spargs.get("text_format") == "none"):
            fail(self, f"{page.url}: {why_no_article(page)}")
