"""Collects a file's URLs while its parser puts slots in their places."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from crawler.extract.links import resolve_links
from crawler.extract.template import MARK, Form, Role, Template
from crawler.media import is_binary_file
from crawler.urls import path_of, resolve

_SPACE = "\t\n\f\r "
_UNSAFE_IN_FRAGMENT = re.compile(r"""[\0- "<>\\`]""")


class Slots:
    def __init__(self, url: str, base: str, encoding: str = "utf-8") -> None:
        self.encoding = encoding
        self._base = base
        self._has_other_base = base.partition("#")[0] != url
        self._marks: dict[tuple[str, int, int], str | None] = {}
        self._urls: list[str] = []
        self._forms = bytearray()
        self._needs: dict[str, int] = {}

    def mark(self, href: str, role: Role, form: int = 0) -> str:
        """What takes the place of `href`: a slot with its fragment, or `href` itself if it names no web URL."""
        address, hash_sign, fragment = href.strip(_SPACE).partition("#")
        if not address and not (self._has_other_base and role is Role.LINK):
            return href
        key = (address, role, form | Form.BEFORE_FRAGMENT if hash_sign else form)
        if key not in self._marks:
            self._marks[key] = self._new_slot(*key)
        mark = self._marks[key]
        if mark is None:
            return href
        return f"{mark}#{_UNSAFE_IN_FRAGMENT.sub(_escape, fragment)}" if hash_sign else mark

    def live(self, href: str) -> str:
        """For what only the site itself can answer."""
        return resolve(href, self._base) or href

    def template(self, text: str) -> Template:
        return Template(text.encode(errors="surrogateescape"), self._urls, bytes(self._forms), self._needs)

    def _new_slot(self, address: str, role: Role, form: int) -> str | None:
        found = resolve_links([address], self._base, self.encoding)
        if not found:
            # A page from the web may not load local files; its copy on disk would be allowed to.
            return "about:blank" if self.live(address).startswith("file:") else None
        url = found[0]
        if role is not Role.LINK:
            self._needs[url] = max(int(role), self._needs.get(url, 0))
        elif _is_document(url):
            self._needs.setdefault(url, int(Role.DOCUMENT))
        self._urls.append(url)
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
    return is_binary_file(url) or path_of(url).lower().endswith(".pdf")
