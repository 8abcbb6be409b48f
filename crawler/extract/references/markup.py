"""The URLs of a page. The rewriter streams, so whatever it does not edit stays as the site wrote it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

from crawler.core.urls import refresh_target
from crawler.extract.button_links import links_of, replace_opened_urls
from crawler.extract.decoding import as_html
from crawler.extract.html import Document, Element, Tag, decode_as, rewrite
from crawler.extract.images import LAZY_SOURCES, srcset_candidates
from crawler.extract.parsed import Source
from crawler.extract.references.css import mark_css
from crawler.extract.references.javascript import mark_import_map, mark_inline_module
from crawler.extract.references.slots import Slots
from crawler.extract.template import MARK, Form, Role

_HREFS = ("href", "xlink:href")
_URL_ATTRIBUTES: dict[str, dict[str, Role]] = {
    **{tag: dict.fromkeys(_HREFS, Role.LINK) for tag in ("a", "area")},
    **{tag: dict.fromkeys(_HREFS, Role.MEDIA) for tag in ("image", "use", "feimage")},
    **{tag: {"src": Role.MEDIA} for tag in ("img", "source", "audio", "track", "input")},
    **{tag: {"background": Role.MEDIA} for tag in ("body", "table", "tr", "td", "th")},
    "video": {"src": Role.MEDIA, "poster": Role.MEDIA},
    "frame": {"src": Role.FRAME},
    "iframe": {"src": Role.FRAME},
    "embed": {"src": Role.OBJECT},
    "object": {"data": Role.OBJECT},
}
_LAZY = (*LAZY_SOURCES, "data-bg", "data-background", "data-background-image", "data-poster")
_SRCSETS = ("srcset", "imagesrcset", "data-srcset", "data-lazy-srcset")
_RELATIONS = {
    "stylesheet": Role.STYLE,
    "modulepreload": Role.MODULE,
    **dict.fromkeys(["icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon", "manifest"], Role.MEDIA),
}
_PRELOADS = {"style": Role.STYLE, "script": Role.SCRIPT, "document": Role.LINK}
_CODE = frozenset({Role.SCRIPT, Role.STYLE})
_SCRIPT_TYPE = re.compile(r"|module|importmap|(?:text|application)/(?:x-)?(?:java|ecma|j|live)script.*")

_PLAIN_LINK = "a[href]"
_ATTRIBUTES = ("src", "poster", "background", "srcdoc", "formaction", *_LAZY, *_SRCSETS)
_MAY_HOLD_URL = frozenset({*_ATTRIBUTES, "href", "action", "style"})
# Elements, other than plain links, whose attributes may hold URLs.
URL_HOLDERS = ", ".join(
    ["area, base, form, link, object, script[href], image, use, feimage, svg a, [style*='(']"]
    + [f"[{name}]" for name in _ATTRIBUTES]
)
_WITH_CODE = "style, noscript, script[type=module i]:not([src]), script[type=importmap i]"

_IMAGE_NAME = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp)(?:$|[?#])", re.IGNORECASE)
_XML_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])[\w.:-]+""")
_DECLARES_UTF8 = re.compile(r"""<meta [^<>]*charset=["']?utf-8""", re.IGNORECASE)
_DEEPEST_NESTING = 3


class StartTag(Protocol):
    """What it takes to find the URLs in an element's attributes."""

    @property
    def tag(self) -> str: ...

    @property
    def attrs(self) -> Sequence[tuple[str, str | None]]: ...

    def get(self, name: str, /) -> str | None: ...


def decode(source: Source, document: Document) -> str:
    text = decode_as(as_html(source.body, source.media_type), document.encoding or "utf-8")
    return text.removeprefix("\ufeff").replace(MARK, "\ufffd")


def as_utf8(html: str) -> str:
    """Make the page declare UTF-8 with no HTTP header. If no <meta> does, add a byte-order mark, which outranks all."""
    html = _XML_ENCODING.sub(r"\1utf-8", html)
    head = html[:1024].encode()[:1024].decode(errors="ignore").partition("<!--")[0]
    return html if _DECLARES_UTF8.search(head) else f"\ufeff{html}"


