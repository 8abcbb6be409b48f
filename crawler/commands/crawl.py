"""Scrapy's `crawl`, with an exit status that means something and errors of one line."""

import argparse
import asyncio
import gc
import logging
import sys
from typing import Any, cast

from scrapy.commands import BaseRunSpiderCommand, ScrapyCommand, crawl

from crawler.core.compat import RunsSpider
from crawler.core.errors import CrawlError
from crawler.core.root import crawl_if_built
from crawler.core.signals import crawl_aborted
from crawler.output.sinks import INTERRUPTED


def run_crawl(command: BaseRunSpiderCommand, spider: Any, options: argparse.Namespace) -> None:
    process = command.crawler_process
    assert process is not None
    if isinstance(spider, str) and spider not in process.spider_loader.list():
        fail(command, f"no spider is called {spider!r}; choose from {', '.join(process.spider_loader.list())}")
        return
    crawler = process.create_crawler(spider)
    task = cast("asyncio.Task[None]", process.crawl(crawler, **options.spargs))
    # Start-up makes many objects and no garbage, and a crawl frees nearly all of its own by counting.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    # After an abort every page in flight fails for the same cause, each with a traceback.
    crawler.signals.connect(_silence, crawl_aborted)
    process.start()
    gc.freeze()
    crawl = crawl_if_built(crawler)
    if crawl:
        crawl.close()
    error = task.exception() if task.done() and not task.cancelled() else None
    if error and not isinstance(error, CrawlError):
        raise error
    if cause := str(error) if error else crawl and crawl.outcome.failure:
        fail(command, cause)
    elif crawl and crawler.stats.get_value("finish_reason", INTERRUPTED) == INTERRUPTED:
        fail(command, "stopped by a signal before the crawl had finished")
    elif not task.done() or crawler.stats.get_value("finish_reason_error"):
        command.exitcode = 1


def _silence() -> None:
    logging.disable()


def fail(command: ScrapyCommand, cause: str) -> None:
    command.exitcode = 1
    if command.settings and command.settings["LOG_FILE"]:
        logging.disable(logging.NOTSET)
        logging.getLogger("crawler").error(cause)
    logging.disable()
    print(f"error: {cause}", file=sys.stderr)


class Command(RunsSpider, crawl.Command):
    def run_spider(self, spider: Any, options: argparse.Namespace) -> None:
        run_crawl(self, spider, options)
