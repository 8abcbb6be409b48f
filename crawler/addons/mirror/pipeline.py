"""Joins the mirror's folder to the crawl."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addons.mirror.folder import FAILURES, LED_NOWHERE, Folder, check_folder, is_mirror
from crawler.config.options import Options
from crawler.core.errors import CrawlError, FetchError
from crawler.core.reasons import Skip
from crawler.core.urls import resolve, route_of
from crawler.core.wording import counted
from crawler.extract.template import Role
from crawler.fetch.redirects import location_of, script_redirected
from crawler.frontier.assets import Content, FailedAsset, asset_failed, keepers
from crawler.frontier.entry import Kind
from crawler.frontier.intake import admission
from crawler.frontier.job import Job
from crawler.frontier.lease import lease_of
from crawler.items import Page
from crawler.run.outcome import Outcome
from crawler.services import service
from crawler.workers.pool import Pool

_FILE = "mirror_file"
_ASSET_REFUSALS = (
    *(Skip.ROBOTS, Skip.ROBOTS_UNAVAILABLE, Skip.PRIVATE_ADDRESS, Skip.HOST_DOWN),
    *(Skip.DENIED, Skip.LONG_URL, Skip.ACTION, Skip.LOGOUT, Skip.IGNORED),
)


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        settings["ITEM_PIPELINES"].set(MirrorPipeline, 50, "addon")


class MirrorPipeline:
    """Saves responses, not items, so that it serves any callback. To a record it only adds the file's path."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._options = service(crawler, Options)
        assert self._options.mirror is not None
        self._root = self._options.mirror
        self._outcome = service(crawler, Outcome)
        self._job = service(crawler, Job)
        self._moves: list[tuple[str, str]] = []
        self._check()
        service(crawler, keepers).append(self._keep)
        self._job.before_commit.append(self._commit)
        crawler.signals.connect(self._note_redirect, signals.response_downloaded)
        crawler.signals.connect(self._note_move, script_redirected)
        crawler.signals.connect(self._note_failure, asset_failed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            item.file = item.response.meta.get(_FILE) if item.response else None
        return item

    async def close_spider(self) -> None:
        if self._outcome.seed_fetched and not self._outcome.aborted:
            with suppress(CrawlError), self._writing():  # The outcome has the cause.
                self._commit()
                await self._folder.relink()
                self._report()
                self._commit()

    @cached_property
    def _folder(self) -> Folder:
        """Made on first use, so that a crawl that cannot start leaves no trace."""
        refusal = service(self._crawler, admission).refusal
        folder = Folder(self._root, service(self._crawler, Pool), lambda url: not refusal(url))
        self._crawler.signals.connect(folder.manifest.close, signals.engine_stopped)
        return folder

    def _check(self) -> None:
        is_resumed = self._outcome.seed_fetched
        if is_resumed and not is_mirror(self._root):
            raise CrawlError(
                f"{self._root} is not the mirror that the job in {self._job.folder} began: "
                "put the folder back, or remove the job folder to start again"
            )
        with self._writing():
            check_folder(self._root, [path for path in (self._job.folder, self._options.articles) if path])
            if is_mirror(self._root):
                manifest = self._folder.manifest  # Opening it checks its format, and that no other crawl has it.
                if not is_resumed:
                    manifest.forget_failures()

    async def _keep(self, response: Response, content: Content | None) -> None:
        if not self._outcome.seed_fetched and not content:
            return
        with self._writing():
            self._store_moves()
            if content:
                response.meta[_FILE] = await self._folder.save(response.url, content)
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

    def _commit(self) -> None:
        with self._writing():
            self._store_moves()
            self._folder.manifest.commit()

    def _report(self) -> None:
        refused = (
            FailedAsset(entry.url, entry.referrer, None, reason.meaning)
            for reason in _ASSET_REFUSALS
            for entry in self._job.store.skipped(reason)
            if entry.kind is Kind.ASSET and entry.rule != Role.GUESS
        )
        failures = self._folder.list_failures(refused)
        line = f"Mirror: {counted(self._folder.manifest.count_files(), 'file')} in {self._root}"
        if start := next(filter(None, (self._folder.file_of(seed.url) for seed in self._options.seeds)), None):
            line += f"; open {self._root / start}"
        self._crawler.stats.set_value("advice/mirror", line)
        if failures:
            line = f"  {counted(failures, 'asset')} failed or turned away: see {self._root / FAILURES}"
            self._crawler.stats.set_value("advice/mirror failures", line)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._outcome.writing(self._root):
            try:
                yield
            except (sqlite3.Error, FetchError) as error:
                raise OSError(str(error)) from error
