"""Lists the URLs that a page, a style sheet or a module uses, each with its element and text, and a page's anchors."""

import re

from crawler.core.urls import refresh_target, resolve
from crawler.extract.html import Document, Element
from crawler.extract.inventory import INVALID, NOT_HTTP, Inventory, Use, pack
from crawler.extract.links import without_fragment
from crawler.extract.parsed import Source
from crawler.extract.references import decode_code
from crawler.extract.references.css import mark_css
from crawler.extract.references.javascript import mark_import_map, mark_module
from crawler.extract.references.markup import URL_HOLDERS, Marker
from crawler.extract.references.slots import Slots
from crawler.extract.scripts import Scripts
from crawler.extract.template import Role

_LONGEST_TEXT = 200
_LINK, _LAST_PAGE_ROLE = int(Role.LINK), int(Role.OBJECT)
_FILE_SCHEMES = ("file:", "ftp:", "ftps:", "sftp:")
_SPACE = "\t\n\f\r "
_LINE_BREAKS = dict.fromkeys(map(ord, "\t\n\r"))
_CODE = "style, script[type=module i]:not([src]), script[type=importmap i], meta[http-equiv=refresh i]"
# The picture that is shown when the page is shared.
_PREVIEWS = frozenset({"og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"})
# Other relations name a service or a vocabulary, which need not answer a plain request: preconnect, pingback, profile.
_LEADS_SOMEWHERE = frozenset(
    """alternate appendix author chapter contents copyright first glossary help home index last license next prefetch
    prev previous privacy-policy search section start terms-of-service top up""".split()  # noqa: SIM905
)
_BEFORE_URL, _AFTER_URL = re.compile(r"""[\s"'(]"""), re.compile(r"""[\s"')]""")
_MAY_ADD_IDS = re.compile(r"\bid\b|HTML|createElement|document\.write|\bimport\b|\.(?:html|load)\(")


def page_inventory(document: Document, base: str, source: Source) -> Inventory:
    """For `Source.extras`."""
    uses = _Uses(source.url, base, document.encoding or "utf-8")
    has_templates = document.select_one("template") is not None

    def select(selector: str) -> list[Element]:
        """What a template holds is no part of the page, and is often full of placeholders."""
        found = document.select(selector)
        return [element for element in found if not element.closest("template")] if has_templates else found

    for link in select("a[href]"):
        uses.add_link(link)
    marker = Marker(uses, 0)
    for element in select(URL_HOLDERS):
        uses.read(element)
        # A form's action wants the form's values, and may well refuse a request without them.
        if element.tag not in {"form", "base"}:
            list(marker.marked_attributes(_StartTag(element)))
    for meta in select("meta[content]"):
        if _PREVIEWS.intersection((meta.attr(name) or "").lower() for name in ("property", "name")):
            uses.read(meta)
            uses.mark(meta.attr("content") or "", Role.MEDIA)
    refresh_to = None
    for element in select(_CODE):
        uses.read(element, element.text)
        refresh_to = _read_code(element, uses) or refresh_to
    anchors = {element.attr("id") or "" for element in select("[id]")}
    anchors.update(element.attr("name") or "" for element in select("a[name]"))
    scripts = Scripts.of(document, base)
    inventory = uses.inventory()
    inventory.anchors, inventory.refresh_to = pack(anchors), refresh_to
    inventory.scripts, inventory.may_add_ids = scripts.files, any(map(_MAY_ADD_IDS.search, scripts.inline))
    return inventory


def file_inventory(source: Source, is_module: bool) -> Inventory:
    """Of a style sheet or a script."""
    uses, code = _Uses(source.url, source.url), decode_code(source.body, source.charset)
    uses.read(None, code)
    if source.media_type == "text/css":
        mark_css(code, uses)
        return uses.inventory()
    if is_module:
        mark_module(code, uses)
    inventory = uses.inventory()
    inventory.may_add_ids = _MAY_ADD_IDS.search(code) is not None
    return inventory


def _read_code(element: Element, uses: "_Uses") -> str | None:
    """Returns the URL to which the element sends the browser on, if it does."""
    if element.tag == "style":
        mark_css(element.text, uses)
    elif element.tag == "script":
        is_module = (element.attr("type") or "").lower() == "module"
        (mark_module if is_module else mark_import_map)(element.text, uses)
    elif href := refresh_target(element.attr("content") or ""):
        uses.mark(href, Role.LINK)
        return uses.url_of(href)
    return None


