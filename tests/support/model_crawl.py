"""A crawl of a made-up site with the real parser and the real learning, but no engine, socket or process."""

import asyncio
import heapq
from contextlib import closing
from itertools import count

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from crawler.frontier.entry import Entry
from crawler.frontier.learning import Learning
from crawler.policy.yields import Gave, Result
from tests.support.parts import open_backend

SITE = "http://a.test"


class ModelCrawl:
    """`answer` gives a target's HTML, or None for a dead link."""

    def __init__(self, answer, *, limit=1_500):
        self.fetched, self.skipped = [], {}  # Targets, in order; and the reason for each target.
        self._answer, self._queue, self._ages = answer, [], count()
        self._known = {f"{SITE}/": Entry(f"{SITE}/")}
        self._offer(self._known[f"{SITE}/"])
        with closing(open_backend()) as backend:
            asyncio.run(self._run(Learning(backend.notes, samples_variants=True), limit))

    def _offer(self, entry):
        self.skipped.pop(entry.url.removeprefix(SITE), None)
        heapq.heappush(self._queue, (entry.doubt, entry.depth, next(self._ages), entry))

    async def _run(self, learning, limit):
        while self._queue and len(self.fetched) < limit:
            *_, entry = heapq.heappop(self._queue)
            visit = await learning.advise(entry, ())
            if visit.advice.skip:
                self.skipped[entry.url.removeprefix(SITE)] = visit.advice.skip
            elif visit.advice.doubt > entry.doubt:
                entry.doubt = visit.advice.doubt
                self._offer(entry)
            else:
                await self._fetch(learning, entry, visit)
                for target in list(self.skipped) if await learning.learn(visit) else ():
                    self._offer(self._known[SITE + target])

    async def _fetch(self, learning, entry, visit):
        self.fetched.append(entry.url.removeprefix(SITE))
        body = self._answer(self.fetched[-1])
        parsed = parse_page(Source(entry.url, (body or "").encode(), charset="utf-8", ok=body is not None))
        await learning.compare(visit, entry.url, parsed)
        visit.result = visit.result or Result(Gave.NOTHING)
        trail = entry.barren_trail + 1 if visit.is_barren else 0
        for url in parsed.links:
            if url not in self._known:
                self._known[url] = Entry(url, entry.depth + 1, entry.url, barren_trail=trail)
                visit.result.new_links.append(url)
                self._offer(self._known[url])
            elif self._known[url].barren_trail > trail:
                self._known[url].barren_trail = trail
                if not trail and url.removeprefix(SITE) in self.skipped:
                    self._offer(self._known[url])
