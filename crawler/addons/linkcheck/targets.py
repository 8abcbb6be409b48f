"""Puts into the frontier each URL that is to be checked but not crawled."""

from collections.abc import Iterable, Mapping
from itertools import chain

from scrapy.http import Response

from crawler.addons.linkcheck.bounds import Bounds
from crawler.core.media import TYPES_BY_EXTENSION, binary_links, is_binary_file
from crawler.core.reasons import Skip
from crawler.core.urls import identity
from crawler.extract.inventory import Inventory
from crawler.extract.template import DEEPEST_IMPORT, Role
from crawler.frontier.context import follow, take_links
from crawler.frontier.entry import Entry, Kind, Tier
from crawler.frontier.intake import Intake
from crawler.frontier.lease import Lease
from crawler.frontier.seen import SeenSet
from crawler.policy.admission import Admission

# The tags of the entries: a URL that is only checked, and a page that is fetched again for a browser.
CHECK, RENDER = "check", "anchors"
# The crawl does not take a page for these reasons, but a link to it can be checked all the same.
ONLY_NOT_CRAWLED = frozenset({Skip.SCOPE, Skip.DENIED, Skip.DEPTH, Skip.BINARY_FILE})

_CODE_ENDINGS = (".css", ".js", ".mjs")
_DOCUMENT_ENDINGS = tuple(f".{each}" for name in TYPES_BY_EXTENSION for each in (name, name.upper()))


class Targets:
    def __init__(self, intake: Intake, admission: Admission, bounds: Bounds, *, crawls_documents: bool) -> None:
        self._intake = intake
        self._admission = admission
        self._bounds = bounds
        self._file_endings = _CODE_ENDINGS if crawls_documents else _CODE_ENDINGS + _DOCUMENT_ENDINGS
        self._seen_links, self._seen_loads = SeenSet(), SeenSet()

    async def take_links(self, lease: Lease, response: Response, links: list[str]) -> None:
        """Give the crawl those of a page's links that it may follow, and queue checks for the others."""
        all_links = dict.fromkeys(chain(*(urls for _, urls in take_links(response)), links))
        pages = [url for url in all_links if not url.endswith(self._file_endings)]
        follow(response, 0, pages)
        if lease.controls:  # The crawl turns these away, and a check would send the same request.
            links = [url for url in links if url not in lease.controls]
        skip = Skip.NOFOLLOW if lease.nofollow else None
        if new := [identity(url) for url in self._seen_links.unseen(links, Entry("", skip=skip))]:
            files = binary_links([*map(identity, pages)]) if any(map(is_binary_file, new)) else set()
            files = {url for url in files if not self._admission.is_forced(url)}
            uncrawled = [
                url
                for url in new
                if url in files or self._admission.refusal(url) in ONLY_NOT_CRAWLED or url.endswith(self._file_endings)
            ]
            await self.offer(dict.fromkeys(uncrawled, Role.LINK), lease.url, skip=skip)

    async def take_loads(self, lease: Lease, inventory: Inventory) -> None:
        depth = lease.entry.depth + 1 if lease.entry.tag == CHECK else 1
        skip = Skip.DEPTH if depth > DEEPEST_IMPORT else None
        new = self._seen_loads.unseen(list(inventory.loads), Entry("", skip=skip))
        await self.offer({url: inventory.loads[url] for url in new}, lease.url, depth, skip=skip)

    async def offer(
        self, roles: Mapping[str, int], referrer: str | None, depth: int = 1, *, skip: Skip | None = None
    ) -> bool:
        """True if any is new."""
        wanted = {identity(url): role for url, role in roles.items() if not self._bounds.why_left_out(url)}
        entries = [
            Entry(url, depth, referrer, Tier.NEEDED, Kind.ASSET, int(role), tag=CHECK) for url, role in wanted.items()
        ]
        for entry in entries:
            entry.skip = self._admission.hazard(entry.url) or skip
        return bool(entries and await self._intake.offer(entries))

    async def offer_for_rendering(self, urls: Iterable[str]) -> bool:
        return bool(
            await self._intake.offer([Entry(url, 1, None, Tier.NEEDED, Kind.ASSET, tag=RENDER) for url in urls])
        )
