"""Keeps the tallies of `policy/yields.py` in the crawl's notes, where other workers and later runs find them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import msgspec

from crawler.core.notes import Facts, Notes, note_key
from crawler.core.reasons import Skip
from crawler.extract.parsed import Parsed
from crawler.extract.views import is_other_view
from crawler.frontier.entry import Entry
from crawler.policy.novelty import SiteMemory
from crawler.policy.shapes import Paging, name_of, paging_of, shape_of
from crawler.policy.traps import Pattern, Trap, filters_at, pattern_of, without_token
from crawler.policy.yields import Advice, Gave, Link, Result, Tally, advise, credit, learn

_MOST_PRODUCTIVE_SHAPES = 10_000
_MOST_CREDITED = 3  # Wasted pages in a row on the way to a useful one.

Subjects = tuple[str, str, str, str]  # Of a link's counts: its shape, pattern, token and site.


@dataclass(slots=True)
class Visit:
    """A link, from the advice on it to what it gave."""

    link: Link
    referrer: str | None
    tally: Tally | None = None  # As it was for the advice. None if the shape is known to be productive.
    advice: Advice = Advice()  # noqa: RUF009
    result: Result | None = None

    @property
    def is_barren(self) -> bool:
        return self.result is not None and not self.result.has_new_words


class _Lead(msgspec.Struct, array_like=True):
    """A barren or wasted page that had new links."""

    credited: list[Subjects]  # Its own, and those of such pages before it.
    views: Pattern | None  # The pattern of its other views, if it is a view.
    is_filtered: bool  # Whether it is in that pattern itself, as its next page then is.


class Learning:
    def __init__(self, notes: Notes, *, samples_variants: bool) -> None:
        self._samples_variants = samples_variants
        self.is_known_content: Callable[[str], bool] = lambda _: False  # An index replaces this.
        self._notes = notes
        self._memory = SiteMemory(notes)
        self._leads = Facts(notes, "lead")
        self._first_with_token = Facts(notes, "masked")  # For each URL with its token blanked.
        self._probed = Facts(notes, "probed")
        self._productive: set[str] = set()  # Shapes whose plain links need no look at the tally.

    async def note_listed(self, urls: Sequence[str]) -> None:
        """What a sitemap lists is always fetched."""
        await self._notes.first([note_key("listed", url) for url in urls], "")

    async def advise(self, entry: Entry, under_way: Iterable[Link]) -> Visit:
        url, referrer = entry.url, entry.referrer
        link = await self.link_of(entry)
        if token := without_token(url):
            link.blanked, place = token
            link.token_place = None if await self._first_with_token.first(link.blanked, url) in {None, url} else place
        if link.shape.template in self._productive and not (link.is_suspect or link.token_place):
            return Visit(link, referrer)
        name, listing = await self._notes.get([_name_key(link, link.shape.name), note_key("listed", url)])
        link.is_about_known_page = name is not None
        tally = await self._read(_subjects(link))
        if listing is not None:
            return Visit(link, referrer, tally)
        may_sample = tally.sampling_interval > 1 and self._samples_variants and not self.is_known_content(url)
        advice = advise(link, tally if may_sample else tally._replace(variants=0), under_way)
        return Visit(link, referrer, tally, advice)

    async def link_of(self, entry: Entry) -> Link:
        url, referrer, trail = entry.url, entry.referrer, entry.barren_trail
        link = Link(url, shape_of(url, referrer), pattern_of(url, referrer), trail, paging_of(url, referrer))
        if referrer and trail and (lead := await self._lead(referrer)) and lead.views:
            link.is_from_view = lead.is_filtered or link.paging is Paging.NO
            # However they are spelled, its other views share one budget.
            if link.is_from_view and link.pattern.trap is not Trap.REPEATING and is_other_view(url, referrer):
                link.pattern = lead.views
        return link

    async def compare(self, visit: Visit, parsed: Parsed) -> None:
        """Before the page's links are offered, since those of a barren page are suspects."""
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
        if visit.tally or not is_useful:
            tally = await self._update(_subjects(link), lambda tally: learn(link, tally, result), opened)
            self._productive.discard(link.shape.template)
            if is_useful and tally.is_productive and len(self._productive) < _MOST_PRODUCTIVE_SHAPES:
                self._productive.add(link.shape.template)
        lead = await self._lead(visit.referrer)
        for earlier in lead.credited if lead and (result.has_new_words or result.has_own_data) else ():
            await self._update(earlier, lambda tally: credit(tally, result), opened)
        if is_useful and (result.has_new_words or result.has_own_data):
            self._notes.put(_name_key(link, name_of(link.url)), "")
        if result.new_links and not (is_useful and result.has_new_words):
            self._note_lead(link, result, lead)
        return opened

    async def may_probe(self, link: Link) -> bool:
        """True once for each pattern."""
        return await self._probed.first(str(link.pattern), "") is None

    async def note_end(self, link: Link) -> None:
        await self._update(_subjects(link), lambda tally: tally._replace(spent=0, has_end=1), set())

    def _note_lead(self, link: Link, result: Result, earlier: _Lead | None) -> None:
        is_filtered = link.pattern.trap is Trap.FILTER
        # An index that is copied under another path belongs to another version of a site, and is no view.
        has_views = (
            (result.is_view or is_filtered) if "?" in link.url else result.is_view and result.gave is not Gave.COPY
        )
        views = (link.pattern if is_filtered else filters_at(link.url)) if has_views else None
        # Only the page that has the link is refunded, so the others go without their patterns.
        before = [(shape, "", "", site) for shape, _, _, site in earlier.credited] if earlier else []
        credited = list({each[0]: each for each in [*before, _subjects(link)]}.values())[-_MOST_CREDITED:]
        self._leads.put(link.url, msgspec.json.encode(_Lead(credited, views, is_filtered)).decode())

    async def _lead(self, url: str | None) -> _Lead | None:
        stored = await self._leads.get(url) if url else None
        return msgspec.json.decode(stored, type=_Lead) if stored else None

    async def _read(self, subjects: Subjects) -> Tally:
        return Tally(*[int(count or 0) for count in await self._notes.get(_keys(subjects))])

    async def _update(self, subjects: Subjects, change: Callable[[Tally], Tally], opened: set[str]) -> Tally:
        """Differences are added, so that what other workers count meanwhile is kept."""
        before = await self._read(subjects)
        after = change(before)
        for key, old, new in zip(_keys(subjects), before, after, strict=True):
            if old and not new:
                self._notes.put(key, "0")
            elif new != old:
                await self._notes.add(key, new - old)
        if before.sampling_interval > after.sampling_interval == 1:
            opened.add(subjects[0].rpartition(" ")[0])
        return after


def _subjects(link: Link) -> Subjects:
    """Variants of known pages are counted apart from other URLs of their shape, and so are second pages."""
    shape = f"{link.shape.template} {link.is_about_known_page:d}{link.paging is Paging.MAYBE:d}"
    return shape, str(link.pattern), link.token_place or "", link.site


def _name_key(link: Link, name: str) -> int:
    """There is a note for the name of each useful page."""
    return note_key("name", f"{link.site} {name}")


def _keys(subjects: Subjects) -> list[int]:
    shape, pattern, token, site = subjects
    return list(map(note_key, Tally._fields, [shape, shape, shape, pattern, pattern, token, site]))
