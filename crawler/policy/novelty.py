"""Compares each page with what its site has said before."""

from dataclasses import dataclass

from xxhash import xxh3_64_hexdigest

from crawler.core.notes import Counts, Facts, Notes
from crawler.extract.parsed import Fingerprints, Parsed
from crawler.policy.shapes import Pattern, Shape, offers_filters

# Pages of data may agree in their figures by chance. More that agree show that the figures are part of the template.
_MOST_WITH_SAME_FIGURES = 15


@dataclass(slots=True)
class Novelty:
    """What a page adds. One with no new words is called barren."""

    has_new_words: bool = False
    has_own_data: bool = False  # It is barren, but has figures or pictures of its own.
    is_copy: bool = False
    copies: int = 1  # About how many pages have been just like it, itself included.


class SiteMemory:
    """Each note names the page that came first, so a page that is fetched again after a crash is no copy of itself."""

    def __init__(self, notes: Notes) -> None:
        # "PAGE ARTICLE", both hashed, for the first page with each gist, and with each line of a gist.
        self._gists, self._lines = Facts(notes, "gist"), Facts(notes, "line")
        self._first_with_content = Facts(notes, "content")
        self._copies = Counts(notes, "copies")
        self._pages_with_data = Counts(notes, "data")

    async def compare(self, url: str, pattern: Pattern, parsed: Parsed, prints: Fingerprints) -> Novelty:
        """A page with new words, as most are, costs one call on the notes."""
        if parsed.error:
            return Novelty()
        page = xxh3_64_hexdigest(url.encode())
        # A noindex page is never the original of another.
        article = "" if parsed.noindex else (prints.copy_hash or "")[:8]
        held = await self._note_words(pattern, prints.gist, f"{page} {article}")
        earlier = [note for note in held if note is not None and not note.startswith(page)]
        if _are_enough(len(held) - len(earlier), url, pattern, parsed, prints):
            return Novelty(has_new_words=True)
        copies = await self.count_copies(url, pattern.site, prints)
        is_copy = bool(prints.copy_hash) and (
            copies > 1 or (bool(article) and any(note.endswith(f" {article}") for note in earlier))
        )
        has_own_data = not (is_copy or parsed.noindex) and await self._has_own_data(pattern.site, prints)
        return Novelty(has_own_data=has_own_data, is_copy=is_copy, copies=copies)

    async def count_copies(self, url: str, group: str, prints: Fingerprints) -> int:
        """Add the page to a group. Returns how many of the group's pages have its content."""
        # A short page that quotes its own path is the same page, whatever the path.
        content = prints.gist if prints.quotes_path else prints.content_hash
        subject, page = f"{group} {content} {prints.pictures_hash}", xxh3_64_hexdigest(url.encode())
        if await self._first_with_content.first(subject, page) in {None, page}:
            return 1
        return 1 + await self._copies.add(subject, 1)

    async def _note_words(self, pattern: Pattern, gist: list[int], note: str) -> list[str | None]:
        if pattern.shape is Shape.PLAIN:  # Most pages: one note for the whole gist keeps them cheap.
            return [await self._gists.first(f"{pattern.site} {gist}", note)] if gist else []
        return await self._lines.first_of_each([f"{pattern.site} {line}" for line in gist], note)

    async def _has_own_data(self, site: str, prints: Fingerprints) -> bool:
        if not (prints.figures or prints.pictures_hash):
            return False
        pages = await self._pages_with_data.add(f"{site} {prints.figures_hash} {prints.pictures_hash}", 1)
        return pages <= (_MOST_WITH_SAME_FIGURES if prints.figures else 2)


def _are_enough(new_lines: int, url: str, pattern: Pattern, parsed: Parsed, prints: Fingerprints) -> bool:
    """Every choice of filters reads a little differently. Among such pages, only an article of its own counts."""
    if new_lines and pattern.shape is Shape.FILTER and offers_filters(url, parsed.links):
        return 2 * new_lines > len(prints.gist) and not prints.is_short and parsed.kind != "listing"
    return new_lines > 0
