"""Closes the gaps in spreadsheets. anydoc makes an object of each empty cell between the first and the farthest."""

import io
import re
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from lxml import etree

from crawler.extract.converted import UnreadableError
from crawler.extract.office.packages import parse_xml
from crawler.extract.tree import whole_number

_FEW_CELLS, _FEW_CELLS_PER_VALUE = 10_000, 4
_MANY_CELLS, _MOST_CELLS_PER_VALUE = 250_000, 100

_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_COLUMN_NAMES = re.compile(rb"""["':]([A-Z]{1,3})\d{1,7}["':]""")
_ROW_NUMBERS = re.compile(rb"""(?:r=["']|:)[A-Z]{0,3}(\d{1,7})["']""")

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ROWS, _COLUMNS = f"{_TABLE}number-rows-repeated", f"{_TABLE}number-columns-repeated"
_LONG_RUN = re.compile(rb"""-(?:repeated|spanned)=["']\d\d""")

# The records of an .xls file, by [MS-XLS]. Those of cells start with a row and a column.
_START, _END, _PASSWORD, _ROW, _COLUMN_RANGE, _MERGES, _NUMBERS = 0x809, 0x0A, 0x2F, 0x208, 0x7D, 0xE5, 0xBD
_CELLS = frozenset({0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E, _NUMBERS})
_PAIR = struct.Struct("<2H")
_UNUSED = 0xFFFF  # As a record's type, it is one that no reader knows.


def check_density(cells: int, values: int) -> None:
    """Refuse a table that is nearly empty even with its gaps closed, as with values along a diagonal."""
    if cells > max(_MANY_CELLS, values * _MOST_CELLS_PER_VALUE):
        raise UnreadableError(f"table too sparse: {cells:,} cells for {values:,} values")


class _Axis:
    """The rows or columns that hold a value, numbered anew from 0."""

    def __init__(self, used: Iterable[int]) -> None:
        self.used = sorted(set(used))

    def __len__(self) -> int:
        return len(self.used)

    def place(self, old: int) -> int:
        return bisect_left(self.used, old)

    def span(self, first: int, last: int) -> range:
        return range(self.place(first), self.place(last + 1))


def _axes(places: list[tuple[int, int]]) -> tuple[_Axis, _Axis]:
    rows, columns = _Axis(row for row, _ in places), _Axis(column for _, column in places)
    check_density(len(rows) * len(columns), len(places))
    return rows, columns


def _has_gaps(rows: int, columns: int, values: int) -> bool:
    return rows * columns > max(_FEW_CELLS, _FEW_CELLS_PER_VALUE * values)


def compact_xlsx(sheet: bytes) -> bytes:
    height = max(map(int, _ROW_NUMBERS.findall(sheet)), default=1)
    width = max((_column_number(name.decode()) for name in set(_COLUMN_NAMES.findall(sheet))), default=1)
    if not _has_gaps(height, width, sheet.count(b"</c>")):
        return sheet
    root = parse_xml(sheet)
    cells = list(_xlsx_cells(root))
    rows, columns = _axes([(row, column) for cell, row, column in cells if len(cell)])
    for cell, row, column in cells:
        if len(cell):
            cell.set("r", _reference(rows.place(row), columns.place(column)))
            cell.getparent().set("r", str(rows.place(row) + 1))
        else:
            cell.getparent().remove(cell)
    for element in list(root.iter("{*}row", "{*}col", "{*}mergeCell")):
        if not _move_xlsx_range(element, rows, columns):
            element.getparent().remove(element)
    return bytes(etree.tostring(root))


def _xlsx_cells(root: etree._Element) -> Iterator[tuple[etree._Element, int, int]]:
    """A row or cell that states no place follows the one before."""
    row = 0
    for element in root.iter("{*}row"):
        row, column = whole_number(element.get("r"), row + 1), 0
        for cell in element.iterfind("{*}c"):
            reference = _REFERENCE.fullmatch(cell.get("r", ""))
            column = _column_number(reference[1]) if reference else column + 1
            row = int(reference[2]) if reference else row
            yield cell, row, column


def _move_xlsx_range(element: etree._Element, rows: _Axis, columns: _Axis) -> bool:
    """Says whether anything is left of the row, the hidden columns or the merged cells."""
    if element.get("min"):
        across = columns.span(whole_number(element.get("min"), 1), whole_number(element.get("max"), 1))
        element.attrib.update({"min": str(across.start + 1), "max": str(across.stop)})
        return bool(across)
    if corners := _REFERENCE.findall(element.get("ref", "")):
        (left, top), (right, bottom) = corners[0], corners[-1]
        down, across = rows.span(int(top), int(bottom)), columns.span(_column_number(left), _column_number(right))
        element.set("ref", f"{_reference(down.start, across.start)}:{_reference(down.stop - 1, across.stop - 1)}")
        return bool(down and across)
    return bool(len(element))


def _column_number(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(name)))


def _reference(row: int, column: int) -> str:
    name = ""
    while column >= 0:
        name, column = chr(ord("A") + column % 26) + name, column // 26 - 1
    return f"{name}{row + 1}"


