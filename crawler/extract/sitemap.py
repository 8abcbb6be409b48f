"""Sitemaps in every form: XML, index, text, RSS, Atom and llms.txt, gzipped or not."""

import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from crawler.core.media import is_llms_txt
from crawler.core.urls import WEB_SCHEMES, web_url
from crawler.extract.converted import decode_xml
from crawler.extract.documents import read_document
from crawler.extract.parsed import Listing
from crawler.extract.sitemap_xml import Listed, XmlListing

# The protocol allows 50 MiB and 50,000 URLs; real files go past both.
MAX_BYTES = 64 * 2**20
MAX_URLS = 500_000
_MOST_GZIP_LAYERS = 3

_ROOT = re.compile(r"<([\w.-]+:|)(urlset|sitemapindex|rss|RDF|feed)[\s>/]", re.IGNORECASE)
_SITEMAP_LINE = re.compile(r"\s*site-?map\s*:\s*([^\s#]+)", re.IGNORECASE)


def parse_sitemap(body: bytes, url: str) -> Listing:
    body, is_whole = _unpacked(body)
    text = decode_xml(body)
    is_markup = text.lstrip().startswith("<")
    xml = None
    if is_llms_txt(url) and not is_markup:
        entries = _markdown_entries(body, url)
    elif root := _ROOT.search(text):
        xml = XmlListing(text[root.start() :], prefix=root[1], root=root[2].lower())
        entries = xml.entries()
    else:  # Other markup is an error page, served with status 200.
        entries = _text_entries("" if is_markup else text)
    listing = Listing()
    unread = 0
    languages: dict[tuple[str, str], None] = {}
    hreflang: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for is_sitemap, href, modified, language, original in islice(entries, MAX_URLS):
        if not href or "\ufffd" in href:
            unread += 1
        elif link := web_url(href, url):
            (listing.sitemaps if is_sitemap else listing.pages).append(link)
            if modified and not is_sitemap:
                listing.modified[link] = modified
            hreflang[original][language.strip()] = link
            languages[language, link] = None
        else:
            unread += href.lower().startswith(WEB_SCHEMES)
    listing.pages = list(dict.fromkeys(listing.pages))  # Translations name each other.
    listing.languages = [pair for pair in languages if pair[0]]
    listing.hreflang = {page: urls for href, urls in hreflang.items() if href and (page := web_url(href, url))}
    count = len(listing.pages) + len(listing.sitemaps)
    listing.is_sitemap = bool(xml or count or not is_whole)
    if len(body) >= MAX_BYTES or next(entries, None):
        listing.cut = f"cut at the size limit, after {count:,} URLs"
    elif not is_whole or (xml and count and not xml.has_ended):
        listing.cut = f"breaks off after {count:,} URLs"
    elif unread and listing.is_sitemap:
        listing.cut = f"the URL cannot be read in {unread:,} of its entries"
    return listing


def _unpacked(body: bytes) -> tuple[bytes, bool]:
    """As much as can be read, and whether that is all."""
    is_whole = True
    for _ in range(_MOST_GZIP_LAYERS):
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


def _markdown_entries(body: bytes, url: str) -> Iterator[Listed]:
    for link in read_document(body, "text/markdown", "utf-8", url, "none")[1]:
        yield Listed(is_llms_txt(link), link)


def _text_entries(text: str) -> Iterator[Listed]:
    """One URL a line, or the `Sitemap:` lines of a robots.txt."""
    for line in text.splitlines():
        if line.strip().lower().startswith(WEB_SCHEMES):
            yield Listed(is_sitemap=False, href=line)
        elif named := _SITEMAP_LINE.match(line):
            yield Listed(is_sitemap=True, href=named[1])
