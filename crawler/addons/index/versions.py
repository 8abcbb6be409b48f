"""A page as one crawl saw it: the part of its record in which a change counts."""

import sqlite3
import zlib

import msgspec

from crawler.addons.index.text import to_readable, to_searchable
from crawler.extract.parsed import Parsed

FIELDS = ("article", "title", "description", "canonical", "noindex", "fields")


class Version(msgspec.Struct, omit_defaults=True):
    title: str | None = None
    description: str | None = None
    canonical: str | None = None
    noindex: bool = False
    fields: object = None
    article: str = ""  # Its text.
    kind: object = None

    @classmethod
    def of_row(cls, row: sqlite3.Row) -> "Version":
        """`row` has the columns of `pages` and of `contents`."""
        values = dict(zip(row.keys()[::-1], row[::-1], strict=True))  # Both have a `title`; the first is the page's.
        text = msgspec.json.decode(values["article"] or "{}").get("text") or to_readable(values["text"])
        more = msgspec.json.decode(values["more"] or "{}")
        head = values["title"], values["description"], values["canonical"], bool(values["noindex"])
        return cls(*head, more.get("fields"), text, more.get("kind"))

    def packed(self) -> bytes:
        return zlib.compress(msgspec.json.encode(self))

    @classmethod
    def unpacked(cls, data: bytes) -> "Version":
        return msgspec.json.decode(zlib.decompress(data), type=cls)


def article_of(parsed: Parsed) -> str:
    """The text that a version of the page will have, once it is stored."""
    return (parsed.article and parsed.article.text) or to_readable(to_searchable(parsed.text))
