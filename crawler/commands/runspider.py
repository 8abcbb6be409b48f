"""Scrapy's `runspider`, for a subclass in a file of its own, with the exit status of our `crawl`."""

import argparse
from typing import Any

from scrapy.commands import runspider

from crawler.commands.crawl import run_crawl


class Command(runspider.Command):
    def _run_crawler(self, spidercls: Any, opts: argparse.Namespace) -> None:
        run_crawl(self, spidercls, opts)
