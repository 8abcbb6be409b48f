"""How each link is presented to a visitor. With a login, `policy/controls.py` decides by this what to follow."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice
from urllib.parse import unquote

from crawler.core.urls import origin_of
from crawler.extract.action_signs import href_of, label_of, says_log_out
from crawler.extract.html import Document, Element
from crawler.extract.links import Links
from crawler.extract.parsed import Look
from crawler.extract.tree import HEADINGS, elements_in, first_element


def _class_pattern(pattern: str) -> re.Pattern[str]:
    """Finds a class that is such a word or ends in one, as `post-actions` and `postActions` do."""
    return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{pattern})(?!\S)")


# By name, or by the utility classes or the inline style that draw one.
_BUTTON = re.compile(
    r"btn|button|\bcta\b|^(?=.*\bbg-)(?=.*\bpx-).*\btext-white|^(?=.*padding).*(?:background|border-radius)",
    re.IGNORECASE,
)
_ACTIONS = _class_pattern(
    r"(?<!item-)(?<!tag-)(?<!category-)(?:actions?(?:[-_]*(?:bar|menu|list|links?))?|controls|tool(?:s|bar)|buttons"
    r"|btn-group|operations|aktionen|acciones|azioni|a[cç][oõ]es|acties|akcje|действия|操作)"
)
_MENU = _class_pattern(
    r"dropdown(?:[-_]*(?:menu|item|content|list))?|(?:context|overflow|kebab|popup)[-_]*menu|menuitem"
)
_TABS = _class_pattern(r"tab(?:s|list|bar|nav|ular)?|nav-pills|subnav")
_PAGER = re.compile(
    r"pagina|pager|paging|page-?(?:link|numbers|nav)|read-?more|more-?link|stretched-link", re.IGNORECASE
)
_NAVIGATION = "nav, header, [role=navigation], [role=banner], [role=menubar], .navbar, .nav, #nav, #header, #menu"
_ROW = "tr, li, article"
_FOR_SCREEN_READERS = (
    ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, svg, mat-icon,"
    " :is(i, span):is([class*=icon], [class*=material-symbols])"
)
_OPENER = "summary, [aria-haspopup]:not([aria-haspopup=false]), [data-toggle=dropdown], [data-bs-toggle=dropdown]"
_ICON_FILE = re.compile(r"icon|\.(?:svg|gif|ico)\b", re.IGNORECASE)
_LARGEST_ICON = 48
_WRAPPERS = 4  # How far above a link its menu or tab bar may be.

# A button that says one of these is a pager or "Read more". A language that is missing here only costs pages.
_PAGER_OR_READ_MORE = re.compile(
    r"(?:(?:read|learn|see|show|view|load|find out) )?(?:more|all|details?)(?: about .*| posts| results)?|read|view"
    r"|(?:continue|keep) reading.*|read on|(?:read |view )?(?:the )?(?:full )?(?:article|story|post)"
    r"|(?:next|prev(?:ious)?|older|newer|first|last)(?: (?:page|post|entries|article|chapter|lesson)s?(?::.*)?)?"
    r"|(?:nächste|vorherige) seite|page (?:suivante|précédente)|seguir leyendo|continua a leggere|successiv[ao]"
    r"|następna|poprzednia|další|číst (?:dále|více)|læs mere|les mer|nästa|næste|neste|lue lisää|seuraava|tovább"
    r"|citește mai mult|sonraki|докладніше|περισσότερα|اقرأ المزيد|קרא עוד|baca selengkapnya|xem thêm"
    r"|weiter(?:lesen)?|mehr(?: lesen| erfahren| anzeigen)?|(?:an(?:sehen|zeigen))|zurück|lire la suite|en savoir plus"
    r"|voir(?: plus)?|suivant|précédent|(?:leer|ver) m[áa]s|ver|siguiente|anterior|(?:leia|saiba|ver) mais|próxim[oa]"
    r"|leggi (?:tutto|di più)|lees (?:meer|verder)|volgende|czytaj (?:więcej|dalej)|läs mer|devamını oku"
    r"|подробнее|читать(?: далее| дальше)?|далее|続きを読む|もっと見る|次へ|前へ|阅读(?:更多|全文)|[上下]一页|더 ?보기"
    r"|(?:page )?\d+"
)
_ARROWS = re.compile(r"[«»‹›<>←→…\s]+")
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"[.!?:。！？][\s\"”»)]*$")
_NUMBER = re.compile(r"\d+")
_NUMBER_OR_DATE = re.compile(r"[#(v]?\d[\d\s.,:/)-]*")
_FIRST_LINKS_OF_A_ROW = 10
_FIRST_LINKS_OF_A_PARAGRAPH = 50
_TITLE_WORDS = 3


def find_looks(document: Document, links: Links) -> dict[str, Look]:
    """The best look among the links to each URL. Those that are merely plain are left out."""
    hrefs = [(anchor, href_of(anchor)) for anchor in document.select("a")]
    hrefs += [link for found in links.of_controls.values() for link in found]
    page = _Page([(element, link) for element, href in hrefs if (link := links.target(href))], links.target)
    looks: dict[str, Look] = {}
    for element, link in page.links:
        looks[link] = max(page.look_of(element, link), looks.get(link, Look.CONTROL))
    return {link: look for link, look in looks.items() if look is not Look.PLAIN}


class _Page:
    def __init__(self, links: list[tuple[Element, str]], target: Callable[[str], str | None]) -> None:
        self.links = links
        self._target = target
        # Thousands of links may share one paragraph or wrapper, which is then read only once.
        self._is_sentence = cache(_is_sentence)
        self._select: Callable[[Element, str], list[Element]] = cache(lambda element, css: element.select(css))
        self._text: Callable[[Element], str] = cache(lambda element: element.text)
        # The URLs of each label or picture. One with several, such as "Edit", is not the title of a page.
        self._targets: defaultdict[str, set[str]] = defaultdict(set)
        for element, link in links:
            self._targets[label_of(element) or _picture_of(element)].add(link)
        # The menu that offers to log out is the account's own.
        exits = (element for element, link in links if says_log_out(label_of(element)) or "logout" in link)
        self._account_menus = {menu for element in exits for menu in _marked(_MENU, _wrappers(element)[1:])}

    def look_of(self, element: Element, link: str) -> Look:
        """The first that fits: a pager, a button or an icon, a menu's item, a citation, a tab, a heading, plain."""
        label, wrappers = label_of(element), _wrappers(element)
        if _is_pager_or_read_more(element, label, wrappers):
            return Look.CITED if self._is_in_a_sentence(element) else Look.PLAIN
        is_among_actions = bool(_marked(_ACTIONS, wrappers)) and not (
            self._is_a_heading(element) or _is_in_menu_of_subpages(wrappers)
        )
        if is_among_actions or self._is_icon(element) or _is_button(element):
            return self._look_of_button(element, link, wrappers, is_among_actions=is_among_actions)
        if menus := _marked(_MENU, wrappers) or list(filter(self._is_unnamed_menu, wrappers)):
            return self._look_in_menu(element, label, menus, wrappers)
        if self._is_in_a_sentence(element):
            return Look.CITED
        if _marked(_TABS, wrappers):
            return Look.NAMED
        if len(self._targets[label]) > 1:
            if self._acts_on_its_row(element, label, link):
                return Look.CONTROL
        elif self._is_a_heading(element):
            return Look.NAMED
        return self._look_by_place(element, label, link)

    def _look_by_place(self, element: Element, label: str, link: str) -> Look:
        if element.closest("nav, .nav"):
            return Look.NAVIGATION
        row = element.closest("li, tr") if _spells(label, link, 1) else None
        if row and self._text(row).lstrip().startswith(element.text.strip()):
            return Look.ROW_TITLE
        return Look.SPELLED if _spells(label, link, _TITLE_WORDS) else Look.PLAIN

    def _look_of_button(self, element: Element, link: str, wrappers: list[Element], *, is_among_actions: bool) -> Look:
        """Some designs draw their tabs and the site's sections as buttons."""
        if self._is_named_by_its_card(link, wrappers):
            return Look.PLAIN
        if is_among_actions or self._is_icon(element):
            return Look.CONTROL
        if element.matches("[role=tab], .tab, [class*=tab-b]"):
            return Look.NAMED
        is_section = element.closest("nav") and _is_in_sites_frame(element) and not _marked(_MENU, wrappers[1:2])
        return Look.MENU_ITEM if is_section else Look.CONTROL

    def _look_in_menu(self, element: Element, label: str, menus: list[Element], wrappers: list[Element]) -> Look:
        if not self._account_menus.isdisjoint(menus):
            return Look.CONTROL
        if _is_in_sites_frame(element):
            return Look.PLAIN
        is_of_actions = any(map(self._opens_actions, wrappers[1:])) and not _is_in_menu_of_subpages(wrappers)
        return Look.CONTROL if is_of_actions or len(self._targets[label]) > 1 else Look.MENU_ITEM

    def _is_icon(self, element: Element) -> bool:
        hidden = sum(len(part.text.strip()) for part in element.select(_FOR_SCREEN_READERS))
        text = element.text.strip()
        if _WORD.search(text) and len(text) > hidden:
            return text in {"x", "[x]", "[X]"}
        if picture := element.select_one("img"):
            return _is_small(picture) or len(self._targets[_picture_of(element)]) > 1
        return not _NUMBER_OR_DATE.fullmatch(text) or bool(element.select_one("i, svg"))

    def _is_in_a_sentence(self, element: Element) -> bool:
        paragraph = element.closest("p")
        return paragraph is not None and self._is_sentence(paragraph)

    def _is_a_heading(self, element: Element) -> bool:
        heading = element.closest(HEADINGS) or element.select_one(HEADINGS)
        return heading is not None and self._text(heading).strip() in element.text

    def _is_named_by_its_card(self, link: str, wrappers: list[Element]) -> bool:
        """A teaser's only link, whatever it says, to a URL that spells the teaser's heading."""
        for card in wrappers[1:]:
            if headings := self._select(card, HEADINGS):
                return len(self._select(card, "a")) == 1 and _spells(headings[0].text.lower(), link, 1)
        return False

    def _is_unnamed_menu(self, element: Element) -> bool:
        """A menu whose classes do not say that it is one."""
        is_in_row = element.tag == "select" and element.closest("tr") is not None
        return is_in_row or element.attr("role") == "menu" or self._opens_actions(element)

    def _opens_actions(self, wrapper: Element) -> bool:
        """Whether it begins with a menu's button that is an icon, as "⋮" is, or that says "Actions"."""
        opener = _opener_of(wrapper)
        return opener is not None and (self._is_icon(opener) or _has_name(_ACTIONS, label_of(opener)))

    def _acts_on_its_row(self, element: Element, label: str, link: str) -> bool:
        """As "Pin" does in each row of a list, if it leads to `/pin/7`, or to `/oak/pin` beside a title's `/oak`."""
        row, ids = element.closest(_ROW), _numbers_in(link)[-1:]
        if row and ids and label in _WORD.findall(unquote(link[len(origin_of(link)) :]).lower()):
            return not self._text(row).lstrip().lower().startswith(label)
        others = self._select(row, "a")[:_FIRST_LINKS_OF_A_ROW] if row else []
        titles = filter(None, (self._target(href_of(a)) for a in others if len(self._targets[label_of(a)]) == 1))
        if ids:
            return any(_numbers_in(title) == ids and not link.startswith(title) for title in titles)
        return any(title.rstrip("/") == link.rstrip("/").rpartition("/")[0] for title in titles)