class _StartTag:
    def __init__(self, element: Element) -> None:
        self.tag = element.tag.lower()
        self.get = element.attr
        self.attrs = [(name, element.attr(name)) for name in element.attrs]


class _Uses(Slots):
    """Notes each URL that would get a slot, and leaves it as it is."""

    def __init__(self, url: str, base: str, encoding: str = "utf-8") -> None:
        super().__init__(url, base, encoding)
        self.read(None)
        self._texts: dict[tuple[str, str, str, int], str] = {}
        self._lines: dict[tuple[str, str, str, int], int | None] = {}
        self._urls_by_address: dict[str, str | None] = {}
        self._links: dict[str, None] = {}
        self._loads: dict[str, int] = {}

    def read(self, holder: Element | None, code: str = "") -> None:
        """Says where the next URLs stand: in an element, in the code that it holds, or in a file of code."""
        self.holder, self._code = holder, code
        self._place = self._lines_passed = 0

    def add_link(self, link: Element) -> None:
        self.read(link)
        self._add(link.attr("href") or "", "a", _LINK)

    def mark(self, href: str, role: Role, form: int = 0) -> str:
        holder = self.holder
        if holder is None:
            self._add(href, {Role.STYLE: "@import", Role.MODULE: "import"}.get(role, "url()"), int(role))
        elif role is Role.LINK:
            if holder.tag != "link" or _LEADS_SOMEWHERE.intersection((holder.attr("rel") or "").lower().split()):
                self._add(href, holder.tag, _LINK)
        else:
            self._add(href, holder.tag, int(role))
        return href

    def url_of(self, href: str) -> str | None:
        address = without_fragment(href)
        if address not in self._urls_by_address:
            self._urls_by_address[address] = self._resolve(address)
        return self._urls_by_address[address]

    def inventory(self) -> Inventory:
        uses: list[Use] = [(*key[:3], text, key[3], self._lines[key]) for key, text in self._texts.items()]
        return Inventory(pack(uses), links=list(self._links), loads=self._loads)

    def _add(self, href: str, tag: str, role: int) -> None:
        href = href.strip(_SPACE)
        if role != _LINK and href[:1] in {"", "#"}:  # A part of the file itself, as in `fill: url(#shade)`.
            return
        url, fragment = self.url_of(href), ""
        if url is None:
            other = resolve(href, self._base)
            if other and not other.startswith(_FILE_SCHEMES):  # Such as `mailto:` and `data:`.
                return
            url, role = _storable(href[:_LONGEST_TEXT]), NOT_HTTP if other else INVALID
        elif role <= _LAST_PAGE_ROLE:
            self._links[url] = None
            fragment = href.partition("#")[2] if role == _LINK else ""
            fragment = fragment if fragment.isprintable() else _storable(fragment.translate(_LINE_BREAKS))
        else:
            self._loads[url] = max(role, self._loads.get(url, 0))
        key = url, fragment, tag, role
        if key not in self._lines:
            self._lines[key] = self._line_of(href)
        if not self._texts.get(key):
            self._texts[key] = _text_of(self.holder) if self.holder is not None else ""

    def _line_of(self, href: str) -> int | None:
        """In code, URLs come in order, so each search goes on from the last."""
        code = self._code
        start = code.find(href, self._place or 1)
        while start > 0 and not (_BEFORE_URL.match(code, start - 1) and _AFTER_URL.match(code, start + len(href))):
            start = code.find(href, start + 1)
        if start > 0:
            self._lines_passed += code.count("\n", self._place, start)
            self._place = start
        first = 1 if self.holder is None else self.holder.source_line
        return first and first + self._lines_passed


def _text_of(element: Element) -> str:
    """Its text or label, by which a person can find it on the page."""
    text = element.text.strip() if element.tag == "a" else ""
    if not text:
        picture = element.select_one("img[alt]") if element.tag == "a" else None
        labelled = element if picture is None else picture
        text = labelled.attr("alt") or element.attr("aria-label") or element.attr("title") or ""
    return " ".join(text.split())[:_LONGEST_TEXT]


def _storable(text: str) -> str:
    """A style sheet keeps the bytes that are not UTF-8, and those cannot be stored as text."""
    return text.encode(errors="replace").decode()
