"""A site's table of contents: its pages in the order in which the site itself lists them.

The order depends on the pages and their links alone, never on which was fetched first. It is worked out on disk.
"""

import pickle
import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from itertools import chain, count
from os.path import commonprefix
from statistics import fmean, median
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from crawler.core.database import scratch_database
from crawler.core.urls import NO_URL, identity
from crawler.items import Article, Page

_SCHEMA = """
-- `address` is the URL as `_address` gives it, `distance` counts the links from a seed, and `nearness` the folders in
-- common with the first seed. `first_words` and `last_words` are the ends of the <title>, where the site's name may be.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT UNIQUE, address TEXT, name_order TEXT, is_seed INTEGER, is_list INTEGER,
    is_shown INTEGER, title TEXT, description TEXT, first_words TEXT, last_words TEXT, original TEXT,
    has_other_canonical INTEGER, folder TEXT, position BLOB, distance INTEGER, nearness INTEGER
);
CREATE INDEX addresses ON pages (address, url, position);
CREATE INDEX unplaced ON pages (is_seed DESC, name_order, url) WHERE position ISNULL;
CREATE TABLE bodies (id INTEGER PRIMARY KEY, links TEXT, page BLOB);
CREATE TABLE redirects (source TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID;
-- The pages whose links are still to be read: first as lists of their own folder, then as any page.
CREATE TABLE queue (is_any INTEGER, number INTEGER, page INTEGER, PRIMARY KEY (is_any, number)) WITHOUT ROWID;
"""
_LINKED = """
SELECT pages.id, address, position FROM json_each((SELECT links FROM bodies WHERE id = ?)) AS link
LEFT JOIN redirects ON source = link.value
CROSS JOIN pages INDEXED BY addresses ON address = coalesce(target, rtrim(replace(link.value, '/index.html', '/'), '/'))
"""
# Only one of several identical pages has the article. It moves to a version of that page that is nearer to the seed.
_MOVE_ARTICLES = """
CREATE TABLE moves AS SELECT copy.id AS copy, first.id AS first, row_number() OVER (
    PARTITION BY first.id ORDER BY copy.nearness DESC, copy.distance, length(copy.url), copy.url
) AS choice FROM pages AS copy JOIN pages AS first ON first.url = copy.original
WHERE first.is_shown AND NOT copy.has_other_canonical AND file_name(copy.address) = file_name(first.address)
AND (copy.nearness, -copy.distance) > (first.nearness, -first.distance);
DELETE FROM moves WHERE choice > 1;
UPDATE bodies SET page = (SELECT page FROM bodies WHERE id = first) FROM moves WHERE id = copy;
UPDATE pages SET (is_shown, title) = (true, (SELECT title FROM pages WHERE id = first)) FROM moves WHERE id = copy;
UPDATE pages SET is_shown = false WHERE id IN (SELECT first FROM moves);
"""
_NAME = """
WITH shown AS (SELECT * FROM pages WHERE is_shown)
SELECT name FROM (SELECT last_words AS name, 0 AS side FROM shown UNION ALL SELECT first_words, 1 FROM shown)
WHERE name != '' GROUP BY name, side HAVING count(*) > max(1, (SELECT count(*) FROM shown) / 2)
ORDER BY side, count(*) DESC, name
"""
# A folder is a section once it has two pages. The others go with those at the top.
_SECTIONS = """
CREATE TABLE sections (folder TEXT PRIMARY KEY, position BLOB);
INSERT INTO sections SELECT folder, min(position) FROM pages
WHERE is_shown AND folder != '' GROUP BY folder HAVING count(*) > 1;
"""
_NEXT_UNPLACED = "SELECT id, is_seed FROM pages WHERE position ISNULL ORDER BY is_seed DESC, name_order, url LIMIT 1"
_IN_ORDER = """
SELECT pages.id, url, title, description, sections.folder FROM pages LEFT JOIN sections USING (folder)
WHERE is_shown ORDER BY iif(?, pages.position, sections.position), address IS NOT sections.folder, pages.position
"""
_LEAST_LINKS, _MOST_WORDS_A_LINK = 8, 25  # On a page that is mainly a list of others.
_STEP, _LONGEST_POSITION = 4, 160  # In bytes.
_LINK_TARGET = re.compile(r"\]\((http[^\s#()]+)")
_NUMBER = re.compile(r"\d+")
_MENU_SAMPLE = 20  # Pages.
_WHOLE_MENU = 0.9  # With more than this share of the pages, a menu's order holds even across folders.
_UNLINKED = 2**32  # The distance of a page that no seed leads to.
_TITLE_SEPARATOR = re.compile(r" [-–—·•»/~]+ |\s?(?:[|｜]|::)\s?|: ")
_KEPT_KEYS = ("title", "language", "content_type", "kind", "article", "outline")


