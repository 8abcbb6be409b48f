"""Keeps the tallies of `policy/yields.py` in the crawl's notes, where other workers and later runs find them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from crawler.core.notes import Facts, Notes, note_key
from crawler.core.reasons import Skip
from crawler.extract.parsed import Parsed
from crawler.extract.views import is_other_view
from crawler.frontier.entry import Entry
from crawler.policy.novelty import SiteMemory
from crawler.policy.shapes import Paging, name_of, shape_of
from crawler.policy.traps import Pattern, Trap, filters_at, pattern_of, without_token
from crawler.policy.yields import Advice, Gave, Link, Result, Tally, advise, credit, learn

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


class _Subjects(NamedTuple):
    """What the counts of a tally are kept for."""

    shape: str
    pattern: str = ""
    label: str = ""
    token: str = ""
    site: str = ""

    def note_keys(self) -> list[int]:
        shape, pattern, label, token, site = self
        subjects = [shape, shape, shape, shape, f"{shape} {label}", pattern, pattern, token, site]
        return list(map(note_key, Tally._fields, subjects))


class _Waypoint(msgspec.Struct, array_like=True):
    """A barren or wasted page that had new links. It gets the credit if they lead to content."""

    credited: list[_Subjects]  # Its own, and those of such pages before it.
    views: Pattern | None  # The pattern of its other views, if it is a view.
    is_filtered: bool  # Whether it is in that pattern itself, as its next page then is.


class Learning:
    def __init__(self, notes: Notes, *, samples_variants: bool) -> None:
        self._samples_variants = samples_variants
        self.is_known_content: Callable[[str], bool] = lambda _: False  # An index replaces this.
        self._notes = notes
        self._memory = SiteMemory(notes)
        self._waypoints = Facts(notes, "waypoint")
        self._no_waypoint: str | None = None  # The last referrer that had no waypoint. Many links in a row share one.
        self._first_with_token = Facts(notes, "masked")  # For each URL with its token blanked.
        self._probed = Facts(notes, "probed")
        self._productive: set[str] = set()  # Templates. Each took ten pages, so they stay few.

    async def note_listed(self, urls: Sequence[str]) -> None:
        """What a sitemap lists is always fetched."""
        await self._notes.first([note_key("listed", url) for url in urls], "")

    async def advise(self, entry: Entry, under_way: Iterable[Link]) -> Visit:
        url, link = entry.url, await self.link_of(entry)
        if token := without_token(url):
            link.blanked, place = token
            link.token_place = None if await self._first_with_token.first(link.blanked, url) in {None, url} else place
        if self._needs_no_tally(link):
            return Visit(link)
        keys = [_name_key(link, link.shape.name), note_key("listed", url), note_key("label", url)]
        name, listing, link.label = await self._notes.get(keys)
        link.is_about_known_page = name is not None
        if listing is not None:
            return Visit(link)
        tally = await self._read(_subjects(link))
        may_sample = tally.sampling_interval > 1 and self._samples_variants and not self.is_known_content(url)
        return Visit(link, advise(link, tally if may_sample else tally._replace(variants=0), under_way))

    async def link_of(self, entry: Entry) -> Link:
        url, referrer, trail = entry.url, entry.referrer, entry.barren_trail
        link = Link(url, referrer, shape_of(url, referrer), pattern_of(url, referrer), trail)
        if referrer and trail and (waypoint := await self._waypoint(referrer)) and waypoint.views:
            link.is_from_view = waypoint.is_filtered or link.paging is Paging.NO
            # However they are spelled, its other views share one budget.
            if link.is_from_view and link.pattern.trap is not Trap.REPEATING and is_other_view(url, referrer):
                link.pattern = waypoint.views
        return link

    async def compare(self, visit: Visit, parsed: Parsed) -> None:
        """Call this before the page's links are offered, since they are judged by it."""
        for url, label in parsed.variant_labels.items():
            self._notes.put(note_key("label", url), str(label))
        if parsed.fingerprints:
            visit.result = await self._memory.compare(visit.link, parsed, parsed.fingerprints)

    async def learn(self, visit: Visit) -> set[str]:
        """Returns the templates of the shapes that are no longer sampled."""
        link, result = visit.link, visit.result
        if result is None:
            # Another page may have opened the shape, and looked for its URLs, just before this one was turned away.
            is_open = visit.advice.skip is Skip.VARIANT and (await self._read(_subjects(link))).sampling_interval == 1
            return {link.shape.template} if is_open else set()
        opened: set[str] = set()
        is_useful = result.gave is Gave.CONTENT
        if not (is_useful and self._needs_no_tally(link)):
            tally = await self._update(_subjects(link), lambda tally: learn(link, tally, result), opened)
            self._productive.discard(link.shape.template)
            if is_useful and tally.is_productive:
                self._productive.add(link.shape.template)
        waypoint = await self._waypoint(link.referrer)
        if waypoint and (result.has_new_words or result.has_own_data):
            for earlier in waypoint.credited:
                await self._update(earlier, lambda tally: credit(tally, result), opened)
        if result.adds_content:
            self._notes.put(_name_key(link, name_of(link.url)), "")
        if result.new_links and not (is_useful and result.has_new_words):
            self._note_waypoint(link, result, waypoint)
        return opened

    async def may_probe(self, link: Link) -> bool:
        """True once for each pattern."""
        return await self._probed.first(str(link.pattern), "") is None

    async def note_end(self, link: Link) -> None:
        await self._update(_subjects(link), lambda tally: tally._replace(spent=0, has_end=1), set())

    def _needs_no_tally(self, link: Link) -> bool:
        return link.shape.template in self._productive and not (link.draws_on_budget or link.token_place)

    def _note_waypoint(self, link: Link, result: Result, earlier: _Waypoint | None) -> None:
        is_filtered = link.pattern.trap is Trap.FILTER
        # An index that is copied under another path belongs to another version of a site, and is no view.
        has_views = (
            (result.is_view or is_filtered) if "?" in link.url else result.is_view and result.gave is not Gave.COPY
        )
        views = (link.pattern if is_filtered else filters_at(link.url)) if has_views else None
        # Only the page that has the link is refunded, so the others go without their patterns.
        before = [_Subjects(each.shape) for each in earlier.credited] if earlier else []
        credited = list({each.shape: each for each in [*before, _subjects(link)]}.values())[-_MOST_CREDITED:]
        self._waypoints.put(link.url, msgspec.json.encode(_Waypoint(credited, views, is_filtered)).decode())
        self._no_waypoint = None

    async def _waypoint(self, url: str | None) -> _Waypoint | None:
        if url is None or url == self._no_waypoint:
            return None
        if stored := await self._waypoints.get(url):
            return msgspec.json.decode(stored, type=_Waypoint)
        self._no_waypoint = url
        return None

    async def _read(self, subjects: _Subjects) -> Tally:
        return Tally(*[int(count or 0) for count in await self._notes.get(subjects.note_keys())])

    async def _update(self, subjects: _Subjects, change: Callable[[Tally], Tally], opened: set[str]) -> Tally:
        """Differences are added, so that what other workers count meanwhile is kept."""
        before = await self._read(subjects)
        after = change(before)
        for key, old, new in zip(subjects.note_keys(), before, after, strict=True):
            if old and not new:
                self._notes.put(key, "0")
            elif new != old:
                await self._notes.add(key, new - old)
        if before.sampling_interval > after.sampling_interval == 1:
            opened.add(subjects.shape.rpartition(" ")[0])
        return after


def _subjects(link: Link) -> _Subjects:
    """Variants of known pages are counted apart from other URLs of their shape, and so are second pages."""
    shape = f"{link.shape.template} {link.is_about_known_page:d}{link.paging is Paging.MAYBE:d}"
    return _Subjects(shape, str(link.pattern), link.label or "", link.token_place or "", link.site)


def _name_key(link: Link, name: str) -> int:
    """There is a note for the name of each useful page."""
    return note_key("name", f"{link.site} {name}")
