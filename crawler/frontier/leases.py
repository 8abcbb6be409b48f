"""The way out of the frontier: a URL is leased, its response arrives, and it is settled."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable

from scrapy.crawler import Crawler

from crawler.core.reasons import PASSING_REASONS, Skip
from crawler.core.urls import identity
from crawler.extract.parsed import Parsed
from crawler.frontier.entry import Kind, Tier, split_level
from crawler.frontier.hops import hop_entry
from crawler.frontier.intake import Intake, admission, pack_leads
from crawler.frontier.job import Job
from crawler.frontier.lease import Lease
from crawler.policy.traps import Traps
from crawler.run.outcome import Outcome
from crawler.services import service


class Leases:
    def __init__(self, crawler: Crawler) -> None:
        job = service(crawler, Job)
        self._store = job.store
        self._intake = service(crawler, Intake)
        self._admission = service(crawler, admission)
        self._outcome = service(crawler, Outcome)
        self._traps = Traps(self._store.notes, job.stakes)
        self._obeys_nofollow = crawler.settings.getbool("NOFOLLOW_OBEY")
        self._has_page_limit = crawler.settings.getint("CLOSESPIDER_PAGECOUNT") > 0
        # A level starts only when the one before it is settled, so each URL is leased at its least depth.
        self._goes_by_level = self._intake.depth_limit is not None and not self._intake.keeps_leads
        self._level: int | None = None
        self.counted = 0  # By this process.
        self.open: set[Lease] = set()
        self.trap_patterns: Counter[str] = Counter()
        self.on_unblocked: Callable[[Iterable[str]], None] = lambda hosts: None
        self.on_ended: list[Callable[[Lease, Skip | None], None]] = []
        self.awaited: set[str] = set()  # The keys of entries in Tier.NEEDED before whose end no page is leased.

    def lease(self, host: str) -> Lease | None:
        lowest = self._store.lowest_level() if self._goes_by_level else None
        if lowest is not None and self._level is not None:
            self._level = min(self._level, lowest)  # A late seed lowers it, and its end must free the other hosts.
        below = sys.maxsize if lowest is None else lowest + 1
        entry = self._store.lease(host, Tier.LINKED.level if self.awaited else below)
        if entry is None:
            return None
        lease = Lease(entry)
        self.open.add(lease)
        if entry.kind is Kind.PAGE and self._admission.traps_enabled:
            lease.trial = self._traps.trial(entry.url, entry.referrer, entry.barren_trail)
        return lease

    def refusal(self, lease: Lease) -> Skip | None:
        """What has been learnt against a URL since it was offered."""
        if lease.is_cleared or lease.entry.is_seed:
            return None
        if lease.entry.url in self._admission.action_links:
            return self._admission.action(lease.entry.url)
        reason = self._traps.refusal(lease.trial) if lease.trial else None
        if reason is Skip.BARREN_PATTERN and lease.trial:
            self.trap_patterns[str(lease.trial.pattern)] += 1
        return reason

    def clear(self, lease: Lease) -> bool:
        """False if the lease must wait for the outcome of others like it."""
        if lease.trial and not lease.is_cleared:
            if self._traps.must_wait(lease.trial):
                return False
            self._traps.begin(lease.trial)
        lease.is_cleared = True
        return True

    def arrive(self, lease: Lease, parsed: Parsed | None) -> None:
        """Take in what a response teaches, before its links are offered."""
        entry = lease.entry
        level, entry.referrer = min(map(self._store.level, [entry.key, *lease.claims]), key=lambda way: way[0])
        is_moved_seed = entry.is_seed and lease.hops
        entry.tier, entry.depth = split_level(level)
        if parsed is None:
            return
        if is_moved_seed:
            self._intake.move_seed(entry.url, lease.url)
        self._admission.action_links.update(map(identity, parsed.action_links))
        lease.nofollow = parsed.nofollow and self._obeys_nofollow
        if lease.trial and parsed.fingerprints:
            lease.is_barren = self._traps.judge(lease.trial, parsed)

    def settle(self, lease: Lease) -> None:
        """The lease's URL was fetched, well or badly, and all that it yielded is kept."""
        counted = lease.entry.kind is Kind.PAGE
        self._end(lease, counted=counted)

    def skip(self, lease: Lease, reason: Skip | None) -> None:
        """The lease gave no record. The reason belongs to the last URL of its chain."""
        if reason and lease.entry.is_seed:
            remedy = f" (see {reason.remedy})" if reason.remedy else ""
            target = f"redirects to {lease.url}, which is " if lease.hops else ""
            self._outcome.mark_seed_failed(lease.entry.url, f"{target}{reason.meaning}{remedy}")
        self._end(lease, counted=False, skip=reason)

    def _end(self, lease: Lease, *, counted: bool, skip: Skip | None = None) -> None:
        if lease not in self.open:
            return
        self.open.remove(lease)
        if lease.trial and lease.is_cleared:
            self._traps.end(lease.trial)
        self._write(lease, counted=counted, skip=skip)
        self.counted += counted
        for observe in self.on_ended:
            observe(lease, skip)
        if self.awaited:
            self.awaited -= {lease.entry.key, *lease.claims}
            self.on_unblocked([] if self.awaited else self._store.hosts())
        if lease.entry.is_seed:
            self._intake.reconsider_scope()
        level, self._level = self._level, self._store.lowest_level() if self._goes_by_level else None
        frees_all = level != self._level or (self._has_page_limit and not counted and lease.entry.kind is Kind.PAGE)
        self.on_unblocked(self._store.hosts() if frees_all else [lease.entry.host])

    def _write(self, lease: Lease, *, counted: bool, skip: Skip | None) -> None:
        last = hop_entry(lease) if lease.hops else lease.entry
        keys = [lease.entry.key, *lease.claims]
        reached = []
        for key in keys:
            # A host may come back, and then the whole chain is to be followed again.
            reason = skip if key == last.key or skip in PASSING_REASONS else None
            leads = None
            if self._intake.keeps_leads:
                leads = pack_leads(lease.leads, 1) if key == last.key else pack_leads([last], 0)
            self._store.settle(key, counted=counted and key == keys[0], skip=reason, leads=leads)
            if leads and not skip:
                reached.append((key, leads))
        for key, leads in reached:  # A shorter way here may have turned up while the lease was open.
            level = self._store.level(key)[0]
            if lease.hops or level < lease.entry.level:
                self._intake.offer_leads(level, leads)
        if skip and skip not in PASSING_REASONS and last.key not in keys:
            last.skip, last.referrer = skip, lease.entry.url
            self._store.offer([last])
