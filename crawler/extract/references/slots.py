"""Collects a file's URLs while its parser puts slots in their places."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import quote

from crawler.core.media import is_binary_file, is_document
from crawler.core.urls import resolve, route_of
from crawler.extract.links import resolver, without_fragment
from crawler.extract.template import MARK, Form, Role, Template

_LINK = Role.LINK  # Looking up an enum's member is slow, and this is done for every link.
_ROUTE_STARTS = ("/", "!")
_SPACE = "\t\n\f\r "
_UNSAFE_IN_FRAGMENT = re.compile(r"""[\0- "<>\\`]""")


class Slots:
    def __init__(self, url: str, base: str, encoding: str = "utf-8", page_of: Callable[[str], str] = str) -> None:
        """`page_of` gives the page that an app's link leads to."""
        self.encoding = encoding
        self._page_of = page_of
        self._base = base
        self._resolve = resolver(base, encoding)
        self._has_other_base = base.partition("#")[0] != url.partition("#")[0]
        self._marks: dict[tuple[str, int, int], str] = {}
        self._urls: list[str] = []
        self._forms = bytearray()
        self._needs: dict[str, int] = {}

    def mark(self, href: str, role: Role, form: int = 0) -> str:
        """What takes the place of `href`: a slot with its fragment, or `href` itself if it names no web URL."""
        address, hash_sign, fragment = href.strip(_SPACE).partition("#")
        # An app's route is a page of its own, but a bare `#!` marks a link that goes nowhere.
        if fragment[:1] in _ROUTE_STARTS and fragment != "!" and role is _LINK:
            return self._new_slot(href, role, form, route_of(self._page_of(resolve(href, self._base) or ""))) or href
        if not address and not (self._has_other_base and role is _LINK):
            return href
        key = (address, role, form | Form.BEFORE_FRAGMENT if hash_sign else form)
        mark = self._marks.get(key)
        if mark is None:
            mark = self._marks[key] = self._new_slot(href, role, key[2])
        return f"{mark}#{_UNSAFE_IN_FRAGMENT.sub(_escape, fragment)}" if mark and hash_sign else mark or href

    def need(self, href: str, role: Role) -> None:
        """For a URL that has no slot."""
        if url := self._resolve(href):
            self._needs.setdefault(url, int(role))

    def live(self, href: str) -> str:
        """An absolute URL on the live site, for what a mirror cannot serve, such as a posted form."""
        return resolve(href, self._base) or href

    def template(self, text: str) -> Template:
        return Template(text.encode(errors="surrogateescape"), self._urls, bytes(self._forms), self._needs)

    def _new_slot(self, href: str, role: Role, form: int, route: str = "") -> str:
        url = self._resolve(without_fragment(href))
        if url is None:
            # A page from the web may not load local files; its copy on disk would be allowed to.
            return "about:blank" if self.live(href).startswith("file:") else ""
        if role is not _LINK:
            self._needs[url] = max(int(role), self._needs.get(url, 0))
        elif _is_document(url):
            self._needs.setdefault(url, int(Role.DOCUMENT))
        self._urls.append(url + route)
        self._forms.append(form)
        return f"{MARK}{len(self._urls) - 1}{MARK}"


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace each span, given in order by its start and end."""
    pieces, done = [], 0
    for start, end, replacement in edits:
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


def _escape(character: re.Match[str]) -> str:
    return quote(character[0])


@lru_cache(maxsize=8192)
def _is_document(url: str) -> bool:
    return is_binary_file(url) or is_document(url)
