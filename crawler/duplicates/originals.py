"""Decides which page is the original of each text, and marks the pages that copy or nearly copy another.

A record comes here twice. `hold` keeps it back while a better original of its text may still come, though its links are
followed at once. It goes on when those URLs have ended, or else when the crawl does. `mark` sees it in the pipelines.
"""

import asyncio

import msgspec

from crawler.core.notes import Facts, Notes, note_key
from crawler.core.tasks import Tasks
from crawler.core.urls import identity
from crawler.duplicates.choice import Candidate, DuplicateGroup, Seniority, other_spellings, plainer_forms
from crawler.duplicates.held_records import HeldRecords
from crawler.extract.parsed import Fingerprints, similarity
from crawler.frontier.context import Precedent, context_of
from crawler.frontier.entry import State
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Ending
from crawler.frontier.seen import SeenSet
from crawler.frontier.store import Store
from crawler.items import Page

SIMILAR = 0.8
# Two texts that are 90% alike agree on a whole band 99 times in 100.
_BANDS, _BAND_BYTES = 6, 10
_ORIGINAL, _GROUP = "original", "contest"  # Topics of the stored notes, by `copy_hash`.
_MOST_WATCHED = 20_000  # Further records wait for the end of the crawl.
# Some sites' canonicals all name URLs that nothing links to. Only so many records wait for such a URL at one time.
_MOST_UNLINKED = 200


