"""What the index says about a record before its duplicates are marked.

A page that looks like a stored one cannot be marked until that one is checked: it may have changed or gone. A page
with quite another text than before may be a notice, which only the other pages can show. A page with other figures
may only have a counter, which a second look can show. Such records wait for the end of the crawl.
"""

import json

from crawler.addons.index.changes import Known, is_inconclusive
from crawler.addons.index.comparison import Comparison
from crawler.addons.index.index import Index
from crawler.core.notes import Facts, Notes
from crawler.core.outcome import Outcome
from crawler.core.urls import identity
from crawler.duplicates.originals import Originals, band_keys
from crawler.duplicates.replacements import Replacements, marks_of
from crawler.extract.parsed import Parsed
from crawler.frontier.context import Precedent, context_of
from crawler.frontier.intake import Intake
from crawler.items import Page
from crawler.policy.verdicts import ONE_FOR_MANY

_DONE, _HELD = "done", "held"


class Precedents:
    def __init__(
        self, index: Index, comparison: Comparison, notes: Notes, originals: Originals, intake: Intake, outcome: Outcome
    ) -> None:
        self._index = index
        self._reader = index.reader
        self._comparison = comparison
        self._intake = intake
        self._outcome = outcome
        self._originals = originals
        self._replacements = Replacements(notes, "index")
        self._states = Facts(notes, "checked")  # For each URL that this crawl has seen: _DONE, or _HELD if it changed.
        self._doubts = Facts(notes, "in doubt")  # For each page that has been replaced: the new text's marks.

    def mark_checked(self, url: str, state: str = _DONE) -> None:
        if self._index.crawl > 1:
            self._states.put(identity(url), state)

    async def examine(self, page: Page) -> None:
        """Compare the page while its body is at hand, and say in its context whether its record must wait."""
        if self._index.crawl == 1 or page.error or page.response is None:
            return
        context, known = context_of(page.response), self._reader.known(page.url)
        parsed, is_in_doubt, may_be_noise = context.parsed or Parsed(), False, False
        if known and known.error is None:
            is_in_doubt = may_be_noise = await self._comparison.compare(page, known)
            if "article" in (page.changed_fields or ()) and not (may_be_noise or parsed.moved_to):
                is_in_doubt = await self._note_replacement(page.url, parsed, known)
        is_as_before = bool(known and known.error is None and not page.changed_fields)
        elders = []
        if known and is_as_before:
            elders = list(filter(None, (known.duplicate_of, known.similar_to)))
        elif (prints := parsed.fingerprints) and prints.copy_hash:
            elders = self._reader.look_alikes(prints.copy_hash, band_keys(prints.signature), self._index.crawl)
        if not is_as_before:  # Also with no text left: what the index has of it no longer stands.
            self.mark_checked(page.url, _HELD)
        elders = [url for url in elders if identity(url) != identity(page.url) and await self._state(url) != _DONE]
        is_original = bool(known and (is_as_before or may_be_noise) and not known.duplicate_of and not known.noindex)
        context.precedent = Precedent(tuple(elders), is_original, must_wait=is_in_doubt or bool(elders))

    async def conclude(self, page: Page) -> None:
        """Once the record has waited: drop changes that proved noise, fail a notice, and keep stored originals."""
        if self._index.crawl == 1:
            return
        context = context_of(page.response) if page.response else None
        if context and context.precedent and context.precedent.must_wait and context.parsed:
            self._comparison.reconsider(page)
            if await self._is_notice(page, context.parsed):
                self._outcome.note_gap("served one page under many URLs", page.url)
                _fail(page, ONE_FOR_MANY)
            for url in context.precedent.elders:
                await self._keep_unless_changed(url)
        if not (page.error and is_inconclusive(page, self._reader.known(page.url))):
            self.mark_checked(page.url)

    async def _note_replacement(self, url: str, parsed: Parsed, known: Known) -> bool:
        stored = self._reader.parsed(known)
        if marks := await self._replacements.note(url, stored.fingerprints if stored else None, parsed):
            self._doubts.put(identity(url), json.dumps(marks))
        return bool(marks)

    async def _is_notice(self, page: Page, parsed: Parsed) -> bool:
        """If a site serves one of its real pages under all URLs, that page is no notice at its own URL."""
        is_suspect = page.changed_fields is None or await self._doubts.get(identity(page.url)) is not None
        return is_suspect and await self._replacements.is_for_many(marks_of(parsed))

    async def _keep_unless_changed(self, url: str) -> None:
        """A stored original stays one if it was down or past the page limit, but not if the rules now exclude it."""
        marks = json.loads(await self._doubts.get(identity(url)) or "[]")
        if await self._state(url) is not None and not await self._replacements.is_for_many(marks):
            return
        known = self._reader.known(url)
        if known is None or known.duplicate_of or known.error or await self._intake.refusal(url):
            return
        parsed = self._reader.parsed(known)
        if parsed and parsed.fingerprints:
            await self._originals.keep_stored(known.url, parsed.fingerprints, noindex=parsed.noindex)

    async def _state(self, url: str) -> str | None:
        return await self._states.get(identity(url))


def _fail(page: Page, error: str) -> None:
    page.error, page.article, page.content_hash, page.kind, page.changed_fields = error, None, None, None, None
