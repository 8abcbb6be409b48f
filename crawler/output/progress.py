"""Shows how the crawl is going, live at a terminal and as log lines elsewhere, and closes with the summary."""

import json
import logging
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector
from scrapy.utils.asyncio import create_looping_call

from crawler.core.errors import CrawlError
from crawler.core.files import check_writable
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of
from crawler.core.signals import crawl_finished
from crawler.frontier.backend import Backend
from crawler.frontier.frontier import Frontier
from crawler.output.sinks import Sinks
from crawler.output.summary import Summary, change_lines, gap_lines, stop_notice

logger = logging.getLogger(__name__)

_LIVE_INTERVAL = 0.2
_RATE_SAMPLES = 25
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """In place of Scrapy's `LogStats`, which counts responses and knows neither the queue nor a terminal."""

    def __init__(
        self,
        settings: BaseSettings,
        stats: StatsCollector,
        backend: Backend,
        frontier: Frontier,
        sinks: Sinks,
        outcome: Outcome,
    ) -> None:
        self._stats = stats
        self._stats_file = settings["STATS_FILE"]
        if self._stats_file:
            with outcome.writing(self._stats_file):
                check_writable(Path(self._stats_file))
        self._store, self._is_durable = backend.store, backend.is_durable
        self._frontier = frontier
        self._files, self._summary = sinks.files, Summary(stats)
        sinks.add(self._summary, takes="records")
        self._outcome = outcome
        feeds_to_terminal = "stdout:" in settings.getdict("FEEDS") and sys.stdout.isatty()
        logs_to_terminal = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"] and sys.stderr.isatty()
        self._is_live = logs_to_terminal and not feeds_to_terminal
        self._interval = _LIVE_INTERVAL if self._is_live else settings.getfloat("LOGSTATS_INTERVAL")
        self._started = time.perf_counter()  # On Windows, `monotonic` may stand still for 16 ms.
        first_sample = self._started, self._store.tally().counted
        self._samples = deque([first_sample], maxlen=_RATE_SAMPLES if self._is_live else 2)
        self._ticks = create_looping_call(self._show)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        progress = cls(crawl.settings, crawl.stats, crawl.backend, crawl.frontier, crawl.sinks, crawl.outcome)
        crawler.signals.connect(progress._start, signals.engine_started)
        crawler.signals.connect(progress._finish, crawl_finished)
        return progress

    def _start(self) -> None:
        if self._is_live:
            for handler in logging.root.handlers:
                handler.addFilter(self._clear_live_line)
        if self._interval:
            self._ticks.start(self._interval, now=self._is_live)

    def _show(self) -> None:
        tally = self._store.tally()
        self._samples.append((now := time.perf_counter(), tally.counted))
        since, counted_then = self._samples[0]
        errors = self._stats.get_value("pages/errors", 0)
        rate = (tally.counted - counted_then) / (now - since)
        line = f"{tally.counted:,} pages  {rate:,.1f}/s  {tally.waiting:,} in the queue  {errors:,} errors"
        if self._is_live:
            print(f"{_CLEAR_LINE}{line}", end="", file=sys.stderr, flush=True)
        else:
            logger.info(line)

    def _clear_live_line(self, record: logging.LogRecord) -> bool:
        print(_CLEAR_LINE, end="", file=sys.stderr)
        return True

    def _finish(self, reason: str) -> None:
        if self._ticks.running:
            self._ticks.stop()
            if self._is_live:
                print(_CLEAR_LINE, end="", file=sys.stderr)
        for handler in logging.root.handlers:
            handler.removeFilter(self._clear_live_line)
        if self._outcome.seed_fetched and not self._outcome.aborted:
            self._summarise(reason)
        if path := self._stats_file:
            with suppress(CrawlError), self._outcome.writing(path):  # The outcome has the cause.
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_text(json.dumps(self._stats.get_stats(), indent=1, default=str))

    def _summarise(self, reason: str) -> None:
        stats = self._stats.get_stats()
        notice = stop_notice(reason, self._store.tally().waiting, stats, is_durable=self._is_durable)
        lines = [*change_lines(self._outcome.possible_changes), *([notice] if notice else [])]
        lines += gap_lines(self._outcome.gaps)
        lines += self._summary.lines(self._frontier.counted, time.perf_counter() - self._started)
        lines += (f"The earlier {path.name} is kept as {copy}" for path, copy in self._files.copies.items())
        for line in lines:
            if self._is_live:
                print(line, file=sys.stderr)
            else:
                logger.info("%s", line)
