"""Sitemaps in every form: XML, index, text, RSS, Atom and llms.txt, packed or not."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from lxml import etree

from crawler.core.media import is_llms_txt
from crawler.core.urls import WEB_SCHEMES, web_url
from crawler.extract.documents import read_document
from crawler.extract.parsed import Listing

# The protocol allows 50 MiB and 50,000 URLs; real files go past both.
MAX_BYTES = 64 * 2**20
MAX_URLS = 500_000
_MOST_PACKINGS = 3

_ROOT = re.compile(rb"<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|RDF|feed)[\s>/]")
_END = re.compile(rb"</(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|RDF|feed)\s*>")
_SITEMAP_LINE = re.compile(r"\s*site-?map\s*:\s*([^\s#]+)", re.IGNORECASE)
_DECLARATION = re.compile(rb"<\?xml[^>]*\?>")
_BARE_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL
)
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


def parse_sitemap(body: bytes, url: str) -> Listing:
    body, is_whole = _unpacked(body)
    is_too_large = len(body) >= MAX_BYTES
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = _DECLARATION.sub(b"", body.decode("utf-16", "replace").encode(), count=1)
    is_markup = body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
    root = None
    if is_llms_txt(url) and not is_markup:
        entries = _markdown_entries(body, url)
    elif root := _ROOT.search(body):
        entries = _xml_entries(body, root.start())
    else:  # Other markup is an error page, served with status 200.
        entries = _text_entries(b"" if is_markup else body)
    listing = Listing()
    for is_sitemap, href, modified in islice(entries, MAX_URLS):
        if link := web_url(href, url):
            (listing.sitemaps if is_sitemap else listing.pages).append(link)
            if modified and not is_sitemap:
                listing.modified[link] = modified
    listing.pages = list(dict.fromkeys(listing.pages))  # Translations name each other.
    count = len(listing.pages) + len(listing.sitemaps)
    listing.is_sitemap = bool(root or count or not is_whole)
    if is_too_large or next(entries, None):
        listing.cut = f"cut at the size limit, after {count:,} URLs"
    elif not is_whole or (root and count and not _END.search(body)):
        listing.cut = f"breaks off after {count:,} URLs"
    return listing


def _unpacked(body: bytes) -> tuple[bytes, bool]:
    """As much as can be read, and whether that is all."""
    is_whole = True
    for _ in range(_MOST_PACKINGS):
        if body.startswith(b"\x1f\x8b"):
            file, unpacked = gzip.GzipFile(fileobj=BytesIO(body)), bytearray()
            try:
                while len(unpacked) < MAX_BYTES and (piece := file.read1(2**16)):
                    unpacked += piece
            except gzip.BadGzipFile:  # Junk after the last member, as a rule.
                is_whole &= bool(unpacked)
            except (EOFError, zlib.error):
                is_whole = False
            body = bytes(unpacked)
    return body, is_whole


def _markdown_entries(body: bytes, url: str) -> Iterator[tuple[bool, str, str]]:
    for link in read_document(body, "text/markdown", "utf-8", url, "none")[1]:
        yield is_llms_txt(link), link, ""


def _text_entries(body: bytes) -> Iterator[tuple[bool, str, str]]:
    """One URL a line, or the `Sitemap:` lines of a robots.txt."""
    for line in body.decode("utf-8-sig", "replace").splitlines():
        if line.strip().lower().startswith(WEB_SCHEMES):
            yield False, line, ""
        elif named := _SITEMAP_LINE.match(line):
            yield True, named[1], ""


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
            for link in entry.iterfind("{*}link") if name == "url" else ():
                if link.get("hreflang") and (translation := link.get("href")):
                    yield False, translation, ""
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
