"""Joins the mirror's folder to the crawl."""

import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector

from crawler.addons.mirror.folder import FAILURES, LED_NOWHERE, Folder, check_folder, is_mirror
from crawler.config.options import Options
from crawler.core.errors import CrawlError, FetchError
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.signals import asset_failed, script_redirected
from crawler.core.urls import resolve, route_of
from crawler.core.wording import counted
from crawler.extract.template import Content, FailedAsset, Role
from crawler.fetch.redirects import location_of
from crawler.frontier.backend import Backend
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.entry import Kind
from crawler.output.sinks import Sink
from crawler.policy.admission import Admission
from crawler.workers.pool import Pool

_ASSET_REFUSALS = (
    *(Skip.ROBOTS, Skip.ROBOTS_UNAVAILABLE, Skip.PRIVATE_ADDRESS, Skip.HOST_DOWN),
    *(Skip.DENIED, Skip.LONG_URL, Skip.ACTION, Skip.LOGOUT, Skip.IGNORED),
)


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["SPIDER_MIDDLEWARES"].set(Mirror, 20, "addon")


class Mirror(Sink[None]):
    """Saves each response before its callback, so that it serves any. A saved file may be ahead of the job."""

    def __init__(
        self,
        options: Options,
        backend: Backend,
        admission: Admission,
        pool: Pool,
        stats: StatsCollector,
        outcome: Outcome,
    ) -> None:
        assert options.mirror is not None
        self._options = options
        self._root = options.mirror
        self._backend = backend
        self._admission = admission
        self._pool = pool
        self._stats = stats
        self._outcome = outcome
        self._moves: list[tuple[str, str]] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        mirror = cls(crawl.options, crawl.backend, crawl.admission, crawl.pool, crawl.stats, crawl.outcome)
        crawl.resources.enter_context(closing(mirror))
        crawl.sinks.add(mirror)
        mirror.check(Path(crawler.settings["JOBDIR"]) if crawler.settings["JOBDIR"] else None)
        crawler.signals.connect(mirror._note_redirect, signals.response_downloaded)
        crawler.signals.connect(mirror._note_move, script_redirected)
        crawler.signals.connect(mirror._note_failure, asset_failed)
        return mirror

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if response and lease_of(response):
            await self._keep(response, context_of(response).content)
        async for item_or_request in result:
            yield item_or_request

    def check(self, job_folder: Path | None) -> None:
        with self._writing():
            check_folder(self._root, [path for path in (job_folder, self._options.articles) if path])
            if is_mirror(self._root):
                manifest = self._folder.manifest  # Opening it checks its format, and that no other crawl has it.
                if not self._backend.has_begun:
                    manifest.forget_failures()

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
                await self._folder.relink()
                await self._report()
                self._folder.manifest.commit()

    def close(self) -> None:
        if "_folder" in vars(self):
            self._folder.manifest.close()

    @cached_property
    def _folder(self) -> Folder:
        """Made on first use, so that a crawl that cannot start leaves no trace."""
        return Folder(self._root, self._pool, lambda url: not self._admission.refusal(url))

    async def _keep(self, response: Response, content: Content | None) -> None:
        if not self._outcome.seed_fetched and not content:
            return
        with self._writing():
            self._store_moves()
            if content:
                context_of(response).file = await self._folder.save(response.url, content)
            else:
                for url in (*response.meta.get("redirect_urls", ()), response.url):
                    self._folder.missed(url)

    def _note_redirect(self, response: Response, request: Request) -> None:
        location = location_of(response) if request.method == "GET" else None
        if location and (lease := lease_of(request)) and (target := resolve(location, request.url)):
            self._note_move(request, target if "#" in target else target + route_of(request.url))
            entry = lease.entry
            if entry.kind is Kind.ASSET and entry.rule not in {Role.FRAME, Role.OBJECT, Role.GUESS}:
                self._note_failure(FailedAsset(entry.url, entry.referrer, response.status, LED_NOWHERE))

    def _note_move(self, request: Request, target: str) -> None:
        """Kept until the next save, since a seed may redirect before there is a folder."""
        self._moves.append((request.url, target))

    def _note_failure(self, asset: FailedAsset) -> None:
        with self._writing():
            self._folder.manifest.failed(asset)

    def _store_moves(self) -> None:
        for move in self._moves:
            self._folder.moved(*move)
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