def _opener_of(wrapper: Element) -> Element | None:
    """Its first child, if that is a button that opens a menu."""
    first = first_element(wrapper)
    return first if first is not None and first.matches(_OPENER) else None


def _is_in_menu_of_subpages(wrappers: list[Element]) -> bool:
    """An icon mostly opens an object's actions, but that of a sitemap opens a list of pages."""
    openers = map(_opener_of, wrappers[1:]) if _marked(_MENU, wrappers) else ()
    return any(opener is not None and opener.select_one("[class*=sitemap]") is not None for opener in openers)


def _is_button(element: Element) -> bool:
    is_drawn = _has_name(_BUTTON, _classes(element)) or _has_name(_BUTTON, element.attr("style") or "")
    return is_drawn or element.tag in {"button", "input"} or element.select_one("button, .btn, .button") is not None


def _is_in_sites_frame(element: Element) -> bool:
    """In the site's header or navigation, and not in the header of a row or an article."""
    return bool(element.closest(_NAVIGATION)) and not element.closest("tr, article, main header")


def _numbers_in(link: str) -> list[str]:
    return _NUMBER.findall(link, len(origin_of(link)))


def _wrappers(element: Element) -> list[Element]:
    """The element, and those just around it."""
    around = elements_in(islice(element.ancestors, _WRAPPERS))
    return [element, *(each for each in around if each.tag not in {"html", "body", "main"})]