class Originals:
    def __init__(
        self, notes: Notes, held: HeldRecords, store: Store, intake: Intake, seen: SeenSet, tasks: Tasks
    ) -> None:
        self._notes = notes
        self._held = held
        self._store = store
        self._intake = intake
        self._seen = seen
        self._tasks = tasks
        self._originals, self._groups = Facts(notes, _ORIGINAL), Facts(notes, _GROUP)
        self._watchers: dict[str, list[tuple[int, str]]] = {}  # For an awaited URL: its records' numbers and texts.
        self._unlinked: set[str] = set()
        self.is_needed = True  # Not in a crawl without articles, which has no texts to compare and writes no record.

    async def hold(self, page: Page) -> bool:
        """Whether the record has to wait."""
        prints, precedent = _evidence(page)
        if not (prints and self.is_needed):
            return False
        copy_hash = prints.copy_hash
        original, group = await self._original_and_group(copy_hash) if copy_hash else (None, None)
        if group and await self._held.has_had(page.url):
            return True
        group = group or DuplicateGroup()
        is_undecided = bool(copy_hash) and not (original or precedent.is_original)
        awaited = await self._better_urls(page, group) if is_undecided else []
        lasts_to_end = precedent.must_wait or (is_undecided and group.lasts_to_end)
        if not (awaited or lasts_to_end) or (number := await self._held.add(page)) is None:
            return False
        if copy_hash:
            group = group.joined_by(_candidate(page, precedent), page.canonical, awaited, to_end=precedent.must_wait)
            self._groups.put(copy_hash, msgspec.json.encode(group).decode())
            if not lasts_to_end:
                self._watch(awaited[0], number, copy_hash)
        return True

    def note_ending(self, ending: Ending) -> None:
        for key in ending.lease.keys:
            self._unlinked.discard(key)
            if records := self._watchers.pop(key, None):
                self._tasks.start(self._reconsider(records))

    async def mark(self, page: Page) -> None:
        """Set `duplicate_of` or `similar_to`."""
        prints, precedent = _evidence(page)
        if not (prints and prints.copy_hash and self.is_needed):
            return
        original, group = await self._original_and_group(prints.copy_hash)
        best = _candidate(page, precedent)
        if group and (best := group.best_with(best)):
            # A copy was written as the crawl stopped, and the resumed job has now come to the page that it waited for.
            was_awaited = best.url == page.url and identity(page.url) in group.awaited
            if was_awaited and group.best and original == group.best.url:
                self._originals.put(prints.copy_hash, page.url)
        original = await self._settle(prints.copy_hash, best.url if best else None)
        if original not in {None, page.url}:
            page.duplicate_of, page.article = original, None
        else:
            page.similar_to = await self._most_similar(page.url, prints, noindex=bool(page.noindex))

    async def keep_stored(self, url: str, prints: Fingerprints, *, noindex: bool) -> None:
        """An earlier crawl's original, which this one has not fetched, keeps its place."""
        if prints.copy_hash and not noindex and await self._settle(prints.copy_hash, url) == url:
            await self._most_similar(url, prints, noindex=False)

    async def _original_and_group(self, copy_hash: str) -> tuple[str | None, DuplicateGroup | None]:
        """A text has a group only if some record with it has had to wait."""
        original, group = await self._notes.get([note_key(_ORIGINAL, copy_hash), note_key(_GROUP, copy_hash)])
        return original, msgspec.json.decode(group, type=DuplicateGroup) if group else None

    async def _settle(self, copy_hash: str, url: str | None) -> str | None:
        """The text's original. If it has none yet, `url` becomes it."""
        if url is None:
            return await self._originals.get(copy_hash)
        return await self._originals.first(copy_hash, url) or url

    async def _better_urls(self, page: Page, group: DuplicateGroup) -> list[str]:
        """Those that would be the original if they had the page's text, and that the crawl may yet fetch."""
        url = identity(page.url)
        own = {url, *map(identity, page.redirects)}
        canonical = identity(page.canonical or url)
        named = [canonical] if canonical not in own and not await self._intake.refusal(canonical) else []
        spellings = other_spellings(url)
        linked = set(spellings).intersection(page.links)
        spellings = [form for form in spellings if form in linked or form in self._seen]
        forms = [*named, *group.awaited, *plainer_forms(url), *spellings]
        forms = [form for form in dict.fromkeys(forms) if form not in own]
        if not forms:
            return []
        return [
            form
            for form, state in zip(forms, await self._store.states(forms), strict=True)
            if state in {State.WAITING, State.LEASED}
            # The page's own links are offered after its record.
            or (state is None and (form in page.links or form in group.awaited or self._may_come(form, named)))
        ]

    def _may_come(self, url: str, named: list[str]) -> bool:
        if url not in named or len(self._unlinked) >= _MOST_UNLINKED:
            return False
        self._unlinked.add(url)
        return True

    def _watch(self, url: str, number: int, copy_hash: str) -> None:
        if url in self._watchers or len(self._watchers) < _MOST_WATCHED:
            self._watchers.setdefault(url, []).append((number, copy_hash))

    async def _reconsider(self, records: list[tuple[int, str]]) -> None:
        for number, copy_hash in records:
            await asyncio.sleep(0)  # Not within the step of the URL that has ended.
            original, group = await self._original_and_group(copy_hash)
            if original or not group:
                group = DuplicateGroup()  # Nothing is left to wait for.
            states = zip(group.awaited, await self._store.states(group.awaited), strict=True)
            if awaited := [url for url, state in states if state not in {State.DONE, State.SKIPPED}]:
                self._watch(awaited[0], number, copy_hash)
            elif not group.lasts_to_end:
                await self._held.send([number])

    async def _most_similar(self, url: str, prints: Fingerprints, *, noindex: bool) -> str | None:
        """Also lets later pages find this one, unless it is `noindex`.

        The notes have "SIGNATURE URL" for each text, and for each band the key of the first text that had it. So a
        lookup costs the same however large the crawl.
        """
        if not (prints.copy_hash and (signature := prints.signature)):
            return None
        bands, own = band_keys(signature), note_key("signature", prints.copy_hash)
        if not noindex:
            self._notes.put(own, f"{signature.hex()} {url}")
        firsts = await (self._notes.get(bands) if noindex else self._notes.first(bands, str(own)))
        if not (others := [int(key) for key in dict.fromkeys(firsts) if key and int(key) != own]):
            return None
        notes = [note.split() for note in await self._notes.get(others) if note]
        scores = {other: similarity(signature, bytes.fromhex(digits)) for digits, other in notes if other != url}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= SIMILAR else None


def band_keys(signature: bytes | None) -> list[int]:
    starts = range(0, _BANDS * _BAND_BYTES, _BAND_BYTES)
    return [note_key(f"band {start}", signature[start : start + _BAND_BYTES]) for start in starts] if signature else []


def _evidence(page: Page) -> tuple[Fingerprints | None, Precedent]:
    """No fingerprints for a record with no text."""
    if not (page.response and page.content_hash):
        return None, Precedent()
    context = context_of(page.response)
    return context.parsed.fingerprints if context.parsed else None, context.precedent or Precedent()


def _candidate(page: Page, precedent: Precedent) -> Candidate | None:
    """A noindex page may be a copy, but never becomes the original."""
    seniority = Seniority.CONFIRMED if precedent.is_original else Seniority.NONE
    return None if page.noindex else Candidate(page.url, page.canonical, seniority)
