"""Seeds, as people type them and as spreadsheets save them."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import ada_url
from w3lib.encoding import html_to_unicode

from crawler.core.domains import has_public_suffix
from crawler.core.errors import CrawlError
from crawler.core.urls import page_url, without_passwords

# A colon before digits starts a port, as in `localhost:8000`.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:localhost|(?:[\w-]+\.)+[^\W\d_][\w-]+|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_MISTYPED_URL = re.compile(r"\w+[:;]?/{2}|\w+:/|www\.", re.IGNORECASE)
_URL_TITLE = re.compile(
    r"(?:seed|start)?[ _]?(?:url|address|link|(?:web ?)?site|home ?page|domain|seed)s?", re.IGNORECASE
)
_FILE_NAME = re.compile(r"[^/]+\.(?:pdf|html?|txt|csv|docx?|xlsx?|png|jpe?g|gif)", re.IGNORECASE)
_PICTURE = re.compile(r"[^/]/[^/?#]*\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp)(?:[?#]|$)", re.IGNORECASE)
# A path, a port, an IP address, or a name that is set aside for local use.
_HOST_SIGNS = re.compile(r"^www\.|[/:]|^[\d.]+$|\b(?:localhost|test|example|local|internal|lan)$", re.IGNORECASE)
_REMARK = re.compile(r"\s#.*", re.DOTALL)
# In `?urls=https://a.test,https://b.test` the comma belongs to the URL.
_URL_WITH_URLS = re.compile(r"[^?,;|]*\?[^,;|]*=https?://", re.IGNORECASE)
_BEFORE_URL = re.compile(r"[,;|](?=https?://)", re.IGNORECASE)
# As in `/annual report.pdf` or `?q=two words`. Other words after a URL are more likely a remark.
_URL_WITH_SPACES = re.compile(r"\w+://[^/\s]+/\S*[^/\s](?: [^\s:]+)+(?:\.\w{2,4}|/)|[^?\s]+\?\S*=\w+(?: [\w&=]+)+")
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
        shown = re.sub(r"(?<![^/])[^/]*@", "", text) if "//" in text else text.rpartition("@")[2]
        raise CrawlError(f"{shown!r} is not an http(s) URL")
    parsed = ada_url.URL(spelled)
    user, password = unquote(parsed.username), unquote(parsed.password)
    return Seed(url, f"{user}:{password}" if user or password else None)


def escape_spaces(url: str) -> str:
    """For a URL that was given on its own. Split at its space, `/annual report.pdf` would name the host report.pdf."""
    first, _, rest = url.strip().partition(" ")
    has_path = "/" in _URL.sub("", first, count=1)
    return url.strip().replace(" ", "%20") if has_path and not any(map(_URL.match, rest.split())) else url


def read_text(path: str) -> str:
    """UTF-8, or what a byte-order mark says. A byte that is neither becomes U+FFFD."""
    try:
        return html_to_unicode(None, Path(path).expanduser().read_bytes())[1]
    except OSError as error:
        raise CrawlError(f"cannot read {path}: {error.strerror}") from None


def read_seeds(path: str) -> list[Seed]:
    """The URLs of a plain list, or of a table's column of URLs."""
    text = read_text(path)
    try:
        cells = list(_seed_cells(text))
    except CrawlError as error:
        raise CrawlError(f"{path}: {error}") from None
    except csv.Error as error:
        raise CrawlError(f"{path} is not a table: {error}") from None
    if not cells:
        raise CrawlError(f"{path} holds no URL; it must be plain text, CSV or TSV")
    seeds: list[Seed] = []
    for line, cell in cells:
        try:
            if "\ufffd" in cell:
                raise CrawlError("the URL is not in UTF-8: save the file as UTF-8")
            seeds += map(parse_seed, _urls_in(cell))
        except CrawlError as error:
            raise CrawlError(f"{path}, line {line}: {error}") from None
    return seeds


def _is_address(cell: str) -> bool:
    return bool(_URL.match(cell) or _BARE_HOST.fullmatch(cell))


def _pieces(cell: str) -> list[str]:
    """What spaces, commas and the like set apart in a line or cell, up to a `#` remark."""
    words = _REMARK.sub("", cell).split()
    pieces = [piece for word in words for piece in ([word] if _URL_WITH_URLS.match(word) else _BEFORE_URL.split(word))]
    return [piece for piece in (piece.rstrip(",;|") for piece in pieces) if piece] if len(pieces) > 1 else pieces


