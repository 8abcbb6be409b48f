"""Fills a template's slots with links, and fills them again in the saved file. It runs in the workers.

A file's `Layout` holds the length of each piece between its slots, and the byte that ends each slot. So the
slots can be found whatever they hold, and linking a file again is safe to repeat after a crash.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from isal import isal_zlib
from xxhash import xxh3_64_intdigest

from crawler.core.files import write_atomically
from crawler.extract.template import MARK, Form, Template

# Whatever could end an attribute, a string or a `srcset` candidate.
_UNSAFE = re.compile(r"""[\0- "'<>\\`]""")


class Place(NamedTuple):
    """Where a file goes."""

    root: str
    staging: str
    file: str

    def write(self, data: bytes) -> None:
        write_atomically(Path(self.root, self.file), data, staging=Path(self.staging))


class Links(NamedTuple):
    """What the manifest keeps of a file's slots."""

    urls: bytes
    layout: bytes


class _Layout(msgspec.Struct, array_like=True):
    forms: bytes
    slots: list[int]
    lengths: list[int]
    stops: bytes
    digest: int


def write_linked(place: Place, template: Template, targets: Sequence[str]) -> Links | OSError:
    """`targets` holds the file of each of the template's URLs, or nothing where the link stays live."""
    parts = template.text.split(MARK.encode()) if template.urls else [template.text]
    pieces, slots = parts[::2], list(map(int, parts[1::2]))
    stops = b"".join([piece[:1] for piece in pieces[1:]])
    layout = _Layout(template.forms, slots, list(map(len, pieces)), stops, _digest(pieces))
    try:
        place.write(_filled(pieces, layout, template.urls, targets, place.file))
    except OSError as error:
        return error
    return Links(isal_zlib.compress(" ".join(template.urls).encode(), 1), msgspec.msgpack.encode(layout))


def relink(place: Place, links: Links, targets: Sequence[str]) -> OSError | None:
    """A file that is gone, or that someone has edited, is left alone."""
    layout = msgspec.msgpack.decode(links.layout, type=_Layout)
    try:
        pieces = _pieces(Path(place.root, place.file).read_bytes(), layout)
        if _digest(pieces) == layout.digest:
            place.write(_filled(pieces, layout, unpack_urls(links.urls), targets, place.file))
    except FileNotFoundError:
        pass
    except OSError as error:
        return error
    return None


def unpack_urls(packed: bytes) -> list[str]:
    return isal_zlib.decompress(packed).decode().split()


def _pieces(data: bytes, layout: _Layout) -> list[bytes]:
    pieces, start = [], 0
    for length, stop in zip(layout.lengths, layout.stops, strict=False):
        pieces.append(data[start : start + length])
        start = data.find(b"&quot;" if stop == ord("&") else stop, start + length)
    return [*pieces, data[start:]]


def _digest(pieces: list[bytes]) -> int:
    return xxh3_64_intdigest(b"\0".join(pieces))


def _filled(pieces: list[bytes], layout: _Layout, urls: list[str], targets: Sequence[str], file: str) -> bytes:
    folder = file.rpartition("/")[0]
    hrefs = [
        _href(folder, target, form) if target else _live_href(url, form)
        for url, target, form in zip(urls, targets, layout.forms, strict=True)
    ]
    parts = [b""] * (2 * len(pieces) - 1)
    parts[::2], parts[1::2] = pieces, [hrefs[slot] for slot in layout.slots]
    return b"".join(parts)


@lru_cache(maxsize=16384)
def _href(folder: str, target: str, form: int) -> bytes:
    """A target may end in a tab and a redirect's fragment, which serves the links that have none."""
    path, mark, fragment = target.partition("\t")
    target_folder, _, name = path.rpartition("/")
    href = _way(folder, target_folder) + _quoted(name)
    if form & Form.SPECIFIER and not href.startswith("."):
        href = f"./{href}"
    if mark and not form & Form.BEFORE_FRAGMENT:
        href += "#" + quote(fragment, safe="/?:@!$()*+,;=%")
    return href.encode()


@lru_cache(maxsize=8192)
def _way(start: str, end: str) -> str:
    ups, downs = start.split("/"), end.split("/")
    while ups and downs and ups[0] == downs[0]:
        del ups[0], downs[0]
    return "../" * len(ups) + "".join(f"{_quoted(folder)}/" for folder in downs)


_quoted = lru_cache(maxsize=16384)(quote)


def _live_href(url: str, form: int) -> bytes:
    href = _UNSAFE.sub(lambda character: quote(character[0]), url)
    return (href.replace("&", "&amp;") if form & Form.IN_MARKUP else href).encode()
