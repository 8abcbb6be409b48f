"""A crawl's pages, and the links and redirects between them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain, pairwise

from crawler.core.urls import identity
from crawler.report.survey import Record, Survey


def follow(url: str, onward: Callable[[str], str | None]) -> list[str]:
    """The URL and each one that it leads to in turn, until the trail ends or meets itself."""
    trail, seen = [url], set()
    while (key := identity(trail[-1])) not in seen and (following := onward(key)):
        seen.add(key)
        trail.append(following)
    return trail


class Graph:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.records = survey.records
        self._pages = {identity(record.url): record for record in self.records}
        hops = (hop for record in self.records if record.redirects for hop in pairwise([*record.redirects, record.url]))
        locations = survey.locations | {identity(url): location for url, location in hops}
        # A URL that has a record may have redirected before, as on the way to set a cookie.
        self._locations = {url: location for url, location in locations.items() if url not in self._pages}
        self._link_counts = Counter(chain.from_iterable(record.links for record in self.records))
        # Where each link leads, or None. This and the counts are all that is made of every one of millions of links.
        self.targets = {link: self.page_at(link) for link in self._link_counts}

    def trail(self, url: str) -> list[str]:
        return follow(url, self._locations.get)

    def redirects(self, url: str) -> bool:
        return url not in self._pages and identity(url) in self._locations

    def page_at(self, url: str) -> Record | None:
        """The record of the URL, or of the one that it redirects to."""
        return self._pages.get(url) or self._pages.get(identity(self.trail(url)[-1]))

    def canonical_of(self, record: Record) -> Record | None:
        """The other page that it names as canonical, if that was crawled and works."""
        page = self.page_at(record.canonical) if record.canonical and record.canonical != record.url else None
        return page if page and page is not record and not page.error else None

    @cached_property
    def html(self) -> list[Record]:
        return [record for record in self.records if record.is_working_html]

    @cached_property
    def indexable(self) -> list[Record]:
        """The HTML pages that ask to be in search results themselves."""
        return [record for record in self.html if not (record.noindex or self.canonical_of(record))]

    def holders(self, ends: Mapping[str, str]) -> defaultdict[str, list[str]]:
        """The other pages that hold a link to each end. `ends` gives the end that a link stands for."""
        wanted, pages = set(ends), defaultdict(list)
        for record in self.records if wanted else ():
            if held := wanted.intersection(record.links):
                for end in set(map(ends.__getitem__, held)) - {record.url}:
                    pages[end].append(record.url)
        return pages

    @cached_property
    def inlinks(self) -> Counter[str]:
        """For each page, how many others link to it."""
        detours = {link: page.url for link, page in self.targets.items() if page and page.url != link}
        counts, indirect = self._link_counts.copy(), set(detours)
        for record in self.records:
            url, links = record.url, record.links
            if indirect and not indirect.isdisjoint(links):
                counts.update({detours[link] for link in indirect.intersection(links)}.difference(links, [url]))
            if url in links:
                counts[url] -= 1
        return counts

    def reachable(self, starts: Iterable[Record]) -> set[str]:
        """The URLs of the pages that links lead to. A page is reached with its copy, or one that names it canonical."""
        level = {page.url: page for page in starts}
        reached = set(level)
        met: set[str] = set()
        while level and len(reached) < len(self.records):
            found: set[str] = set()
            for url, page in level.items():
                found.update(page.links, (page.canonical or url, page.duplicate_of or url))
            found -= met
            met |= found
            level = {page.url: page for page in map(self.page_at, found) if page and page.url not in reached}
            reached.update(level)
        return reached
