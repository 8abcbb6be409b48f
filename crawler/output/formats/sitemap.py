"""sitemap.xml, by the protocol of sitemaps.org."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from html import escape
from itertools import chain
from typing import Any
from urllib.parse import quote, urljoin

from crawler.core.database import scratch_database
from crawler.core.errors import CrawlError
from crawler.core.files import write_atomically
from crawler.core.media import HTML_TYPES
from crawler.core.urls import identity
from crawler.core.wording import counted
from crawler.items import Page
from crawler.output.formats.base import Exporter
from crawler.output.output_file import OutputFile

logger = logging.getLogger(__name__)

# The protocol's limits: for a file, less some room for its first and last lines, and for a URL.
MOST_URLS, _MOST_BYTES, _LONGEST_URL = 50_000, 50 * 2**20 - 1_000, 2_047


class SitemapExporter(Exporter):
    def start_exporting(self) -> None:
        self._urls = scratch_database("CREATE TABLE urls (url TEXT PRIMARY KEY) WITHOUT ROWID;")
        self._not_canonical = 0

    def export_item(self, item: Any) -> None:
        if not (isinstance(item, Page) and _is_indexable(item)):
            return
        url = identity(item.url)
        if item.canonical and identity(item.canonical) != url:
            self._not_canonical += 1
        elif "#" not in url and len(url) <= _LONGEST_URL:
            self._urls.execute("INSERT OR IGNORE INTO urls VALUES (?)", [url])

    def write_rest(self) -> None:
        with closing(self._urls):
            files = _split(url for (url,) in self._urls.execute("SELECT url FROM urls ORDER BY url"))
            first, second = next(files), next(files, None)
            if second:
                self._file.write(_document("sitemapindex", self._save_parts(chain([first, second], files))))
            else:
                self._file.write(_document("urlset", first))
        if self._not_canonical and not first:
            pages = counted(self._not_canonical, "page")
            logger.warning("The sitemap is empty: the canonical URLs of %s lie outside the crawl", pages)

    def _save_parts(self, files: Iterable[list[str]]) -> list[str]:
        """Beside the index, which names them as they will be served from the root of the site."""
        if not (isinstance(self._file, OutputFile) and (self._file.path.is_file() or not self._file.path.exists())):
            raise CrawlError(f"a sitemap of over {MOST_URLS:,} URLs is several files, so it needs a local folder")
        [site] = self._urls.execute("SELECT min(url) FROM urls").fetchone()
        entries = []
        for number, lines in enumerate(files, 1):
            path = self._file.path.with_stem(f"{self._file.path.stem}-{number}")
            with self._outcome.writing(path):
                write_atomically(path, _document("urlset", lines))
            entries.append(_entry("sitemap", urljoin(site, f"/{quote(path.name)}")))
        return entries


def _is_indexable(page: Page) -> bool:
    is_page = page.content_hash or page.content_type in HTML_TYPES
    return bool(is_page and page.status == 200 and not (page.error or page.noindex or page.duplicate_of))


def _split(urls: Iterable[str]) -> Iterator[list[str]]:
    lines: list[str] = []
    size = 0
    for url in urls:
        line = _entry("url", url)
        if len(lines) == MOST_URLS or size + len(line) > _MOST_BYTES:
            yield lines
            lines, size = [], 0
        lines.append(line)
        size += len(line)
    yield lines


def _entry(tag: str, url: str) -> str:
    """Browsers leave a few characters in a URL that RFC 3986 does not allow."""
    location = quote(url, safe="%!$&'()*+,/:;=?@[]")
    return f"<{tag}><loc>{escape(location)}</loc></{tag}>\n"


def _document(tag: str, lines: list[str]) -> bytes:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{tag} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    return f"{head}{''.join(lines)}</{tag}>\n".encode()
