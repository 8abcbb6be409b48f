"""Puts off overwriting a saved page while the new answer may be an outage notice.

An empty body or a page with an error replaces no file. A page with quite another text than before, and a temporary
redirect to somewhere new, are set aside until the crawl ends. They take effect only if few URLs gave the same page or
target.
"""

from collections import Counter
from pathlib import Path

import msgspec
from cachetools import LRUCache

from crawler.addons.mirror.folder import Folder
from crawler.addons.mirror.names import is_page
from crawler.addons.mirror.updates import Origin
from crawler.core.errors import FetchError
from crawler.core.media import HTML_TYPES, TYPES_BY_EXTENSION
from crawler.core.outcome import Outcome
from crawler.core.urls import identity
from crawler.duplicates.replacements import Replacements
from crawler.extract.parsed import Parsed, Source
from crawler.extract.template import Content
from crawler.policy.health import MANY_ALIKE
from crawler.workers.pool import Pool
from crawler.workers.worker import PARSE_PAGE

_PAGES_IN_HAND = 64


class _Replacement(msgspec.Struct, tag=True):
    content: Content
    origin: Origin
    marks: list[str]


class _Move(msgspec.Struct, tag=True):
    target: str


_decode = msgspec.msgpack.Decoder(_Replacement | _Move).decode


class PendingOverwrites:
    """URLs are identities. Its methods raise as `Folder`'s do."""

    def __init__(self, folder: Folder, replacements: Replacements, pool: Pool, outcome: Outcome) -> None:
        self._folder = folder
        self._manifest = folder.manifest
        self._replacements = replacements
        self._pool = pool
        self._outcome = outcome
        # The verdict on a short page and then `holds_back` need the same parse.
        self._saved_pages: LRUCache[str, Parsed] = LRUCache(_PAGES_IN_HAND)

    async def stored_page(self, url: str, content_hash: str | None) -> Parsed | None:
        """The saved page with the links that it had on the site. None if its text has this hash."""
        page = None if self._is_saved(url, content_hash) else await self._saved_page(url)
        if page and page.is_html:
            page.links = list(filter(self._is_page, self._manifest.links_of(self._manifest.file(url) or "")))
        return page

    def _is_saved(self, url: str, content_hash: str | None) -> bool:
        origin = self._manifest.origin(url)
        return bool(content_hash and origin and origin.content_hash == content_hash)

    async def _saved_page(self, url: str) -> Parsed | None:
        file = self._folder.own_file(url)
        if url not in self._saved_pages and file and file.is_file() and (media_type := self._type_of(url, file)):
            self._saved_pages[url] = await self._parse(url, file.read_bytes(), media_type)
        return self._saved_pages.get(url)

    def _type_of(self, url: str, file: Path) -> str | None:
        """None for a file with no text that we read. A plain text may have any extension."""
        if is_page(file.name):
            return "text/html"
        origin, extension = self._manifest.origin(url), file.suffix[1:].lower()
        is_text = extension == "txt" or (origin and origin.content_hash)
        return TYPES_BY_EXTENSION.get(extension, "text/plain" if is_text else None)

    def _is_page(self, url: str) -> bool:
        file = self._manifest.file(identity(url))
        return file is None or is_page(file)

    async def holds_back(self, url: str, content: Content, origin: Origin, parsed: Parsed | None) -> bool:
        """Whether the URL's stored file stays for now."""
        stored = self._folder.own_file(url)
        if not (stored and stored.is_file()):
            return False
        if not content.body.strip():
            return stored.stat().st_size > 0
        if parsed and parsed.error and content.media_type in HTML_TYPES:
            return True
        has_text = content.media_type in HTML_TYPES or origin.content_hash
        if not has_text or self._is_saved(url, origin.content_hash):
            return False
        if not (parsed and parsed.fingerprints) or parsed.is_skimmed:
            parsed = await self._parse(url, content.body, "text/html")
        saved = await self._saved_page(url)
        self._saved_pages.pop(url, None)
        if marks := await self._replacements.note(url, saved.fingerprints if saved else None, parsed):
            self._manifest.set_aside(url, msgspec.msgpack.encode(_Replacement(content, origin, marks)))
        return bool(marks)

    def move_for_now(self, url: str, target: str) -> None:
        """A temporary redirect never takes the place of the URL's own file."""
        if not self._folder.file_of(url):
            self._folder.moved(url, target)
        elif not self._folder.own_file(url):
            self._manifest.set_aside(url, msgspec.msgpack.encode(_Move(target)))

    async def settle(self) -> None:
        moves = {}
        for url, packed in self._manifest.pending():
            change = _decode(packed)
            if isinstance(change, _Move):
                moves[url] = change.target
            elif await self._replacements.is_for_many(change.marks):
                self._outcome.note_gap("served one page under many URLs", url)
            else:
                await self._folder.save(url, change.content, change.origin)
        files = {url: self._folder.file_of(target) for url, target in moves.items()}
        counts = Counter(files.values())
        for url, file in files.items():
            if file and counts[file] < MANY_ALIKE:
                self._folder.moved(url, moves[url])
        self._manifest.forget_pending()

    async def _parse(self, url: str, body: bytes, media_type: str) -> Parsed:
        try:
            parsed: Parsed = await self._pool.run(PARSE_PAGE, Source(url, body, media_type, keeps_text=True))
        except FetchError as error:
            return Parsed(error=str(error))
        return parsed
