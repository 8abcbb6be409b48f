"""With a login, a link is followed only if it looks like a way to content. The others are controls.

The evidence is a link's look, the structure of its URL, and the page's other links, so that it holds in any language.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Set
from typing import NamedTuple
from urllib.parse import unquote

from crawler.core.urls import origin_of
from crawler.core.words import PAGE_NAMES, only_reads, verb_in, word_set
from crawler.extract.parsed import Look
from crawler.policy.actions import AREA_DEPTH, ID, MANUALS, NAMING, OFF, PEOPLE, parameters_of
from crawler.policy.shapes import Paging, paging_of

# An id, alone or joined to a title: `7`, `K7X2QD`, `A10045`, `oak-7`, `7-oak`. A book's numbered parts are none.
_OBJECT = re.compile(
    rf"{ID.pattern}|(?!MASKED)(?=.*\d[a-z])(?=.*\d.*\d)[a-z\d]{{6,}}|[a-z]{{1,3}}\d{{5,}}"
    r"|(?!(?:chapter|part|section|lesson|module|unit|week).\d).+[-_.]\d+|[1-9]\d*-\D.*",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_VERSION = re.compile(r".*\d\.\d+")
_FILE = re.compile(r".+\.(?!php|aspx?$|ashx|jsp|do$|action|cgi|pl$|cfm|json)[a-z][a-z\d]{1,4}", re.IGNORECASE)
_PLURAL = re.compile(r"[a-z]{2,}(?:[^aiosu]s|ungen|zioni)")
# These are pages even behind a button.
_SURE_PAGES = word_set(
    """about activity comments contact description details docs download downloads faq gallery history invoice invoices
    library orders overview photos pricing profile reviews roadmap specification specifications specs timeline videos
    avis beschreibung bestellungen bewertungen commandes kommentare opinie pedidos recensioni verlauf"""
)
_WRITINGS = NAMING | word_set("post posts story stories question questions archiv archive artikel beitrag noticias")
_WORDS_FOR_PAGE = word_set("seite pagina strona strana stranica sivu sida sayfa oldal halaman trang")
_TABS = PAGE_NAMES | _SURE_PAGES | _WORDS_FOR_PAGE | word_set("dir discussion feed log preview print show view wiki")
_LONG_TITLE = 4  # Words. No program's route has so many.
_NAMED_BY_ONE_WORD = PEOPLE | word_set("category categories tag tags forum forums")
_VIEW_KEYS = word_set("lang language locale hl sort order dir tab format from ref q v p")
_ON_OR_OFF = OFF | {"", "1", "true", "yes", "on"}

_AREA = re.compile(
    r"(?:(?:user|account|my)-?|\w*_)?(?:settings|preferences|prefs)|special:preferences|ucp|usercp"
    r"|einstellungen|param[eè]tres|reglages|ajustes|configuracion|impostazioni|instellingen|ustawienia|nastroyki"
    r"|configuracoes|installningar|indstillinger|innstillinger|asetukset|nastaveni|ayarlar|настройки"
    r"|dashboard|staff|manage|moderat(?:ion|or|e)|modpanel|backend|backoffice|cpanel|control-?panel|verwaltung"
    r"|administra(?:cion|cao|cja)|amministrazione|beheer|painel"
    r"|(?:(?:my-?)?accounts?|me|user|konto|compte|cuenta)/(?:(?:change-)?passwor[dt]|email|security|privacy|2fa)"
)
_LIST_OF_STAFF = re.compile(r"(?:/[a-z]{2})?/staff/?")  # Most often a public page. What lies below it stays closed.
_ABOUT_THINGS = NAMING | word_set("about about-us company features jobs products")  # As in `/jobs/backend`.

_Path = tuple[str, ...]  # The origin, then the segments.


class _Address(NamedTuple):
    path: _Path
    query: frozenset[tuple[str, str]]
    owner: _Path  # The path up to its last id, as `orders/7`. Empty if it has none.
    rest: _Path  # What follows that id.

    @classmethod
    def of(cls, url: str) -> "_Address":
        origin = origin_of(url)
        path, _, query = url[len(origin) :].replace("/#!/", "/").replace("/#/", "/").partition("?")
        return cls.at((origin, *filter(None, unquote(path).split("/"))), query)

    @classmethod
    def at(cls, path: _Path, query: str = "") -> "_Address":
        return cls(path, frozenset(parameters_of(query)), *_split_at_id(path))


def _split_at_id(path: _Path) -> tuple[_Path, _Path]:
    """Dates and a manual's versions are no ids."""
    for at in range(len(path) - 1, 0, -1):
        if _OBJECT.fullmatch(path[at]):
            has_year = any(map(_YEAR.fullmatch, path[max(1, at - 2) : at + 1]))
            is_date = has_year and (at == 1 or len(path[at]) <= 2 or path[at - 1] in _WRITINGS)
            is_record = path[at - 1] not in MANUALS and _PLURAL.fullmatch(path[at - 1])  # `/support/tickets/7`
            is_version = _VERSION.fullmatch(path[at]) or not (is_record or MANUALS.isdisjoint(path[:at]))
            return ((), ()) if is_date or is_version else (path[: at + 1], path[at + 1 :])
    return (), ()


