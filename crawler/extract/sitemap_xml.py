"""The entries of an XML sitemap, or of an RSS or Atom feed.

Templates write these files, and let stray tags, bare ampersands and error messages into them. An XML parser that
recovers still loses or nests all that follows such a fault. So only the few tags that matter are read, with no tree.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.entities import html5
from typing import NamedTuple

from crawler.core.urls import WEB_SCHEMES

# An unclosed CDATA section or comment fails at the start of the next one, which keeps the search linear.
_CDATA = r"<!\[CDATA\[(?:[^<\]]++|<(?!!\[CDATA\[)|\](?!\]>))*+\]\]>"
_COMMENT = r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->"
_NAMES = "url|loc|lastmod|link|sitemap|item|entry|guid|updated|image|source|urlset|sitemapindex|rss|RDF|feed"
_TAG = re.compile(
    rf"<(/?)([\w.-]++:|)({_NAMES})((?:[\s/][^<>]*+)?)>(?:((?:[^<]++|{_CDATA}|{_COMMENT})*+)(?=<))?|{_CDATA}|{_COMMENT}",
    re.IGNORECASE,
)
_ESCAPED = re.compile(rf"{_CDATA}|{_COMMENT}|&#?\w{{1,32}};")
_ATTRIBUTE = re.compile(r"""\s([\w:]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++))""")
_ENTRY_NAMES = {"rss": {"item"}, "rdf": {"item"}, "feed": {"entry"}}
# These have a location or a link of their own, which is not the entry's.
_ASIDES = frozenset({"image", "source"})


class Listed(NamedTuple):
    is_sitemap: bool
    href: str  # Empty if the entry has a URL that cannot be read.
    modified: str = ""
    language: str = ""
    translation_of: str = ""


@dataclass
class _Entry:
    name: str
    start: int
    fields: dict[str, str]
    translations: list[Listed] = field(default_factory=list)
    is_in_aside: bool = False


class XmlListing:
    def __init__(self, text: str, *, prefix: str, root: str) -> None:
        """`text` starts at the root element, so a DTD and its entities play no part."""
        self.has_ended = False
        self._text = text
        self._root = root
        self._own_prefixes = {"", prefix}
        self._is_feed = root in _ENTRY_NAMES
        self._entry_names = _ENTRY_NAMES.get(root, {"url", "sitemap"})

    def entries(self) -> Iterator[Listed]:
        entry = None
        for tag in _TAG.finditer(self._text):
            if not tag[3]:
                continue
            is_end, is_own, name = bool(tag[1]), tag[2] in self._own_prefixes, tag[3].lower()
            is_entry = name in self._entry_names and (is_own or not entry)
            # A location outside an entry, or a second one, belongs to an entry whose opening tag is missing.
            is_stray = name == "loc" and is_own and not (is_end or self._is_feed) and _cannot_take_location(entry)
            if is_entry or is_stray or name == self._root:
                yield from self._listed(entry, tag.start()) if entry else ()
                entry, self.has_ended = None, is_end and name == self._root
                if is_stray:
                    entry = _Entry("sitemap" if self._root == "sitemapindex" else "url", tag.start(), {})
                elif is_entry and not is_end:
                    self._own_prefixes.add(tag[2])
                    entry = _Entry(name, tag.start(), {"text": _unescaped(tag[5])})
            if entry and name in _ASIDES:
                is_empty = tag[4].endswith("/") or "src" in tag[4]  # HTML's own `<source>` is never closed.
                entry.is_in_aside = is_own and not (is_end or is_empty)
            elif entry and not (is_end or is_entry or entry.is_in_aside):
                _read_field(entry, name, tag, is_own=is_own)
        yield from self._listed(entry, len(self._text)) if entry else ()

    def _listed(self, entry: _Entry, end: int) -> Iterator[Listed]:
        get = entry.fields.get
        if self._is_feed:
            guid = get("guid", "")
            href = get("link") or (guid if guid.startswith(WEB_SCHEMES) else "")
        else:
            href = get("loc") or get("text", "")
        # A feed's item need have no page, and an empty entry loses nothing.
        if href or (not self._is_feed and self._text.find("://", entry.start, end) >= 0):
            yield Listed(entry.name == "sitemap", href, get("lastmod") or get("updated", ""))
        yield from (each._replace(translation_of=href) for each in entry.translations)


def _cannot_take_location(entry: _Entry | None) -> bool:
    return entry is None or ("loc" in entry.fields and not entry.is_in_aside)


def _read_field(entry: _Entry, name: str, tag: re.Match[str], *, is_own: bool) -> None:
    value = "" if tag[4].endswith("/") else _unescaped(tag[5])
    if name == "link" and entry.name != "item":
        attributes = {key.lower(): "".join(spellings) for key, *spellings in _ATTRIBUTE.findall(tag[4])}
        value = _unescaped(attributes.get("href")) if attributes.get("rel", "alternate") == "alternate" else ""
        if value and entry.name == "url" and "hreflang" in attributes:
            entry.translations.append(Listed(is_sitemap=False, href=value, language=attributes["hreflang"]))
    if value and (is_own or name != "loc"):
        entry.fields.setdefault(name, value)


def _unescaped(text: str | None) -> str:
    return _ESCAPED.sub(_meaning, text).strip() if text else ""


def _meaning(escaped: re.Match[str]) -> str:
    text = escaped[0]
    if text.startswith("<"):
        return "" if text.startswith("<!--") else text.removeprefix("<![CDATA[").removesuffix("]]>")
    # On its own, `unescape` would find the `&reg` in `&region;`.
    return html.unescape(text) if text[1] == "#" else html5.get(text[1:], text)
