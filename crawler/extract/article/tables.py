"""Make each table either a plain grid, which Markdown can write, or ordinary blocks."""

from crawler.extract.html import Element, Text
from crawler.extract.tree import whole_number

_ROWS = ":scope > tr, :scope > * > tr"
_CELLS = ":scope > td, :scope > th"
_LONGEST_CELL = 1000
_MOST_FILLERS_PER_CELL = 8


def holds_data(table: Element) -> bool:
    """False for a table that lays out the page, or has code that Markdown's one-line cells would ruin."""
    if table.attr("role") == "presentation" or table.select_one("table, h1, h2"):
        return False
    if any("\n" in code.text.strip() for code in table.iter_elements("pre")):
        return False
    if table.select_one("th"):
        return True
    if table.has_class("ltx_eqn_table") or table.select_one("math[display=block]"):  # a formula and its number
        return False
    cells = table.select("td")
    return len(cells) > 1 and all(len(cell.text) <= _LONGEST_CELL for cell in cells)


def simplify_table(table: Element) -> None:
    if not (holds_data(table) and _make_grid(table)):
        rows = table.select(_ROWS)
        cells = [cell for row in rows for cell in row.select(_CELLS)]
        for part in (*table.select(":scope > *"), *rows, *cells, table):
            part.tag = "div"


def add_empty_header(table: Element) -> None:
    """Markdown takes a table's first row for its header, so a table that has none needs an empty one."""
    rows = table.select("tr")
    if len(rows) < 2 or (row := rows[0]).closest("thead"):
        return
    cells = row.select(_CELLS)
    names = [cell for cell in cells if cell.text.strip()]
    # A first cell may be a header of its row alone.
    if not any(cell.tag == "th" for cell in cells[1:] or cells) and not all(map(_is_stressed, names)):
        row.insert_before(Element("tr", children=[Element("th") for _ in cells]))


def _is_stressed(cell: Element) -> bool:
    bold = cell.select_one("b, strong")
    return cell.tag == "th" or (bold is not None and bold.text.strip() == cell.text.strip())


def make_lines(table: Element) -> None:
    """Write each row as one paragraph."""
    rows = table.select(_ROWS)
    for cell in (cell for row in rows for cell in row.select(_CELLS)):
        cell.tag = "div" if cell.select_one("h2, h3, div, pre, table") else "span"
        cell.insert_after(Text(" "))
        for padding in (node for node in cell if isinstance(node, Text)):
            padding.data = padding.data.replace("\xa0", " ")
    for part in (*table.select(":scope > *"), *rows, table):
        part.tag = "div"


def _make_grid(table: Element) -> bool:
    """Give every row the same number of cells; False if the grid would be nearly all filler."""
    if table.select_one("[colspan], [rowspan]"):
        _fill_spans(table)
    rows = table.select("tr")
    widths = [len(row.select("td, th")) for row in rows]
    widest = max(widths, default=0)
    if widest * len(rows) > _MOST_FILLERS_PER_CELL * sum(widths):
        return False
    for row, width in zip(rows, widths, strict=True):
        if width < widest:
            row.extend([Element("td") for _ in range(widest - width)])
    for caption in table.select("caption"):
        caption.tag = "p"
        table.insert_before(caption)
    for code in table.select("pre"):
        code.tag = "code"
        code.wrap(Element("p"))
    return True


def _fill_spans(table: Element) -> None:
    """Put empty cells where a cell spans, so that every other cell stays in its column."""
    rows = [row.select(_CELLS) for row in table.select(_ROWS)]
    widest = max(map(len, rows), default=0)
    spare = _MOST_FILLERS_PER_CELL * sum(map(len, rows))
    covered_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while spare > 0 and covered_until.get(column, 0) > number:
                cell.insert_before(Element("td"))
                column, spare = column + 1, spare - 1
            width, height = _take_span(cell, "colspan"), _take_span(cell, "rowspan")
            # `colspan=100` on a row's last cell only means "to the end".
            width = max(1, min(width, spare, widest - column if cell == cells[-1] else width))
            covered_until.update(dict.fromkeys(range(column, column + width), number + height))
            cell.insert_after(*(Element("td") for _ in range(width - 1)))
            column, spare = column + width, spare - width + 1


def _take_span(cell: Element, name: str) -> int:
    span = whole_number((cell.attr(name) or "").strip(), 1)
    cell.attrs.pop(name, None)
    return span
