"""Decide from its markup alone whether a page needs its scripts to show its content.

Nearly every page has scripts and empty elements, for advertisements, dialogs and widgets. So the more a page says
already, the more plainly an empty place must be meant for content.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from crawler.extract.article import MainContent
from crawler.extract.article.words import count_words
from crawler.extract.decoding import parse_document
from crawler.extract.empty_places import (
    FRAME,
    MARGINS,
    MEDIA,
    SHOWN,
    SKELETON_MARKS,
    ContentOrder,
    is_empty,
    is_menu,
    is_named_as_content,
    is_placeholder,
    is_widget,
    marked_skeletons,
    names_for_scripts,
    rows_of_bars,
)
from crawler.extract.held_back import HeldBack, find_held_back
from crawler.extract.html import Document, Element
from crawler.extract.parsed import Gap, Source
from crawler.extract.scripts import Scripts, names_in, reads_text, writes_content
from crawler.extract.tree import MAIN, elements_in

# A page with more words and links than these is suspected only if it has an empty app root or a "load more" control.
FEW_WORDS, FEW_LINKS = 150, 3
_MOST_TEASER_WORDS = 60
# A heading and a copyright line, around an app.
_MOST_FRAME_WORDS = 25
_MOST_HEADING_WORDS = 8
# A page with no more links than this has no large menu, and so is unlikely to have a large site's widgets.
_MOST_PLAIN_PAGE_LINKS = 12

_APP_ROOTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #app-root, #swagger-ui, "
    "app-root, [ng-view], [ui-view], [data-reactroot]"
)
_COMMON_ROOTS = "#root, #app, #__next"
_CONTENT_PARTS = f"{MAIN}, #content, .content"
_MENUS = "nav[id], #nav, #menu, #toc, #navigation"
_CONTAINERS = frozenset({"article", "div", "dl", "main", "nav", "ol", "p", "pre", "section", "table", "tbody", "ul"})


class ScriptSigns(NamedTuple):
    """Signs that even a long page may need its scripts. They are cheap enough to look for on every page."""

    has_empty_root: bool
    has_empty_main: bool
    held_back: HeldBack

    @classmethod
    def of(cls, document: Document) -> "ScriptSigns":
        """Call it before the article is extracted, which changes the tree."""
        parts = [*document.select(_COMMON_ROOTS), *document.select("main")]
        empty = [part for part in parts if not part.select_one("a, p, h1, h2") and is_empty(part)]
        return cls(any(part.tag != "main" for part in empty), bool(empty), find_held_back(document))


def find_gap(source: Source, base: str, content: MainContent, signs: ScriptSigns, *, links: int) -> Gap | None:
    """The place that scripts may fill, if the page has one."""
    is_short = content.words <= FEW_WORDS
    has_list = HeldBack.PARTS in signs.held_back or (HeldBack.MORE in signs.held_back and not source.logged_in)
    may_load_more = HeldBack.TABS in signs.held_back or (has_list and (is_short or content.kind == "listing"))
    may_be_loading = is_short and (signs.has_empty_main or any(map(source.body.__contains__, SKELETON_MARKS)))
    is_thin = content.words <= _MOST_TEASER_WORDS or (is_short and links <= _MOST_PLAIN_PAGE_LINKS) or may_be_loading
    if not (is_thin or links <= FEW_LINKS or signs.has_empty_root or may_load_more):
        return None
    if b"<script" not in source.body and b"<SCRIPT" not in source.body:
        return None
    document = parse_document(source.body, source.media_type, source.charset)
    scripts, body = Scripts.of(document, base), document.select_one("body")
    if body is None or not any(scripts):
        return None
    body.remove("script, style, template, noscript, svg")
    page = _Page(body, scripts, content, links, has_query="?" in source.url)
    gap = page.empty_app() or page.skeleton() or page.hole() or page.written_in_place()
    return gap or (page.button() if may_load_more else None)


class _Page:
    """A page without its scripts, and the ways in which it may be waiting for them."""

    def __init__(self, body: Element, scripts: Scripts, content: MainContent, links: int, *, has_query: bool) -> None:
        self._body = body
        self._order = ContentOrder(body)
        self._main = body.select_one(MAIN) or body.select_one("article")
        self._scripts = scripts
        self._content = content
        self._words = content.words
        self._writers = [code for code in scripts.writers() if not self._only_rearranges(code)]
        self._links = links
        self._has_query = has_query
        self._is_plain = links <= _MOST_PLAIN_PAGE_LINKS and content.words <= FEW_WORDS

    def empty_app(self) -> Gap | None:
        if not (self._scripts.files or self._scripts.may_write()):
            return None
        roots = self._body.select(_APP_ROOTS)
        if root := next(filter(is_empty, roots), None):
            return self._gap(root, is_whole_page=self._words <= _MOST_FRAME_WORDS)
        if is_empty(self._body):
            return self._gap(self._body, is_whole_page=self._words <= _MOST_FRAME_WORDS)  # It may have a <noscript>.
        return None

    def skeleton(self) -> Gap | None:
        """Grey shapes shown while content loads. If text follows them, they may stand for only a picture."""
        if self._words > FEW_WORDS or not (self._scripts.files or self._writers):
            return None
        part = self._main or self._body
        if marked := next(marked_skeletons(part), None):
            is_last = not ContentOrder(part).has_text_after(marked)
            files = [] if self._is_filled_inline(marked) else self._scripts.files
            return Gap(names_for_scripts(marked)[0], is_last and self._words <= _MOST_TEASER_WORDS, files=files)
        return None

    def hole(self) -> Gap | None:
        holes = list(self._holes())
        headings = sum(count_words(part.text) for part in map(self._body.select_one, ("h1, h2", "header")) if part)
        is_bare = self._words <= min(headings, _MOST_HEADING_WORDS) and not self._body.select_one(MEDIA)
        is_whole_page = is_bare or (is_placeholder(self._content.plain) and bool(self._words))
        for hole in holes:
            if self._is_filled_inline(hole):
                return self._gap(hole, is_whole_page=is_whole_page)
        holes = [hole for hole in holes if self._may_be_filled_by_files(hole)]
        if holes:
            names = [name for hole in holes for name in names_for_scripts(hole)]
            return Gap(names[0], is_whole_page, files=self._scripts.files, names=list(dict.fromkeys(names)))
        if self._scripts.files and self._words <= _MOST_HEADING_WORDS and (root := self._body.select_one(_APP_ROOTS)):
            return self._gap(root, is_whole_page=False)  # Its few words may be a placeholder in another language.
        if self._main and self._words <= FEW_WORDS and (bars := next(rows_of_bars(self._main), None)):
            return self._gap(bars, is_whole_page=False) if self._scripts.files or self._writers else None
        return None

    def written_in_place(self) -> Gap | None:
        if (self._is_plain or self._words <= _MOST_HEADING_WORDS) and any(map(writes_content, self._writers)):
            return Gap("body")
        if not self._links and self._words <= _MOST_FRAME_WORDS and self._scripts.may_redirect():
            return Gap("redirect", is_whole_page=is_placeholder(self._content.plain))
        return None

    def button(self) -> Gap:
        is_inline = self._is_plain and self._writers
        return Gap("load more", files=[] if is_inline else self._scripts.files)

    def _gap(self, element: Element, *, is_whole_page: bool) -> Gap:
        names = names_for_scripts(element)
        writes_body = element.tag == "body" and any(map(writes_content, self._writers))
        if writes_body or self._is_filled_inline(element) or (self._is_plain and self._scripts.import_modules()):
            return Gap(names[0], is_whole_page)
        return Gap(names[0], is_whole_page, files=self._scripts.files, names=names)

    def _only_rearranges(self, code: str) -> bool:
        """Whether it reads the page's content and has no other source, as one that gathers footnotes or headings."""
        return reads_text(code) and not self._names_of_only_source.isdisjoint(names_in(code))

    @cached_property
    def _names_of_only_source(self) -> set[str]:
        """Of the elements that hold most of the content, unless there is hardly any or the scripts have data."""
        if self._words <= _MOST_HEADING_WORDS or self._scripts.have_data():
            return set()
        holders = [self._body]
        for holder in holders:
            holders += [part for part in elements_in(holder.children) if 2 * count_words(part.text) > self._words]
        named = (part for part in holders if part.tag in _CONTAINERS and not is_empty(part))
        return {name for part in named for name in names_for_scripts(part)}

    def _is_filled_inline(self, element: Element) -> bool:
        return not self._inline_names.isdisjoint(names_for_scripts(element))

    @cached_property
    def _inline_names(self) -> set[str]:
        return {name for code in self._writers for name in names_in(code)}

    def _may_be_filled_by_files(self, hole: Element) -> bool:
        """An empty element with no name is there for the layout."""
        if not self._scripts.files:
            return False
        says_loading = not hole.select_one("*") and any(map(str.isalpha, hole.text))
        if says_loading or hole.tag == "main" or is_named_as_content(hole) or is_menu(hole):
            return True
        return bool("-" in hole.tag or hole.attr("id")) and not self._order.is_above_content(hole)

    def _holes(self) -> Iterator[Element]:
        """The empty elements that may be meant for content, or for the menu of a page that has hardly a link."""
        main = self._body.select_one(MAIN)
        if main and not self._has_query and main.select_one("#search-results"):
            return  # A manual's search page, with nothing to search for.
        if main and self._words <= FEW_WORDS and is_empty(main):
            yield main
        if self._links <= FEW_LINKS:
            yield from filter(is_empty, self._body.select(_MENUS))
        if self._is_plain or self._links <= FEW_LINKS or self._words <= _MOST_TEASER_WORDS:
            is_bare = self._words <= _MOST_HEADING_WORDS and not (main and main.select_one(SHOWN))
            for element in self._past_the_masthead():
                if self._is_hole(element, has_any_name=self._is_plain or is_bare) and not self._is_widget(element):
                    yield element

    def _past_the_masthead(self) -> Iterator[Element]:
        """The page's elements, less the boxes between its first link and its content, which belong to the menu."""
        parts = self._body.select(_CONTENT_PARTS)
        content = next((part for part in parts if not (part.closest(FRAME) or is_widget(part))), None)
        is_above, is_masthead = content is not None, False
        for element in self._body.select("*"):
            is_above = is_above and element != content
            is_masthead = is_above and (is_masthead or element.tag == "a")
            if not is_masthead or element.tag not in _CONTAINERS or is_named_as_content(element):
                yield element

    def _is_hole(self, element: Element, *, has_any_name: bool) -> bool:
        if "-" in element.tag:  # A custom element may show a shadow tree, whatever it holds.
            return has_any_name and (self._words <= _MOST_FRAME_WORDS or is_empty(element))
        if element.tag not in _CONTAINERS:
            return False
        is_teaser = self._words <= _MOST_TEASER_WORDS
        is_likely = has_any_name or (is_teaser and is_named_as_content(element)) or self._is_filled_inline(element)
        return is_likely and is_empty(element)

    def _is_widget(self, element: Element) -> bool:
        return is_widget(element) or (not self._is_plain and bool(element.closest(MARGINS)))
