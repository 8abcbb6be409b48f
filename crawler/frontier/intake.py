"""The way into the frontier: every URL is judged here, and kept with the verdict."""

from collections.abc import Collection, Mapping, Sequence
from itertools import filterfalse

import msgspec
from msgspec.structs import replace

from crawler.core.media import binary_links, is_binary_file
from crawler.core.notes import Facts, Notes
from crawler.core.reasons import Skip
from crawler.core.urls import identity
from crawler.extract.topic import topic_of
from crawler.frontier.entry import Entry, Kind, Links, Tier, split_level
from crawler.frontier.hosts import HostQueue
from crawler.frontier.learning import Learning
from crawler.frontier.lease import Lease
from crawler.frontier.seen import SeenSet
from crawler.frontier.store import Offered, Store
from crawler.frontier.translations import Translations
from crawler.policy.admission import Admission
from crawler.policy.shapes import Shape

_BATCH = 2_000
_MOST_NEW_LINKS = 100  # Enough to tell where a page leads.
_NO_SEED = "start"  # A seed from a subclass's `start` is stored as a move from nowhere.


class Intake:
    def __init__(
        self,
        store: Store,
        notes: Notes,
        admission: Admission,
        learning: Learning,
        hosts: HostQueue,
        seen: SeenSet,
        *,
        keeps_leads: bool,
    ) -> None:
        """With `keeps_leads`, a page's links are stored, since a shorter way to it may put them in reach."""
        self._store = store
        self._admission = admission
        self._learning = learning
        self._hosts = hosts
        self._seen = seen
        self.translations = Translations(notes, admission.options.language)
        self._topic = topic_of(about) if (about := admission.options.about) else None
        self.keeps_leads = keeps_leads
        # Each change of scope, by its number: "SEED TARGET". Later runs and other workers read them in order.
        self._moves = Facts(notes, "moved seed")
        self._own_seeds = Facts(notes, "own seed")
        self._known_moves = 0
        self._has_widened = False

    def child(self, lease: Lease, url: str, rule: int) -> Entry:
        """The entry for a link on a page, not yet judged."""
        parent = lease.entry
        trail = parent.barren_trail + 1 if lease.visit and lease.visit.is_barren else 0
        skip = Skip.CONTROL if url in lease.controls else Skip.NOFOLLOW if lease.nofollow else None
        link = Entry(url, parent.depth + 1, lease.url, parent.tier, rule=rule, barren_trail=trail, skip=skip)
        link.priority = lease.priorities.get(url, 0)
        return link

    def note_priorities(self, lease: Lease, priorities: Mapping[str, int]) -> None:
        """Call this before the page's links are offered."""
        lease.priorities = priorities
        self._seen.note_priorities(priorities)

    def judge(self, entry: Entry, binary_files: Collection[str] = ()) -> None:
        """Set `entry.skip`. A reason that holds for the URL wins over one for this link alone, such as nofollow."""
        entry.skip = self._admission.refusal(entry.url) or entry.skip or self._admission.depth_refusal(entry.depth)
        if not entry.skip and entry.url in binary_files:
            entry.skip = Skip.BINARY_FILE

    async def refusal(self, url: str) -> Skip | None:
        """Judge a page's URL, by the scope as other workers may have widened it."""
        reason = self._admission.refusal(url)
        return self._admission.refusal(url) if reason and await self.learn_moves() else reason

    async def offer_links(self, lease: Lease, links: Sequence[Links]) -> None:
        for rule, urls in links:
            link = self.child(lease, "", rule)
            if self.keeps_leads:
                files = self._binary_files(urls)
                lease.leads += [self.child(lease, url, rule) for url in map(identity, urls) if url not in files]
            link.skip = link.skip or self._admission.depth_refusal(link.depth)
            ways = urls
            if lease.controls:
                ways = [url for url in urls if url not in lease.controls]
                await self._turn_away_controls(link, [url for url in urls if url in lease.controls])
            await self.offer_like(link, self._seen.unseen(ways, link), lease, among=urls)

    async def offer_like(
        self, model: Entry, urls: Sequence[str], source: Lease | None = None, *, among: Sequence[str] = ()
    ) -> None:
        """Judge and offer pages that differ from `model` in their URL alone.

        They were found `among` others on the page `source`. With no source, they come from a list such as a sitemap.
        """
        identities = await self._within_scope(model, list(dict.fromkeys(map(identity, urls))))
        files = self._binary_files(among or urls) if any(map(is_binary_file, identities)) else set()
        for start in range(0, len(identities), _BATCH):
            entries = [replace(model, url=url) for url in identities[start : start + _BATCH]]
            for entry in entries:
                self.judge(entry, files)
                if self._topic:
                    url = entry.url
                    entry.priority = source.priorities.get(url, 0) if source else self._topic.priority_of_url(url)
            if source is None and self._admission.traps_enabled:
                await self._learning.note_listed([entry.url for entry in entries if not entry.skip])
            await self.offer(entries, source)

    async def offer(self, entries: Sequence[Entry], source: Lease | None = None) -> list[Entry]:
        """Store entries that have been judged. Returns those that are newly waiting."""
        waiting, closer = await self._store_and_wake(entries)
        if source and source.visit and (result := source.visit.result):
            result.new_links += [entry.url for entry in waiting[: _MOST_NEW_LINKS - len(result.new_links)]]
        for page, leads in closer:
            await self.offer_leads(page.level, leads)
        # Another worker may have moved a seed, and looked for such links, before these were stored.
        outside = [entry for entry in entries if entry.skip is Skip.SCOPE]
        if outside and await self.learn_moves():
            waiting += await self._let_in(outside)
        return waiting

    async def offer_leads(self, level: int, packed: bytes) -> None:
        """Offer again what a page leads to, now that it is known to lie at `level`, and so on from there."""
        pages = [(level, packed)]
        while pages:
            level, packed = pages.pop()
            leads = list({lead.key: lead for lead in msgspec.msgpack.decode(packed, type=list[Entry])}.values())
            for lead in leads:
                lead.tier, lead.depth = split_level(level + lead.depth)
                if lead.depth:  # What a seed redirects to is a seed.
                    self.judge(lead)
            pages += [(page.level, onward) for page, onward in (await self._store_and_wake(leads)).closer]

    async def add_seed(self, url: str) -> None:
        """A seed of a subclass's own `start`. A resumed job needs it before `start` has come to it again."""
        self._apply_move(_NO_SEED, url)
        if await self._own_seeds.first(url, "yes") is None:
            await self.move_seed(_NO_SEED, url)

    async def move_seed(self, seed: str, target: str) -> None:
        """A seed's redirect target joins the scope, for good."""
        while await self._moves.first(str(self._known_moves + 1), f"{seed} {target}") is not None:
            await self.learn_moves()  # Another worker has taken that number.
        await self.learn_moves()

    async def learn_moves(self) -> bool:
        """Catch up with the moves of this run, earlier runs and other workers. True if there were any."""
        known = self._known_moves
        while move := await self._moves.get(str(number := self._known_moves + 1)):
            self._known_moves = max(self._known_moves, number)
            self._apply_move(*move.split())
        return self._known_moves > known

    async def reconsider_scope(self) -> None:
        """Once every seed has answered, let in the links that were found before their host joined."""
        await self.learn_moves()
        if self._has_widened and self._store.lowest_level() != Tier.LINKED.level:
            self._has_widened = False
            await self.reconsider([Skip.SCOPE])

    async def reconsider(self, reasons: Collection[Skip]) -> None:
        """Let in those URLs, of the ones turned away for these reasons, that the rules now admit."""
        async for entries in self._store.unfetched(*reasons):
            await self._let_in(entries)

    async def reopen(self, shape: Shape) -> None:
        """Let the URLs that a shape has turned away be judged again."""
        async for entries in self._store.unfetched(shape.waste.reason):
            chosen = [
                replace(entry, skip=None, doubt=0)
                for entry in entries
                if shape.site in entry.host
                and str((await self._learning.link_of(entry)).shape_for(entry.skip)) == str(shape)
            ]
            await self._store_and_wake(chosen, overrules=True)

    async def _store_and_wake(self, entries: Sequence[Entry], *, overrules: bool = False) -> Offered:
        offered = await self._store.offer(entries, overrules=overrules)
        self._hosts.wake({entry.host for entry in offered.waiting})
        return offered

    async def _turn_away_controls(self, link: Entry, urls: Sequence[str]) -> None:
        """Those out of scope are stored as controls too, or a job resumed with a wider scope would fetch them."""
        new = dict.fromkeys(map(identity, self._seen.unseen(urls, replace(link, skip=Skip.CONTROL))))
        await self.offer([replace(link, url=url, skip=self._admission.hazard(url) or Skip.CONTROL) for url in new])

    async def _within_scope(self, model: Entry, urls: list[str]) -> list[str]:
        """Returns the URLs that are in scope, and stores the others as turned away."""
        known, inside = self._known_moves, list(filter(self._admission.is_in_scope, urls))
        if len(inside) == len(urls):
            return inside
        outside = list(filterfalse(set(inside).__contains__, urls))
        refused = replace(model, url=outside[0], skip=Skip.SCOPE)
        for start in range(0, len(outside), _BATCH):
            await self._store.turn_away(refused, outside[start : start + _BATCH])
        await self.learn_moves()  # As in `offer`.
        return inside if self._known_moves == known else list(filter(self._admission.is_in_scope, urls))

    async def _let_in(self, turned_away: Sequence[Entry]) -> list[Entry]:
        entries = [
            replace(entry, skip=None)
            for entry in turned_away
            if entry.skip and self._admission.lifts(entry.skip, entry.url, entry.depth)
        ]
        files = self._binary_files([entry.url for entry in entries if not entry.request])
        for entry in entries:
            if entry.kind is Kind.PAGE and not entry.is_seed:
                self.judge(entry, files)
        return (await self._store_and_wake(entries, overrules=True)).waiting

    def _binary_files(self, urls: Sequence[str]) -> set[str]:
        return {url for url in binary_links([*map(identity, urls)]) if not self._admission.is_forced(url)}

    def _apply_move(self, seed: str, target: str) -> None:
        self._has_widened |= target not in self._admission.scope
        self._admission.open_area(target)
        if seed == _NO_SEED:
            self._admission.scope.add(target)
            self._admission.guard.add_seed(target)
        else:
            self._admission.scope.move(seed, target)


def pack_leads(leads: list[Entry], steps: int) -> bytes:
    """Entries that lie `steps` links beyond a page, in the form in which the store keeps them."""
    return msgspec.msgpack.encode([replace(lead, depth=steps) for lead in leads])
