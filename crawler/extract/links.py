"""A page's links, resolved as in a browser."""

import codecs
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

from crawler.core.link_header import is_page_link, names_a_page
from crawler.core.urls import refresh_target, resolve, route_of, web_url
from crawler.extract.button_links import CONTROLS, links_of
from crawler.extract.html import Document, Element

MAX_LINKS = 100_000

_LINK_ELEMENTS = f"a, area, frame, iframe, embed, object, link, meta[http-equiv=refresh i], {CONTROLS}"
_ROUTE = re.compile("#[/!]")


def base_url(document: Document, url: str) -> str:
    base = document.select_one("base[href]")
    resolved = resolve(base.attr("href") or "", url) if base else None
    return resolved if resolved and not resolved.startswith(("data:", "javascript:")) else url


def find_links(document: Document, base: str, *, keeps_routes: bool, rendered: bool) -> list[str]:
    """Every distinct http(s) link, in page order. A page that ran no script has no hash routes of its own."""
    hrefs, encoding = _hrefs(document), document.encoding or "utf-8"
    if not (keeps_routes and _ROUTE.search(" ".join(hrefs))):
        return resolve_links(hrefs, base, encoding)
    page, resolved = base.partition("#")[0], resolver(base, encoding)
    links: dict[str, None] = {}
    for href in dict.fromkeys(hrefs):
        if link := resolved(without_fragment(href)):
            may_be_app = "#" in href and (rendered or (link != page and link.split("/")[2:3] == page.split("/")[2:3]))
            links[link + route_of(resolve(href, base) or "") if may_be_app else link] = None
    return list(links)


def resolve_links(hrefs: Iterable[str], base: str, encoding: str = "utf-8") -> list[str]:
    links: dict[str | None, None] = {}
    for link in map(resolver(base, encoding), dict.fromkeys(map(without_fragment, hrefs))):
        links[link] = None
        if len(links) > MAX_LINKS + 1:
            break
    return [link for link in links if link]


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
        spelled = href if href.isascii() else _with_encoded_query(href, encoding)
        # Like `?page=2` and `#top`, a scheme with no host may name the page itself.
        names_a_path = spelled[:1] > "#" and spelled[0] != "?" and spelled.find(":") == spelled.find("://")
        # A `data:` link can be megabytes long, and must not stay in the cache.
        return (_cached_web_url if len(spelled) < 256 else web_url)(spelled, folder if names_a_path else base)

    return resolved


def _hrefs(document: Document) -> list[str]:
    hrefs = []
    for element in document.select(_LINK_ELEMENTS):
        tag = element.tag
        href = (element.attr("href") if tag == "a" else None) or _other_target(element)
        if href is not None:
            hrefs.append(href)
        # Most elements are plain links, and this loop is where a page's links cost their time.
        if tag != "a" or not href or href[0] in "#jJ":
            hrefs += [href for _, href in links_of(element)]
    return hrefs


def _other_target(element: Element) -> str | None:
    match element.tag:
        case "a" | "area":
            return element.attr("href") or element.attr("xlink:href") or ("" if "href" in element.attrs else None)
        case "frame" | "iframe":
            return element.attr("src")
        case "embed" | "object":
            return _if_document(element, element.attr("src") or element.attr("data"))
        case "link":
            relations = (element.attr("rel") or "").lower().split()
            is_page = names_a_page(relations, has_language=bool(element.attr("hreflang")))
            return _if_document(element, element.attr("href")) if is_page else None
        case "meta" if not element.closest("noscript"):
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
