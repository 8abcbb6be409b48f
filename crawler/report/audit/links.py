"""Links that fail, or take a detour."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crawler.addons.linkcheck.findings import LOGIN_OR_LATER
from crawler.addons.linkcheck.results import Problem
from crawler.core.media import is_binary_file
from crawler.core.urls import WEB_SCHEMES, host_of, identity
from crawler.core.wording import counted
from crawler.extract.parsed import BOT_CHALLENGE
from crawler.policy.verdicts import verdict_of
from crawler.report.audit.check import Check, Kind, Result, some
from crawler.report.graph import Graph
from crawler.report.survey import Record

_ENDLESS = frozenset({"redirect loop", "too many redirects"})
_COLUMNS: dict[str, Kind] = {
    "Link": "url",
    "Error": "text",
    "Redirected from": "urls",
    "Link text": "text",
    "Found on": "urls",
}


class BadLink(NamedTuple):
    url: str
    error: str
    redirected_from: list[str]
    text: str | None
    holders: list[str]


def is_broken(page: Record) -> bool:
    """Whether a visitor would find it so. A login, a rate limit or a file that we cannot parse is no proof."""
    if not page.error or page.error == BOT_CHALLENGE or page.status in LOGIN_OR_LATER or "size limit" in page.error:
        return False
    if 300 <= (page.status or 0) < 400:
        return "not http(s)" not in page.error
    return verdict_of(page.status, page.error).looks_broken or not 200 <= (page.status or 0) < 300


def unfetched_links(graph: Graph) -> Counter[str]:
    """How many distinct links lead to no record, by what they lead to."""
    hosts = {host_of(record.url) for record in graph.records if record.url.startswith(WEB_SCHEMES)}
    ends = {identity(graph.trail(link)[-1]) for link, page in graph.targets.items() if page is None}
    return Counter(
        "outside link" if host_of(url) not in hosts else "file" if is_binary_file(url) else "page"
        for url in ends
        if url.startswith(WEB_SCHEMES)
    )


def group_problems(problems: Iterable[Problem]) -> Iterator[BadLink]:
    groups = defaultdict(list)
    for problem in problems:
        groups[problem.target, problem.problem + " (in the baseline)" * problem.known].append(problem)
    for (target, error), group in groups.items():
        texts = dict.fromkeys(f"{each.text} <{each.element}>".strip() for each in group)
        yield BadLink(target, error, [], some(list(texts)), list(dict.fromkeys(each.source for each in group)))


def _broken(graph: Graph) -> Result:
    return Result(_bad_links(graph, is_broken, "error"), _unchecked(graph))


def _doubtful(graph: Graph) -> Result:
    gap = None if graph.survey.link_results else "files and outside links"
    return Result(_bad_links(graph, lambda page: not is_broken(page), "warning"), gap)


def _bad_links(graph: Graph, is_wanted: Callable[[Record], bool], severity: str) -> list[BadLink]:
    """The most linked come first. Where a link check has judged a link, its result replaces the crawl's."""
    results = graph.survey.link_results
    problems = [problem for problem in results.problems if not problem.is_unchecked] if results else []
    judged = (graph.page_at(url.partition("#")[0]) for url in {problem.target for problem in problems})
    failed = {page.url: page for page in graph.records if page.error and is_wanted(page)}
    for page in filter(None, judged):
        failed.pop(page.url, None)
    found = [*_failed_pages(graph, failed), *group_problems(each for each in problems if each.severity == severity)]
    return sorted(found, key=lambda link: len(link.holders), reverse=True)


def _failed_pages(graph: Graph, failed: dict[str, Record]) -> Iterator[BadLink]:
    """Each with every page that links to it, also through redirects."""
    ends = {link: page.url for link, page in graph.targets.items() if page and page.url in failed}
    starts = {url: dict.fromkeys(page.redirects[:1]) for url, page in failed.items()}
    for link in filter(graph.redirects, ends):
        starts[ends[link]][identity(link)] = None
    linking = graph.holders(ends)
    for url, page in failed.items():
        if linking[url] or not _is_unlinked(page, graph):
            # With no link to go by (a sitemap, a subclass's own request), the referrer is all that is known.
            holders = linking[url] or [*filter(None, [page.referrer])]
            yield BadLink(url, page.error or "", list(starts[url]), None, holders)


