"""A crawl's pages, and the links and redirects between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from crawler.core.reasons import Skip
from crawler.core.urls import identity
from crawler.report.link_table import Numbers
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
        self.numbers = {record.url: number for number, record in enumerate(self.records)}
        self._page_urls = np.array([record.url for record in self.records], object)
        self.links, self.starts = survey.links.joined()
        self._urls = list(survey.links.numbers)
        self._holder_of_link = np.arange(len(self.records), dtype=np.int32).repeat(np.diff(self.starts))
        ends = list(map(self.page_at, self._urls))
        self.record_of_url = np.array([self.numbers[page.url] if page else -1 for page in ends], np.int32)
        is_linked = np.zeros(len(ends), np.bool_)  # In a feed of several crawls, some no longer are.
        is_linked[self.links] = True
        self.targets = dict(compress(zip(self._urls, ends, strict=True), is_linked.tolist()))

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
        return [record for record in self.html if not (record.is_hidden or self.canonical_of(record))]

    @cached_property
    def forbidden(self) -> set[str]:
        """By robots.txt."""
        return {refusal.url for refusal in self.survey.refusals or () if refusal.reason == Skip.ROBOTS}

    @cached_property
    def copies(self) -> dict[str, list[str]]:
        copies = defaultdict(list)
        for record in self.records:
            if record.duplicate_of:
                copies[record.duplicate_of].append(record.url)
        return dict(copies)

    def links_of(self, record: Record) -> list[str]:
        number = self.numbers.get(record.url)
        return [] if number is None else [self._urls[link] for link in self._links_at(number).tolist()]

    def _links_at(self, record: int) -> Numbers:
        return self.links[self.starts[record] : self.starts[record + 1]]

    def holders(self, ends: Mapping[str, str]) -> defaultdict[str, list[str]]:
        """For each end, the other pages that link to it. `ends` maps each link to its end, as after redirects."""
        if not ends:
            return defaultdict(list)
        names = {end: number for number, end in enumerate(dict.fromkeys(ends.values()))}
        end_of_url = np.full(len(self._urls), -1, np.int32)
        end_of_url[[self.survey.links.numbers[link] for link in ends]] = [names[end] for end in ends.values()]
        own_page = np.array([self.numbers.get(end, -1) for end in names], np.int32)
        starts, holders = self._inverted(end_of_url, own_page)
        urls = self._page_urls[holders].tolist()
        return defaultdict(list, {end: urls[starts[number] : starts[number + 1]] for end, number in names.items()})

    def linking_to(self, url: str) -> list[str]:
        """The other pages that link to the URL in any spelling, or to one that redirects to its page."""
        page, key = self._pages.get(identity(url)), identity(url)
        links = (link for link, end in self.targets.items() if (end is page if page else identity(link) == key))
        return self.holders(dict.fromkeys(links, page.url if page else url))[page.url if page else url]

    @cached_property
    def inlinks(self) -> list[int]:
        """For each record, how many others link to it."""
        starts, _ = self._inverted(self.record_of_url, np.arange(len(self.records), dtype=np.int32))
        counts: list[int] = np.diff(starts).tolist()
        return counts

    def _inverted(self, end_of_url: Numbers, own_page: Numbers) -> tuple[list[int], Numbers]:
        """One array of the records that link to each end, grouped by end, and the offset at which each group starts."""
        wanted = (end_of_url >= 0)[self.links]
        ends, holders = end_of_url[self.links[wanted]], self._holder_of_link[wanted]
        pairs = ends.astype(np.int64)
        pairs <<= 32
        pairs |= holders
        pairs[own_page[ends] == holders] = -1
        pairs.sort()
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
        return np.searchsorted(pairs, np.arange(len(own_page) + 1) << 32).tolist(), pairs.astype(np.int32)

    def reachable(self, starts: Iterable[Record]) -> set[str]:
        """The URLs of the pages that links lead to. A page is reached with its copy, or one that names it canonical."""
        reached = np.zeros(len(self.records) + 1, np.bool_)
        reached[-1] = True  # It stands for all that has no record.
        level = [self.numbers[page.url] for page in starts]
        while level:
            reached[level] = True
            linked = self.record_of_url[np.concatenate(list(map(self._links_at, level)))]
            pages = map(self.records.__getitem__, level)
            named = (url for page in pages for url in (page.canonical, page.duplicate_of) if url and url != page.url)
            found = np.append(linked, np.fromiter(map(self._number_at, named), np.int32))
            level = np.unique(found[~reached[found]]).tolist()
        return set(self._page_urls[reached[:-1]].tolist())

    def _number_at(self, url: str) -> int:
        return self.numbers[page.url] if (page := self.page_at(url)) else -1
