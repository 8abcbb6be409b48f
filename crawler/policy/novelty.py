"""Compares each page with what its site has said before."""

from dataclasses import dataclass

from xxhash import xxh3_64_hexdigest

from crawler.core.notes import Counts, Facts, Notes, note_key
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
        self._notes = notes
        self._first_with_content = Facts(notes, "content")
        self._first_under_token = Facts(notes, "token content")
        self._copies = Counts(notes, "copies")
        self._pages_with_data = Counts(notes, "data")

    async def compare(self, url: str, pattern: Pattern, parsed: Parsed, prints: Fingerprints) -> Novelty:
        """A page with new words, as most are, costs one call on the notes."""
        if parsed.error:
            return Novelty()
        site, page, content = pattern.site, _page_id(url), _content_id(prints)
        # Most pages are plain: one note for the whole gist keeps them cheap.
        topic, parts = ("gist", [prints.gist]) if pattern.shape is Shape.PLAIN else ("line", prints.gist)
        keys = [note_key(topic, f"{site} {part}") for part in parts if part]
        # A noindex page is not the original of one that may be indexed.
        keys.append(note_key("article", f"{site} {prints.copy_hash or content} {parsed.noindex}"))
        held = await self._notes.first(keys, page + content)
        *lines, original = (None if note and note.startswith(page) else note for note in held)
        is_copy = bool(original and prints.copy_hash)
        is_identical = bool(original and original.endswith(content))
        if not is_identical and _are_enough(lines.count(None), url, pattern, parsed, prints):
            return Novelty(has_new_words=True, is_copy=is_copy)
        copies = 1
        if await self._first_with_content.first(f"{site} {content}", page) not in {None, page}:
            copies += await self._copies.add(f"{site} {content}", 1)
        is_copy |= copies > 1 and bool(prints.copy_hash)
        has_own_data = not (is_copy or parsed.noindex) and await self._has_own_data(site, prints)
        return Novelty(has_own_data=has_own_data, is_copy=is_copy, copies=copies)

    async def times_unchanged(self, url: str, blanked: str, prints: Fingerprints) -> int | None:
        """How often the page has come back under another token: 0 if this one changed it, None if it is the first."""
        page, content = _page_id(url), _content_id(prints)
        first = await self._first_under_token.first(blanked, page + content)
        if first is None or first.startswith(page):
            return None
        return await self._copies.add(blanked, 1) if first.endswith(content) else 0

    async def _has_own_data(self, site: str, prints: Fingerprints) -> bool:
        if not (prints.figures or prints.pictures_hash):
            return False
        pages = await self._pages_with_data.add(f"{site} {prints.figures_hash} {prints.pictures_hash}", 1)
        return pages <= (_MOST_WITH_SAME_FIGURES if prints.figures else 2)


def _page_id(url: str) -> str:
    return xxh3_64_hexdigest(url.encode())[:10]


def _content_id(prints: Fingerprints) -> str:
    """A short page that quotes its own path is the same page, whatever the path."""
    if not (prints.quotes_path or prints.pictures_hash):
        return prints.content_hash[:12]
    words = prints.gist if prints.quotes_path else prints.content_hash
    return xxh3_64_hexdigest(f"{words} {prints.pictures_hash}".encode())[:12]


def _are_enough(new_lines: int, url: str, pattern: Pattern, parsed: Parsed, prints: Fingerprints) -> bool:
    """Every choice of filters reads a little differently. Among such pages, only an article of its own counts."""
    if new_lines and pattern.shape is Shape.FILTER and offers_filters(url, parsed.links):
        return 2 * new_lines > len(prints.gist) and not prints.is_short and parsed.kind != "listing"
    return new_lines > 0
