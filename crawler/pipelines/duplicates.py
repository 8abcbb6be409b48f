"""Marks pages that copy, or nearly copy, an earlier one."""

from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.core.notes import Notes, note_key
from crawler.extract.parsed import PARSED, Fingerprints, similarity
from crawler.frontier.job import Job
from crawler.items import Page
from crawler.services import service

SIMILAR = 0.8
# Two texts that are 90% alike agree on a whole band 99 times in 100.
_BANDS, _BAND_BYTES = 6, 10


class DuplicatesPipeline:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(service(crawler, Job).store.notes)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and item.response and item.content_hash:
            self.mark(item, item.response.meta[PARSED].fingerprints)
        return item

    def mark(self, page: Page, prints: Fingerprints) -> None:
        copy_hash, signature = prints.copy_hash, prints.signature
        if copy_hash is None:
            return
        # A noindex page may be a copy, but never becomes the original.
        key = [note_key("original", copy_hash)]
        [original] = self._notes.get(key) if page.noindex else self._notes.first(key, page.url)
        if original not in {None, page.url}:
            page.duplicate_of, page.article = original, None
        elif signature:
            page.similar_to = self._most_similar(page, copy_hash, signature)

    def _most_similar(self, page: Page, copy_hash: str, signature: bytes) -> str | None:
        """Each band remembers only its first page, so a lookup costs the same however large the crawl."""
        bands = band_keys(signature)
        own = str(note_key("signature", copy_hash))
        if not page.noindex:
            self._notes.put(int(own), f"{signature.hex()} {page.url}")
        held = self._notes.get(bands) if page.noindex else self._notes.first(bands, own)
        candidates = [int(key) for key in dict.fromkeys(held) if key and key != own]
        notes = (note.split() for note in self._notes.get(candidates) if note)
        scores = {url: similarity(signature, bytes.fromhex(other)) for other, url in notes}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= SIMILAR else None


def band_keys(signature: bytes | None) -> list[int]:
    starts = range(0, _BANDS * _BAND_BYTES, _BAND_BYTES)
    return [note_key(f"band {start}", signature[start : start + _BAND_BYTES]) for start in starts] if signature else []
