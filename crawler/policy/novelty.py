"""Compares each page with what its site has said before."""

from collections.abc import Sequence

from xxhash import xxh3_64_hexdigest

from crawler.core.notes import Counts, Facts, Notes, note_key
from crawler.extract.parsed import Fingerprints, Parsed
from crawler.policy.link import Link
from crawler.policy.shapes import Waste
from crawler.policy.yields import Gave, Result

# Pages of data may agree in their figures by chance. More that agree show that the figures are part of the template.
_MOST_WITH_SAME_FIGURES = 15
_MOST_WITH_SAME_PICTURES = 2
_PAGE_ID = 10  # In characters.
_FEWEST_ROWS = 5
_MAY_BE_FILTERED = frozenset({Waste.VIEWS, Waste.TOKENS})  # A filter may leave a list with nothing but its heading.
_ENOUGH_NEW_ROWS = 3  # A heading or two describe each view in words of its own.


class SiteMemory:
    """Each note names the page that came first, so a page that is fetched again after a crash is no copy of itself."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._first_with_content = Facts(notes, "content")
        self._first_under_token = Facts(notes, "token content")
        self._copies = Counts(notes, "copies")
        self._pages_with_data = Counts(notes, "data")

    async def compare(self, link: Link, parsed: Parsed, prints: Fingerprints) -> Result:
        """A page with new words, as most are, costs one call on the notes."""
        if parsed.error:
            return Result(Gave.NOTHING, prints)
        site, waste, content = link.site, link.wide_shape.waste, _content_id(prints)
        page = xxh3_64_hexdigest(link.url.encode())[:_PAGE_ID]
        is_calendar = waste is Waste.DATES or prints.has_date_for_title  # Its rows differ only by dates.
        is_view = not is_calendar and len(prints.rows) >= (1 if waste in _MAY_BE_FILTERED else _FEWEST_ROWS)
        lines = [("row", row) for row in prints.rows] if is_view else [("line", line) for line in prints.gist]
        # A noindex page is not the original of one that may be indexed.
        article = "article", f"{prints.copy_hash or content} {parsed.noindex}{parsed.fields or ''}"
        # One new line settles it for a plain page, so that tries its first line alone.
        is_plain = waste is Waste.PAGES and not (is_view or link.barren_trail or "?" in link.url)
        parts = [article, ("gist", prints.gist), *(lines[:1] if is_plain else lines)]
        original, twin, *held = await self._held_by_others(site, parts, page + content)
        is_known = (original and original.endswith(content)) or (twin and not is_view)
        if is_plain and any(held) and not is_known:
            held = await self._held_by_others(site, lines[1:], page + content)
        new = 0 if is_known else held.count(None)
        is_mostly_new = 2 * new > len(lines)
        if is_view and parsed.is_html:
            is_article = is_mostly_new and not prints.is_short and parsed.kind != "listing"
            has_new_words = is_article or new >= _ENOUGH_NEW_ROWS
        elif is_view or (link.is_from_view and "?" in link.url):
            has_new_words = is_mostly_new  # An export, or a page that quotes a view's choices, always differs a little.
        else:
            has_new_words = new > 0
        is_mix = not (new or twin) and len(lines) >= _FEWEST_ROWS
        result = Result(Gave.CONTENT, prints, has_new_words, is_view=is_view, is_mix=is_mix)
        if not has_new_words and await self._first_with_content.first(f"{site} {content}", page) not in {None, page}:
            result.copies += await self._copies.add(f"{site} {content}", 1)
        is_copy = bool(prints.copy_hash and (original or (result.copies > 1 and not parsed.fields)))
        if parsed.noindex:
            result.gave = Gave.NOINDEX
        elif is_copy and (parsed.canonical != link.url or link.is_about_known_page):
            result.gave = Gave.COPY
        if not (has_new_words or is_copy or parsed.noindex):
            result.has_own_data = new > 0 if is_view else await self._has_own_figures(site, prints)
        if link.blanked:
            result.times_unchanged = await self._times_unchanged(link, page, content)
        return result

    async def _held_by_others(self, site: str, parts: Sequence[tuple[str, object]], own: str) -> list[str | None]:
        """For each part, under its topic: the page and content that had it first, or None if this page did."""
        held = await self._notes.first([note_key(topic, f"{site} {part}") for topic, part in parts], own)
        return [None if note and note.startswith(own[:_PAGE_ID]) else note for note in held]

    async def _times_unchanged(self, link: Link, page: str, content: str) -> int | None:
        first = await self._first_under_token.first(link.blanked, page + content)
        if first is None or first.startswith(page):
            return None
        if not first.endswith(content):
            return 0
        # A session id passes between different pages. If the referrer differs only in the token, that may be a cursor.
        start, _, end = link.blanked.partition("*")
        is_cursor = link.referrer and link.referrer.startswith(start) and link.referrer.endswith(end)
        return None if is_cursor else await self._copies.add(link.blanked, 1)

    async def _has_own_figures(self, site: str, prints: Fingerprints) -> bool:
        if not (prints.figures or prints.pictures_hash):
            return False
        pages = await self._pages_with_data.add(f"{site} {prints.figures_hash} {prints.pictures_hash}", 1)
        return pages <= (_MOST_WITH_SAME_FIGURES if prints.figures else _MOST_WITH_SAME_PICTURES)


def _content_id(prints: Fingerprints) -> str:
    """A short page that quotes its own path is the same page, whatever the path."""
    if not (prints.quotes_path or prints.pictures_hash):
        return prints.content_hash[:12]
    words = prints.gist if prints.quotes_path else prints.content_hash
    return xxh3_64_hexdigest(f"{words} {prints.pictures_hash}".encode())[:12]
