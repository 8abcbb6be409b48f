"""Looks up a page in the index or the mirror. Compared with that, an outage notice shows in any language."""

from collections.abc import Awaitable, Callable

from scrapy.http import Response

from crawler.core.headers import size_of
from crawler.extract.parsed import Parsed
from crawler.policy.verdicts import may_be_stand_in

# Given a URL and the page's `content_hash` now: the stored page, if there is one with another text.
LookUp = Callable[[str, str | None], Awaitable[Parsed | None]]
_LARGEST_FILE_NOTICE = 2_000  # Bytes, of a type that we do not read, such as JSON.


class StoredPages:
    def __init__(self) -> None:
        self._stores: list[LookUp] = []

    def add(self, look_up: LookUp) -> None:
        self._stores.append(look_up)

    async def replaced_by(self, url: str, response: Response, page: Parsed) -> Parsed | None:
        """The stored page, if this one has another text and may be a notice."""
        if not (self._stores and may_be_stand_in(page)):
            return None
        size = size_of(response)
        for look_up in self._stores if page.fingerprints or (size is not None and size <= _LARGEST_FILE_NOTICE) else ():
            if stored := await look_up(url, page.fingerprints.content_hash if page.fingerprints else None):
                return stored
        return None
