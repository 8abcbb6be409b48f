"""Joins the mirror's folder to the crawl."""

import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spiders import Rule
from scrapy.statscollectors import StatsCollector

from crawler.addons.mirror.folder import FAILURES, LED_NOWHERE, Folder, check_folder, is_mirror
from crawler.addons.mirror.names import is_page
from crawler.addons.mirror.overwrites import PendingOverwrites
from crawler.addons.mirror.updates import NOT_MODIFIED, Updates, new_origin
from crawler.config.options import Options
from crawler.core.errors import CrawlError, FetchError
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.root import Hook, crawl_of
from crawler.core.signals import asset_failed, script_redirected
from crawler.core.urls import identity, resolve, route_of
from crawler.core.wording import counted
from crawler.duplicates.replacements import Replacements
from crawler.extract.parsed import Parsed
from crawler.extract.template import Content, FailedAsset, Role
from crawler.fetch.redirects import location_of
from crawler.frontier.backend import Backend
from crawler.frontier.context import context_of, follow, lease_of
from crawler.frontier.entry import Kind
from crawler.frontier.lease import Lease
from crawler.output.sinks import Sink
from crawler.policy.admission import Admission
from crawler.policy.health import MANY_ALIKE
from crawler.rules import is_plain, rule_for
from crawler.workers.pool import Pool

_KEPT = "redirects for now, so the earlier copy is kept"
_ASSET_REFUSALS = (
    *(Skip.ROBOTS, Skip.ROBOTS_UNAVAILABLE, Skip.PRIVATE_ADDRESS, Skip.HOST_DOWN),
    *(Skip.DENIED, Skip.LONG_URL, Skip.ACTION, Skip.LOGOUT, Skip.IGNORED),
)


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["SPIDER_MIDDLEWARES"].set(MirrorMiddleware, 20, "addon")
        settings["EXTENSIONS"].set(Mirror, 110, "addon")
        # It sees a response after the retries, and before a redirect is followed.
        settings["DOWNLOADER_MIDDLEWARES"].set(MirrorMiddleware, 603, "addon")


