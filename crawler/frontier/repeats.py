"""Whether a user's own request repeats another: by its URL, or as the user's fingerprinter and dupefilter say."""

from collections import Counter

from scrapy import Request, Spider
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.request import RequestFingerprinter, RequestFingerprinterProtocol
from xxhash import xxh3_128_hexdigest

from crawler.core.notes import Facts, Notes
from crawler.frontier.context import context_of
from crawler.frontier.entry import Entry
from crawler.frontier.lease import Lease
from crawler.frontier.seen import SeenSet


class Repeats:
    def __init__(
        self, dupefilter: BaseDupeFilter, fingerprinter: RequestFingerprinterProtocol, notes: Notes, spider: Spider
    ) -> None:
        self.dupefilter = dupefilter
        self._fingerprinter = fingerprinter
        self._spider = spider
        self._has_own_fingerprints = type(fingerprinter) is not RequestFingerprinter
        self._first_keys = Facts(notes, "fingerprint")  # For a user's fingerprinter: the entry that had each first.
        self._passed: set[str] = set()  # The keys that a user's dupefilter has let through.
        self._repeats_in_start: Counter[str] = Counter()

    def tag(self, request: Request, *, is_plain: bool) -> str:
        """What tells the request from a link to its URL."""
        if is_plain and not self._has_own_fingerprints:
            return ""
        fingerprint = self._fingerprinter.fingerprint(request)
        link = Request(request.url, meta={"verbatim_url": request.meta.get("verbatim_url")})
        return "" if is_plain and fingerprint == self._fingerprinter.fingerprint(link) else fingerprint.hex()

    def is_filtered(self, request: Request, entry: Entry, parent: Lease | None, *, is_link: bool) -> bool:
        context_of(request).entry = entry
        if self.dupefilter.request_seen(request):
            if type(self.dupefilter).log is not BaseDupeFilter.log:
                self.dupefilter.log(request, self._spider)
            return True
        # A rule's link is never fetched twice, or a dupefilter that filters nothing would make the crawl endless.
        if not (is_link or isinstance(self.dupefilter, SeenSet)):
            if entry.key in self._passed:
                self.make_distinct(entry, parent)
            self._passed.add(entry.key)
        return False

    def fingerprint(self, request: Request) -> str | None:
        """None unless the user's fingerprinter may take two URLs for one. A user's dupefilter asks it itself."""
        is_ours_to_ask = self._has_own_fingerprints and isinstance(self.dupefilter, SeenSet)
        return self._fingerprinter.fingerprint(request).hex() if is_ours_to_ask else None

    async def is_taken(self, fingerprint: str, entry: Entry) -> bool:
        return await self._first_keys.first(fingerprint, entry.key) not in {None, entry.key}

    def make_distinct(self, entry: Entry, parent: Lease | None) -> None:
        """Tag a `dont_filter` request by where it came from, so that a resumed job or another worker tags it alike."""
        if parent:
            parent.repeatable_requests += 1
            entry.tag = xxh3_128_hexdigest(f"{parent.entry.key} {parent.repeatable_requests}".encode())
        else:
            self._repeats_in_start[key := entry.key] += 1
            if (count := self._repeats_in_start[key]) > 1:
                entry.tag += f"-{count}"
