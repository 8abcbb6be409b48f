"""What a page states for machines: the record's `metadata`, `h1`, `canonical` and `hreflang`."""

import math
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from crawler.core.link_header import is_page_link
from crawler.core.urls import web_url
from crawler.extract.article.declared import Declared
from crawler.extract.article.words import squeeze
from crawler.extract.fields import text_of
from crawler.extract.html import Document, Element

MAX_JSON_LD = 1_000_000  # Characters, in all of a page's scripts.
MAX_NESTING = 32
MAX_TAGS = 500  # Of each kind.
MAX_VALUE = 2_000
# Open Graph, and the kinds of object that it defines.
_OPEN_GRAPH = ("og:", "article:", "book:", "profile:", "music:", "video:", "product:")
_HEAD_TAGS = frozenset({"base", "iframe", "img", "link", "meta", "noscript", "script", "style", "template", "title"})


def metadata_of(declared: Declared) -> dict[str, Any]:
    json_ld: list[Any] = []
    room = MAX_JSON_LD
    for value, length in declared.json_ld:
        if length <= room:
            room -= length
            json_ld += [_storable(thing, 1) for thing in (value if isinstance(value, list) else [value])]
    tags = ((name, text) for name, texts in declared.tags.items() if name.startswith(_OPEN_GRAPH) for text in texts)
    properties: dict[str, list[str]] = {}
    for name, text in islice(tags, MAX_TAGS):
        properties.setdefault(name[:MAX_VALUE], []).append(text[:MAX_VALUE])
    open_graph = {name: texts if len(set(texts)) > 1 else texts[0] for name, texts in properties.items()}
    return {"json_ld": [thing for thing in json_ld if isinstance(thing, dict)], "open_graph": open_graph}


def _storable(value: Any, depth: int) -> Any:
    """JSON can say what feeds and the index cannot hold: half a surrogate pair, infinity, a number of any length."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict | list) and depth > MAX_NESTING:
        return None
    if isinstance(value, dict):
        return {_storable(key, depth): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def find_h1(document: Document) -> list[str]:
    """A heading that is only a picture has that picture's text."""
    texts = []
    for heading in islice(document.select("h1"), MAX_TAGS):
        if not heading.closest("template"):
            picture = heading.select_one("img[alt]")
            text = text_of(heading) or squeeze((picture and picture.attr("alt")) or "")
            texts.append(text[:MAX_VALUE].rstrip("¶ "))
    return texts


def find_canonical(document: Document, base: str) -> str | None:
    return next(canonicals_in_head(document, base), None)


def canonicals_in_head(document: Document, base: str) -> Iterator[str | None]:
    hrefs = (link.attr("href") for link in _in_head(document, "link[rel~=canonical i]"))
    return (web_url(href, base) for href in hrefs if href)


def find_hreflang(document: Document, base: str) -> dict[str, str]:
    """An address that is no http(s) URL stays as it is written, for an audit to find."""
    urls: dict[str, str] = {}
    for link in _in_head(document, "link[hreflang][rel~=alternate i][href]")[:MAX_TAGS]:
        href, language = link.attr("href") or "", (link.attr("hreflang") or "").strip()
        if language and is_page_link(href, link.attr("type") or ""):
            urls.setdefault(language[:MAX_VALUE], (web_url(href, base) or href)[:MAX_VALUE])
    return urls


def find_link_languages(document: Document, base: str) -> list[tuple[str, str]]:
    links = ((link, web_url(link.attr("href") or "", base)) for link in document.select("a[hreflang][href]")[:MAX_TAGS])
    return [((link.attr("hreflang") or "")[:MAX_VALUE], url) for link, url in links if url]


def _in_head(document: Document, selector: str) -> list[Element]:
    """Search engines accept these links only in the head, since anyone's comment could put one in the body."""
    found = document.select(selector)
    inside = [link for link in found if link.closest("head") and not link.closest("template")]
    if len(inside) < len(found) and document.select_one("head > noscript:last-child"):
        # A tracking pixel in a <noscript> ends the head for our parser, but not for one that runs scripts.
        spilled = takewhile(lambda element: element.tag in _HEAD_TAGS, document.select("body > *"))
        inside += [element for element in spilled if element.matches(selector)]
    return inside