def compact_open_document(content: bytes) -> bytes:
    """Here a gap is one empty row or cell with a count of its repeats."""
    if not _LONG_RUN.search(content):
        return content
    root = parse_xml(content)
    tables: dict[etree._Element, list[etree._Element]] = {}
    for row in root.iter(f"{_TABLE}table-row"):
        tables.setdefault(next(row.iterancestors(f"{_TABLE}table"), root), []).append(row)
    for rows in tables.values():
        _compact_table(rows)
    return bytes(etree.tostring(root))


def _compact_table(rows: list[etree._Element]) -> None:
    runs: list[tuple[etree._Element, range]] = []
    height = 0
    for row in rows:
        if not any(map(_has_value, row)):
            row.getparent().remove(row)
            continue
        height += whole_number(row.get(_ROWS), 1)
        end = 0
        for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
            start, end = end, end + whole_number(cell.get(_COLUMNS), 1)
            runs.append((cell, range(start, end)))
    filled = [run for cell, run in runs if _has_value(cell)]
    check_density(sum(run.stop - run.start for run in filled), len(filled))
    columns = _Axis(column for run in filled for column in run)
    check_density(height * len(columns), len(filled))
    for cell, run in runs:
        for direction in ("rows", "columns"):  # The cells that it covers stay, as empty ones.
            cell.attrib.pop(f"{_TABLE}number-{direction}-spanned", None)
        if count := len(columns.span(run.start, run.stop - 1)):
            cell.set(_COLUMNS, str(count))
        else:
            cell.getparent().remove(cell)


def _has_value(cell: etree._Element) -> bool:
    return bool(len(cell)) or cell.get("{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type") is not None


def compact_xls(body: bytes) -> bytes:
    """Only numbers of rows and columns change, so each record keeps its length and its place in the file."""
    import olefile

    file = io.BytesIO(body)
    try:
        with olefile.OleFileIO(file, write_mode=True) as container:
            name = "Workbook" if container.exists("Workbook") else "Book"
            stream = bytearray(original := container.openstream(name).read())
            for records in _xls_sheets(memoryview(stream)):
                _compact_xls_sheet(records)
            if stream == original or _has_loop(container.fat) or _has_loop(container.minifat or []):
                return body
            container.write_stream(name, bytes(stream))
            return file.getvalue()
    except (OSError, ValueError, IndexError, OverflowError, struct.error):  # anydoc will say what is wrong.
        return body


def _has_loop(successors: Sequence[int]) -> bool:
    """`successors` gives each sector's next one. olefile would follow a loop for ever."""
    walks: dict[int, int] = {}  # For each sector, where the walk that first came to it started.
    for start in range(len(successors)):
        sector = start
        while sector < len(successors) and sector not in walks:
            walks[sector] = start
            sector = successors[sector]
        if walks.get(sector) == start:
            return True
    return False


def _xls_sheets(stream: memoryview) -> Iterator[list[memoryview]]:
    """The records of each sheet, as 16-bit words: the type, the length, then the fields. A chart's are left out."""
    records: list[memoryview] = []
    at = depth = 0
    while at + _PAIR.size <= len(stream):
        kind, size = _PAIR.unpack_from(stream, at)
        depth += (kind == _START) - (kind == _END)
        if kind == _PASSWORD:
            return
        if kind == _END and not depth:
            yield records
            records = []
        elif depth == 1 and (kind in _CELLS or kind in {_ROW, _COLUMN_RANGE, _MERGES}):
            record = stream[at : at + _PAIR.size + size]
            records.append(record[: len(record) // 2 * 2].cast("H"))
        at += _PAIR.size + size


def _compact_xls_sheet(records: list[memoryview]) -> None:
    places = [
        (record[2], record[3] + offset)
        for record in records
        if record[0] in _CELLS
        for offset in range(record[1] // 6 - 1 if record[0] == _NUMBERS else 1)
    ]
    merges = [record[at : at + 4] for record in records if record[0] == _MERGES for at in range(3, len(record) - 3, 4)]
    corners = [*places, *((merge[1], merge[3]) for merge in merges)]
    height, width = (max((corner[axis] + 1 for corner in corners), default=0) for axis in (0, 1))
    if not _has_gaps(height, width, len(places)):
        return
    rows, columns = _axes(places)
    for record in records:
        if record[0] in _CELLS:
            record[2], record[3] = rows.place(record[2]), columns.place(record[3])
        elif record[0] == _ROW and (down := rows.span(record[2], record[2])):
            record[2] = down[0]
        elif record[0] == _COLUMN_RANGE and (across := columns.span(record[2], record[3])):
            record[2], record[3] = across[0], across[-1]
        elif record[0] != _MERGES:
            record[0] = _UNUSED
    for merge in merges:
        down, across = rows.span(merge[0], merge[1]), columns.span(merge[2], merge[3])
        moved = (down[0], down[-1], across[0], across[-1]) if down and across else (0, 0, 0, 0)
        merge[0], merge[1], merge[2], merge[3] = moved
