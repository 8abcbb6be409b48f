"""What is wrong with a site, as plain functions of its records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from crawler.report.survey import Record, Survey
from crawler.urls import identity

_HTML_TYPES = {"text/html", "application/xhtml+xml"}


def redirect_chains(survey: Survey) -> list[tuple[str, ...]]:
    """Each as its URLs from first to last, the longest first."""
    recorded = ((*record.redirects, record.url) for record in survey.records if record.redirects)
    return sorted(dict.fromkeys(chain(recorded, survey.detours)), key=len, reverse=True)


def broken_links(survey: Survey) -> list[tuple[Record, list[str]]]:
    """Each failed page with every page that links to it, by any spelling or redirect. The most linked come first."""
    failed = [record for record in survey.records if record.error]
    ends = {identity(record.url): record.url for record in failed}
    for *hops, last in redirect_chains(survey):
        if end := ends.get(identity(last)):
            ends |= dict.fromkeys(map(identity, hops), end)
    links = set(chain.from_iterable(record.links for record in survey.records)) if failed else set()
    targets = {link: end for link in links if (end := ends.get(identity(link)))}
    broken = set(targets)
    holders = defaultdict(list)
    for record in survey.records if broken else ():
        for end in {targets[link] for link in broken.intersection(record.links)} - {record.url}:
            holders[end].append(record.url)
    # With no link to go by (a sitemap, a subclass's own request), the referrer is all that is known.
    found = [(record, holders[record.url] or [*filter(None, [record.referrer])]) for record in failed]
    return sorted(found, key=lambda pair: len(pair[1]), reverse=True)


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