def _classes(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('role') or ''}"


def _marked(names: re.Pattern[str], elements: list[Element]) -> list[Element]:
    return [element for element in elements if _has_name(names, _classes(element))]


@lru_cache(maxsize=4096)
def _has_name(names: re.Pattern[str], classes: str) -> bool:
    return names.search(classes) is not None


def _is_pager_or_read_more(element: Element, label: str, wrappers: list[Element]) -> bool:
    """These lead to content, though they often look like buttons."""
    if label.isdecimal() and element.text.strip() != label:  # A count of votes, beside its sign.
        return False
    is_pager = _marked(_PAGER, wrappers) or {"next", "prev"} & set((element.attr("rel") or "").split())
    says_so = _PAGER_OR_READ_MORE.fullmatch(label) or _ARROWS.fullmatch(element.text.strip())
    return bool(is_pager or says_so)


def _is_sentence(paragraph: Element) -> bool:
    """Whether its links stand among words, and do not just follow them."""
    if paragraph.closest("nav, header, footer, form, [role=alert], .alert"):
        return False
    text = paragraph.text
    for anchor in paragraph.select("a")[:_FIRST_LINKS_OF_A_PARAGRAPH]:
        text = text.replace(anchor.text.strip() or "\0", "\0", 1)
    pieces = [piece for piece in text.split("\0") if _WORD.search(piece)]
    return len(pieces) > 1 or bool(pieces and _SENTENCE_END.search(text.rpartition("\0")[2]))


def _spells(title: str, link: str, fewest_words: int) -> bool:
    """Whether the URL ends in the title's words, as `/old-oak` does for "The old oak"."""
    words, slug = _WORD.findall(title), unquote(link).lower().rstrip("/").rpartition("/")[2]
    in_slug = _WORD.findall(slug)
    is_slug = "_" not in slug and len(in_slug) >= max(1, fewest_words - 1)
    return is_slug and len(words) >= fewest_words and set(in_slug) <= set(words)


def _picture_of(element: Element) -> str:
    picture = element.select_one("img")
    return (picture.attr("data-src") or picture.attr("src") or "") if picture else ""


def _is_small(picture: Element) -> bool:
    width = picture.attr("width") or picture.attr("height") or ""
    if width.isdecimal() and len(width) < 6:
        return int(width) <= _LARGEST_ICON
    return _ICON_FILE.search(f"{picture.attr('data-src') or picture.attr('src')} {_classes(picture)}") is not None
