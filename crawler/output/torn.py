"""Finds the last whole record of a file that a crash may have cut short, so that records can be added after it."""

import json
import mmap
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Whole(NamedTuple):
    length: int  # Of the part that is kept.
    missing: bytes = b""  # The line ending that its last record lacks.


FindWhole = Callable[[Path], Whole]  # For a file that is not empty.


def as_it_is(path: Path) -> Whole:
    return Whole(path.stat().st_size)


def whole_json_lines(path: Path) -> Whole:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.rfind(b"\n") + 1
        last_line, length = data[start:].removeprefix(BOM_UTF8), len(data)
    if not last_line:
        return Whole(length)
    try:
        json.loads(last_line.decode(errors="replace"))
    except ValueError:
        return Whole(start)
    return Whole(length, b"\n")


def whole_csv(path: Path, delimiter: str = ",") -> Whole:
    """A row with no line ending is whole if its quotes are closed, and it has as many cells as the first row."""
    comma = re.escape(delimiter.encode())
    cell = rb'(?:%s)?(?:"(?:[^"]++|"")*+"|(?!"))[^%s\r\n]*+' % (BOM_UTF8, comma)
    row = re.compile(rb"%s(?:%s%s)*+(\r\n|\n|\r|\Z)" % (cell, comma, cell))
    commas = re.compile(rb'"[^"]*"|(%s)' % comma)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start, titles = 0, b""
        while start < len(data) and (match := row.match(data, start)):
            titles = titles or match[0]
            if not match[1]:
                cells, wanted = (sum(map(bool, commas.findall(line))) for line in (match[0], titles))
                return Whole(len(data), b"\r\n") if cells >= wanted else Whole(start)
            start = match.end()
    return Whole(start)
