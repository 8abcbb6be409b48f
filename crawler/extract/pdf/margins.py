"""Leave out running heads and page numbers."""

import re
from collections import defaultdict

from crawler.extract.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"^\W*(\d{1,5})\b|\b(\d{1,5})(?: ?(?:/|[^\W\d]{1,4}) ?\d{1,5})?\W*$")
_LEAST_PAGES = 3
_LARGEST_SIZE, _LEAST_GAP = 1.1, 2.1  # In font sizes.


def remove_running_lines(pages: list[list[Line]], body_size: float) -> None:
    """Such lines stand apart at one height on several pages, with the same text or a number that counts the pages."""
    alike: defaultdict[tuple[int, str | int], list[Line]] = defaultdict(list)
    for number, lines in enumerate(pages):
        for line in _outermost(lines):
            if line.size <= _LARGEST_SIZE * body_size:
                height = round(line.bottom / 3)
                alike[height, line.text].append(line)
                for offset in {int(first or last) - number for first, last in _PAGE_NUMBER.findall(line.text)}:
                    alike[height, offset].append(line)
    running: set[int] = set()
    for (_, shared), lines in alike.items():
        if len(lines) >= _LEAST_PAGES:
            running.update(map(id, lines[1:] if isinstance(shared, str) else lines))  # A repeated text is kept once.
    for lines in pages:
        lines[:] = [line for line in lines if id(line) not in running] or lines


def _outermost(lines: list[Line]) -> list[Line]:
    """The lines of the top row and of the bottom row, where a gap parts these from the text."""
    outermost = []
    for side in (1, -1):
        ordered = sorted(lines, key=lambda line: side * line.bottom)
        row = [line for line in ordered if abs(line.bottom - ordered[0].bottom) < 1]
        if len(row) < len(lines) and abs(ordered[len(row)].bottom - row[0].bottom) > _LEAST_GAP * row[0].size:
            outermost += row
    return outermost
