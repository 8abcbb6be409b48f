"""The way into the frontier: every URL is judged here once, and kept with the verdict."""

import ipaddress
from collections.abc import Callable, Iterable, Sequence

import msgspec
from scrapy.crawler import Crawler

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.core.media import is_binary_file
from crawler.core.notes import note_key
from crawler.core.reasons import Skip
from crawler.core.urls import identity
from crawler.frontier.entry import Entry, Tier, split_level
from crawler.frontier.job import Job
from crawler.frontier.lease import Lease
from crawler.frontier.visited import Grade, Visited
from crawler.policy.addresses import AddressGuard
from crawler.policy.admission import Admission
from crawler.policy.credentials import Credentials
from crawler.policy.scope import Scope
from crawler.policy.traps import Traps
from crawler.services import service

_BATCH = 2_000
_FROM_START = "start"  # Stands in a move for the seed that moved.


def admission(crawler: Crawler) -> Admission:
    options = service(crawler, Options)
    seeds = [seed.url for seed in options.seeds]
    names = (name.strip() for name in crawler.settings.getlist("ALLOWED_NETWORKS"))
    try:
        networks = [ipaddress.ip_network(name, strict=False) for name in names if name]
    except ValueError as error:
        raise CrawlError(f"bad ALLOWED_NETWORKS: {error}") from None
    return Admission(
        options,
        Scope(options.scope, seeds),
        AddressGuard(seeds, networks),
        Credentials(options),
        max_url_length=crawler.settings.getint("URLLENGTH_LIMIT"),
        traps_enabled=crawler.settings.getbool("TRAPS_ENABLED"),
        allowed_domains=getattr(crawler.spider, "allowed_domains", None) or (),
    )


