"""The pages of a host that have worked. Asked again, one of them shows whether the host, or its section, is up."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.core.urls import path_of

ENOUGH_PAGES = 3  # Besides the home page. Fewer might all come from a cache or a proxy.
_MOST_SECTIONS = 256
_SECTION = re.compile(r"/(?:[^/]*/|\D*(?=\d))?")


class Canary(NamedTuple):
    """A page that has worked."""

    url: str
    mark: str | None = None  # The hash of its text, if it is as short as a notice.
    login: Any = None  # What a user's own request carried, without which the page may be forbidden.
    links: Sequence[str] | None = None  # Kept with a login: a new link to the form shows that the login has ended.


@dataclass(slots=True, eq=False)
class Section:
    """URLs that begin alike, as `/shop/` or `/item-`. They may be down, or want a login, while the others work."""

    first: Canary
    latest: Canary
    pages: int = 1
    up_at: float = -math.inf


@dataclass(slots=True)
class Witnesses:
    home: Canary | None = None  # The first page that worked, as a rule the seed. The fields below leave it out.
    recent: tuple[Canary, ...] = ()  # The last two.
    pages: int = 0
    deepest: int = -1
    up_at: float = -math.inf  # When the last request was sent that the server itself answered with a page.
    new_url_at: float = -math.inf  # Likewise, for a URL that we had not asked for before.
    _sections: dict[str, Section] = field(default_factory=dict)

    @property
    def are_enough(self) -> bool:
        return self.pages >= ENOUGH_PAGES

    def section_of(self, url: str) -> Section | None:
        """None if no page has worked there."""
        return self._sections.get(_beginning(url))

    def add(self, page: Canary, depth: int) -> None:
        self.pages, self.deepest = self.pages + 1, max(self.deepest, depth)
        if not (page.mark and self.recent and self.recent[-1].mark is None):  # A short page is a worse canary.
            self.recent = (*self.recent[-1:], page)

    def add_to_section(self, page: Canary) -> None:
        if section := self.section_of(page.url):
            section.latest, section.pages = page, section.pages + 1
        elif len(self._sections) < _MOST_SECTIONS:
            self._sections[_beginning(page.url)] = Section(page, page)

    def seen_up(self, url: str, sent_at: float) -> None:
        self.up_at = max(self.up_at, sent_at)
        if section := self.section_of(url):
            section.up_at = max(section.up_at, sent_at)


def _beginning(url: str) -> str:
    """The first folder or, with none, the name up to its number."""
    beginning = _SECTION.match(path_of(url))
    return beginning[0] if beginning else ""
