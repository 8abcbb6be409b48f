"""Runs a spider, and sets the exit status by how the crawl went."""

import argparse
import errno
import gc
import logging
import os
from typing import Any

from scrapy import signals
from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import AsyncCrawlerProcess

from crawler.console.exits import close_standard_output, fail
from crawler.core.errors import CrawlError
from crawler.core.root import crawl_if_built
from crawler.core.signals import crawl_aborted
from crawler.core.tasks import stop_listing_generators

_ENDED_BY_SIGPIPE = 141  # The status that a shell gives such a program.


def run_crawl(
    command: BaseRunSpiderCommand, spider: Any, options: argparse.Namespace, *, caveat: str | None = None
) -> None:
    """The `caveat` is logged once the arguments have proved good."""
    from crawler.output.sinks import INTERRUPTED  # It loads much of the engine.

    process = command.crawler_process
    if not isinstance(process, AsyncCrawlerProcess):
        fail(command, "the commands run on asyncio: leave out TWISTED_REACTOR and FORCE_CRAWLER_PROCESS")
        return
    crawler = process.create_crawler(spider)
    task = process.crawl(crawler, **options.spargs)
    reasons = [INTERRUPTED]  # The stat `finish_reason` is missing where the user has turned stats off.
    crawler.signals.connect(lambda reason: reasons.append(reason), signals.spider_closed, weak=False)
    crawler.signals.connect(_tune_process, signals.spider_opened)
    # After an abort every page in flight fails for the same cause, each with a traceback.
    crawler.signals.connect(_silence, crawl_aborted)
    if caveat:
        crawler.signals.connect(lambda: logging.getLogger("crawler").warning(caveat), signals.spider_opened, weak=False)
    process.start()
    crawl = crawl_if_built(crawler)
    if crawl:
        crawl.close()
    error = task.exception() if task.done() and not task.cancelled() else None
    if error and not isinstance(error, CrawlError):
        raise error
    if cause := str(error) if error else crawl and crawl.outcome.failure:
        if cause.endswith(os.strerror(errno.EPIPE)):  # As with `| head`.
            close_standard_output()
            command.exitcode = _ENDED_BY_SIGPIPE
        else:
            fail(command, cause)
    elif crawl and reasons[-1] == INTERRUPTED:
        fail(command, "stopped by a signal before the crawl had finished")
    elif not task.done() or crawler.stats.get_value("finish_reason_error"):
        command.exitcode = 1


def _tune_process() -> None:
    """These change the whole process, so a crawl inside a user's program must not make them."""
    gc.freeze()
    stop_listing_generators()


def _silence() -> None:
    logging.disable()