class Entry(NamedTuple):
    url: str
    title: str
    description: str | None
    section: str | None


class Contents:
    """Pages sort by `position`: that of the page that they follow, and then a serial number."""

    def __init__(self, more_tables: str = "") -> None:
        self._database = scratch_database(_SCHEMA + more_tables)
        self._run = self._database.execute
        self._numbers = count()
        self._follows_menu = False

    def add(self, page: Page, *, is_shown: bool) -> None:
        """A page that is not shown still gives order to those that it links to."""
        if page.error:
            return
        url, article = identity(page.url), page.article
        if url == NO_URL:  # Any number of pages may have it.
            url += f"#{next(self._numbers)}"
        listed = _listed_links(article) if article else []
        links = [*listed, *page.links]
        is_list = bool(listed) or not article or page.kind == "listing" or url.endswith(("/", "/index.html"))
        number = self._run(
            "REPLACE INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', NULL, NULL, NULL)",
            (
                url,
                _address(url),
                _NUMBER.sub(lambda digits: digits[0].zfill(12), _address(url)),
                page.depth == 0 and not page.referrer,
                is_list,
                is_shown,
                (article and article.title) or page.title or unquote(url),
                page.description,
                *_names(page),
                page.duplicate_of and identity(page.duplicate_of),
                _address(identity(page.canonical or url)) != _address(url),
            ),
        ).lastrowid
        kept = pickle.dumps({key: getattr(page, key) for key in _KEPT_KEYS}) if is_shown else None
        self._run("INSERT INTO bodies VALUES (?, ?, ?)", (number, msgspec.json.encode(links).decode(), kept))
        for source in page.redirects:
            self._run("REPLACE INTO redirects VALUES (?, ?)", (source, _address(url)))

    def arrange(self) -> None:
        """Call it once, after the last page."""
        [total] = [unplaced] = self._run("SELECT count(*) FROM pages").fetchone()
        while unplaced:
            if waiting := self._run("SELECT * FROM queue ORDER BY is_any, number LIMIT 1").fetchone():
                self._run("DELETE FROM queue WHERE is_any = ? AND number = ?", waiting[:2])
                unplaced -= self._place_links(waiting[2], anywhere=waiting[0])
            else:
                page, is_seed = self._run(_NEXT_UNPLACED).fetchone()
                self._place(page, b"", 0 if is_seed else _UNLINKED)
                unplaced -= 1 + (self._place_menu(page) if unplaced == total else 0)
        self._measure_nearness()
        self._database.create_function("file_name", 1, lambda address: address.rpartition("/")[2])
        self._database.executescript(_MOVE_ARTICLES)
        self._find_sections()

    def home(self) -> Entry | None:
        """The first seed, under the site's name if most titles end or begin with one."""
        row = self._run("SELECT url, title, description FROM pages ORDER BY position LIMIT 1").fetchone()
        name = self._run(_NAME).fetchone()
        return row and Entry(row[0], name[0] if name else row[1], row[2], None)

    def entries(self) -> Iterator[Entry]:
        last_folder = section = None
        for _, url, title, description, folder in self._run(_IN_ORDER, [self._follows_menu]):
            if folder != last_folder:
                last_folder, section = folder, folder and self._title_of(folder)
            yield Entry(url, title, description, section)

    def shown_pages(self) -> Iterator[tuple[int, Page]]:
        """In the order of `entries`, each with its number. They have only what a corpus needs."""
        for number, url, *_ in self._run(_IN_ORDER, [self._follows_menu]):
            [kept] = self._run("SELECT page FROM bodies WHERE id = ?", [number]).fetchone()
            address = NO_URL if url.startswith(NO_URL) else url
            yield number, Page(url=address, depth=0, fetched_at="", **pickle.loads(kept))

    def close(self) -> None:
        self._database.close()

    def _place_menu(self, home: int) -> int:
        """The menu is the links that most pages near the seed share. The seed may be a splash page without it."""
        sample: dict[int, list[int]] = {}
        waiting = deque([home])
        while waiting and len(sample) < _MENU_SAMPLE:
            if (page := waiting.popleft()) not in sample:
                linked = self._run(f"{_LINKED} WHERE is_shown AND pages.id != ?", (page, home))
                sample[page] = list(dict.fromkeys(row[0] for row in linked))
                waiting += sample[page]
        menu = _common_order(sample.values()) if len(sample) > 2 else []
        [shown] = self._run("SELECT count(*) FROM pages WHERE is_shown AND id != ?", [home]).fetchone()
        self._follows_menu = len(menu) > _WHOLE_MENU * shown
        if len(menu) <= 2 * len(set(menu).intersection(sample[home])) or len(menu) < len(sample[home]):
            return 0  # The seed has the menu, or a longer list of its own.
        [position] = self._run("SELECT position FROM pages WHERE id = ?", [home]).fetchone()
        for page in menu:
            self._place(page, position, 1 if page in sample[home] else 2)
        return len(menu)

    def _place_links(self, page: int, *, anywhere: bool) -> int:
        """A new page follows the link before it, so that a part's list puts each section after its chapter."""
        url, own, distance = self._run("SELECT url, position, distance FROM pages WHERE id = ?", [page]).fetchone()
        folder = None if anywhere or len(own) == _STEP else url.rpartition("/")[0]
        after, placed = own, set()
        for linked, address, position in self._run(_LINKED, [page]).fetchall():
            if linked in placed or folder not in (None, address.rpartition("/")[0]):
                continue
            if position is None:
                self._place(linked, after, distance + 1)
                placed.add(linked)
            elif position >= own and not anywhere:
                after = position
        return len(placed)

    def _place(self, page: int, after: bytes, distance: int) -> None:
        number = next(self._numbers)
        position = after[:_LONGEST_POSITION] + number.to_bytes(_STEP)
        self._run("UPDATE pages SET position = ?, distance = ? WHERE id = ?", (position, distance, page))
        self._run("INSERT INTO queue VALUES (1, ?, ?)", (number, page))
        self._run("INSERT INTO queue SELECT 0, ?, id FROM pages WHERE id = ? AND is_list", (number, page))

    def _measure_nearness(self) -> None:
        """How many folders a page has in common with the first seed."""
        home = self.home()
        *folders, name = home.url.split("/") if home else [""]
        folders += [name] if name and "." not in name else []

        def nearness(url: str) -> int:
            return len(commonprefix([folders, url.split("/")]))  # noqa: RUF071 - these are lists

        self._database.create_function("nearness", 1, nearness)
        self._run("UPDATE pages SET nearness = nearness(url)")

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


