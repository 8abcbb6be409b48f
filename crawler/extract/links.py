"""A page's links, resolved as in a browser."""

import codecs
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

from crawler.core.link_header import is_page_link, names_a_page
from crawler.core.urls import plain_url, refresh_target, resolve, route_of, web_url
from crawler.extract.button_links import ControlLinks, control_links
from crawler.extract.html import Document, Element
from crawler.extract.tree import REFRESH

MAX_LINKS = 100_000
_LONGEST_CACHED = 256

_LINK_TAGS = ("a", "area", "frame", "iframe", "embed", "object", "link")
_NO_WEB_LINKS = ("javascript:", "mailto:", "tel:")  # The commonest, which are skipped without parsing.
_ROUTE = re.compile("#[/!]")
_THIS_PAGE = frozenset({"", "#"})


def base_url(document: Document, url: str) -> str:
    base = document.select_one("base[href]")
    resolved = resolve(base.attr("href") or "", url) if base else None
    return resolved if resolved and not resolved.startswith(("data:", "javascript:")) else url


class Links:
    """A page's links, each resolved once. Build it before the tree is changed."""

    def __init__(self, document: Document, base: str) -> None:
        self._base = base
        self._resolve = resolver(base, document.encoding or "utf-8")
        self.of_controls = control_links(document)
        self._anchors, self._hrefs = _hrefs(document, self.of_controls)
        self._addresses = [without_fragment(href) if "#" in href else href for href in self._hrefs]
        self._urls = _resolve_each(self._addresses, self._resolve)

    def urls(self, *, keeps_routes: bool, rendered: bool) -> list[str]:
        """Every distinct http(s) link, in page order. A page that ran no script has no hash routes of its own."""
        if not (keeps_routes and _ROUTE.search(" ".join(self._hrefs))):
            return list(dict.fromkeys(self._urls.values()))
        page = self._base.partition("#")[0]
        links: dict[str, None] = {}
        for href, address in zip(self._hrefs, self._addresses, strict=True):
            if link := self._urls.get(address):
                is_route = _ROUTE.search(href) and (rendered or (link != page and _have_same_host(link, page)))
                links[link + route_of(resolve(href, self._base) or "") if is_route else link] = None
        return list(links)

    def target(self, href: str) -> str | None:
        """A link to a place on the page itself gives None."""
        address = without_fragment(href)
        return None if address in _THIS_PAGE else self._urls.get(address) or self._resolve(address)

    def anchors_to(self, urls: Container[str]) -> Iterator[tuple[Element, str]]:
        """Each `<a>` whose `target` is one of these, with that URL."""
        wanted = {address for address, url in self._urls.items() if url in urls} - _THIS_PAGE
        for anchor, address in zip(self._anchors, self._addresses, strict=True):
            if address in wanted and anchor:
                yield anchor, self._urls[address]


def resolve_links(hrefs: Iterable[str], base: str) -> list[str]:
    return list(dict.fromkeys(_resolve_each(map(without_fragment, hrefs), resolver(base, "utf-8")).values()))


def _resolve_each(addresses: Iterable[str], resolved: Callable[[str], str | None]) -> dict[str, str]:
    """Stops one past `MAX_LINKS`, so that the caller can tell that the page has more."""
    urls, distinct = {}, set()
    for address in dict.fromkeys(addresses):
        if url := resolved(address):
            urls[address] = url
            distinct.add(url)
            if len(distinct) > MAX_LINKS:
                break
    return urls


def _have_same_host(first: str, second: str) -> bool:
    return first.split("/")[2:3] == second.split("/")[2:3]


def without_fragment(href: str) -> str:
    """Space before the `#` belongs to the URL, and would be trimmed if it came last."""
    address, mark, _ = href.partition("#")
    return address if address[-1:] > " " else address + mark


def resolver(base: str, encoding: str) -> Callable[[str], str | None]:
    """`web_url` for the links of one page."""
    # Neighbouring pages repeat each other's links, so most are resolved once for their whole folder.
    path = base.partition("?")[0].partition("#")[0]
    folder = path[: path.rfind("/") + 1]

    def resolved(href: str) -> str | None:
        if url := plain_url(href, folder):
            return url.partition("#")[0] if "#" in url else url
        if href.startswith(_NO_WEB_LINKS):
            return None
        spelled = href if href.isascii() else _with_encoded_query(href, encoding)
        # Like `?page=2` and `#top`, a scheme with no host may name the page itself.
        names_a_path = spelled[:1] > "#" and spelled[0] != "?" and spelled.find(":") == spelled.find("://")
        # A `data:` link can be megabytes long, and must not stay in the cache.
        return (_cached_web_url if len(spelled) < _LONGEST_CACHED else web_url)(
            spelled, folder if names_a_path else base
        )

    return resolved


def _hrefs(document: Document, of_controls: ControlLinks) -> tuple[list[Element | None], list[str]]:
    """Two parallel lists, in page order: the `<a>` that has each href (None for other sources), and the hrefs."""
    anchors, hrefs = [], []
    tags = {*_LINK_TAGS, *(element.tag for element in [*of_controls, *document.select(REFRESH)])}
    for element in document.iter_elements(tags):
        anchor = element if element.tag == "a" else None
        href = (anchor and anchor.attr("href")) or _other_target(element)
        if href is not None:
            anchors.append(anchor)
            hrefs.append(href)
        # A link's own address is the one for visitors without scripts.
        if element in of_controls and not (anchor and href and href[0] not in "#jJ"):
            anchors += [None] * len(of_controls[element])
            hrefs += [href for _, href in of_controls[element]]
    return anchors, hrefs


def _other_target(element: Element) -> str | None:
    match element.tag:
        case "link":
            relations = (element.attr("rel") or "").lower().split()
            is_page = names_a_page(relations, has_language=bool(element.attr("hreflang")))
            return _if_document(element, element.attr("href")) if is_page else None
        case "a" | "area":
            return element.attr("href") or element.attr("xlink:href") or ("" if "href" in element.attrs else None)
        case "frame" | "iframe":
            return element.attr("src")
        case "embed" | "object":
            return _if_document(element, element.attr("src") or element.attr("data"))
        case "meta" if element.matches(REFRESH) and not element.closest("noscript"):
            return refresh_target(element.attr("content") or "")
    return None


def _if_document(element: Element, href: str | None) -> str | None:
    return href if href and is_page_link(href, element.attr("type") or "") else None


def _with_encoded_query(href: str, encoding: str) -> str:
    """A browser writes a link's query in the page's own encoding."""
    path, mark, query = href.partition("?")
    with suppress(LookupError):
        if not codecs.lookup(encoding).name.startswith("utf"):
            query = re.sub(r"[^\0-\x7f]+", lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)
    return path + mark + query


_cached_web_url = lru_cache(maxsize=8192)(web_url)
