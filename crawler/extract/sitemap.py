"""Sitemaps in every form: XML, index, text, RSS and Atom, packed or not, told apart by their content."""

import codecs
import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from lxml import etree

from crawler.core.urls import WEB_SCHEMES, web_url
from crawler.extract.parsed import Listing

# The protocol allows 50 MiB and 50,000 URLs; real files go past both.
MAX_BYTES = 64 * 2**20
MAX_URLS = 500_000
_MOST_PACKINGS = 3

_ROOT = re.compile(rb"<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|RDF|feed)[\s>]")
_DECLARATION = re.compile(rb"<\?xml[^>]*\?>")
_BARE_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL
)
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


def parse_sitemap(body: bytes, url: str) -> Listing:
    body = _unpacked(body)
    listing = Listing(cut=len(body) >= MAX_BYTES)
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = _DECLARATION.sub(b"", body.decode("utf-16", "replace").encode(), count=1)
    root = _ROOT.search(body)
    entries = _xml_entries(body, root.start()) if root else _text_entries(body)
    for is_sitemap, href, modified in islice(entries, MAX_URLS):
        if link := web_url(href, url):
            (listing.sitemaps if is_sitemap else listing.pages).append(link)
            if modified and not is_sitemap:
                listing.modified[link] = modified
    listing.cut |= next(entries, None) is not None
    return listing


def _unpacked(body: bytes) -> bytes:
    for _ in range(_MOST_PACKINGS):
        if body.startswith(b"\x1f\x8b"):
            try:
                body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES)
            except zlib.error:
                return b""
    return body


def _text_entries(body: bytes) -> Iterator[tuple[bool, str, str]]:
    if body.lstrip().startswith(b"<"):  # An error page served with status 200.
        return
    for line in body.decode("utf-8-sig", "replace").splitlines():
        if line.strip().lower().startswith(WEB_SCHEMES):
            yield False, line, ""


def _xml_entries(body: bytes, root: int) -> Iterator[tuple[bool, str, str]]:
    # Dropping all before the root drops junk, and any DTD with its entities.
    declaration = _DECLARATION.search(body, 0, root)
    xml = _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", body[root:])
    source = BytesIO((declaration[0] if declaration else b"") + xml)
    try:
        for _, entry in etree.iterparse(source, tag=_ENTRIES, recover=True, resolve_entities=False):
            name = _local_name(entry)
            parent = entry.getparent()
            if name == "url" and parent is not None and _local_name(parent) != "urlset":
                continue  # A feed's logo.
            if href := _location(entry, name):
                modified = entry.findtext("{*}lastmod") or entry.findtext("{*}updated") or ""
                yield name == "sitemap", href, modified.strip()
            entry.clear()
    except etree.XMLSyntaxError:
        return


def _location(entry: etree._Element, name: str) -> str | None:
    if name == "entry":
        links = (link for link in entry.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
        return next((link.get("href") for link in links), None)
    if name == "item":
        guid = (entry.findtext("{*}guid") or "").strip()
        text = next((link.text for link in entry.iterfind("{*}link") if link.text), "")
        return text.strip() or (guid if guid.startswith(WEB_SCHEMES) else None)
    return (entry.findtext("{*}loc") or entry.text or "").strip()


def _local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
