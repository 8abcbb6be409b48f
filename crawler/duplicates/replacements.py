"""Tells an edit from a notice that a site serves in place of its pages, whatever the notice says.

A stored page that has given way to quite another text is in doubt. If that text turns up in place of several
different pages, it says nothing about any of them. The index and the mirror both go by this.
"""

from xxhash import xxh3_64_hexdigest

from crawler.core.notes import Counts, Facts, Notes
from crawler.duplicates.originals import band_keys
from crawler.extract.parsed import LONGEST_NOTICE, Fingerprints, Parsed
from crawler.policy.health import MANY_ALIKE
from crawler.policy.verdicts import is_replaced


def marks_of(parsed: Parsed) -> list[str]:
    """Two servings of one notice share one of these, even if each quotes the time, the URL or the page's title."""
    if not (prints := parsed.fingerprints):
        return []
    marks = [f"gist {xxh3_64_hexdigest(str(prints.gist).encode())}", f"text {prints.copy_hash or prints.content_hash}"]
    if prints.signature:
        marks.append(f"signature {xxh3_64_hexdigest(prints.signature)}")
    return marks + [f"band {key}" for key in band_keys(prints.signature) if parsed.words <= LONGEST_NOTICE]


class Replacements:
    def __init__(self, notes: Notes, store: str) -> None:
        self._counts = Counts(notes, f"pages replaced in {store}")
        self._counted = Facts(notes, f"replacement counted in {store}")

    async def note(self, url: str, stored: Fingerprints | None, page: Parsed) -> list[str]:
        """If little is left of the stored text, the page's marks: it must wait for `is_for_many` at the crawl's end."""
        if not page.fingerprints or (stored and not is_replaced(stored, page.fingerprints)):
            return []
        marks, replaced = marks_of(page), (stored and stored.copy_hash) or url  # Copies of one page count once.
        subjects = [f"{mark} {replaced}" for mark in marks]
        for mark, was_counted in zip(marks, await self._counted.first_of_each(subjects, "yes"), strict=True):
            if not was_counted:
                await self._counts.add(mark, 1)
        return marks

    async def is_for_many(self, marks: list[str]) -> bool:
        return any([await self._counts.get(mark) >= MANY_ALIKE for mark in marks])
