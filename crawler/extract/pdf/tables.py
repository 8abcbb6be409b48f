"""Find a table in a file without tags, by the gutters that run between its columns, or by its rules."""

from bisect import bisect_right
from itertools import groupby, pairwise

from crawler.extract.html import Element
from crawler.extract.pdf.lines import Line, running_text

_GUTTER = 0.9  # Times the font's size. A space is about 0.3.
_MOST_LINES_IN_A_ROW = 30
_LINES_ON_TRIAL = 40  # Give up if this many lines form no grid, or a long page would take quadratic time.
_WIDEST_ROW_GAP, _LARGER = 2.5, 1.15  # In font sizes.
_LEAST_SHARE_OF_FULL_ROWS = 0.75

Column = tuple[float, float]


def table_at(lines: list[Line], first: int, least_columns: int = 2) -> tuple[Element, int] | None:
    """The table that begins with this line, and the number of the line after it."""
    cells = _cells(lines[first], [])
    if len(cells) < least_columns:
        return None
    columns = _merged([], cells)
    found, end, kept = list(cells), first + 1, len(cells)
    lowest = lines[first].bottom
    for number in range(first + 1, len(lines)):
        line = lines[number]
        if number - end > _MOST_LINES_IN_A_ROW or not _may_follow(lines[first], line, lowest):
            break
        cells = _cells(line, columns)
        wider = _merged(columns, cells)
        if any(sum(left <= old[0] <= right for old in columns) > 1 for left, right in wider):
            break
        columns, lowest = wider, min(lowest, line.bottom)
        found += cells
        # What stands alone in the first column may be the text after the table.
        if len(cells) > 1 or cells[0].left > columns[0][1]:
            end, kept = number + 1, len(found)
        if number == first + _LINES_ON_TRIAL and not _is_grid(_rows(found[:kept])):
            return None
    rows = _rows(found[:kept])
    return (_element(rows), end) if _is_grid(rows) else None


def _is_grid(rows: list[list[list[Line]]]) -> bool:
    """Formulas, definitions and code have gaps too, but leave most of a grid empty."""
    filled = [sum(map(bool, row)) for row in rows]
    full_rows = sum(count > 1 for count in filled)
    least = max(3 if len(rows[0]) == 2 else 2, _LEAST_SHARE_OF_FULL_ROWS * len(rows))
    return full_rows >= least and 2 * sum(filled) > len(rows) * len(rows[0])


def _may_follow(first: Line, line: Line, lowest: float) -> bool:
    is_near = lowest - _WIDEST_ROW_GAP * line.size < line.top < first.top + 2 * line.size
    return is_near and line.page == first.page and line.size < _LARGER * first.size and not line.has_leader


def _cells(line: Line, columns: list[Column]) -> list[Line]:
    """From left to right. A narrower gap will do before a word that stands exactly at a known column's edge."""
    words = sorted(line.words, key=lambda word: word.left)
    gutter = _GUTTER * line.size * (1.5 if line.is_fixed_pitch else 1)
    cuts = [
        word.left
        for before, word in pairwise(words)
        if (gap := word.left - before.right) > gutter
        or word.follows_rule
        or (gap > gutter / 2 and any(abs(word.left - left) < 0.5 for left, _ in columns))
    ]
    if not cuts:
        return [line]
    cells = [line.only([]) for _ in range(len(cuts) + 1)]
    for word in line.words:
        cells[bisect_right(cuts, word.left)].words.append(word)
    return [cell for cell in cells if cell.words]


def _merged(columns: list[Column], cells: list[Line]) -> list[Column]:
    merged: list[Column] = []
    for left, right in sorted([*columns, *((cell.left, cell.right) for cell in cells)]):
        if merged and left <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _rows(cells: list[Line]) -> list[list[list[Line]]]:
    """Programs draw a table cell by cell, so a row ends where the drawing goes back to an earlier column."""
    edges = [left for left, _ in _merged([], cells)]
    is_right_to_left = 2 * sum(cell.is_right_to_left for cell in cells) > len(cells)
    if is_right_to_left:
        cells = [cell for _, of_line in groupby(cells, lambda cell: cell.top) for cell in reversed(list(of_line))]
    rows: list[list[list[Line]]] = []
    last = len(edges)
    for cell in cells:
        column = bisect_right(edges, cell.left) - 1
        column = len(edges) - 1 - column if is_right_to_left else column
        if column < last:
            rows.append([[] for _ in edges])
        elif last == 0 < column and len(above := rows[-1][0]) > 1 and above[-1].top == cell.top:
            rows.append([[above.pop()], *([] for _ in edges[1:])])  # The lines before were no part of this row.
        rows[-1][column].append(cell)
        last = column
    return rows


def _element(rows: list[list[list[Line]]]) -> Element:
    table = Element("table")
    for number, row in enumerate(rows):
        cells = [Element("td" if number else "th", children=running_text(cell)) for cell in row]
        table.append(Element("tr", children=cells))
    return table
