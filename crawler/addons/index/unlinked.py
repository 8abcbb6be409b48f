"""When the links have run out: checks the pages in the index that no link has led to."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from scrapy.spiders import Rule

from crawler.addons.index.index import Index
from crawler.core.outcome import Outcome
from crawler.frontier.entry import Entry, Tier
from crawler.frontier.hosts import HostQueue
from crawler.frontier.intake import Intake
from crawler.frontier.store import Store
from crawler.items import Page
from crawler.output.sinks import Sinks
from crawler.policy.admission import Admission
from crawler.rules import url_rule_for

_PROBES = 5


class UnlinkedPages:
    def __init__(
        self,
        index: Index,
        rules: Sequence[Rule],
        store: Store,
        intake: Intake,
        admission: Admission,
        hosts: HostQueue,
        sinks: Sinks,
        outcome: Outcome,
    ) -> None:
        self._index = index
        self._rules = rules
        self._store = store
        self._intake = intake
        self._admission = admission
        self._hosts = hosts
        self._sinks = sinks
        self._outcome = outcome
        self._stages = [self._probe, self._offer_known]

    async def go_on(self) -> bool:
        """Whether a stage was left to run."""
        if not self._stages:
            return False
        await self._stages.pop(0)()
        return True

    async def _probe(self) -> None:
        """With every seed down, a few known pages show whether the rest of the site is up."""
        if not (self._outcome.seed_fetched or self._sinks.files.replaces_output):
            alive = (
                entry
                for entry in chain.from_iterable(self._known())
                if entry.referrer and not self._hosts[entry.host].health.given_up
            )
            await self._intake.offer(list(islice(alive, _PROBES)))

    async def note_record(self, item: object) -> None:
        if not self._outcome.seed_fetched and isinstance(item, Page) and item.error is None:
            self._outcome.fail(f"no seed could be fetched: {self._outcome.seed_failure}; known pages were checked")
            await self._sinks.begin()

    async def _offer_known(self) -> None:
        for entries in self._known() if self._outcome.seed_fetched and self._store.has_budget() else ():
            if self._outcome.is_stopping:
                return
            await self._intake.offer(entries)
            await asyncio.sleep(0)  # Downloads go on meanwhile.

    def _known(self) -> Iterator[list[Entry]]:
        """Those that this crawl's rules admit. The others stay in the index as they are."""
        for rows in self._index.reader.pages_to_check(self._index.crawl):
            entries = []
            for _, url, depth, referrer, seeds in rows:
                # A depth that was counted from other seeds cannot be held to this crawl's limit.
                is_comparable = self._admission.depth_limit is None or seeds == self._index.seeds
                if is_comparable and (rule := url_rule_for(self._rules, url)) is not None:
                    entry = Entry(url, max(depth, 1), referrer, Tier.LISTED, rule=rule)
                    self._intake.judge(entry)
                    entries.append(entry)
            yield [entry for entry in entries if entry.skip is None]
