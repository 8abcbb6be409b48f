"""Answers from the index for a page that is still fresh, is said to be not modified, or is sent again as it was."""

from datetime import UTC, datetime, timedelta
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Response

from crawler.addons.index.changes import Known, is_fresh, modified_at
from crawler.addons.index.index import Index
from crawler.addons.index.unrecorded import Unrecorded
from crawler.config.options import Options
from crawler.core.urls import identity
from crawler.core.validators import add_conditions, changes_headers, drop_conditions, validators_of, without_conditions
from crawler.extract.parsed import RENDERED, RESTORED, Listing, Parsed
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.entry import Kind
from crawler.frontier.lease import Lease
from crawler.policy.verdicts import STAND_IN

FRESH = "fresh"  # The flag of a restored response for which no server was asked.

_LONGEST_DOUBT = timedelta(days=30)  # A stand-in that lasts longer is accepted as the page.


class Recrawl:
    def __init__(self, index: Index, unrecorded: Unrecorded, options: Options, *, may_answer: bool) -> None:
        self._index = index
        self._reader = index.reader
        self._unrecorded = unrecorded
        self._always_renders = options.render == "always"
        self._revisit_after = options.revisit_after
        self._may_answer = may_answer
        self._asked: WeakKeyDictionary[Lease, tuple[Known, Parsed]] = WeakKeyDictionary()  # What a 304 stands for.
        self.stored_parses: WeakKeyDictionary[Lease, Parsed] = WeakKeyDictionary()  # For a body that is as before.

    def answer_or_add_conditions(self, request: Request) -> Response | None:
        lease = lease_of(request)
        if not (self._may_answer and lease and lease.entry.kind is Kind.PAGE and lease.entry.request is None):
            return None
        if self._asked.pop(lease, None):  # A redirect has brought along the conditions for another URL.
            drop_conditions(request)
        # A stored page that redirected last time may be back.
        redirect = self._reader.redirect(request.url) if self._revisit_after else None
        if redirect and not self._reader.known(request.url):
            return self._replay(request, *redirect)
        known = self._usable(request.url)
        parsed = known and self._reader.parsed(known)
        if not (known and parsed):
            return None
        if parsed.is_html and not known.rendered and (self._always_renders or "#" in request.url):
            return None  # The browser failed last time, and needs the body to try again.
        if self._is_fresh(known):
            return _restored(request, known, parsed, None)
        self.stored_parses[lease] = parsed
        if add_conditions(request, known.etag, known.last_modified):
            self._asked[lease] = known, parsed
        return None

    def complete(self, request: Request, response: Response) -> Request | Response:
        if response.status == 304 and (lease := lease_of(request)) and lease in self._asked:
            known, parsed = self._asked[lease]
            if changes_headers(response, parsed.headers):  # The record must be made again, which takes the body.
                return without_conditions(request)
            return _restored(request, known, parsed, response)
        if response.status in {301, 308} and self._reader.known(request.url):
            self._unrecorded.moved_for_good.add(identity(request.url))
        return response

    async def stored_page(self, url: str, content_hash: str | None) -> Parsed | None:
        """The stored page, unless it has this text."""
        known = self._reader.known(url)
        if not known or known.error or known.content_hash == content_hash:
            return None
        age = datetime.now(UTC) - datetime.fromisoformat(known.fetched_at)
        return None if known.failed_error == STAND_IN and age > _LONGEST_DOUBT else self._reader.parsed(known)

    def _usable(self, url: str) -> Known | None:
        known = self._reader.known(url)
        return known if known and known.error is None and known.recipe == self._index.recipe else None

    def _is_fresh(self, known: Known) -> bool:
        if not self._revisit_after:
            return False
        modified = self._reader.modified_at(known.url) if self._revisit_after == "auto" else None
        return is_fresh(known, self._revisit_after, datetime.now(UTC), modified)

    def _replay(self, request: Request, location: str, target: str) -> Response | None:
        """The stored redirect, while its target is fresh. So both are checked again in the same crawl."""
        known = self._usable(target)
        if known and known.fetched_at < self._index.started_at and self._is_fresh(known):
            return Response(request.url, 302, {"Location": location}, flags=[FRESH], request=request)
        return None

    async def note_lastmods(self, listing: Listing) -> None:
        now = datetime.now(UTC)
        for url, lastmod in listing.modified.items():
            if moment := modified_at(lastmod, now):
                self._index.batch.lastmods.append((identity(url), lastmod, moment))
        if listing.modified:
            self._index.has_news |= self._may_answer  # Sitemaps may come before the seeds, which go by them too.
            await self._index.send()


def _restored(request: Request, known: Known, parsed: Parsed, answer: Response | None) -> Response:
    """The stored response, as if its download had been stopped at the headers."""
    etag, modified = validators_of(answer) if answer else (None, None)
    headers = {
        "Content-Type": known.content_type,
        "Content-Length": known.size,
        "ETag": etag or known.etag,
        "Last-Modified": modified or known.last_modified,
    }
    flags = [RESTORED, "download_stopped", *[FRESH] * (answer is None), *[RENDERED] * known.rendered]
    context_of(request).parsed = parsed
    present = {name: str(value) for name, value in headers.items() if value is not None}
    return Response(request.url, known.status or 200, present, flags=flags, request=request)
