"""What is missing from a page, or the same as on another."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from crawler.core.wording import counted
from crawler.report.audit.check import NEEDS_RECRAWL, Check, Result, Severity, why_data_lacks
from crawler.report.graph import Graph
from crawler.report.survey import THIN_WORDS, Excerpt, Record

_PAGE_NUMBER = re.compile(r"/page[/-]?\d+(?:/|\.html)?(?=$|\?)|[?&](?:paged?|offset|start)=\d+")

Label = Callable[[Record], str | None]  # A page's title or the like: "" if it has none, None if that is unknown.


def _title(page: Record) -> str:
    return (page.title or "").strip()


def _description(page: Record) -> str:
    return (page.description or "").strip()


def _h1(page: Record) -> str | None:
    return None if page.h1 is None else next(filter(None, page.h1), "")


def _result(rows: Sequence[Sequence[object]], pages: int, unknown: int, need: str = NEEDS_RECRAWL) -> Result:
    """The result of a check on `pages` pages, of which `unknown` lack the data that it needs."""
    if not pages:
        return Result(gap="the crawl has no such page", state="idle")
    if unknown == pages:
        return Result(gap=need, state="blind")
    return Result(rows, f"{counted(unknown, 'page')} ({need})" if unknown else None)


def _missing(label: Label, graph: Graph) -> Result:
    """Every page needs a title. The other labels are for search results."""
    pages = graph.html if label is _title else graph.indexable
    labels = list(map(label, pages))
    rows = [(page.url, page.referrer) for page, text in zip(pages, labels, strict=True) if text == ""]
    return _result(rows, len(pages), labels.count(None))


def _repeated(label: Label, graph: Graph) -> Result:
    """Copies are left out: they share their labels anyway, and have a check of their own."""
    pages = [page for page in graph.indexable if not page.duplicate_of]
    labels = list(map(label, pages))
    if set(labels) == {""}:
        return Result(gap="no page has one", state="idle")
    rows = [
        (text, [page.url for page in group])
        for text, group in _groups(zip(labels, pages, strict=True), least=2)
        if len(set(map(_family, group))) > 1
    ]
    return _result(rows, len(pages), labels.count(None))


def _family(page: Record) -> str:
    """The same for the numbered pages of one list, and for the translations of one page."""
    url: str = min(page.url, *page.hreflang.values()) if page.hreflang else page.url
    return _PAGE_NUMBER.sub("", url).rstrip("/")


def _duplicates(graph: Graph) -> Result:
    """A copy is dealt with once it is noindex, or it and its original agree on a canonical.

    Lists of the same few posts, such as a tag's and a month's, are alike by nature.
    """
    matches: dict[str, list[tuple[str, Record]]] = {"same": [], "nearly the same": []}
    for page in graph.records:
        url = page.duplicate_of or (page.similar_to if page.kind != "listing" else None)
        if url and not page.is_hidden:
            original = graph.page_at(url)
            if (page.canonical or page.url) not in {url, original and original.canonical}:
                matches["same" if page.duplicate_of else "nearly the same"].append((url, page))
    return Result(
        [(url, match, [page.url for page in group]) for match in matches for url, group in _groups(matches[match])]
    )


def _thin(graph: Graph) -> Result:
    """Lists, tables of contents, reference entries, products and threads may be short by nature."""
    pages = [page for page in graph.indexable if not page.duplicate_of]
    if pages and not any(page.article for page in graph.records):
        return Result(gap="the crawl kept no article", state="blind")
    known = [page for page in pages if page.h1 is not None]  # Records have had `kind` for as long as `h1`.
    texts = ((page, page.article or Excerpt()) for page in known if page.kind in ("article", None))
    short = ((page, text) for page, text in texts if (text.words or 0) < THIN_WORDS)
    rows = [(page.url, text.words or 0, page.title) for page, text in short if not text.is_short_by_nature]
    return _result(sorted(rows, key=lambda row: row[1]), len(pages), len(pages) - len(known))


def _flawed(name: str, pages: list[Record], graph: Graph) -> Result:
    """One row for each URL at fault, since one in a template is on every page."""
    flaws = graph.survey.flaws
    known = [page for page in pages if page.url in flaws]
    groups = _groups((url, page) for page in known for url in getattr(flaws[page.url], name))
    rows = [(url, [page.url for page in group]) for url, group in groups]
    return _result(rows, len(pages), len(pages) - len(known), why_data_lacks(graph))


def _mixed_content(graph: Graph) -> Result:
    pages = [page for page in graph.html if page.url.startswith("https:")]
    return _flawed("mixed_content", pages, graph) if pages else Result(gap="no page is on https", state="idle")


def _groups(pairs: Iterable[tuple[str | None, Record]], least: int = 1) -> list[tuple[str, list[Record]]]:
    """The pages that share each key, the largest group first."""
    groups = defaultdict(list)
    for key, page in pairs:
        if key:
            groups[key].append(page)
    large = (group for group in groups.items() if len(group[1]) >= least)
    return sorted(large, key=lambda group: len(group[1]), reverse=True)


def _label_checks(
    name: str, noun: str, label: Label, missing: tuple[Severity, str, str], repeated: tuple[Severity, str, str]
) -> Iterator[Check]:
    yield Check(
        f"missing-{name}",
        f"Missing {noun}s",
        *missing,
        {"Page": "url", "Found on": "url"},
        partial(_missing, label),
        lambda url, _: [(url, f"has no {noun}, or an empty one")],
    )
    yield Check(
        f"repeated-{name}",
        f"Repeated {noun}s",
        *repeated,
        {noun.capitalize(): "text", "Pages": "urls"},
        partial(_repeated, label),
        lambda text, urls: [(url, f"shares its {noun} with {counted(len(urls) - 1, 'page')}: {text}") for url in urls],
    )


CHECKS = (
    *_label_checks(
        "title",
        "title",
        _title,
        (
            "error",
            "Tabs, bookmarks and search results have nothing to call the page.",
            "Give each page a short title that says what is on it.",
        ),
        (
            "warning",
            "Different pages look the same in tabs and search results.",
            "Reword the titles so that each names what only its page has.",
        ),
    ),
    *_label_checks(
        "description",
        "description",
        _description,
        (
            "notice",
            "Search results and link previews must pick their own snippet.",
            "Write a sentence or two that sum the page up, in its description or SEO field.",
        ),
        (
            "notice",
            "One snippet for different pages says nothing about any of them.",
            "Write each page its own description, or take the shared one out of the template.",
        ),
    ),
    *_label_checks(
        "h1",
        "<h1> heading",
        _h1,
        (
            "warning",
            "Screen readers and search engines look there for what the page is about.",
            "Put the page's headline at its top, and format it as Heading 1.",
        ),
        (
            "notice",
            "The first heading should tell a page from the others.",
            "Make each page's own headline its Heading 1, and not the site's name or logo.",
        ),
    ),
    Check(
        "duplicate",
        "Duplicate groups",
        "warning",
        "Copies with no canonical compete with their original in search results.",
        "Redirect each copy to the original, or set the original's address as the copy's canonical.",
        {"Original": "url", "Content": "tag", "Copies": "urls"},
        _duplicates,
        lambda original, match, urls: [(url, f"is a copy of {original} ({match})") for url in urls],
    ),
    Check(
        "thin-page",
        "Thin pages",
        "notice",
        f"With under {THIN_WORDS} words of main content, a page may be unfinished, and seldom ranks.",
        "Finish the page, merge it into a fuller one, or hide it from search engines with noindex.",
        {"Page": "url", "Words": "number", "Title": "text"},
        _thin,
        lambda url, words, _: [(url, f"has {counted(words, 'word')} of main content")],
    ),
    Check(
        "missing-alt",
        "Images with no alt text",
        "warning",
        "A screen reader can only read out the file's name.",
        'Describe each image in its alt text, or give it alt="" if it is only decoration.',
        {"Image": "url", "Pages": "urls"},
        lambda graph: _flawed("images_without_alt", graph.html, graph),
        lambda image, urls: [(url, f"has an image with no alt text: {image}") for url in urls],
    ),
    Check(
        "mixed-content",
        "Mixed content",
        "error",
        "Browsers block or warn of what an https page loads or sends over http.",
        "Change each address from http:// to https://, or put a copy of the file on your own site.",
        {"Insecure URL": "url", "Pages": "urls"},
        _mixed_content,
        lambda target, urls: [(url, f"uses {target}") for url in urls],
    ),
)