def controls_among(links: Collection[str], looks: Mapping[str, Look], page: str, open_areas: Set[str]) -> set[str]:
    """Those of a page's links that may not be followed. `looks` leaves out the plain ones."""
    evidence = _Evidence(links, looks, page)
    return {
        link
        for link in links
        if (look := looks.get(link, Look.PLAIN)) is not Look.CITED
        and (_is_in_closed_area(link, open_areas) or not evidence.leads_to_content(link, look))
    }


def _is_in_closed_area(link: str, open_areas: Set[str]) -> bool:
    area = area_of(link)
    return bool(area) and area not in open_areas and not _LIST_OF_STAFF.fullmatch(link, len(origin_of(link)))


def area_of(url: str) -> str:
    """The start of the URL if it lies in the account's settings or in a staff area, or else nothing."""
    path = _Address.of(url).path
    for at, segment in enumerate(path[1 : AREA_DEPTH + 1], 1):
        name = segment.lower()
        if name in MANUALS or (path[at - 1] in _ABOUT_THINGS and ":" not in name):
            break
        if _AREA.fullmatch(name.removesuffix(".php")) or _AREA.fullmatch(f"{path[at - 1]}/{name}"):
            return "/".join(path[: at + 1])
    return ""


class _Evidence:
    """What a page's links, taken together, say about each of them."""

    def __init__(self, links: Collection[str], looks: Mapping[str, Look], page: str) -> None:
        self._url, self._page = page, _Address.of(page)
        self._addresses = {link: _Address.of(link) for link in links}
        by_look: defaultdict[Look, set[_Address]] = defaultdict(set)
        for link, address in self._addresses.items():
            by_look[looks.get(link, Look.PLAIN)].add(address)
        plain = {address for look, addresses in by_look.items() if look >= Look.PLAIN for address in addresses}
        self._known_pages = plain | {self._page}
        self._listed_folders = {address.path[:-1] for address in plain if _OBJECT.fullmatch(address.path[-1])}
        objects = {address.owner or address.path for address in plain | by_look[Look.MENU_ITEM]}
        self._objects_in = Counter(path[:-1] for path in objects)  # By folder.
        # A route such as `cancel` follows many ids, and a title only one.
        parts = {(address.owner, address.rest) for address in (*self._addresses.values(), self._page)}
        self._ids_before = Counter((owner[:-1], rest) for owner, rest in parts)  # By folder and what follows the id.
        self._long_titles_under = Counter(owner for owner, rest in parts if _count_words(rest) >= _LONG_TITLE)
        self._titles_in = self._count_titles(parts, {(each.owner, each.rest) for each in by_look[Look.ROW_TITLE]})

    def _count_titles(self, parts: set[tuple[_Path, _Path]], rows: set[tuple[_Path, _Path]]) -> Counter[_Path]:
        """For each folder, the ids that are followed by what is surely a title."""
        rows_of = Counter(owner for owner, _ in rows)
        titles: Counter[_Path] = Counter()
        for owner, rest in parts:
            names_a_row = (owner, rest) in rows and rows_of[owner] == 1
            may_be_one_word = names_a_row or (len(owner) > 2 and owner[-2] in _NAMED_BY_ONE_WORD)
            if _count_words(rest) >= (1 if may_be_one_word else 2) and self._ids_before[owner[:-1], rest] == 1:
                titles[owner[:-1]] += 1
        return titles

    def leads_to_content(self, link: str, look: Look) -> bool:
        """A plain link does unless its URL shows a command. A button does only if its URL shows a page."""
        address = self._addresses[link]
        leads_up = not address.query and address.path == self._page.path[: len(address.path)]
        if leads_up or look is Look.NAMED:
            return True
        if look >= Look.PLAIN or (look is Look.MENU_ITEM and self._may_be_section(address)):
            return not (
                self._has_command_after_id(address, look)
                or self._has_command_before_id(address)
                or self._adds_a_switch(address)
            )
        return self._is_pager(link, address) or self._is_surely_a_page(address)

    def _may_be_section(self, address: _Address) -> bool:
        """A menu of sections lists several of one kind. An object's menu lists what can be done to that one."""
        if address.query:
            return False
        folder = (address.owner or address.path)[:-1]
        is_of_an_object = folder == self._page.path or any(map(_OBJECT.fullmatch, folder[1:]))
        has_siblings = self._objects_in[folder] > 1 and not is_of_an_object
        return len(folder) == 1 or _only_shows(address.path[-1]) or has_siblings

    def _has_command_after_id(self, address: _Address, look: Look) -> bool:
        """As in `/orders/7/storno`. Tabs, files and titles stand there too."""
        owner, rest = address.owner, address.rest
        if not rest or _only_shows(rest[0]) or _FILE.fullmatch(rest[-1]) or any(map(str.isdecimal, rest[-1])):
            return False
        is_own_tab = look is Look.NAVIGATION and self._page.path[: len(owner)] == owner
        is_route = self._ids_before[owner[:-1], rest] > 1
        return not is_own_tab and (is_route or not self._ends_in_a_title(address, look))

    def _ends_in_a_title(self, address: _Address, look: Look) -> bool:
        owner, rest = address.owner, address.rest
        is_long = _count_words(rest) >= _LONG_TITLE
        if _Address.at(owner) in self._known_pages:  # The id alone is a page, so a title after it must be a chapter's.
            signs_of_chapter = [is_long, look is Look.ROW_TITLE, self._long_titles_under[owner] > 1]
            return sum(signs_of_chapter) >= 2
        is_among_titles = len(rest) == 1 and self._titles_in[owner[:-1]] > 1
        is_headline = look in {Look.SPELLED, Look.ROW_TITLE} and _count_words(rest) > 1 and owner[-2] in _WRITINGS
        return is_long or is_among_titles or is_headline or address.path == self._page.path

    def _has_command_before_id(self, address: _Address) -> bool:
        """As in `/topic/pin/7`, on the page `/topic/7`."""
        owner, own = address.owner, self._page.owner
        is_about_page = len(own) > 2 and owner[:-2] + owner[-1:] == own
        return is_about_page and self._objects_in[owner[:-1]] < 2 and not _only_shows(owner[-2])

    def _adds_a_switch(self, address: _Address) -> bool:
        """As `/tickets/7?take` and `/item?id=7&done=1` do to the address of an object."""
        for key, value in address.query:
            if value.lower() in _ON_OR_OFF and key.lower() not in _VIEW_KEYS and not only_reads(key):
                others = address.query - {(key, value)}
                has_id = address.owner or any(ID.fullmatch(other) for _, other in others)
                if has_id and address._replace(query=others) in self._known_pages:
                    return True
        return False

    def _is_pager(self, link: str, address: _Address) -> bool:
        counts_on = paging_of(link, self._url) is Paging.YES or any(key in _WORDS_FOR_PAGE for key, _ in address.query)
        return address.path == self._page.path and counts_on and not self._adds_a_switch(address)

    def _is_surely_a_page(self, address: _Address) -> bool:
        """An object that this page lists, a file, or one of a few pages that every site has."""
        folder, name = address.path[:-1], address.path[-1]
        if address.query or not folder:
            return False
        if _OBJECT.fullmatch(name):
            return folder == self._page.path or folder in self._listed_folders or names_a_kind(folder[-1])
        return bool(_FILE.fullmatch(name)) or name in _SURE_PAGES


def _only_shows(segment: str) -> bool:
    """The name of a usual page, or a plural such as `reviews`."""
    word = segment.strip("_").lower()
    return word in _TABS or bool(_PLURAL.fullmatch(word) and not verb_in(word))


def names_a_kind(folder: str) -> bool:
    """As `blog` and `recipes` do, and no verb does."""
    return folder in _WRITINGS or _only_shows(folder)


def _count_words(segments: tuple[str, ...]) -> int:
    """Of a title, which is one segment. In scripts with no spaces it has no hyphens, and counts as two words."""
    if len(segments) != 1:
        return 0
    return max(segments[0].count("-") + 1, 1 if segments[0].isascii() else 2)
