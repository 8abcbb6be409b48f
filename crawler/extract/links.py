"""A page's links, resolved as in a browser."""

import codecs
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

from crawler.core.urls import refresh_target, resolve, route_of, web_url
from crawler.extract.html import Document, Element

MAX_LINKS = 100_000

_LINK_ELEMENTS = "a[href], area[href], frame[src], iframe[src], meta[http-equiv=refresh i]"
# Such a link does not depend on its page's own name or query, as `?page=2` and `http:` do.
_NAMES_A_PATH = re.compile(r"[\w./%-]++(?:$|[?#]|://)")


def base_url(document: Document, url: str) -> str:
    base = document.select_one("base[href]")
    resolved = resolve(base.attr("href") or "", url) if base else None
    return resolved if resolved and not resolved.startswith(("data:", "javascript:")) else url


def find_links(document: Document, base: str) -> list[str]:
    """Every distinct http(s) link, in page order."""
    return resolve_links(_hrefs(document), base, document.encoding or "utf-8")


def find_routes(document: Document, base: str, *, rendered: bool) -> list[str]:
    """As `find_links`, but links keep their hash routes. A page that ran no script has no routes of its own."""
    page = base.partition("#")[0]
    links: dict[str, None] = {}
    for href in dict.fromkeys(_hrefs(document)):
        for link in resolve_links([href], base, document.encoding or "utf-8"):
            may_be_app = rendered or (link != page and link.split("/")[2:3] == page.split("/")[2:3])
            links[link + route_of(resolve(href, base) or "") if may_be_app and "#" in href else link] = None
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
    hrefs = (element.attr("href") or _other_target(element) for element in document.select(_LINK_ELEMENTS))
    return [href for href in hrefs if href is not None]


def _other_target(element: Element) -> str | None:
    if element.tag != "meta":
        return element.attr("src") if element.tag.endswith("frame") else ""
    return None if element.closest("noscript") else refresh_target(element.attr("content") or "")


def _with_encoded_query(href: str, encoding: str) -> str:
    """A browser writes a link's query in the page's own encoding."""
    path, mark, query = href.partition("?")
    with suppress(LookupError):
        if not codecs.lookup(encoding).name.startswith("utf"):
            query = re.sub(r"[^\0-\x7f]+", lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)
    return path + mark + query


_cached_web_url = lru_cache(maxsize=8192)(web_url)
