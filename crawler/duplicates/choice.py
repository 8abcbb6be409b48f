"""Which of several pages with one text is the original. The feed and the index both go by `choose_original`."""

import re
from collections.abc import Collection, Iterable
from enum import IntEnum
from typing import NamedTuple, Self

import msgspec

from crawler.core.urls import identity, origin_of

_VIEWS = r"amp|print|printable|printer|printview|printer-friendly|mobile|m|embed|lite|text|plain|copy|drucken|imprimer"
_VIEW_IN_PATH = re.compile(rf"/(?:{_VIEWS})(?=/|$)|[-_.](?:{_VIEWS})(?=[./]|$)|(?<=/)(?:{_VIEWS})[-_]", re.IGNORECASE)
_DEFAULT_PAGE = re.compile(r"(?<=/)(?:(?:index|default)\.[a-z]{3,5}|page/1/?)$", re.IGNORECASE)
_MOST_PARTS = 6  # Of parameters or folders. With more, leaving out each in turn would give too many URLs.
_MOST_URLS = 16


class Seniority(IntEnum):
    """An original stays the original, or its article would move from URL to URL between crawls."""

    CONFIRMED = 0  # It was the original, and this crawl has found it the same.
    STORED = 1  # It was the original, and this crawl has not seen it.
    NONE = 2


class Candidate(NamedTuple):
    url: str
    canonical: str | None = None
    seniority: Seniority = Seniority.NONE


def choose_original(candidates: Iterable[Candidate], named: Collection[str] = ()) -> Candidate:
    """The page that `rel=canonical` names, else the plainest URL. `named` has the canonicals of further copies."""
    pages = list(candidates)
    canonicals = {identity(url) for url in (*named, *(page.canonical for page in pages)) if url}

    def rank(page: Candidate) -> tuple[object, ...]:
        url = identity(page.url)
        names_another = page.canonical is not None and identity(page.canonical) != url
        return page.seniority, names_another, url not in canonicals, *_complexity(url)

    return min(pages, key=rank)


class DuplicateGroup(msgspec.Struct):
    """The records with one text that wait to learn which of them is the original."""

    best: Candidate | None = None
    named: list[str] = []  # Their canonicals.
    awaited: list[str] = []
    lasts_to_end: bool = False

    def best_with(self, page: Candidate | None) -> Candidate | None:
        candidates = [each for each in (self.best, page) if each]
        return choose_original(candidates, self.named) if candidates else None

    def joined_by(self, page: Candidate | None, canonical: str | None, awaited: list[str], *, to_end: bool) -> Self:
        """`page` is None for a record that cannot be the original."""
        group = type(self)(
            self.best,
            list(dict.fromkeys(filter(None, [*self.named, canonical])))[:_MOST_URLS],
            list(dict.fromkeys([*awaited, *self.awaited]))[:_MOST_URLS],
            self.lasts_to_end or to_end,
        )
        group.best = group.best_with(page)
        return group


def _complexity(url: str) -> tuple[object, ...]:
    """The lower, the plainer the URL."""
    origin, path, parameters = _parts(url)
    is_view = bool(_VIEW_IN_PATH.search(path) or _DEFAULT_PAGE.search(path))
    depth = path.rstrip("/").count("/")
    return len(parameters), is_view, depth, not origin.startswith("https:"), len(url), url != url.lower(), url


def plainer_forms(url: str) -> list[str]:
    """The URLs of which this one looks like a variant: by a parameter, a print view, `index.html` and the like."""
    origin, path, parameters = _parts(url)
    paths = dict.fromkeys([path, _VIEW_IN_PATH.sub("", path) or "/", _DEFAULT_PAGE.sub("", path)])
    if len(paths) == 1 and not parameters:
        return []
    query = _query(parameters)
    forms = [f"{origin}{each}{query}" for each in paths]
    forms += [f"{origin}{each.rstrip('/')}{end}" for each in paths if parameters or each != path for end in ("", "/")]
    if 1 < len(parameters) <= _MOST_PARTS:
        forms += [origin + path + _query(parameters[:at] + parameters[at + 1 :]) for at in range(len(parameters))]
        forms.append(origin + path + _query(sorted(parameters)))
    return [form for form in dict.fromkeys(forms) if form not in {url, origin}]


def other_spellings(url: str) -> list[str]:
    """Plainer URLs that end as this one does. Most are no page, so they count only if a link has led there."""
    origin, path, parameters = _parts(url)
    query = _query(parameters)
    folders = path.rstrip("/").split("/")[1:-1]
    name = path[sum(map(len, folders)) + len(folders) :]
    paths = [path.rstrip("/"), path.lower(), path.removesuffix(".html")]
    if len(folders) <= _MOST_PARTS and not _DEFAULT_PAGE.search(path):
        shorter = [kept for at in range(len(folders)) for kept in (folders[:at], folders[at + 1 :])]
        paths += ["/".join(["", *kept]) + name for kept in shorter]
    origins = [origin.replace("://www.", "://"), origin.replace("http:", "https:")]
    forms = [*(origin + each + query for each in paths if each), *(each + path + query for each in origins)]
    return [form for form in dict.fromkeys(forms) if form != url]


def _parts(url: str) -> tuple[str, str, list[str]]:
    origin = origin_of(url)
    path, _, query = url[len(origin) :].partition("?")
    return origin, path, query.split("&") if query else []


def _query(parameters: list[str]) -> str:
    return f"?{'&'.join(parameters)}" if parameters else ""
