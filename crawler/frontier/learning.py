"""Keeps the tallies of `policy/yields.py` in the crawl's notes, where other workers and later runs find them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec

from crawler.core.notes import Facts, Notes, note_key
from crawler.core.reasons import Skip
from crawler.extract.parsed import Parsed
from crawler.frontier.entry import Entry
from crawler.policy.link import Link
from crawler.policy.novelty import SiteMemory
from crawler.policy.shapes import Shape, Waste, name_of
from crawler.policy.yields import Advice, Gave, Result, Tally, advise, credit, learn

_MOST_CREDITED = 3  # Shapes of wasted pages on the way to a useful one.


@dataclass(slots=True)
class Visit:
    """A link, from the advice on it to what it gave."""

    link: Link
    advice: Advice = Advice()  # noqa: RUF009
    result: Result | None = None

    @property
    def is_barren(self) -> bool:
        return self.result is not None and not self.result.has_new_words


class _Waypoint(msgspec.Struct, array_like=True):
    """A barren or wasted page. It gets the credit if its links lead to content."""

    is_view: bool
    is_filtered: bool  # If so, its next page is one more view too.
    credited: list[Shape]  # Its own, and the exact shapes of such pages before it.


class Learning:
    def __init__(self, notes: Notes, *, samples_variants: bool) -> None:
        self._samples_variants = samples_variants
        self.is_known_content: Callable[[str], bool] = lambda _: False  # An index replaces this.
        self._notes = notes
        self._memory = SiteMemory(notes)
        self._waypoints = Facts(notes, "waypoint")
        self._last_waypoint: dict[str, _Waypoint | None] = {}  # Many links in a row have one referrer.
        self._first_with_token = Facts(notes, "masked")  # For each URL with its token blanked.
        self._wasted_labels = Facts(notes, "wasted label")
        self._has_end = Facts(notes, "has end")  # For each wide shape whose chain has been probed: "yes", or empty.
        self._productive: dict[str, set[str]] = {}  # Each site's templates. Each took ten pages, so they stay few.

    async def note_listed(self, urls: Sequence[str]) -> None:
        """What a sitemap lists is always fetched."""
        await self._notes.first([note_key("listed", url) for url in urls], "")

    async def link_of(self, entry: Entry) -> Link:
        link = Link(entry.url, entry.referrer, entry.barren_trail)
        if entry.barren_trail and entry.referrer and (page := await self._waypoint(entry.referrer)) and page.is_view:
            link.note_view(entry.referrer, is_filtered=page.is_filtered)
        return link

    async def advise(self, entry: Entry, under_way: Iterable[Link]) -> Visit:
        url, link = entry.url, await self.link_of(entry)
        link.is_site_indexable = link.site in self._productive
        if link.blanked:
            link.has_other_token = await self._first_with_token.first(link.blanked, url) not in {None, url}
        if self._needs_no_tally(link):
            return Visit(link)
        keys = [_name_key(link, link.name), note_key("listed", url), note_key("label", url)]
        name, listing, label = await self._notes.get(keys)
        link.is_about_known_page = name is not None
        if listing is not None:
            return Visit(link)
        exact = link.exact_shape
        if label and await self._wasted_labels.get(label := f"{_subject(exact)} {label}") is None:
            link.new_label = label
        link.has_end = link.is_in_chain and bool(await self._has_end.get(_subject(link.wide_shape)))
        tallies = await self._read(link.shapes)
        if tallies[exact].spent and (not self._samples_variants or self.is_known_content(url)):
            tallies[exact] = tallies[exact].restored()
        return Visit(link, advise(link, tallies, under_way))

    async def compare(self, visit: Visit, url: str, parsed: Parsed) -> None:
        """Call this before the links of the page at `url` are offered, since they are judged by it."""
        for variant, label in parsed.variant_labels.items():
            self._notes.put(note_key("label", variant), str(label))
        if parsed.fingerprints:
            visit.result = result = await self._memory.compare(visit.link, parsed, parsed.fingerprints)
            if result.gave is not Gave.CONTENT or not result.has_new_words:
                await self._note_waypoint(url, visit.link, result)

    async def learn(self, visit: Visit) -> list[Shape]:
        """Returns the shapes that are open again."""
        link, result, skip = visit.link, visit.result, visit.advice.skip
        if result is None:
            # Another page may have opened the shape, and looked for its URLs, just before this one was turned away.
            tallies = await self._read([link.shape_for(skip)]) if skip in {Skip.VARIANT, Skip.BARREN_PATTERN} else {}
            return [shape for shape, tally in tallies.items() if not tally.is_closed]
        is_useful = result.gave is Gave.CONTENT
        if link.new_label and not is_useful and await self._wasted_labels.first(link.new_label, "") is not None:
            link.new_label = None
        is_usual = is_useful and self._needs_no_tally(link)
        opened = [] if is_usual else await self._update(link.shapes, partial(learn, link, result))
        if (result.has_new_words or result.has_own_data) and (waypoint := await self._waypoint(link.referrer)):
            opened += await self._update(waypoint.credited, partial(credit, link, result))
        if result.adds_content:
            self._notes.put(_name_key(link, name_of(link.url)), "")
        return opened

    async def may_probe(self, link: Link) -> bool:
        """True once for each wide shape."""
        return await self._has_end.first(_subject(link.wide_shape), "") is None

    async def note_end(self, link: Link) -> None:
        self._has_end.put(_subject(link.wide_shape), "yes")
        await self._update([link.wide_shape], lambda _, tally: tally.restored())

    def _needs_no_tally(self, link: Link) -> bool:
        return link.template in self._productive.get(link.site, ()) and not link.trap_shapes

    async def _note_waypoint(self, url: str, link: Link, result: Result) -> None:
        is_filtered = link.wide_shape.waste is Waste.VIEWS
        # An index that is copied under another path belongs to another version of a site, and is no view.
        is_view = (result.is_view or is_filtered) if "?" in url else result.is_view and result.gave is not Gave.COPY
        earlier = await self._waypoint(link.referrer)
        exact = [shape for shape in earlier.credited if shape.waste.reason is Skip.VARIANT] if earlier else []
        credited = [*[*dict.fromkeys([*exact, link.exact_shape])][-_MOST_CREDITED:], link.wide_shape]
        self._waypoints.put(url, msgspec.json.encode(_Waypoint(is_view, is_filtered, credited)).decode())
        self._last_waypoint = {}

    async def _waypoint(self, url: str | None) -> _Waypoint | None:
        if url and url not in self._last_waypoint:
            stored = await self._waypoints.get(url)
            self._last_waypoint = {url: msgspec.json.decode(stored, type=_Waypoint) if stored else None}
        return self._last_waypoint[url] if url else None

    async def _read(self, shapes: Sequence[Shape]) -> dict[Shape, Tally]:
        counts = iter(await self._notes.get([key for shape in shapes for key in _keys(shape)]))
        return {shape: Tally(*[int(next(counts) or 0) for _ in Tally._fields]) for shape in shapes}

    async def _update(self, shapes: Sequence[Shape], change: Callable[[Shape, Tally], Tally]) -> list[Shape]:
        """Returns the shapes that it opens. Differences are added, so that other workers' counts are kept."""
        opened = []
        for shape, before in (await self._read(shapes)).items():
            after = change(shape, before)
            for key, old, new in zip(_keys(shape), before, after, strict=True):
                if old and not new:
                    self._notes.put(key, "0")
                elif new != old:
                    await self._notes.add(key, new - old)
            if before.is_closed and not after.is_closed:
                opened.append(shape)
            if after.is_productive:
                self._productive.setdefault(shape.site, set()).add(shape.template)
            elif shape.waste.reason is Skip.VARIANT:
                self._productive.get(shape.site, set()).discard(shape.template)
        return opened


def _subject(shape: Shape) -> str:
    return f"{shape.waste} {shape.template}"


def _keys(shape: Shape) -> list[int]:
    return [note_key(count, _subject(shape)) for count in Tally._fields]


def _name_key(link: Link, name: str) -> int:
    """There is a note for the name of each useful page."""
    return note_key("name", f"{link.site} {name}")