def mark_html(html: str, slots: Slots, document: Document) -> str:
    # A handler for text is called for every run of it, and most pages can do without one.
    has_code = any(map(_may_hold_urls, document.select(_WITH_CODE)))
    choices = (link for menu in document.select("select") for link in links_of(menu))
    menu_links = {href for option, href in choices if href == option.attr("value")}
    return Marker(slots, 0, menu_links).run(html, has_code=has_code)


def _may_hold_urls(code: Element) -> bool:
    """The parser empties a `<noscript>` in the head, so the tree cannot show whether that held URLs."""
    if code.tag != "noscript" or code.closest("head"):
        return True
    return code.select_one(f"{_PLAIN_LINK}, {URL_HOLDERS}, style") is not None


def strip_scripts(html: str) -> str:
    def strip(tag: Tag) -> None:
        is_script = tag.tag == "script" and _SCRIPT_TYPE.fullmatch(_word(tag, "type"))
        if is_script or (tag.tag == "link" and _link_role(tag) in {Role.SCRIPT, Role.MODULE}):
            tag.remove()
        elif tag.tag == "meta":
            _declare_utf8(tag)
        elif tag.has_attribute("onload"):
            tag.remove_attribute("onload")

    return rewrite(html, elements=[("script, link, meta, [onload]", strip)])


