"""Scrapy's `crawl`, which also takes URLs in place of a spider's name."""

import argparse
import re

from scrapy.commands import crawl

from crawler.console.exits import fail
from crawler.console.flags import CrawlingCommand, with_seeds
from crawler.console.running import run_crawl
from crawler.core.wording import suggestion

_SITE = "site"
_URL = re.compile(r"[.:/]|^localhost$")


class Command(CrawlingCommand, crawl.Command):
    example = "https://example.com/docs/ --scope path --limit 50 -O out.jsonl"

    def syntax(self) -> str:
        return "URL...|SPIDER [options]"

    def short_desc(self) -> str:
        return "Crawl a site into one record for each page"

    def names_seeds(self, args: list[str]) -> bool:
        return len(args) > 1 or bool(args and _URL.search(args[0]))

    def runs_own_spider(self, args: list[str]) -> bool:
        return bool(args and args[0] != _SITE and not _URL.search(args[0]))

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process is not None
        names, caveat = self.crawler_process.spider_loader.list(), None
        if args and args[0] in names:
            spider, seeds = args[0], args[1:]
            self.refuse_strays(seeds)
            if spider == _SITE and not self.has_output(opts):
                caveat = "This crawl keeps nothing: add -O out.jsonl, or another output"
        elif args and not _URL.search(args[0]):
            fail(self, f"no spider is called {args[0]!r}, and it is no URL; {suggestion(args[0], names)}")
            return
        else:
            self.require_seeds(args, opts, "give a URL")
            spider, seeds = _SITE, args
            if not self.has_output(opts):
                self.print_records("jsonlines")
        opts.spargs = with_seeds(opts.spargs, seeds)
        run_crawl(self, spider, opts, caveat=caveat)
