"""What is wrong with a site, as plain functions of its records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from crawler.core.urls import identity
from crawler.report.survey import Record, Survey

_HTML_TYPES = {"text/html", "application/xhtml+xml"}


class BrokenLink(NamedTuple):
    page: Record
    redirected_from: list[str]
    holders: list[str]


def redirect_chains(survey: Survey) -> list[list[str]]:
    """Each as its URLs from first to last, the longest first."""
    chains = {identity(r.redirects[0]): [*r.redirects, r.url] for r in survey.records if r.redirects}
    for url in survey.link_identities.values():
        if url in survey.locations and url not in chains:
            chains[url] = follow(url, survey.locations.get)
    return sorted(chains.values(), key=len, reverse=True)


def follow(url: str, onward: Callable[[str], str | None]) -> list[str]:
    """The URL and each one that it leads to in turn, until the trail ends or meets itself."""
    trail, seen = [url], set()
    while (key := identity(trail[-1])) not in seen and (following := onward(key)):
        seen.add(key)
        trail.append(following)
    return trail


def holders(survey: Survey, ends: Mapping[str, str]) -> defaultdict[str, list[str]]:
    """The other pages that link to each end, in any spelling. `ends` gives the end that a URL's identity stands for."""
    targets = {link: ends[key] for link, key in survey.link_identities.items() if key in ends}
    wanted = set(targets)
    pages = defaultdict(list)
    for record in survey.records if wanted else ():
        for end in {targets[link] for link in wanted.intersection(record.links)} - {record.url}:
            pages[end].append(record.url)
    return pages


def broken_links(survey: Survey, chains: Iterable[list[str]]) -> list[BrokenLink]:
    """Each failed page with every page that links to it, also through redirects. The most linked come first."""
    failed = [record for record in survey.records if record.error]
    ends = {identity(record.url): record.url for record in failed}
    starts = defaultdict(list)
    for *hops, last in chains:
        if end := ends.get(identity(last)):
            starts[end].append(hops[0])
            ends.update({key: end for key in map(identity, hops) if key not in ends})
    linking = holders(survey, ends)
    pages = {record.url: record for record in survey.records}
    found = [
        # With no link to go by (a sitemap, a subclass's own request), the referrer is all that is known.
        BrokenLink(record, starts[record.url], linking[record.url] or [*filter(None, [record.referrer])])
        for record in failed
        if linking[record.url] or not _is_unlinked_since(record, pages.get(record.referrer or ""))
    ]
    return sorted(found, key=lambda link: len(link.holders), reverse=True)


def _is_unlinked_since(failure: Record, referrer: Record | None) -> bool:
    """Whether its referrer dates from an earlier crawl, so that the lack of a link means it has been taken out."""
    return bool(referrer and (failure.change in {"gone", "unchanged"} or referrer.fetched_at > failure.fetched_at))


def copies(records: Iterable[Record]) -> list[tuple[str, list[str]]]:
    return _groups(records, lambda record: record.duplicate_of)


def near_copies(records: Iterable[Record]) -> list[tuple[str, list[str]]]:
    return _groups(records, lambda record: record.similar_to)


def untitled(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if _needs_title(record) and not _title(record)]


def repeated_titles(records: Iterable[Record]) -> list[tuple[str, list[str]]]:
    """Copies are left out: they are listed as such, and share their titles by nature."""
    originals = (record for record in records if _needs_title(record) and not record.duplicate_of)
    return [(title, urls) for title, urls in _groups(originals, _title) if len(urls) > 1]


def highest(records: Sequence[Record], measure: Callable[[Record], int | None], count: int) -> list[Record]:
    return sorted(filter(measure, records), key=lambda record: measure(record) or 0, reverse=True)[:count]


def _needs_title(record: Record) -> bool:
    return not record.error and record.content_type in _HTML_TYPES


def _title(record: Record) -> str:
    return (record.title or "").strip()


def _groups(records: Iterable[Record], key_of: Callable[[Record], str | None]) -> list[tuple[str, list[str]]]:
    """The URLs that share each key, the largest group first."""
    groups = defaultdict(list)
    for record in records:
        if key := key_of(record):
            groups[key].append(record.url)
    return sorted(groups.items(), key=lambda group: len(group[1]), reverse=True)
