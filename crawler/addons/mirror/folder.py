"""The mirror's folder: saves files, and keeps their links true.

A file is written once, with links to where their targets are or will probably be. When the crawl ends, only the
files in which a guess was wrong are linked again.
"""

import asyncio
import shutil
from collections import deque
from collections.abc import Callable, Collection, Iterable
from itertools import chain
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from crawler.addons.mirror.linking import Links, Place, unpack_urls
from crawler.addons.mirror.manifest import Manifest
from crawler.addons.mirror.names import file_for, is_page, likely_file
from crawler.addons.mirror.updates import Origin
from crawler.core.errors import CrawlError
from crawler.core.files import check_writable
from crawler.core.urls import identity
from crawler.extract.template import NOT_THE_FILE, Content, FailedAsset, Role, Template
from crawler.output.exporters import json_line
from crawler.policy.admission import Admission
from crawler.workers.pool import Pool

FAILURES = "failed.jsonl"
# Every asset that redirects is noted with this cause, and is left off the list if its target was saved after all.
LED_NOWHERE = "redirects to nothing that could be saved"
_MANIFEST, _STAGING = ".mirror/manifest.db", ".mirror/partial"
_CACHED_URLS = 50_000
_RELINKED_AT_ONCE = 32


def is_mirror(root: Path) -> bool:
    return (root / _MANIFEST).exists()


def check_folder(root: Path, own_outputs: Collection[Path]) -> None:
    """A new mirror adds folders and `FAILURES`, and so must find neither. Raises CrawlError or OSError."""
    check_writable(root, folder=True)
    if root.exists() and not is_mirror(root):
        for entry in root.iterdir():
            is_in_the_way = entry.name == FAILURES or (entry.is_dir() and not entry.name.startswith("."))
            if is_in_the_way and not any(own.resolve().is_relative_to(entry.resolve()) for own in own_outputs):
                raise CrawlError(
                    f"{root} holds {entry.name} and is not a mirror made by this crawler: name a new folder"
                )


class _Targets(dict[str, str]):
    """A bounded cache. It is a dict so that a hit runs no Python code."""

    def __init__(self, find: Callable[[str], str]) -> None:
        self._find = find

    def __missing__(self, url: str) -> str:
        if len(self) >= _CACHED_URLS:
            self.clear()
        target = self[url] = self._find(identity(url))
        return target


class Folder:
    """Its methods raise OSError and sqlite3.Error, and FetchError if a worker fails."""

    def __init__(self, root: Path, pool: Pool, admission: Admission) -> None:
        self._root, self._staging = str(root), root / _STAGING
        self._pool = pool
        self._admission = admission
        (root / _MANIFEST).parent.mkdir(parents=True, exist_ok=True)
        self.manifest = Manifest(root / _MANIFEST)
        self.manifest.claim(FAILURES, FAILURES)
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(exist_ok=True)
        self._guesses = _Targets(self._likely_target)

    async def save(self, url: str, content: Content, origin: Origin, *, is_unchanged: bool = False) -> str:
        """Returns the file's path in the folder."""
        url = identity(url)
        file = file_for(url, content.media_type, self.manifest.claim)
        self._guesses[url] = file
        if content.template:
            targets = self._guess(content.template)
            links = await self._in_worker("write_linked", file, content.template, targets)
            assert links is not None
            self.manifest.linked(file, _hash(targets), links)
        elif not (is_unchanged and origin.body is None and file == self.manifest.file(url)):
            await asyncio.to_thread(self._place(file).write, content.body)
        self.manifest.saved(url, file, origin)
        return file

    def own_file(self, url: str) -> Path | None:
        file = self.manifest.file(url)
        return Path(self._root, file) if file else None

    def file_of(self, url: str) -> str | None:
        return self.manifest.target(identity(url)).partition("\t")[0] or None

    def moved(self, url: str, target: str) -> None:
        url, target = identity(url), identity(target)
        if url != target:
            self.manifest.moved(url, target)
            self._guesses[url] = self._guesses[target.partition("#")[0]]

    def missed(self, url: str) -> None:
        """The URL gave nothing to save, so files that are saved from now on need not guess a file for it."""
        self._guesses[url] = self.manifest.target(url)

    async def relink(self) -> None:
        """Point each link at its target's file, or at the live site if there is none."""
        self._cut_redirects_to_pages()
        known = _Targets(self.manifest.target)
        running: deque[asyncio.Task[None]] = deque()
        try:
            for file, targets_hash, links in self.manifest.linked_files():
                targets = list(map(known.__getitem__, unpack_urls(links.urls)))
                if _hash(targets) != targets_hash:
                    running.append(asyncio.create_task(self._relink(file, links, targets)))
                if len(running) >= _RELINKED_AT_ONCE:
                    await running.popleft()
        finally:
            await asyncio.gather(*running)

    def list_failures(self, refused: Iterable[FailedAsset]) -> int:
        """Write the list of the assets that failed, and of those `refused` by a rule. Returns its length."""
        failed = (
            asset for asset in self.manifest.failures() if asset.error != LED_NOWHERE or not self.file_of(asset.url)
        )
        lines = [json_line(asset._asdict()) for asset in chain(failed, refused)]
        self._place(FAILURES).write(b"".join(lines))
        return len(lines)

    def _cut_redirects_to_pages(self) -> None:
        """A login page must not take an image's place."""
        for asset in list(self.manifest.failures()):
            if is_page(self.file_of(asset.url) or "") and self.manifest.forget_move(asset.url):
                self.manifest.failed(asset._replace(error=NOT_THE_FILE))

    def _guess(self, template: Template) -> list[str]:
        guesses = self._guesses
        for url, role in template.needs.items():
            # An asset is fetched even from outside the scope.
            if role > Role.FRAME and url not in guesses and not (guesses[url] or self._admission.asset_refusal(url)):
                guesses[url] = likely_file(identity(url))
        return list(map(guesses.__getitem__, template.urls))

    def _likely_target(self, url: str) -> str:
        return self.manifest.target(url) or ("" if self._admission.refusal(url) else likely_file(url))

    async def _relink(self, file: str, links: Links, targets: list[str]) -> None:
        await self._in_worker("relink", file, links, targets)
        self.manifest.relinked(file, _hash(targets))

    async def _in_worker(self, function: str, file: str, *arguments: object) -> Links | None:
        result = await self._pool.run(f"crawler.addons.mirror.linking:{function}", self._place(file), *arguments)
        if isinstance(result, OSError):
            raise result
        links: Links | None = result
        return links

    def _place(self, file: str) -> Place:
        return Place(self._root, str(self._staging), file)


def _hash(targets: Iterable[str]) -> str:
    return xxh3_64_hexdigest("\n".join(targets).encode())
