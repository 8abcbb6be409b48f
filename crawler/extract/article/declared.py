"""What a page says about itself in its title, meta tags and JSON-LD."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from typing import Any
from urllib.parse import unquote, urlsplit

from crawler.core.domains import own_labels
from crawler.core.urls import origin_of
from crawler.extract.article.words import key_of, squeeze
from crawler.extract.html import Document, Element

Thing = dict[str, Any]  # An object in JSON-LD.

_WORKS = ("Article", "Posting", "Recipe", "Report", "Question", "HowTo", "Review")
_DATE_IN_SCRIPT = re.compile(r"""ublish(?:ed)?_?(?:[aA]t|[dD]ate)?" ?: ?"(\d{4}-\d\d-\d\d)""")
_BEFORE_JSON = re.compile(r"^(?:[\s/*]|<!\[CDATA\[|<!--)*+")
_FRONT_PAGE = re.compile(r"\w+://[^/?]*(?:/[\w-]{2}(?:-\w\w)?)?/?(?:index\.\w+)?")  # perhaps of one language
_DECODER = json.JSONDecoder(strict=False)  # raw line breaks in strings are common
_LONGEST_VALUE, _MOST_SITE_NAMES, _SHORT_WORD = 1000, 20, 8


class Declared:
    def __init__(self, document: Document, url: str) -> None:
        title = document.select_one("title:not(svg title)")
        self.title = tidy(title.text) if title else ""
        self.tags: dict[str, list[str]] = {}
        for meta in document.select("meta"):
            if content := meta.attr("content"):
                for key in {meta.attr("property"), meta.attr("name"), meta.attr("itemprop")}:
                    if key:
                        self.tags.setdefault(key.lower(), []).append(content)
        self._scripts = document.select("script:not([src])")
        texts = [script.text for script in self._scripts if _is_json_ld(script)]
        self.json_ld = [(_json(text), len(text)) for text in texts]  # Each script's value, and its length.
        self.things = list(_things([value for value, _ in self.json_ld]))
        self._by_id = {thing["@id"]: thing for thing in self.things if isinstance(thing.get("@id"), str)}
        # The JSON-LD objects that may describe this page, the likeliest first.
        self.works = self.of_type(*_WORKS) + self.of_type("Page", "CreativeWork", "VideoObject")
        self.language = ((document.root and document.root.attr("lang")) or "").lower()
        names = self.meta("og:site_name", "application-name")
        names += self.names(self.of_type("WebSite") + [work.get("publisher") for work in self.works])
        self.site_keys = {*map(key_of, names[:_MOST_SITE_NAMES]), *_keys_of_host(origin_of(url))} - {""}
        self._url = url

    @property
    def file_name(self) -> str:
        return unquote(urlsplit(self._url).path.rpartition("/")[2].partition(".")[0])

    @property
    def is_home(self) -> bool:
        return _FRONT_PAGE.fullmatch(self._url) is not None

    def meta(self, *keys: str) -> list[str]:
        """The values of these meta tags, in the order of the keys."""
        return [tidy(value) for key in filter(self.tags.__contains__, keys) for value in self.tags[key]]

    def dates_in_scripts(self) -> list[str]:
        """Publication dates in an application's state, or in JSON-LD too broken to parse."""
        return [stamp for script in self._scripts for stamp in _DATE_IN_SCRIPT.findall(script.text)]

    def of_type(self, *endings: str) -> list[Thing]:
        return [thing for thing in self.things if any(kind.endswith(endings) for kind in types_of(thing))]

    def names(self, value: Any) -> list[str]:
        """The names in a JSON-LD value: text, a thing, a reference to one, or a list of those."""
        names = []
        for item in _listed(value):
            name = item
            if isinstance(item, dict):
                name = _name_of(item) or _name_of(self._by_id.get(str(item.get("@id")), {}))
            elif isinstance(item, str) and item in self._by_id:
                name = _name_of(self._by_id[item])
            names += [tidy(text) for text in _listed(name) if isinstance(text, str)]
        return names


@lru_cache(maxsize=256)
def _keys_of_host(origin: str) -> tuple[str, ...]:
    hostname = (urlsplit(origin).hostname or "").removeprefix("www.")
    labels = own_labels(hostname)
    return tuple(map(key_of, [hostname, hostname.split(".", max(len(labels) - 1, 0))[-1], *labels]))


def names_site(text: str, site_keys: set[str]) -> bool:
    """Whether the text is the site's name, give or take a short word."""
    key = key_of(text)
    return key in site_keys or any(site in key and len(site) >= max(4, len(key) - _SHORT_WORD) for site in site_keys)


def tidy(text: str) -> str:
    """A declared value as one line. It is often escaped twice, and JSON can carry half a surrogate pair."""
    text = text[:_LONGEST_VALUE]
    if "&" in text or not text.isascii():
        text = unescape(text.encode(errors="ignore").decode()).replace("\xad", "")
    return squeeze(text)


def types_of(thing: Thing) -> list[str]:
    return [kind for kind in _listed(thing.get("@type")) if isinstance(kind, str)]


def _name_of(thing: Thing) -> Any:
    parts = (part for key in ("givenName", "additionalName", "familyName") for part in _listed(thing.get(key)))
    return thing.get("name") or " ".join(part for part in parts if isinstance(part, str)) or None


def _is_json_ld(script: Element) -> bool:
    return "ld+json" in (script.attr("type") or "").lower()


def _json(text: str) -> Any:
    try:
        return _DECODER.raw_decode(_BEFORE_JSON.sub("", text, count=1))[0]
    except (ValueError, RecursionError):
        return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _things(scripts: list[Any]) -> Iterator[Thing]:
    """The top-level things. Deeper ones are comments, reviews and teasers of other pages."""
    waiting = scripts[::-1]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value[::-1]
        elif isinstance(value, dict):
            yield value
            waiting += [value.get("mainEntity"), value.get("@graph")]