def _urls_in(cell: str) -> list[str]:
    pieces = _pieces(cell)
    whole = _REMARK.sub("", cell).strip()
    if all(map(_URL.match, pieces)) or all(map(_BARE_HOST.fullmatch, pieces)):
        return pieces
    if len(whole) < 2_000 and _URL_WITH_SPACES.fullmatch(whole):
        return [whole]
    if all(map(_is_address, pieces)):
        return pieces
    if _URL.match(cell):
        shown = without_passwords(cell)[:60]
        raise CrawlError(f"{shown!r} has words after its URL: start a remark with ' #', or write a space as %20")
    raise CrawlError(f"{without_passwords(cell)[:60]!r} is not a URL")


def _starts_with_address(cell: str) -> bool:
    return bool(cell) and (bool(_URL.match(cell)) or all(map(_is_address, _pieces(cell))))


def _seed_cells(text: str) -> Iterator[tuple[int, str]]:
    """The filled cells of the URL column, from its first URL on, with their line numbers."""
    rows = _rows(text)
    filled = [(line, cells) for line, row in rows if (cells := [cell for cell in row if cell])]
    is_grid = len(filled) > 1 and len({len(cells) for _, cells in filled}) == 1
    for is_address in (_URL.match, _BARE_HOST.fullmatch):
        if not is_grid and all(is_address(cell) for _, cells in filled for cell in cells):
            yield from ((line, cell) for line, cells in filled for cell in cells)  # A list, with several on a line.
            return
    column = _url_column([row for _, row in rows if any(row)])
    started = False
    for line, row in rows:
        if column is not None and column < len(row) and (cell := row[column]):
            started = started or _starts_with_address(cell) or bool(_MISTYPED_URL.match(cell))
            if started:
                yield line, cell


def _url_column(rows: list[list[str]]) -> int | None:
    """The one column of URLs, or else the one whose title says so."""
    columns: defaultdict[int, list[str]] = defaultdict(list)
    for row in rows:
        for column, cell in enumerate(row):
            if _starts_with_address(cell) and not _FILE_NAME.fullmatch(cell):
                columns[column].append(cell)
    # A column of pictures counts only where there is no other.
    pictures = {column for column, cells in columns.items() if 2 * sum(map(_is_picture, cells)) > len(cells)}
    urls = {column for column, cells in columns.items() if any(map(_URL.match, cells))}
    # Names such as `j.smith` look like bare hosts too.
    hosts = {
        column
        for column, cells in columns.items()
        if len(columns) > 1 and column not in urls and 2 * sum(map(_is_surely_host, cells)) > len(cells)
    }
    likely = (urls | hosts) - pictures
    titles = {
        column: row
        for row in rows[:10]
        for column, cell in enumerate(row)
        if column in columns and not (likely and column in pictures) and _URL_TITLE.fullmatch(cell)
    }
    # URLs beyond the last title belong to no other column.
    untitled = [column for column in likely & urls if titles and column >= max(map(len, titles.values()))]
    candidates = [*titles, *untitled] or list(columns)
    most = max((len(columns[column]) for column in candidates), default=0)
    best = [column for column in candidates if column in likely]
    best = best or [column for column in candidates if len(columns[column]) * 2 > most]
    if len(best) > 1:
        numbers = " and ".join(str(column + 1) for column in sorted(best)[:5])
        raise CrawlError(f"columns {numbers} hold URLs: give the title 'url' to one alone, or put one URL on each line")
    return best[0] if best else None


def _is_picture(cell: str) -> bool:
    return bool(_PICTURE.search(cell))


def _is_surely_host(cell: str) -> bool:
    return bool(_HOST_SIGNS.search(cell)) or has_public_suffix(cell)


def _rows(text: str) -> list[tuple[int, list[str]]]:
    lines = [_without_remark(line) for line in text.splitlines(keepends=True)]
    delimiter = _delimiter(lines)
    if delimiter not in text and '"' not in text:  # A line of a list may be longer than csv allows a cell to be.
        return [(number, [line.strip().strip(_PADDING)]) for number, line in enumerate(lines, 1)]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [(reader.line_num, [cell.strip(_PADDING) for cell in row]) for row in reader]


def _without_remark(line: str) -> str:
    """A comma in a remark must not make the list look like a table."""
    words = line.split(maxsplit=2)
    if words and words[0].startswith("#"):
        return "\n"
    return f"{words[0]}\n" if len(words) > 1 and words[1].startswith("#") and _is_address(words[0]) else line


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
    if _URL_WITH_URLS.match(line) and " " not in line:
        return True
    url, _, rest = line.partition(delimiter)
    within = "?" in url or (not url.endswith("/") and re.match(r"[\d-]|\S*[/=]", rest))
    return bool(_URL.match(url) and within and rest and " " not in rest and "://" not in rest)
