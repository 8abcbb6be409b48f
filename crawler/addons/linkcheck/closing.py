"""The end of a link check: what is left to ask once the crawl is idle, and what was never asked."""

from scrapy.statscollectors import StatsCollector

from crawler.addons.linkcheck.answers import Answers
from crawler.addons.linkcheck.check import Check
from crawler.addons.linkcheck.findings import Answer
from crawler.addons.linkcheck.ledger import Weight
from crawler.addons.linkcheck.review import UNREACHED
from crawler.addons.linkcheck.targets import CHECK, ONLY_NOT_CRAWLED, Targets
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.wording import counted
from crawler.extract.template import Role
from crawler.frontier.entry import Kind, Tier
from crawler.frontier.store import Store
from crawler.output.summary import change_lines, gap_lines

_SAMPLE = 3  # Of the pages that share their scripts, this many are rendered to see if those add ids at all.


class Closing:
    def __init__(
        self,
        check: Check,
        targets: Targets,
        answers: Answers,
        store: Store,
        stats: StatsCollector,
        outcome: Outcome,
        *,
        may_render: bool,
    ) -> None:
        self._check = check
        self._targets = targets
        self._answers = answers
        self._store = store
        self._stats = stats
        self._outcome = outcome
        self._may_render = may_render

    async def offer_more(self) -> bool:
        """A link check is never shared through Redis, so the store answers at once."""
        if not self._outcome.seed_fetched or self._outcome.failure:
            return False
        return await self._check_deepest_links() or (self._may_render and await self._render_for_anchors())

    async def finish(self, reason: str) -> None:
        check, outcome = self._check, self._outcome
        if outcome.aborted or not outcome.seed_fetched:
            return
        await self._note_unasked(Skip.PAGE_LIMIT.meaning if reason == "closespider_pagecount" else UNREACHED)
        if lost := self._stats.get_value("spider_exceptions/count"):
            outcome.fail(f"the links of {counted(lost, 'page')} were lost to an error, which the log shows")
        check.failed_seeds = list(outcome.gaps.get("seed failed", ()))
        check.caveats += [*change_lines(outcome.possible_changes), *gap_lines(outcome.gaps)]
        if failed := self._answers.failed_renderings:
            check.caveats.append(
                f"Scripts may add the anchors that are missing, but {counted(failed, 'page')} could not be rendered"
            )
        check.caveats += (line for key, line in self._stats.get_stats().items() if key.startswith("advice/"))
        check.has_results = True

    async def _check_deepest_links(self) -> bool:
        """Check the links beyond the depth limit. It waits for the end, since a shorter way to them may turn up."""
        has_offered = False
        async for entries in self._store.unfetched(Skip.DEPTH, Skip.BINARY_FILE):
            for entry in entries:
                is_linked = entry.kind is Kind.PAGE and entry.level != Tier.LISTED.level + 1
                if is_linked and self._check.ledger.answer(entry.url) is None:
                    has_offered |= await self._targets.offer({entry.url: Role.LINK}, entry.referrer)
        return has_offered

    async def _render_for_anchors(self) -> bool:
        ledger = self._check.ledger
        if not (urls := ledger.take_pages_to_render(_SAMPLE)):
            self._check.review()
            urls = ledger.take_pages_to_render(_SAMPLE)
        return await self._targets.offer_for_rendering(urls)

    async def _note_unasked(self, why_waiting: str) -> None:
        check = self._check
        async for entries in self._store.unfetched():
            for entry in entries:
                is_page, reason = entry.kind is Kind.PAGE, entry.skip.meaning if entry.skip else why_waiting
                if entry.tag == CHECK or (is_page and entry.skip not in ONLY_NOT_CRAWLED):
                    check.ledger.put(entry.url, Weight.UNASKED, Answer(unchecked=reason))
                is_wanted = entry.skip is Skip.DEPTH or entry.skip not in ONLY_NOT_CRAWLED
                if is_page and is_wanted and not check.bounds.why_left_out(entry.url):
                    check.unread[reason] += 1