def _common_order(lists: Collection[list[int]]) -> list[int]:
    """What most of the lists have, in the order that most give it."""
    counts = Counter(chain.from_iterable(lists))
    places = defaultdict(list)
    for each in lists:
        for place, page in enumerate(page for page in each if 2 * counts[page] > len(lists)):
            places[page].append(place)
    return sorted(places, key=lambda page: (median(places[page]), fmean(places[page])))


def _names(page: Page) -> tuple[str, str]:
    """What its <title> has before and after the page's own name."""
    title, headline = page.title or "", (page.article and page.article.title) or ""
    parts = _TITLE_SEPARATOR.split(title)
    if headline and title.startswith(headline) and (gap := _TITLE_SEPARATOR.match(title, len(headline))):
        return "", title[gap.end() :]
    return parts[0], parts[-1]


def _listed_links(article: Article) -> list[str]:
    """Those of a table of contents, in its own order. The record's `links` have each URL only where it first stands."""
    links = _LINK_TARGET.findall(article.text)
    return links if len(links) >= _LEAST_LINKS and article.words < _MOST_WORDS_A_LINK * len(links) else []


def _address(url: str) -> str:
    """The same for the ways in which links name a folder. `_LINKED` does this in SQL."""
    return url.replace("/index.html", "/").rstrip("/")
