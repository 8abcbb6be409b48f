"""The root object of a crawl. It builds every part, in order, and sees the crawl from its start to its end."""

import asyncio
import weakref
from collections.abc import Awaitable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, Self, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.utils.asyncio import is_asyncio_available

from crawler.config.components import has_own_pipelines, reads_requests
from crawler.config.seeds import Seed
from crawler.core.backlog import Backlog
from crawler.core.compat import has_listeners
from crawler.core.engine import Engine
from crawler.core.errors import CrawlError
from crawler.core.notes import Facts
from crawler.core.outcome import Outcome
from crawler.core.reasons import TRAP_REASONS, Skip
from crawler.core.root import attach
from crawler.core.signals import crawl_finished
from crawler.core.tasks import Tasks
from crawler.duplicates.held_records import HeldRecords
from crawler.duplicates.originals import Originals
from crawler.fetch.login import Login
from crawler.fetch.outages.canaries import Canaries
from crawler.fetch.outages.holding import Outages
from crawler.fetch.outages.recovery import Recovery
from crawler.fetch.parsing import PageParser
from crawler.fetch.stored_pages import StoredPages
from crawler.frontier.entry import Order
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import HostQueue
from crawler.frontier.intake import Intake
from crawler.frontier.learning import Learning
from crawler.frontier.lease import Ending
from crawler.frontier.probation import Probation
from crawler.frontier.redirects import Redirects
from crawler.frontier.requests import Referrers
from crawler.frontier.robots_cache import RobotsCache
from crawler.frontier.seen import SeenSet
from crawler.frontier.turned_away import STOCK_STATS, closed_shapes, refused_shapes
from crawler.output.articles import articles_sink
from crawler.output.deliveries import Deliveries
from crawler.output.sinks import Sinks
from crawler.output.summary import refused_lines, sampled_line
from crawler.policy.admission import Admission
from crawler.run.backends import open_backend, order_of
from crawler.run.checkpoints import Checkpoints
from crawler.run.phases import Phase, Phases
from crawler.run.rules import admission_for, robots_agent
from crawler.run.step import Steps
from crawler.workers.sharing import open_pool

if TYPE_CHECKING:
    from crawler.spiders.site import SiteSpider