class Mirror(Sink[None]):
    """Saves each response before its callback runs, whichever that is. So a file may be saved before a checkpoint."""

    def __init__(
        self,
        options: Options,
        rules: Sequence[Rule],
        backend: Backend,
        admission: Admission,
        pool: Pool,
        stats: StatsCollector,
        outcome: Outcome,
    ) -> None:
        assert options.mirror is not None
        self._options = options
        self._rules = rules
        self._root = options.mirror
        self._backend = backend
        self._admission = admission
        self._pool = pool
        self._stats = stats
        self._outcome = outcome
        self._moves: list[tuple[str, str, bool]] = []  # From where, to where, and whether for good.
        self._updates = Updates()
        self._has_earlier_files = False
        self._sends_conditions = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        parts = crawl.backend, crawl.admission, crawl.pool, crawl.stats, crawl.outcome
        mirror = cls(crawl.options, crawl.spider.rules, *parts)
        crawl.resources.enter_context(closing(mirror))
        crawl.sinks.add(mirror)
        mirror.check(Path(crawler.settings["JOBDIR"]) if crawler.settings["JOBDIR"] else None)
        crawl.stored_pages.add(mirror.stored_page)
        crawl.parser.may_replace_files = mirror._has_earlier_files
        crawler.signals.connect(mirror._note_move, script_redirected)
        crawler.signals.connect(mirror._note_failure, asset_failed)
        return mirror

    def ask_for_changes(self, request: Request) -> None:
        if self._sends_conditions:
            with self._writing():
                url = identity(request.url)
                origin, file = self._folder.manifest.origin(url), self._folder.own_file(url)
                is_usable = origin and origin.is_logged_in == self._options.has_credentials
                self._updates.ask(request, (origin, file) if origin and file and is_usable else None)

    def complete(self, request: Request, response: Response) -> Request | Response:
        if response.status != 304:
            self._note_redirect(response, request)
            return response
        with self._writing():
            return self._updates.complete(request, response)

    async def stored_page(self, url: str, content_hash: str | None) -> Parsed | None:
        with self._writing():
            return await self._overwrites.stored_page(identity(url), content_hash) if self._has_earlier_files else None

    async def keep(self, response: Response, lease: Lease) -> None:
        context = context_of(response)
        if not self._outcome.seed_fetched and not context.content:
            return
        with self._writing():
            self._store_moves()
            if context.content:
                context.file = await self._save(response, context.content, lease)
            else:
                for url in (*response.meta.get("redirect_urls", ()), response.url):
                    self._folder.missed(url)

    def check(self, job_folder: Path | None) -> None:
        with self._writing():
            check_folder(self._root, [path for path in (job_folder, self._options.articles) if path])
            if is_mirror(self._root):
                manifest = self._folder.manifest  # Opening it checks its format, and that no other crawl has it.
                if not self._backend.has_begun:
                    manifest.forget_failures()
                    manifest.forget_pending()
                self._has_earlier_files = True
                self._sends_conditions = not self._options.warc  # An archive needs what the server sends.

    def recover(self) -> None:
        if not is_mirror(self._root):
            raise CrawlError(
                f"{self._root} is not the mirror that {self._backend.name} began: "
                "put the folder back, or remove the job folder to start again"
            )

    def commit(self, *, durably: bool) -> None:
        with self._writing():
            self._store_moves()
            self._folder.manifest.commit()

    async def finish(self, reason: str) -> None:
        if not self._outcome.aborted:
            with self._writing():
                self._store_moves()
                await self._overwrites.settle()
                await self._folder.relink()
                await self._report()
                self._folder.manifest.commit()

    def close(self) -> None:
        if "_folder" in vars(self):
            self._folder.manifest.close()

    @cached_property
    def _folder(self) -> Folder:
        """Made on first use, so that a crawl that cannot start leaves no trace."""
        return Folder(self._root, self._pool, self._admission)

    @cached_property
    def _overwrites(self) -> PendingOverwrites:
        return PendingOverwrites(self._folder, Replacements(self._backend.notes, "mirror"), self._pool, self._outcome)

    async def _save(self, response: Response, content: Content, lease: Lease) -> str | None:
        url, is_unchanged = identity(response.url), NOT_MODIFIED in response.flags
        is_rewritten = bool(content.template) or content.body != response.body
        earlier = self._folder.manifest.origin(url) if is_unchanged else None
        origin = new_origin(response, earlier, is_rewritten=is_rewritten, is_logged_in=self._options.has_credentials)
        if is_unchanged or not await self._overwrites.holds_back(url, content, origin, context_of(response).parsed):
            return await self._folder.save(url, content, origin, is_unchanged=is_unchanged)
        file = self._folder.manifest.file(url)
        if file and lease.entry.is_seed:
            self._follow_stored_links(response, file)
        return file

    def _follow_stored_links(self, response: Response, file: str) -> None:
        """The seed may be an outage notice with no links. The saved copy's links give other pages to compare."""
        manifest = self._folder.manifest
        pages = (url for url in manifest.links_of(file) if is_page(manifest.file(identity(url)) or ""))
        for url in islice(pages, 2 * MANY_ALIKE):
            if (rule := rule_for(self._rules, url)) is not None and is_plain(self._rules[rule]):
                follow(response, rule, [url])

    def _note_redirect(self, response: Response, request: Request) -> None:
        location = location_of(response) if request.method == "GET" else None
        if location and (lease := lease_of(request)) and (target := resolve(location, request.url)):
            target = target if "#" in target else target + route_of(request.url)
            is_permanent = response.status in {301, 308}
            self._note_move(request, target, is_permanent=is_permanent)
            entry = lease.entry
            if entry.kind is Kind.ASSET and entry.rule not in {Role.FRAME, Role.OBJECT, Role.GUESS}:
                with self._writing():
                    cause = _KEPT if not is_permanent and self._folder.own_file(entry.url) else LED_NOWHERE
                self._note_failure(FailedAsset(entry.url, entry.referrer, response.status, cause))

    def _note_move(self, request: Request, target: str, *, is_permanent: bool = False) -> None:
        """A redirect is kept until the next save, since a seed may redirect before there is a folder."""
        self._moves.append((identity(request.url), target, is_permanent))

    def _note_failure(self, asset: FailedAsset) -> None:
        with self._writing():
            self._folder.manifest.failed(asset)

    def _store_moves(self) -> None:
        for url, target, is_permanent in self._moves:
            (self._folder.moved if is_permanent else self._overwrites.move_for_now)(url, target)
        self._moves.clear()

    async def _report(self) -> None:
        refused = [
            FailedAsset(entry.url, entry.referrer, None, entry.skip.meaning)
            async for entries in self._backend.store.unfetched(*_ASSET_REFUSALS)
            for entry in entries
            if entry.skip and entry.kind is Kind.ASSET and entry.rule != Role.GUESS
        ]
        failures = self._folder.list_failures(refused)
        line = f"Mirror: {counted(self._folder.manifest.count_files(), 'file')} in {self._root}"
        if start := next(filter(None, (self._folder.file_of(seed.url) for seed in self._options.seeds)), None):
            line += f"; open {self._root / start}"
        self._stats.set_value("advice/mirror", line)
        if failures:
            line = f"  {counted(failures, 'asset')} failed or turned away: see {self._root / FAILURES}"
            self._stats.set_value("advice/mirror failures", line)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._outcome.writing(self._root):
            try:
                yield
            except (sqlite3.Error, FetchError) as error:
                raise OSError(str(error)) from error


class MirrorMiddleware(Hook[Mirror]):
    """Both a downloader and a spider middleware."""

    extension_class = Mirror

    def process_request(self, request: Request) -> None:
        self.extension.ask_for_changes(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return self.extension.complete(request, response)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and (lease := lease_of(response)):
            await self.extension.keep(response, lease)
        async for item_or_request in result:
            yield item_or_request
