"""Flaws in a page's markup that the audit reports. Only a crawl with an index looks for them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from crawler.core.urls import hostname_of, web_url
from crawler.extract.html import Document, Element
from crawler.extract.images import LAZY_SOURCES, srcset_candidates
from crawler.extract.metadata import canonicals_in_head
from crawler.extract.parsed import Flaws, has_directive

_MOST_URLS, _LONGEST_URL = 100, 2_000
# An empty `alt` marks a picture as decoration, as these do.
_NEEDS_NO_ALT = (
    "[aria-label], [aria-labelledby], [title], [role=presentation], [role=none], "
    "[width='0'], [width='1'], [height='0'], [height='1']"
)
_UNSEEN = "template, noscript, [hidden], [aria-hidden=true]"
_LOADERS = (
    "img, source, script[src], iframe[src], frame[src], embed[src], audio[src], video, track[src], object[data], "
    "link[rel~=stylesheet i], link[rel~=icon i], link[rel~=preload i], form[action]"
)
_ADDRESSES = ("src", "href", "data", "poster", "action", *LAZY_SOURCES)
_UPGRADE = "meta[http-equiv=content-security-policy i][content*=upgrade-insecure-requests i]"
_STYLE_URL = re.compile(r"""[(@](?i:(?:(?<=url\()|(?<=@)import)\s*["']?(http://[^\s"')]+))""")
_LOOPBACK = re.compile(r"(?:.+\.)?localhost|127\.[\d.]+|::1")  # Browsers trust these without TLS.


def find_flaws(document: Document, base: str, url: str) -> Flaws:
    canonicals = _some(filter(None, canonicals_in_head(document, base)))
    hrefs = [] if canonicals else [link.attr("href") for link in document.select("body link[rel~=canonical i]")]
    for_google = (meta.attr("content") or "" for meta in document.select("meta[name=googlebot i]"))
    return Flaws(
        other_canonicals=canonicals[1:],
        ignored_canonicals=_some(filter(None, (href and web_url(href, base) for href in hrefs))),
        googlebot_noindex=any(has_directive(directives, "noindex") for directives in for_google),
        images_without_alt=_some(_images_without_alt(document, base)),
        mixed_content=_some(_mixed_content(document, base)) if url.startswith("https:") else [],
    )


def _some(urls: Iterable[str]) -> list[str]:
    return [url[:_LONGEST_URL] for url in islice(dict.fromkeys(urls), _MOST_URLS)]


def _images_without_alt(document: Document, base: str) -> Iterator[str]:
    for image in document.select("img:not([alt])"):
        if not (image.matches(_NEEDS_NO_ALT) or image.closest(_UNSEEN)):
            sources = [*filter(None, map(image.attr, (*LAZY_SOURCES, "src"))), *_srcset(image)]
            if sources:  # One with no source is a script's empty frame.
                yield web_url(sources[0], base) or sources[0].partition(",")[0]


def _mixed_content(document: Document, base: str) -> Iterator[str]:
    if document.select_one(_UPGRADE):
        return

    def may_be_insecure(text: str) -> bool:
        return base.startswith("http:") or "http:" in text.lower()

    hrefs: list[str] = []
    for element in document.select(_LOADERS):
        addresses = [*filter(None, map(element.attr, _ADDRESSES))]
        if may_be_insecure(" ".join([*addresses, element.attr("srcset") or ""])) and not element.closest("template"):
            hrefs += [*addresses, *_srcset(element)]
    for element in document.select("style, [style*='http:' i]"):
        if may_be_insecure(style := element.attr("style") or element.text):
            hrefs += _STYLE_URL.findall(style)
    for href in filter(may_be_insecure, hrefs):
        url = web_url(href, base)
        if url and url.startswith("http:") and not _LOOPBACK.fullmatch(hostname_of(url)):
            yield url


def _srcset(element: Element) -> list[str]:
    return [url for url, _ in srcset_candidates(element.attr("srcset") or "")]
