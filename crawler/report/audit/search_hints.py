"""What a site tells search engines about its pages: canonicals, hreflang and sitemaps."""

from collections import Counter
from collections.abc import Iterator

from crawler.core.urls import WEB_SCHEMES, identity, path_of
from crawler.core.wording import counted
from crawler.report.audit.check import NEEDS_RECRAWL, Check, Result, why_data_lacks
from crawler.report.audit.language_codes import fault_of_code
from crawler.report.audit.links import is_broken
from crawler.report.graph import Graph
from crawler.report.survey import Record

_MANY_PAGES = 5


def _fault_of_target(graph: Graph, url: str) -> str | None:
    """What keeps a URL out of search results. None also if that is unknown."""
    page = graph.page_at(url)
    if page and is_broken(page):
        return f"is broken ({page.error})"
    if graph.redirects(url):
        return f"redirects to {graph.trail(url)[-1]}"
    if page is None or page.error:
        return "is disallowed by robots.txt" if identity(url) in graph.forbidden else None
    if page.is_hidden:
        return "is noindex" if page.noindex else "is noindex for Googlebot"
    other = graph.canonical_of(page)
    return f"names another canonical, {other.url}" if other else None


def _unfetched(graph: Graph, urls: set[str]) -> str | None:
    pages = (graph.page_at(url) for url in urls - graph.forbidden if not graph.redirects(url))
    count = sum(page is None or bool(page.error and not is_broken(page)) for page in pages)
    return f"{counted(count, 'URL')} that the crawl did not read" if count else None


def _canonicals(graph: Graph) -> Result:
    naming = [(page, page.canonical) for page in graph.records if page.canonical and not page.error]
    rows = list(_canonicals_that_are_ignored(graph))
    if not (naming or rows):
        return Result(gap="no page names one", state="idle")
    others = [(page, url) for page, url in naming if url != page.url and identity(url) != identity(page.url)]
    homeward = {page.url for page, url in others if _is_folded_into_home(graph, page, url)}
    namers = Counter(url for page, url in others if page.url in homeward)
    for page, url in others:
        fault = _fault_of_target(graph, url)
        if not fault and page.url in homeward and namers[url] >= _MANY_PAGES:
            fault = "is the home page, whose content differs"
        if fault and not (page.is_hidden and fault.startswith("is noindex")):
            rows.append((page.url, url, fault))
    return Result(rows, _unfetched(graph, {url for _, url in others}))


def _canonicals_that_are_ignored(graph: Graph) -> Iterator[tuple[str, str, str]]:
    for url, flaws in graph.survey.flaws.items():
        if (flaws.other_canonicals or flaws.ignored_canonicals) and (page := graph.page_at(url)) and not page.error:
            for other in flaws.other_canonicals:
                yield url, other, f"conflicts with another that the page names, {page.canonical}"
            for other in () if page.canonical else flaws.ignored_canonicals:
                yield url, other, "stands outside the <head>, where it is ignored"


def _is_folded_into_home(graph: Graph, page: Record, canonical: str) -> bool:
    """Whether a page with its own content names the home page as canonical. If many do, a template is at fault."""
    is_own_page = not (page.duplicate_of or page.similar_to or page.noindex) and path_of(page.url) != "/"
    return is_own_page and path_of(canonical) == "/" and "?" not in canonical and bool(graph.canonical_of(page))


def _hreflang(graph: Graph) -> Result:
    if all(page.h1 is None for page in graph.html):
        return Result(gap=NEEDS_RECRAWL, state="blind")
    pages = [page for page in graph.indexable if page.hreflang]
    if not pages:
        return Result(gap="no page has any", state="idle")
    # The pages that each one names, so that a site in many languages is searched once.
    named = {
        page.url: {other.url for other in map(graph.page_at, page.hreflang.values()) if other}
        for page in graph.records
        if page.hreflang
    }
    rows = [(page.url, *fault) for page in pages for fault in _hreflang_faults(graph, page, named)]
    urls = {url for page in pages for url in page.hreflang.values() if url.startswith(WEB_SCHEMES)}
    return Result(rows, _unfetched(graph, urls))