class Marker:
    def __init__(self, slots: Slots, nesting: int, menu_links: Collection[str] = ()) -> None:
        """`menu_links` are the values of the options that open a page."""
        self._menu_links = menu_links
        self._slots = slots
        self._nesting = nesting
        self._links: dict[str, str] = {}
        self._mark_code: Callable[[str], str] | None = None  # For the text of the element that has just opened.

    def run(self, html: str, *, has_code: bool = True) -> str:
        handlers = [
            (_PLAIN_LINK, self._plain_link),
            ("meta[charset], meta[http-equiv]", self._meta),
            (URL_HOLDERS, self._element),
            ("[onclick], a[href^='javascript:' i], option[value]", self._control),
        ]
        if not has_code:
            return rewrite(html, elements=handlers)
        handlers += [("*", self._open), ("style, script, noscript", self._open_code)]
        return rewrite(html, elements=handlers, text=self._text)

    def _plain_link(self, tag: Tag) -> None:
        href = tag.get("href") or ""
        mark = self._links.get(href)
        if mark is None:
            mark = self._links[href] = self._slots.mark(href, Role.LINK, Form.IN_MARKUP)
        if mark != href:
            tag.set_attribute("href", mark)

    def _control(self, tag: Tag) -> None:
        def mark(href: str) -> str:
            return self._slots.mark(href, Role.LINK, Form.IN_MARKUP) if href else href

        for name in ("onclick", "href") if _word(tag, "href").startswith("javascript:") else ("onclick",):
            if (script := tag.get(name)) and (marked := replace_opened_urls(script, mark)) != script:
                tag.set_attribute(name, marked)
        if tag.tag == "option" and (value := tag.get("value") or "") in self._menu_links:
            tag.set_attribute("value", mark(value))

    def marked_attributes(self, tag: StartTag) -> Iterator[tuple[str, str]]:
        """The name and new value of each attribute that gets a slot."""
        roles = self._roles(tag)
        found = {name: value for name, value in reversed(tag.attrs) if name in roles or name in _MAY_HOLD_URL}
        for name, value in found.items():
            if value and MARK not in value and (marked := self._value(tag, name, value, roles)) != value:
                yield name, marked

    def _element(self, tag: Tag) -> None:
        for name, marked in self.marked_attributes(tag):
            tag.set_attribute(name, marked)
            # A file on disk has no origin to pass a CORS check with, and its links are rewritten.
            tag.remove_attribute("integrity")
            tag.remove_attribute("crossorigin")
        match tag.tag:
            case "base":
                tag.remove_attribute("href")
            case "img" if (tag.get("src") or "data:").startswith("data:"):
                # The script that would fill it in may not run from disk.
                if lazy := next(filter(None, map(tag.get, LAZY_SOURCES)), None):
                    tag.set_attribute("src", lazy)
            case "script" | "link" if self._slots.encoding != "UTF-8" and _CODE & {*self._roles(tag).values()}:
                # They are read in the page's encoding unless told otherwise, and the page is now UTF-8.
                tag.set_attribute("charset", tag.get("charset") or self._slots.encoding)

    def _roles(self, tag: StartTag) -> dict[str, Role]:
        match tag.tag:
            case "script":
                return dict.fromkeys(["src", "href"], Role.MODULE if _word(tag, "type") == "module" else Role.SCRIPT)
            case "link" if "canonical" not in _word(tag, "rel").split():
                return {"href": _link_role(tag)}
            case "form" if _word(tag, "method") != "post":
                return {"action": Role.LINK}
        return _URL_ATTRIBUTES.get(tag.tag, {})

    def _value(self, tag: StartTag, name: str, value: str, roles: dict[str, Role]) -> str:
        if name in roles:
            return self._slots.mark(value, roles[name], Form.IN_MARKUP)
        if name in _SRCSETS:
            return self._srcset(value)
        if name == "style" or (name in _LAZY and value.startswith("url(")):
            return mark_css(value, self._slots, Form.IN_MARKUP)
        # Elsewhere these attributes hold anything, such as a colour or a tooltip.
        if name in _LAZY and ((name in LAZY_SOURCES and "src" in roles) or _IMAGE_NAME.search(value)):
            return self._slots.mark(value, roles.get("src", Role.MEDIA), Form.IN_MARKUP)
        if name == "srcdoc":
            return self._nested(value)
        is_live = (tag.tag, name) in {("link", "href"), ("form", "action")} or name == "formaction"
        return self._slots.live(value) if is_live else value

    def _srcset(self, value: str) -> str:
        # The space ends the URL even where no descriptor follows.
        return ", ".join(
            f"{self._slots.mark(url, Role.MEDIA, Form.IN_MARKUP)} {descriptor}"
            for url, descriptor in srcset_candidates(value)
        )

    def _meta(self, tag: Tag) -> None:
        _declare_utf8(tag)
        content, directive = tag.get("content") or "", _word(tag, "http-equiv")
        if directive == "content-security-policy":  # Its 'self' would match no file.
            tag.remove()
        elif directive == "refresh" and (href := refresh_target(content)):
            delay = re.split(r"[\s;,]", content.lstrip(), maxsplit=1)[0]
            tag.set_attribute("content", f"{delay}; url={self._slots.mark(href, Role.LINK, Form.IN_MARKUP)}")

    def _open(self, tag: Tag) -> None:
        self._mark_code = None

    def _open_code(self, tag: Tag) -> None:
        match _word(tag, "type") if tag.tag == "script" else tag.tag:
            case "style":
                self._mark_code = lambda css: mark_css(css, self._slots)
            case "module":
                self._mark_code = lambda code: mark_inline_module(code, self._slots)
            case "importmap":
                self._mark_code = lambda text: mark_import_map(text, self._slots)
            case "noscript":
                self._mark_code = self._nested

    def _text(self, run: Tag) -> None:
        if mark_code := self._mark_code:
            self._mark_code, code = None, run.text
            if (marked := mark_code(code)) != code:
                run.set_text(marked)

    def _nested(self, html: str) -> str:
        return Marker(self._slots, self._nesting + 1).run(html) if self._nesting < _DEEPEST_NESTING else html


def _word(tag: StartTag, attribute: str) -> str:
    return (tag.get(attribute) or "").strip().lower()


def _link_role(tag: StartTag) -> Role:
    relations = _word(tag, "rel").split()
    if "preload" in relations:
        return _PRELOADS.get(_word(tag, "as"), Role.MEDIA)
    return max((_RELATIONS.get(relation, Role.LINK) for relation in relations), default=Role.LINK)


def _declare_utf8(meta: Tag) -> None:
    if meta.has_attribute("charset"):
        meta.set_attribute("charset", "utf-8")
    elif _word(meta, "http-equiv") == "content-type":
        meta.set_attribute("content", "text/html; charset=utf-8")
