"""A site's table of contents: its pages in the order in which the site itself lists them.

The order depends on the pages and their links alone, never on which was fetched first. It is worked out on disk.
"""

import re
from collections.abc import Iterator
from itertools import count
from os.path import commonprefix
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from crawler.core.database import scratch_database
from crawler.core.urls import identity
from crawler.items import Article, Page

_SCHEMA = """
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT UNIQUE, address TEXT, name_order TEXT, is_seed INTEGER, is_list INTEGER,
    is_shown INTEGER, title TEXT, description TEXT, folder TEXT, position BLOB
);
CREATE INDEX addresses ON pages (address, url, position);
CREATE INDEX unplaced ON pages (is_seed DESC, name_order, url) WHERE position ISNULL;
CREATE TABLE bodies (id INTEGER PRIMARY KEY, links TEXT, text TEXT);
-- The pages whose links are still to be read: first as lists of their own folder, then as any page.
CREATE TABLE queue (is_any INTEGER, number INTEGER, page INTEGER, PRIMARY KEY (is_any, number)) WITHOUT ROWID;
"""
_LINKED = """
SELECT pages.id, address, position FROM json_each((SELECT links FROM bodies WHERE id = ?)) AS link
CROSS JOIN pages INDEXED BY addresses ON address = rtrim(replace(link.value, '/index.html', '/'), '/')
"""
# A folder is a section once it has two pages. The others go with those at the top.
_SECTIONS = """
CREATE TABLE sections (folder TEXT PRIMARY KEY, position BLOB);
INSERT INTO sections SELECT folder, min(position) FROM pages
WHERE is_shown AND folder != '' GROUP BY folder HAVING count(*) > 1;
"""
_IN_ORDER = """
SELECT pages.id, url, title, description, sections.folder FROM pages LEFT JOIN sections USING (folder)
WHERE is_shown ORDER BY sections.position, address IS NOT sections.folder, pages.position
"""
_LEAST_LINKS, _MOST_WORDS_A_LINK = 8, 25  # On a page that is mainly a list of others.
_STEP, _LONGEST_POSITION = 4, 160  # In bytes.
_LINK_TARGET = re.compile(r"\]\((http[^\s#()]+)")
_NUMBER = re.compile(r"\d+")


class Entry(NamedTuple):
    url: str
    title: str
    description: str | None
    section: str | None
    text: str


class Contents:
    """A page's position is that of the page that it follows, and then a serial number."""

    def __init__(self) -> None:
        self._database = scratch_database(_SCHEMA)
        self._run = self._database.execute
        self._numbers = count()

    def add(self, page: Page, *, is_shown: bool, text: str = "") -> None:
        """A page that is not shown still gives order to those that it links to."""
        url, article = identity(page.url), page.article
        listed = _listed_links(article) if article else []
        links = [*listed, *page.links]
        is_list = bool(listed) or not article or page.kind == "listing" or url.endswith(("/", "/index.html"))
        number = self._run(
            "REPLACE INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, '', NULL)",
            (
                url,
                _address(url),
                _NUMBER.sub(lambda digits: digits[0].zfill(12), _address(url)),
                page.depth == 0 and not page.referrer,
                is_list,
                is_shown,
                (article and article.title) or page.title or unquote(url),
                page.description,
            ),
        ).lastrowid
        self._run("INSERT INTO bodies VALUES (?, ?, ?)", (number, msgspec.json.encode(links).decode(), text))

    def arrange(self) -> None:
        """Call it once, after the last page."""
        [unplaced] = self._run("SELECT count(*) FROM pages").fetchone()
        while unplaced:
            if waiting := self._run("SELECT * FROM queue ORDER BY is_any, number LIMIT 1").fetchone():
                self._run("DELETE FROM queue WHERE is_any = ? AND number = ?", waiting[:2])
                unplaced -= self._place_links(waiting[2], anywhere=waiting[0])
            else:
                select = "SELECT id FROM pages WHERE position ISNULL ORDER BY is_seed DESC, name_order, url LIMIT 1"
                self._place(self._run(select).fetchone()[0], b"")
                unplaced -= 1
        self._find_sections()

    def home(self) -> Entry | None:
        row = self._run("SELECT url, title, description FROM pages ORDER BY position LIMIT 1").fetchone()
        return row and Entry(row[0], row[1], row[2], None, "")

    def entries(self) -> Iterator[Entry]:
        last_folder = section = None
        for number, url, title, description, folder in self._run(_IN_ORDER):
            if folder != last_folder:
                last_folder, section = folder, self._title_of(folder)
            [text] = self._run("SELECT text FROM bodies WHERE id = ?", [number]).fetchone()
            yield Entry(url, title, description, section, text)

    def close(self) -> None:
        self._database.close()

    def _place_links(self, page: int, *, anywhere: bool) -> int:
        """A new page follows the link before it, so that a part's list puts each section after its chapter."""
        url, own = self._run("SELECT url, position FROM pages WHERE id = ?", [page]).fetchone()
        folder = None if anywhere or len(own) == _STEP else url.rpartition("/")[0]
        after, placed = own, set()
        for linked, address, position in self._run(_LINKED, [page]).fetchall():
            if linked in placed or folder not in (None, address.rpartition("/")[0]):
                continue
            if position is None:
                self._place(linked, after)
                placed.add(linked)
            elif position >= own and not anywhere:
                after = position
        return len(placed)

    def _place(self, page: int, after: bytes) -> None:
        number = next(self._numbers)
        self._run(
            "UPDATE pages SET position = ? WHERE id = ?", (after[:_LONGEST_POSITION] + number.to_bytes(_STEP), page)
        )
        self._run("INSERT INTO queue VALUES (1, ?, ?)", (number, page))
        self._run("INSERT INTO queue SELECT 0, ?, id FROM pages WHERE id = ? AND is_list", (number, page))

    def _find_sections(self) -> None:
        """They are the folders just below the one that holds all the pages."""
        ends = self._run("SELECT min(address || '/'), max(address || '/') FROM pages WHERE is_shown").fetchone()
        top = commonprefix([end or "" for end in ends]).rfind("/") + 1  # noqa: RUF071 - these are URLs

        def folder_of(address: str) -> str:
            start = max(top, address.find("//") + 2)
            return address[:start] + address[start:].partition("/")[0] if address[start:] else ""

        self._database.create_function("folder_of", 1, folder_of)
        self._run("UPDATE pages SET folder = folder_of(address) WHERE is_shown")
        self._database.executescript(_SECTIONS)

    def _title_of(self, folder: str) -> str:
        own = self._run("SELECT title FROM pages WHERE address = ? ORDER BY is_shown DESC, url", [folder]).fetchone()
        return str(own[0]) if own else unquote(folder.rpartition("/")[2]).replace("-", " ").capitalize()


def _listed_links(article: Article) -> list[str]:
    """Those of a table of contents, in its own order. The record's `links` have each URL only where it first stands."""
    links = _LINK_TARGET.findall(article.text)
    return links if len(links) >= _LEAST_LINKS and article.words < _MOST_WORDS_A_LINK * len(links) else []


def _address(url: str) -> str:
    """The same for the ways in which links name a folder. `_LINKED` does this in SQL."""
    return url.replace("/index.html", "/").rstrip("/")