def _is_unlinked(failure: Record, graph: Graph) -> bool:
    """Whether its referrer only names it as canonical, or had the link in an earlier crawl."""
    referrer = graph.page_at(failure.referrer) if failure.referrer else None
    if referrer is None:
        return False
    is_canonical = referrer.canonical and graph.page_at(referrer.canonical) is failure
    return bool(is_canonical or failure.change in {"gone", "unchanged"} or referrer.fetched_at > failure.fetched_at)


def _unchecked(graph: Graph) -> str | None:
    if results := graph.survey.link_results:
        totals = results.totals
        gaps = [f"{counted(count, 'link')} ({reason})" for reason, count in totals.unchecked.items()]
        gaps += [f"the links on {counted(count, 'page')} ({reason})" for reason, count in totals.unread.items()]
        return ", ".join(gaps) or None
    counts = [counted(count, kind) for kind, count in sorted(unfetched_links(graph).items())]
    left = ", ".join([*counts, "all images, scripts, style sheets and anchors"])
    return f"{left}. To add them, run `{graph.survey.link_check_command}`" if graph.survey.link_check_command else left


def _redirects(graph: Graph) -> Result:
    """Each chain from its first URL to its last, the longest first."""
    chains = {identity(r.redirects[0]): [*r.redirects, r.url] for r in graph.records if r.redirects}
    starts = {link: identity(link) for link in graph.targets if link in chains or graph.redirects(link)}
    for start in starts.values():
        chains.setdefault(start, graph.trail(start))
    linking, rows = graph.holders(starts), []
    for start, (first, *hops) in sorted(chains.items(), key=lambda chain: len(chain[1]), reverse=True):
        end = graph.page_at(hops[-1])
        error = end.error if end else "redirect loop" if graph.redirects(hops[-1]) else None
        if linking[start] or not (end and end.depth == 0):  # How the user spelled a seed is no fault of the site's.
            rows.append((first, None if error in _ENDLESS else len(hops), hops, error, linking[start]))
    return Result(rows)


def _describe_link(url: str, error: str, starts: list[str], _: str, holders: list[str]) -> Iterator[tuple[str, str]]:
    parts = [error, starts and f"redirected from {some(starts)}", holders and f"found on {some(holders)}"]
    yield url, "; ".join(map(str, filter(None, parts)))


def _describe_chain(url: str, _: int, hops: list[str], error: str, holders: list[str]) -> Iterator[tuple[str, str]]:
    way = " -> ".join([*hops, *filter(None, [error])])
    yield from _describe_link(url, f"redirects to {way}", [], "", holders)


CHECKS = (
    Check(
        "broken-link",
        "Broken links",
        "error",
        "Whoever follows one gets an error in place of the page.",
        "Correct or remove the link on each page that holds it, or redirect the old address to the right page.",
        _COLUMNS,
        _broken,
        _describe_link,
    ),
    Check(
        "doubtful-link",
        "Links to check by hand",
        "warning",
        "They gave the crawler a wall, a refusal or something unreadable, and may work for a visitor.",
        "Open each in a private browser window. If it fails there too, replace or remove the link.",
        _COLUMNS,
        _doubtful,
        _describe_link,
    ),
    Check(
        "redirect",
        "Redirect chains",
        "notice",
        "Each hop costs a round trip, and the link could point straight at its destination.",
        "On each page that holds the link, change it to the address at which it ends.",
        {"Link": "url", "Hops": "number", "Leads to": "chain", "Ends in": "text", "Found on": "urls"},
        _redirects,
        _describe_chain,
    ),
)
