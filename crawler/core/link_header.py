"""The `Link` header (RFC 8288), and what a typed link means to a crawl, there or in a `<link>`."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from crawler.core.media import PAGE_TYPES, is_binary_file, parse_content_type
from crawler.core.urls import resolve

_SEQUENCE = frozenset({"next", "prev", "previous"})
_QUOTED = r'"(?:[^"\\]|\\.?)*+"?'
# A target and its parameters. Without a target, it passes over what is no link.
_LINK = re.compile(rf'\s*+(?:<([^<>]*+)>)?((?:[^",]|{_QUOTED})*+)')
_PARAMETER = re.compile(rf";\s*+([^\s;=]++)\s*+(?:=\s*+({_QUOTED}|[^;]*+))?")


class Link(NamedTuple):
    href: str
    relations: list[str]
    media_type: str
    languages: list[str]


def parse_link_header(value: str, url: str) -> Iterator[Link]:
    """The links of the page at `url`. One with an `anchor` elsewhere is about something else."""
    for match in _LINK.finditer(value):
        if match[1] is None:
            continue
        pairs = [(name.lower(), _unquoted(text)) for name, text in _PARAMETER.findall(match[2])]
        first = dict(reversed(pairs))  # Only `hreflang` may be repeated.
        if not first.get("anchor") or resolve(first["anchor"], url) == resolve("", url):
            languages = [text for name, text in pairs if name == "hreflang" and text]
            yield Link(match[1].strip(), first.get("rel", "").lower().split(), first.get("type", ""), languages)


def names_a_page(relations: Collection[str], *, has_language: bool) -> bool:
    """Whether such a link is followed: the next page, the previous one, or a translation."""
    return not _SEQUENCE.isdisjoint(relations) or ("alternate" in relations and has_language)


def is_page_link(href: str, stated_type: str) -> bool:
    """By its `type`, or else its name. Typed links and embeds also lead to films, drawings and feeds."""
    if media_type := parse_content_type(stated_type)[0]:
        return media_type in PAGE_TYPES
    return not is_binary_file(re.split(r"[?#]", href)[0])


def _unquoted(text: str) -> str:
    return (re.sub(r'\\(.)|"', r"\1", text) if text.startswith('"') else text).strip()