class Intake:
    def __init__(self, crawler: Crawler) -> None:
        job = service(crawler, Job)
        self._store = job.store
        self._is_shared = job.is_shared
        self._admission = service(crawler, admission)
        self._visited = service(crawler, Visited)
        limit = crawler.settings.getint("DEPTH_LIMIT")
        self.depth_limit = max(limit, 0) if limit else None
        # Depth-first order can find a shorter way to a page that is done, whose links then count again.
        self.keeps_leads = self.depth_limit is not None and job.goes_deepest_first
        self.on_waiting: Callable[[Iterable[str]], None] = lambda hosts: None
        self._known_moves = 0
        self._has_widened = False
        self._learn_moves()

    def offer_links(self, lease: Lease, urls: Sequence[str], rule: int) -> None:
        """Offer a page's links in bulk."""
        link = self.child(lease, "", rule)
        if self.keeps_leads:
            lease.leads += [msgspec.structs.replace(link, url=identity(url)) for url in urls]
        link.skip = link.skip or self._depth_refusal(link)
        grade = Grade.REFUSED if link.skip else Grade.SUSPECT if link.barren_trail else Grade.SOUND
        self.offer_like(link, self._visited.unseen(urls, link.level, grade), lease)

    def offer_like(self, model: Entry, urls: Sequence[str], source: Lease | None = None) -> None:
        """Judge and offer pages that differ from `model` in their URL alone."""
        for start in range(0, len(urls), _BATCH):
            distinct = dict.fromkeys(map(identity, urls[start : start + _BATCH]))
            entries = [msgspec.structs.replace(model, url=url) for url in distinct]
            self._catch_up()
            for entry in entries:
                self._judge(entry)
                entry.skip = entry.skip or (Skip.BINARY_FILE if is_binary_file(entry.url) else None)
            self.offer(entries, source)
            # Another worker may have moved a seed, and looked for such links, while these were being judged.
            if self._is_shared and any(entry.skip is Skip.SCOPE for entry in entries) and self._catch_up():
                self.offer_like(model, list(distinct), source)

    def offer(self, entries: Sequence[Entry], source: Lease | None = None) -> list[Entry]:
        """Store entries that have been judged. Returns those that are newly waiting."""
        waiting, closer = self._store.offer(entries)
        self.on_waiting({entry.host for entry in waiting})
        if source and source.trial:
            Traps.follow(source.trial, (entry.url for entry in waiting))
        for page, leads in closer:
            self.offer_leads(page.level, leads)
        return waiting

    def offer_leads(self, level: int, packed: bytes) -> None:
        """Offer again what a page leads to, now that it is known to lie at `level`, and so on from there."""
        pages = [(level, packed)]
        while pages:
            level, packed = pages.pop()
            leads = {lead.key: lead for lead in msgspec.msgpack.decode(packed, type=list[Entry])}.values()
            for lead in leads:
                lead.tier, lead.depth = split_level(level + lead.depth)
                if lead.depth:  # What a seed redirects to is a seed.
                    self.judge(lead)
            waiting, closer = self._store.offer(
                [lead for lead in leads if lead.request or not is_binary_file(lead.url)]
            )
            self.on_waiting({entry.host for entry in waiting})
            pages += [(page.level, onward) for page, onward in closer]

    def child(self, lease: Lease, url: str, rule: int) -> Entry:
        """The entry for a link on a page, not yet judged."""
        parent = lease.entry
        trail = parent.barren_trail + 1 if lease.is_barren else 0
        skip = Skip.NOFOLLOW if lease.nofollow else None
        return Entry(url, parent.depth + 1, lease.url, parent.tier, rule=rule, barren_trail=trail, skip=skip)

    def judge(self, entry: Entry) -> None:
        self._catch_up()
        self._judge(entry)

    def refusal(self, url: str) -> Skip | None:
        self._catch_up()
        return self._admission.refusal(url)

    def add_seed(self, url: str) -> None:
        """A seed of a subclass's own `start`. A resumed job needs it before `start` has come to it again."""
        if self._store.notes.first([note_key("own seed", url)], "yes") == [None]:
            self.move_seed(_FROM_START, url)
        self._catch_up()

    def move_seed(self, seed: str, target: str) -> None:
        """A seed's redirect target joins the scope, for good."""
        is_taken = True
        while is_taken:  # By another worker's move.
            is_taken = self._store.notes.first([self._next_move()], f"{seed} {target}") != [None]
            self._learn_moves()

    def reconsider_scope(self) -> None:
        """Once every seed has answered, let in the links that were found before their host joined."""
        self._catch_up()
        if self._has_widened and self._store.lowest_level() != Tier.LINKED.level:
            self._has_widened = False
            for entry in self._store.skipped(Skip.SCOPE):
                if entry.url in self._admission.scope:
                    entry.skip = None
                    self.offer_like(entry, [entry.url])

    def _judge(self, entry: Entry) -> None:
        """What is wrong with a URL says more than what is wrong with one link to it."""
        entry.skip = self._admission.refusal(entry.url) or entry.skip or self._depth_refusal(entry)

    def _catch_up(self) -> bool:
        return self._is_shared and self._learn_moves()

    def _next_move(self) -> int:
        return note_key("moved seed", str(self._known_moves + 1))

    def _learn_moves(self) -> bool:
        """Catch up with the moves of this run, earlier runs and other workers. True if there were any."""
        known = self._known_moves
        while move := self._store.notes.get([self._next_move()])[0]:
            seed, target = move.split()
            self._has_widened |= target not in self._admission.scope
            if seed == _FROM_START:
                self._admission.scope.add(target)
                self._admission.guard.add_seed(target)
            else:
                self._admission.scope.move(seed, target)
            self._known_moves += 1
        return self._known_moves > known

    def _depth_refusal(self, entry: Entry) -> Skip | None:
        return Skip.DEPTH if self.depth_limit is not None and entry.depth > self.depth_limit else None


def pack_leads(leads: list[Entry], steps: int) -> bytes:
    """Entries that lie `steps` links beyond a page, in the form in which the store keeps them."""
    return msgspec.msgpack.encode([msgspec.structs.replace(lead, depth=steps) for lead in leads])
