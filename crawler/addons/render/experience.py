"""What a crawl learns as it renders: which parts of a site are worth it, and which requests not to wait for."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from crawler.core.urls import host_of, path_of
from crawler.extract.parsed import Gap, Parsed

# How many renderings in a row may add nothing.
_TRIES, _TRIES_FOR_SHELLS, _TRIES_ONCE_PROVEN = 2, 8, 20
_FEWEST_NEW_WORDS = 10
_WAITS_IN_VAIN, _MOST_LONG_POLLS = 3, 1_000
_TIMESTAMP = re.compile(r"(?<=[?=])[\d.]{10,}")
_NUMBER = re.compile(r"\d+")


@dataclass
class Part:
    """Pages in one folder that have the same gap and load the same scripts."""

    is_shell: bool
    is_proven: bool = False
    misses: int = 0
    passed_over: int = 0
    _trial: asyncio.Lock = field(default_factory=asyncio.Lock)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[bool]:
        """Whether to render the next page. Until that has helped, each page waits for the lesson of the last."""
        async with self._trial:
            if not self.is_proven:
                yield self._takes_next()
                return
        yield self._takes_next()

    def _takes_next(self) -> bool:
        """A part that was given up is tried again ever more seldom."""
        if self.is_proven and self.is_shell:
            return True
        if self.misses < (_TRIES_ONCE_PROVEN if self.is_proven else _TRIES_FOR_SHELLS if self.is_shell else _TRIES):
            return True
        self.passed_over += 1
        return self.passed_over >= 16 and self.passed_over.bit_count() == 1

    def learn(self, *, helped: bool) -> None:
        if helped:
            self.is_proven, self.misses, self.passed_over = True, 0, 0
        else:
            self.misses += 1


class Experience:
    def __init__(self) -> None:
        self._parts: dict[tuple[str, str, Gap], Part] = {}

    def part_of(self, url: str, gap: Gap) -> Part:
        path = path_of(url)
        key = (host_of(url), _NUMBER.sub("#", path[: path.find("/", 1) + 1]), gap)
        if key not in self._parts:
            self._parts[key] = Part(gap.is_whole_page)
        return self._parts[key]


class LongPolls:
    """Requests that page after page has waited for in vain."""

    def __init__(self) -> None:
        self._waits: Counter[str] = Counter()

    def __contains__(self, url: str) -> bool:
        return self._waits[_TIMESTAMP.sub("", url)] >= _WAITS_IN_VAIN

    def outlasted_page(self, urls: Iterable[str]) -> None:
        if len(self._waits) > _MOST_LONG_POLLS:
            self._waits.clear()
        self._waits.update({_TIMESTAMP.sub("", url) for url in urls})

    def answered(self, url: str) -> None:
        del self._waits[_TIMESTAMP.sub("", url)]


def adds_something(plain: Parsed, rendered: Parsed, url: str) -> bool:
    """Whether the scripts gave new text, other than a clock's, or new links into the site."""
    if any(host_of(link) == host_of(url) for link in set(rendered.links).difference(plain.links)):
        return True
    if rendered.gap or not (plain.fingerprints and rendered.fingerprints):
        return False
    if plain.gap and plain.gap.is_whole_page:
        return rendered.fingerprints.content_hash != plain.fingerprints.content_hash
    words_before, words = (parsed.article.words if parsed.article else 0 for parsed in (plain, rendered))
    has_new_lines = not set(rendered.fingerprints.gist) <= set(plain.fingerprints.gist)
    return has_new_lines or words >= words_before + _FEWEST_NEW_WORDS
