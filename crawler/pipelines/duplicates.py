"""Marks pages that copy, or nearly copy, an earlier one."""

from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.core.notes import Facts, Notes, note_key
from crawler.core.root import crawl_of
from crawler.extract.parsed import Fingerprints, similarity
from crawler.frontier.context import context_of
from crawler.items import Page

SIMILAR = 0.8
# Two texts that are 90% alike agree on a whole band 99 times in 100.
_BANDS, _BAND_BYTES = 6, 10


class DuplicatesPipeline:
    def __init__(self, notes: Notes) -> None:
        self._originals = Facts(notes, "original")  # The first URL with each text.
        # "SIGNATURE URL" for each text, and for each band of a signature the key of the first text that had it.
        self._notes = notes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawl_of(crawler).backend.notes)

    async def process_item(self, item: Any) -> Any:
        parsed = isinstance(item, Page) and item.content_hash and item.response and context_of(item.response).parsed
        if parsed and parsed.fingerprints:
            await self.mark(item, parsed.fingerprints)
        return item

    async def mark(self, page: Page, prints: Fingerprints) -> None:
        copy_hash, signature = prints.copy_hash, prints.signature
        if copy_hash is None:
            return
        # A noindex page may be a copy, but never becomes the original.
        original = await (
            self._originals.get(copy_hash) if page.noindex else self._originals.first(copy_hash, page.url)
        )
        if original not in {None, page.url}:
            page.duplicate_of, page.article = original, None
        elif signature:
            page.similar_to = await self._most_similar(page, copy_hash, signature)

    async def _most_similar(self, page: Page, copy_hash: str, signature: bytes) -> str | None:
        """Each band remembers only its first page, so a lookup costs the same however large the crawl."""
        bands = band_keys(signature)
        own = str(note_key("signature", copy_hash))
        if not page.noindex:
            self._notes.put(int(own), f"{signature.hex()} {page.url}")
        held = await (self._notes.get(bands) if page.noindex else self._notes.first(bands, own))
        candidates = [int(key) for key in dict.fromkeys(held) if key and key != own]
        notes = [note.split() for note in await self._notes.get(candidates) if note]
        scores = {url: similarity(signature, bytes.fromhex(other)) for other, url in notes}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= SIMILAR else None


def band_keys(signature: bytes | None) -> list[int]:
    starts = range(0, _BANDS * _BAND_BYTES, _BAND_BYTES)
    return [note_key(f"band {start}", signature[start : start + _BAND_BYTES]) for start in starts] if signature else []
