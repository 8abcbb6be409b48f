"""Seeds, as people type them and as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import ada_url
from w3lib.encoding import html_to_unicode

from crawler.core.errors import CrawlError
from crawler.core.urls import page_url

# A colon before digits starts a port, as in `localhost:8000`.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:localhost|(?:[\w-]+\.)+[^\W\d_][\w-]+|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_MISTYPED_URL = re.compile(r"\w+[:;]?/{2}|\w+:/|www\.", re.IGNORECASE)
_URL_TITLE = re.compile(r"(?:seed|start)?[ _]?(?:url|address|link|website|site|domain|seed)s?", re.IGNORECASE)
_DELIMITERS = "\t;,"
_PADDING = " \t\xa0\u200b\ufeff"


@dataclass(frozen=True)
class Seed:
    url: str
    login: str | None = field(default=None, repr=False)  # `user:password`, taken out of the URL


def parse_seed(text: str) -> Seed:
    has_scheme = _URL.match(text) or (_SCHEME.match(text) and "@" not in text) or text.startswith("mailto:")
    spelled = text if has_scheme else f"https://{text}"
    url = None if text.startswith(("/", ".")) else page_url(spelled)
    if url is None:
        shown = re.sub(r"[^/]*@", "", text) if "//" in text else text.rpartition("@")[2]
        raise CrawlError(f"seed {shown!r} is not an http(s) URL")
    parsed = ada_url.URL(spelled)
    user, password = unquote(parsed.username), unquote(parsed.password)
    return Seed(url, f"{user}:{password}" if user or password else None)


def read_text(path: str, argument: str) -> str:
    """UTF-8, or what a byte-order mark says. A byte that is neither becomes U+FFFD."""
    try:
        return html_to_unicode(None, Path(path).expanduser().read_bytes())[1]
    except OSError as error:
        raise CrawlError(f"cannot read {argument} {path}: {error.strerror}") from None


def read_seeds(path: str) -> list[Seed]:
    """The URLs of a plain list, or of a table's column of URLs."""
    text = read_text(path, "seeds_file")
    try:
        cells = list(_seed_cells(text))
    except csv.Error as error:
        raise CrawlError(f"seeds_file {path} is not a table: {error}") from None
    if not cells:
        raise CrawlError(f"seeds_file {path} holds no URL; it must be plain text, CSV or TSV")
    seeds = []
    for line, cell in cells:
        try:
            if "\ufffd" in cell:
                raise CrawlError("the URL is not in UTF-8: save the file as UTF-8")
            if not _is_address(cell):
                raise CrawlError(f"{cell[:60]!r} is not a URL")
            seeds.append(parse_seed(cell))
        except CrawlError as error:
            raise CrawlError(f"seeds_file {path}, line {line}: {error}") from None
    return seeds


def _is_address(cell: str) -> bool:
    return bool(_URL.match(cell) or _BARE_HOST.fullmatch(cell))


def _seed_cells(text: str) -> Iterator[tuple[int, str]]:
    """The filled cells of the URL column, from its first URL on, with their line numbers."""
    rows = _rows(text)
    scores: dict[int, int] = {}
    for _, row in rows:
        for column, cell in enumerate(row):
            if _is_address(cell):
                # A column of file names or prices can look like bare hosts, so schemes count for more.
                scores[column] = scores.get(column, 0) + (len(rows) if _URL.match(cell) else 1)
    titled = [
        column
        for _, row in rows[:10]
        for column, cell in enumerate(row)
        if column in scores and _URL_TITLE.fullmatch(cell)
    ]
    if not scores:
        return
    column = max(titled or scores, key=scores.__getitem__)
    started = False
    for line, row in rows:
        if column < len(row) and row[column]:
            started = started or _is_address(row[column]) or bool(_MISTYPED_URL.match(row[column]))
            if started:
                yield line, row[column]


def _rows(text: str) -> list[tuple[int, list[str]]]:
    lines = ["\n" if line.lstrip().startswith("#") else line for line in text.splitlines(keepends=True)]
    reader = csv.reader(lines, delimiter=_delimiter(lines), skipinitialspace=True)
    return [(reader.line_num, [cell.strip(_PADDING) for cell in row]) for row in reader]


def _delimiter(lines: list[str]) -> str:
    """A comma or semicolon may be part of a URL, so it parts cells only if most rows, or the titles, have it."""
    filled = [line for line in lines if line.strip()]
    titles = [line for line in filled if "://" not in line]
    for delimiter in _DELIMITERS:
        holding = [line for line in filled if delimiter in line]
        is_table = len(holding) * 2 > len(filled) and (
            delimiter == "\t"
            or any(delimiter in line for line in titles)
            or not all(_delimiter_is_in_url(line.strip(), delimiter) for line in holding)
        )
        if is_table:
            return delimiter
    return "\t"


def _delimiter_is_in_url(line: str, delimiter: str) -> bool:
    """`https://a.example/?ids=1,2` is one URL; `https://a.example/,News` and `News,https://…` are rows."""
    url, _, rest = line.partition(delimiter)
    within = "?" in url or (not url.endswith("/") and re.match(r"[\d-]|\S*[/=]", rest))
    return bool(_URL.match(url) and within and rest and " " not in rest and "://" not in rest)
