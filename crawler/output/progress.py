"""Shows how the crawl is going, live at a terminal and as log lines elsewhere, and closes with the summary."""

import asyncio
import json
import logging
import sys
import time
from collections import deque
from pathlib import Path
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from crawler.frontier.job import Job
from crawler.frontier.leases import Leases
from crawler.output.summary import summary
from crawler.pipelines.pages import PagesPipeline
from crawler.run.outcome import Outcome
from crawler.services import service

logger = logging.getLogger(__name__)

_LIVE_INTERVAL = 0.2
_RATE_SAMPLES = 25
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._store = service(crawler, Job).store
        self._outcome = service(crawler, Outcome)
        feeds_to_terminal = "stdout:" in settings.getdict("FEEDS") and sys.stdout.isatty()
        logs_to_terminal = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"] and sys.stderr.isatty()
        self._is_live = logs_to_terminal and not feeds_to_terminal
        self._interval = _LIVE_INTERVAL if self._is_live else settings.getfloat("LOGSTATS_INTERVAL")
        self._started = time.monotonic()
        first_sample = self._started, self._store.tally().counted
        self._samples = deque([first_sample], maxlen=_RATE_SAMPLES if self._is_live else 2)
        self._timer: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._start, signals.engine_started)
        crawler.signals.connect(self._conclude, signals.spider_idle)
        crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _start(self) -> None:
        if self._is_live:
            for handler in logging.root.handlers:
                handler.addFilter(self._make_room)
            self._show()
        elif self._interval:
            self._timer = asyncio.get_running_loop().call_later(self._interval, self._show)

    def _show(self) -> None:
        tally = self._store.tally()
        self._samples.append((now := time.monotonic(), tally.counted))
        since, counted_then = self._samples[0]
        errors = self._crawler.stats.get_value("pages/errors", 0)
        rate = (tally.counted - counted_then) / (now - since)
        line = f"{tally.counted:,} pages  {rate:,.1f}/s  {tally.waiting:,} in the queue  {errors:,} errors"
        if self._is_live:
            print(f"{_CLEAR_LINE}{line}", end="", file=sys.stderr, flush=True)
        else:
            logger.info(line)
        self._timer = asyncio.get_running_loop().call_later(self._interval, self._show)

    def _make_room(self, record: logging.LogRecord) -> bool:
        if self._timer:
            print(_CLEAR_LINE, end="", file=sys.stderr)
        return True

    def _conclude(self) -> None:
        """Give Scrapy's `finish_reason` its usual meaning."""
        if self._outcome.failure or not self._outcome.seed_fetched:
            raise CloseSpider("failed", error=True)
        if 0 < self._crawler.settings.getint("CLOSESPIDER_PAGECOUNT") <= self._store.tally().counted:
            raise CloseSpider("closespider_pagecount")

    def _finish(self, reason: str) -> None:
        if self._timer:
            self._timer.cancel()
            if self._is_live:
                print(_CLEAR_LINE, end="", file=sys.stderr)
        self._timer = None
        if not self._outcome.seed_fetched:
            self._outcome.fail(f"no seed could be fetched: {self._outcome.seed_failure or 'stopped too soon'}")
        elif not self._outcome.aborted:
            self._summarise(reason)
        if path := self._crawler.settings["STATS_FILE"]:
            with self._outcome.writing(path):
                Path(path).write_text(json.dumps(self._crawler.stats.get_stats(), indent=1, default=str))

    def _summarise(self, reason: str) -> None:
        pipeline = self._crawler.get_item_pipeline(PagesPipeline)
        leases = service(self._crawler, Leases)
        lines = list(
            summary(
                self._crawler.stats.get_stats(),
                leases.counted,
                time.monotonic() - self._started,
                pipeline.failures if pipeline else [],
                leases.trap_patterns,
            )
        )
        if reason == "shutdown":
            advice = (
                "Run the same command to go on."
                if service(self._crawler, Job).is_durable
                else "With -s JOBDIR=… it could go on."
            )
            lines.append(f"Stopped with {self._store.tally().waiting:,} URLs waiting. {advice}")
        for line in lines:
            if self._is_live:
                print(line, file=sys.stderr)
            else:
                logger.info("%s", line)
