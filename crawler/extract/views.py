"""Views: lists that link to themselves sorted, filtered or exported in other ways. Their rows tell them apart."""

import re

from xxhash import xxh3_64_intdigest

from crawler.core.urls import origin_of
from crawler.extract.parsed import Parsed

_SEVERAL_VIEWS = 3
_MOST_ROWS = 32
_SHARE_OF_MEAN_LENGTH = 0.8
_MOST_PARTS_DROPPED = 2  # A filter in a path takes two segments: `/soil/clay`.

_PART = re.compile(r"[^/?&;]+")
_WORD = re.compile(r"[^&;=+]+")
_CHOICE = re.compile(r"=(?!\d+(?:&|$))([^&;=+]+)")  # A bare number might be an item's own.
_TABLE_ROW = re.compile(r"  (?<=\S  ).*")  # Plain text pads the cells.
_ROW = re.compile(r"[^\n{}\[\]]+")  # A line, or a record in JSON.
# A row's number changes with the order, and a URL in it with the view.
_ROW_NUMBER, _URL = re.compile(r"\W*+\d++\W"), re.compile(r"https?://\S+")


def parts_of(url: str) -> list[str]:
    """The segments of its path, and the parameters of its query."""
    return _PART.findall(url, len(origin_of(url)))


def has_word(text: str, word: str) -> bool:
    before, found, after = text.partition(word)
    return bool(found) and not (before[-1:].isalnum() or after[:1].isalnum())


def is_other_view(link: str, url: str) -> bool:
    """Whether a link keeps most of the parameters or segments of its page's URL. A link to an item does not."""
    address, _, query = url.partition("?")
    if link.startswith(f"{address}?"):
        return True
    if query:  # An export has the same choices at another path.
        other_query = link.partition("?")[2]
        return query in other_query or not set(_CHOICE.findall(query)).isdisjoint(_WORD.findall(other_query))
    own, other = set(parts_of(link)), set(parts_of(url))
    if len(own & other) < 2 or "".join(own - other).isdecimal():
        return False
    return own < other or (len(own) >= len(other) and len(other - own) <= _MOST_PARTS_DROPPED)


def rows_of_view(url: str, text: str, parsed: Parsed) -> list[int]:
    """A sample of the rows, as hashes. Empty unless the page may be one view among several."""
    address = url.partition("?")[0].rstrip("/")
    section = "/".join(address.split("/")[:4])
    views = [link for link in parsed.links if link.startswith(section) and link != url]
    # At a deeper path, a list or a table may keep its choices in the path, in any form.
    has_any_form = len(views) >= _SEVERAL_VIEWS and address != section and (parsed.kind == "listing" or _is_table(text))
    if not has_any_form:
        name = address[address.rfind("/") :]
        views = [link for link in views if name in link and _changes_a_choice(link, address, name)]
    may_be_export = "?" in url and not parsed.is_html
    if not may_be_export and len(views) < _SEVERAL_VIEWS:
        return []
    lines = [" ".join(_own_text(line).split()) for line in _ROW.findall(text) if not line.isspace()]
    # Labels and the counts beside filters are shorter than the rows.
    shortest = _SHARE_OF_MEAN_LENGTH * sum(map(len, lines)) / max(len(lines), 1)
    return sorted({xxh3_64_intdigest(line.encode()) for line in lines if len(line) >= shortest})[:_MOST_ROWS]


def _is_table(text: str) -> bool:
    return 2 * len(_TABLE_ROW.findall(text)) > text.count("\n")


def _own_text(row: str) -> str:
    number = _ROW_NUMBER.match(row)
    return _URL.sub("", row[number.end() :] if number else row)


def _changes_a_choice(link: str, address: str, name: str) -> bool:
    """Whether it has another query, or adds or drops a segment in the middle, as only a filter does."""
    path, _, query = link.partition("?")
    if (path := path.rstrip("/")) == address:
        return bool(query)
    return path.endswith(name) and path.count("/") != address.count("/")