def _hreflang_faults(graph: Graph, page: Record, named: dict[str, set[str]]) -> Iterator[tuple[str, str, str]]:
    for language, url in page.hreflang.items():
        other = graph.page_at(url)
        if fault := fault_of_code(language, other and other.language):
            yield language, url, fault
        elif not url.startswith(WEB_SCHEMES):
            yield language, url, "is no http(s) URL"
        elif language.lower() == "x-default" and graph.redirects(url) and not (other and is_broken(other)):
            continue  # It may send each visitor to their own language.
        elif (other is not page or graph.redirects(url)) and (fault := _fault_of_target(graph, url)):
            yield language, url, fault
        elif other and other.is_working_html and {page.url, page.duplicate_of}.isdisjoint(named.get(other.url, ())):
            yield language, url, "has no return link"
    if {page.url, page.duplicate_of}.isdisjoint(named[page.url]):
        yield page.language or "its own language", page.url, "is missing: a page must list itself too"


def _sitemap_entries(graph: Graph) -> Result:
    survey = graph.survey
    if survey.listed is None:
        return Result(gap=why_data_lacks(graph), state="blind")
    if not survey.listed:
        return Result(gap="no sitemap was read", state="idle")
    suspects = survey.listed.keys() - {page.url for page in graph.indexable}
    rows = [(url, fault, survey.listed[url]) for url in sorted(suspects) if (fault := _fault_of_target(graph, url))]
    return Result(rows, _unfetched(graph, suspects))


def _hidden_from_google(graph: Graph) -> Result:
    if not graph.survey.knows_googlebot:  # Not `blind`, which would fail builds that ask for all notices.
        return Result(gap=why_data_lacks(graph), state="idle")
    return Result([(page.url, page.title) for page in graph.records if page.is_hidden and not page.noindex])


def _orphans(graph: Graph) -> Result:
    survey = graph.survey
    if survey.is_cut_short:
        return Result(gap="the crawl is incomplete, so links may be missing", state="blind")
    if not (seeds := [page for page in graph.records if page.depth == 0]):
        return Result(gap="no seed is a page from which to follow links", state="blind")
    reached, listed = graph.reachable(seeds), survey.listed or {}
    rows = [
        (
            page.url,
            "only other orphans link to it" if graph.inlinks[graph.numbers[page.url]] else "no page links to it",
            listed.get(identity(page.url)) or (None if survey.is_index else page.referrer),
        )
        for page in graph.indexable
        if page.url not in reached and page.duplicate_of not in reached
    ]
    if not (rows or listed):
        gap = "pages that only a sitemap could show, if none was read"
        return Result(gap="no sitemap was read", state="idle") if survey.listed == {} else Result(gap=gap)
    # The links on a page that failed this once are unknown.
    unread = sum(bool(page.error) and page.status not in {404, 410} for page in graph.records)
    return Result(rows, f"the links on {counted(unread, 'page')} that failed" if rows and unread else None)


CHECKS = (
    Check(
        "bad-canonical",
        "Bad canonicals",
        "error",
        "Search engines are sent to a URL that they cannot list, and may drop the page.",
        "Give each page one canonical, in its <head>: its own address, or that of the working page that it copies.",
        {"Page": "url", "Canonical": "url", "Which": "text"},
        _canonicals,
        lambda url, target, fault: [(url, f"its canonical {target} {fault}")],
    ),
    Check(
        "bad-hreflang",
        "Bad hreflang links",
        "warning",
        "Search engines ignore a translation that does not work or does not link back.",
        "Have each translation list itself and all the others, by their final address and a code such as de or en-GB.",
        {"Page": "url", "Language": "text", "Alternate": "url", "Which": "text"},
        _hreflang,
        lambda url, language, target, fault: [(url, f"its alternate for {language}, {target}, {fault}")],
    ),
    Check(
        "bad-sitemap-entry",
        "Bad sitemap entries",
        "warning",
        "A sitemap should list only pages that work and may be indexed.",
        "Take the entry out of the sitemap, or list the page's final address in its place.",
        {"Entry": "url", "Which": "text", "Sitemap": "url"},
        _sitemap_entries,
        lambda url, fault, sitemap: [(url, f"is listed in {sitemap}, but {fault}")],
    ),
    Check(
        "orphan",
        "Orphan pages",
        "warning",
        "No chain of links leads there from a seed, so visitors cannot find them.",
        "Link to each from a menu or a related page, or remove it if it is no longer wanted.",
        {"Page": "url", "Links": "text", "Known from": "url"},
        _orphans,
    ),
    Check(
        "googlebot-noindex",
        "Hidden from Google alone",
        "notice",
        "A noindex for Googlebot keeps the page out of Google, though other search engines may list it.",
        "If the page should be found, remove its googlebot meta tag or X-Robots-Tag header.",
        {"Page": "url", "Title": "text"},
        _hidden_from_google,
        lambda url, _: [(url, "is noindex for Googlebot")],
    ),
)
