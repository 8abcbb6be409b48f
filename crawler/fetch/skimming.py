"""Skips the search for a page's article, in a crawl whose outputs need none. Such a quick parse is a *skim*.

A skim is trusted only if it shows that the page has new words. Any result that could drop a page or its links, such as
a trap or a wall, must come from a whole parse.
"""

from crawler.extract.parsed import Parsed, Source
from crawler.frontier.lease import Lease

_MOST_LINES = 200_000


class Skimming:
    def __init__(self) -> None:
        self._lines: set[int] = set()  # Of the gists of the pages that were skimmed.

    def is_worth_trying(self, source: Source, lease: Lease) -> bool:
        """Views, sessions, possible traps, detours and rendered pages are compared with others, by their articles."""
        is_compared = source.rendered or "?" in source.url or "#" in source.url
        has_token = lease.visit and lease.visit.link.blanked
        return not (is_compared or has_token or lease.entry.barren_trail or lease.detoured_at)

    def suffices(self, skimmed: Parsed, lease: Lease) -> bool:
        """Whether most of its lines are new. A seed's always are, template included, so it gets a whole parse."""
        assert skimmed.fingerprints is not None
        if len(self._lines) > _MOST_LINES:
            self._lines.clear()
        gist = set(skimmed.fingerprints.gist)
        is_mostly_new = 2 * len(gist - self._lines) > len(gist)
        self._lines |= gist
        return is_mostly_new and not (skimmed.fingerprints.rows or lease.entry.is_seed)
