"""When a long chain of similar pages is cut as a trap, one request tests whether it has an end after all.

The request is for a page that the site never linked to: a far page number, or a scrambled cursor. A trap goes on from
there too, and a real list does not. Then the chain is reopened.
"""

from typing import Self

from scrapy.crawler import Crawler

from crawler.core.reasons import Skip
from crawler.core.root import crawl_of
from crawler.core.urls import identity
from crawler.frontier.context import Context, new_request
from crawler.frontier.entry import Entry
from crawler.frontier.lease import Ending
from crawler.policy.link import Link
from crawler.policy.shapes import are_siblings, counted_on, scrambled
from crawler.policy.verdicts import Verdict, verdict_of

_FAR = 10_000  # In pages.


class ChainEnds:
    def __init__(self, crawler: Crawler) -> None:
        crawl = crawl_of(crawler)
        self._learning, self._intake, self._store = crawl.learning, crawl.intake, crawl.backend.store
        self._hosts, self._parser, self._engine, self._tasks = crawl.hosts, crawl.parser, crawl.engine, crawl.tasks
        crawl.frontier.on_ending.append(self.note_ending)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def note_ending(self, ending: Ending) -> None:
        visit = ending.lease.visit
        if ending.skip is Skip.BARREN_PATTERN and visit and visit.link.is_in_chain:
            self._tasks.start(self._reopen_if_finite(ending.lease.entry, visit.link))

    async def _reopen_if_finite(self, entry: Entry, link: Link) -> None:
        previous = entry.referrer or ""
        far = counted_on(previous, entry.url, _FAR, lowest=0) or scrambled(previous, entry.url)
        if not far or await self._intake.refusal(far) or not await self._learning.may_probe(link):
            return
        links = await self._links_at(far, self._hosts[entry.host].proxy)
        if links is None:
            return
        if after_far := counted_on(previous, entry.url, _FAR + 1, lowest=-1):
            goes_on = after_far in links
        else:  # For a cursor that it does not know, a site may send its first page, whose links are known.
            goes_on = None in await self._store.states([url for url in links if are_siblings(url, far)])
        if not goes_on:
            await self._learning.note_end(link)
            await self._intake.reopen(link.wide_shape)

    async def _links_at(self, url: str, proxy: str | None) -> list[str] | None:
        """Empty if there is no such page, and None if the answer does not tell."""
        meta = {"dont_redirect": True, "dont_retry": True}
        request = new_request(url, Context(), meta={**meta, "proxy": proxy} if proxy else meta)
        try:
            response = await self._engine.download(request)
        except Exception:  # noqa: BLE001  # Whatever went wrong, it shows no end.
            return None
        if response.status != 200:
            return None if response.status == 429 or verdict_of(response.status) is Verdict.UNAVAILABLE else []
        parsed = await self._parser.parse(request, response)
        return None if parsed.gap else list(map(identity, parsed.links))