class Crawl:
    """Scrapy builds it as the first extension. Nothing is started on the event loop until the spider opens."""

    def __init__(self, crawler: Crawler) -> None:
        if not is_asyncio_available():
            raise CrawlError("the crawler runs on asyncio: use Scrapy's default TWISTED_REACTOR")
        self.settings, self.signals, self.stats = crawler.settings, crawler.signals, crawler.stats
        self.spider = cast("SiteSpider", crawler.spider)
        self.options = self.spider.options
        self.engine = Engine(crawler)
        self.outcome = Outcome(self.engine)
        self.resources = ExitStack()
        # A finalizer, because no signal comes if a later component refuses to start.
        self.close = weakref.finalize(self, self.resources.close)
        self.has_python_reader = False  # Whether the records go to a loop over `crawler.api.crawl`.
        self._background: list[asyncio.Task[None]] = []
        attach(crawler, self)
        self._build_input()
        self._build_output()
        self._connect()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _build_input(self) -> None:
        """The way from a URL to its parsed response."""
        settings, options, engine, outcome = self.settings, self.options, self.engine, self.outcome
        self.resources.callback(engine.close)
        # First, so that a worker starts while Scrapy is still importing its components.
        self.pool = self.resources.enter_context(open_pool(options.workers, settings.getfloat("PARSE_TIMEOUT")))
        self.tasks = Tasks(engine, outcome)
        self.backlog = Backlog(settings.getint("RESPONSE_MAX_ACTIVE_SIZE"))
        self.page_limit = settings.getint("CLOSESPIDER_PAGECOUNT")
        self.agent = robots_agent(settings)
        self.admission: Admission = admission_for(options, settings, getattr(self.spider, "allowed_domains", None))
        self.credentials = self.admission.credentials

        self.referrers = Referrers(settings)
        self.seen = SeenSet(self.stats)
        self.backend = open_backend(self.spider, options, settings, self.credentials, self.seen, engine, outcome)
        self.resources.callback(self.backend.close)
        outcome.seed_fetched = self.backend.has_begun
        store, notes, order = self.backend.store, self.backend.notes, order_of(options, settings)
        if options.has_credentials:  # From here on the seeds are stored, and may repeat a token.
            seeds = tuple(Seed(self.credentials.redactor.hide_text(seed.url), seed.login) for seed in options.seeds)
            self.options = replace(options, seeds=seeds)
        self._seed_failure = Facts(notes, "seed failure")

        self.hosts = HostQueue(settings, self.backend.turns, engine, outcome)
        self.robots = RobotsCache()
        keeps_leads = order in {Order.DEPTH, Order.BEST} and self.admission.depth_limit is not None
        # Pages with one article may still differ for a mirror, an archive, a link check or a user's own callback.
        self.learning = Learning(notes, samples_variants=not (options.keeps_files or self.spider.needs_bodies))
        self.intake = Intake(
            store, notes, self.admission, self.learning, self.hosts, self.seen, keeps_leads=keeps_leads
        )
        self.redirects = Redirects(store, notes, self.intake, self.admission, settings.getint("REDIRECT_MAX_TIMES"))
        self.probation = Probation(notes, self.admission, outcome)
        self.frontier = Frontier(
            store, order, self.intake, self.admission, self.learning, self.probation, self.hosts, self.tasks
        )

        self.canaries = Canaries(options.seeds, notes, self.hosts, self.admission, self.robots, engine)
        self.recovery = Recovery(self.canaries, self.hosts, self.credentials, outcome)
        self.outages = Outages(
            self.canaries, self.recovery, self.frontier, self.intake, self.hosts, outcome, self.stats
        )
        account = options.login
        self.login = Login(account, options, self.credentials, self.hosts, engine, self.pool) if account else None
        self.stored_pages = StoredPages()
        self.parser = PageParser(self.pool, options, self.credentials, self.agent)

    def _build_output(self) -> None:
        """The way from a parsed response to the sinks."""
        options, backend, engine, outcome = self.options, self.backend, self.engine, self.outcome
        self.sinks = self.resources.enter_context(closing(Sinks(backend, outcome)))
        if options.articles:
            articles = articles_sink(options.articles, options, self.sinks, self.signals, outcome)
            self.sinks.add(articles, takes="articles")
        self.deliveries = Deliveries(self.sinks, outcome, is_durable=backend.is_durable)
        self.steps = Steps(
            self.frontier,
            self.intake,
            self.sinks,
            self.deliveries,
            engine,
            outcome,
            self.referrers,
            # Our own callbacks yield one item, which needs no task.
            items_at_once=self.settings.getint("CONCURRENT_ITEMS") if self.spider.is_subclass else 1,
            has_login=options.has_credentials,
        )

        keeps_bodies = has_own_pipelines(self.settings)
        self.held = HeldRecords(
            backend.notes, backend.custody, self.deliveries, engine, outcome, keeps_bodies=keeps_bodies
        )
        self.originals = Originals(backend.notes, self.held, backend.store, self.intake, self.seen, self.tasks)
        self.checkpoints = Checkpoints(backend, self.sinks, self.held, outcome)
        self.phases = Phases(self.tasks, engine)
        self.phases.add(Phase.HELD_RECORDS, self.held.send_all)

    def _connect(self) -> None:
        connect = self.signals.connect
        connect(self._start, signals.engine_started)
        connect(self.deliveries.note_item_error, signals.item_error)
        self.frontier.on_ending.append(self._note_ending)
        connect(self._go_on_or_close, signals.spider_idle)
        connect(self._finish, signals.spider_closed)
        connect(self._release, signals.engine_stopped)

    def _needs_articles(self) -> bool:
        options, settings = self.options, self.settings
        if options.index or options.articles or options.about or options.select or options.drop or options.fields:
            return True
        if has_own_pipelines(settings) or reads_requests(settings):
            return True
        has_listener = self.has_python_reader or has_listeners(self.signals, signals.item_scraped)
        # A job may be resumed with a feed, which gets the records that waited.
        has_reader = settings["FEEDS"] or has_listener or self.backend.is_durable
        return self.spider.yields_records and bool(has_reader or self.spider.is_subclass or not options.keeps_files)

    async def _start(self) -> None:
        if not self._needs_articles():  # By now every listener is connected.
            self.parser.do_without_articles()
            self.originals.is_needed = False
        await self._unattended(self.frontier.open(is_resumed=self.backend.has_begun))
        work = self.checkpoints.keep_taking(), self.backend.keep_in_touch(self.hosts)
        self._background = [asyncio.create_task(self._unattended(each)) for each in work]

    def _note_ending(self, ending: Ending) -> None:
        self.backlog.remove(ending.lease)
        self.steps.note_ending(ending)
        self.originals.note_ending(ending)
        self.checkpoints.note_change()
        if self.outcome.seed_failure and not self.outcome.seed_fetched:  # Other workers need the cause too.
            self._seed_failure.put("", self.outcome.seed_failure)

    def _go_on_or_close(self) -> None:
        """The crawl is idle. If it closes, Scrapy's `finish_reason` has its usual meaning."""
        if self.phases.advance():
            raise DontCloseSpider
        if self.outcome.failure or not (self.outcome.seed_fetched or self.backend.has_begun):
            raise CloseSpider("failed", error=True)
        if 0 < self.page_limit <= self.backend.store.tally().counted:
            raise CloseSpider("closespider_pagecount")

    async def _finish(self, reason: str) -> None:
        self.recovery.stop()
        await self._unattended(self.tasks.join())
        await self._unattended(self._commit_and_count())
        for task in self._background:
            task.cancel()
        await self._unattended(self.sinks.finish(reason))
        await self._unattended(self.phases.finish(reason))
        if line := await self.backend.finish():
            self.stats.set_value("advice/backend", line)
        if not self.outcome.seed_fetched:
            self.outcome.fail(f"no seed could be fetched: {self.outcome.seed_failure or 'stopped too soon'}")
        await self.signals.send_catch_log_async(crawl_finished, reason=reason)

    async def _commit_and_count(self) -> None:
        """Take the last checkpoint, and put what was turned away into the stats and the summary."""
        if not self.outcome.aborted:
            await self.checkpoints.take(is_last=True)
            self.outcome.explain_no_seed(await self._seed_failure.get())
            store = self.backend.store
            skipped = await store.skip_counts()
            if Skip.DETOUR in skipped:
                self.outages.note_detours_left(skipped[Skip.DETOUR])
            for skip, count in skipped.items():
                self.stats.set_value(f"skipped/{skip}", count)
                if skip in STOCK_STATS:
                    self.stats.set_value(STOCK_STATS[skip], count)
            if not TRAP_REASONS.isdisjoint(skipped):
                for shape in await closed_shapes(store, self.learning, *TRAP_REASONS - {Skip.VARIANT}):
                    self.outcome.note_gap("cut as a trap", shape)
            if Skip.VARIANT in skipped:
                sampled = await closed_shapes(store, self.learning, Skip.VARIANT)
                self.stats.set_value("advice/variants", sampled_line(sampled))
            for skip in (Skip.CONTROL, Skip.ACTION) if self.credentials.has_login else ():
                if shapes := await refused_shapes(store, self.admission, skip):
                    self.stats.set_value(f"advice/{skip}", refused_lines(skip, shapes))

    def _release(self) -> None:
        self.close()

    async def _unattended(self, work: Awaitable[None]) -> None:
        with self.outcome.unattended():
            await work
