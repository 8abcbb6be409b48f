"""Headings, lists, code, tables and paragraphs, from the fonts and places of lines."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

from crawler.extract.html import Element, Text
from crawler.extract.pdf.lines import HYPHEN, Line, running_text
from crawler.extract.pdf.tables import table_at

# Word's bullets are in the private use area.
_MARKER = re.compile(r"[•◦▪▫■□●○‣⁃∙·*–\-➢➤►✓\ue000-\uf8ff]|(\d{1,3})[.)]")
_GLUED_BULLET = re.compile(r"[•◦▪●\ue000-\uf8ff](?=\w)")
_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)+\.? ")
_SENTENCE_END = tuple(".!?:。！？؟")
_LONGEST_HEADING, _WIDEST_GAP_IN_CODE = 200, 200  # In characters.
_LINES_IN_COLUMN, _LINES_IN_PAGE = 8, 100  # How far up and down to look for the right margin.
# The rest are in font sizes. A step is the distance from one line down to the next.
_LARGER, _SAME_SIZE, _INDENT = 1.15, 0.1, 0.7
_LEAST_STEP, _USUAL_STEP, _MOST_STEP, _STEP_PLAY = 0.9, 1.2, 2.4, 0.2
_MOST_STEP_IN_SENTENCE, _STEP_OVER_BLANK_LINE = 1.7, 1.9
_NARROWEST_COLUMN, _SAME_START, _SAME_END = 15, 3, 4


class _Item(NamedTuple):
    start: float
    items: Element  # The list that it is in.
    element: Element
    number: int | None


class Layout:
    def __init__(self, lines: list[Line]) -> None:
        """Learn from the whole document what its ordinary text looks like."""
        sizes: Counter[float] = Counter()
        # For each page, from its foot up: each line's height, start and end.
        self._places: defaultdict[int, list[tuple[float, float, float]]] = defaultdict(list)
        for line in sorted(lines, key=lambda line: line.bottom):
            sizes[line.size] += len(line.text) * (0 if line.is_fixed_pitch else 1)
            self._places[line.page].append((line.bottom, line.start, line.end))
        self.body_size = sizes.most_common(1)[0][0]
        # Slides change their size of text from page to page.
        self._body_sizes: dict[int, float] = {}
        for page, of_page in groupby(lines, lambda line: line.page):
            size, count = Counter(line.size for line in of_page).most_common(1)[0]
            self._body_sizes[page] = max(self.body_size, size if count > 3 else 0)
        steps = Counter(
            round((above.bottom - below.bottom) / below.size, 1)
            for above, below in pairwise(lines)
            if above.size == below.size == self.body_size
        )
        steps = Counter({step: count for step, count in steps.items() if _LEAST_STEP <= step <= _MOST_STEP})
        # In a short file, the commonest step may be the one between paragraphs.
        common = [step for step, count in steps.items() if 4 * count >= steps.most_common(1)[0][1]]
        self._leading = min(common, default=_USUAL_STEP)
        self._heading_sizes = sorted({round(line.size) for line in lines if self._is_large(line)}, reverse=True)

    def blocks(self, lines: list[Line]) -> list[Element]:
        blocks: list[Element] = []
        open_items: list[_Item] = []
        first = 0
        while first < len(lines):
            line = lines[first]
            if self._is_item(line):
                first = self._add_item(lines, first, open_items, blocks)
                continue
            while open_items and line.start < open_items[-1].start + line.size / 2:
                open_items.pop()
            block, first = self._block_at(lines, first)
            if block.tag not in ("p", "pre"):
                open_items.clear()
            (open_items[-1].element if open_items else blocks).append(block)
        return blocks

    def _block_at(self, lines: list[Line], first: int) -> tuple[Element, int]:
        line = lines[first]
        if line.is_fixed_pitch and (len(line.words) > 3 or not self._is_large(line)):
            return _code_at(lines, first)
        # Numbered headings that follow each other look like two columns.
        if not line.has_leader and (table := table_at(lines, first, 3 if self._is_large(line) else 2)):
            return table
        end = self._paragraph_end(lines, first)
        if level := self._heading_level(lines[first:end]):
            return Element(f"h{level}", children=running_text(lines[first:end])), end
        return self._paragraph(lines[first:end]), end

    def _is_large(self, line: Line) -> bool:
        is_larger = line.size >= _LARGER * self._body_sizes[line.page]
        return is_larger and any(map(str.isalpha, line.text)) and not line.has_leader

    def _heading_level(self, lines: list[Line]) -> int | None:
        line, text = lines[0], " ".join([line.text for line in lines])
        if len(text) > _LONGEST_HEADING or lines[-1].has_leader:
            return None
        if self._is_large(line) and round(line.size) in self._heading_sizes:
            return min(self._heading_sizes.index(round(line.size)) + 1, 6)
        is_title = text[0].isalnum() and not text[0].islower() and not text.endswith((*_SENTENCE_END, ",", ";"))
        if (
            len(lines) == 1
            and line.is_bold
            and line.size >= self.body_size
            and is_title
            and any(map(str.isalpha, text))
        ):
            return min(len(self._heading_sizes) + 1, 6)
        return None

    def _is_item(self, line: Line) -> bool:
        first = line.words[0].text
        marker = _GLUED_BULLET.match(first) or (len(line.words) > 1 and _MARKER.fullmatch(first))
        if not marker or line.is_fixed_pitch or line.has_leader:
            return False
        return not (first[0].isdecimal() and (line.is_bold or self._is_large(line)))  # A numbered heading.

    def _add_item(self, lines: list[Line], first: int, open_items: list[_Item], blocks: list[Element]) -> int:
        line, end = lines[first], self._paragraph_end(lines, first)
        marker, *words = line.words
        number = int(marker.text[:-1]) if marker.text[0].isdecimal() else None
        text = self._paragraph([line.only(words) if words else line, *lines[first + 1 : end]])
        if words and _GLUED_BULLET.match(marker.text):
            text.insert(0, Text(f"{marker.text[1:]} "))
        sibling = None
        while open_items and open_items[-1].start > line.start - line.size * _INDENT:
            sibling = open_items.pop()
        if sibling and number == (None if sibling.number is None else sibling.number + 1):
            items = sibling.items
        else:
            items = Element("ul") if number is None else Element("ol", {"start": str(number)})
            (open_items[-1].element if open_items else blocks).append(items)
        text.tag = "li"
        items.append(text)
        open_items.append(_Item(line.start, items, text, number))
        return end

    def _paragraph_end(self, lines: list[Line], first: int) -> int:
        for number in range(first + 1, len(lines)):
            if not self._goes_on(lines[first], lines[number - 1], lines[number]) or table_at(lines, number):
                return number
        return len(lines)

    def _goes_on(self, first: Line, above: Line, line: Line) -> bool:
        if above.words[-1].text.endswith(HYPHEN):
            return True
        if abs(line.size - above.size) > _SAME_SIZE * line.size or above.has_leader:
            return False
        is_short, ends_sentence = self._is_short(above, line), above.text.endswith(_SENTENCE_END)
        if line.page != above.page or line.bottom > above.top:  # The next column or page.
            return not (is_short or ends_sentence or self._is_item(line) or line.is_fixed_pitch or line.is_bold)
        is_mid_sentence = not (is_short or ends_sentence) and line.words[0].text[0].islower()
        most_step = max(self._leading + _STEP_PLAY, _MOST_STEP_IN_SENTENCE * is_mid_sentence)
        if above.bottom - line.bottom > most_step * line.size:
            return False
        if self._is_item(line):  # Or a dash or a number that happens to begin a line.
            return not (is_short or ends_sentence or self._is_item(first) or _GLUED_BULLET.match(line.text[0] + "x"))
        if self._is_large(line):
            return not _SECTION_NUMBER.match(line.text)
        is_indented = line.start > above.start + _INDENT * line.size and not (above is first and self._is_item(first))
        changes_font = line.is_bold != above.is_bold or line.is_fixed_pitch
        return not ((is_short and (ends_sentence or changes_font)) or (is_indented and ends_sentence))

    def _is_short(self, above: Line, line: Line) -> bool:
        """Whether the next word would have fitted, so that the break was the author's."""
        start, word, margin = above.start, line.words[0], self._margin(above)
        width = word.right - word.left if word.text[0] < "\u0e00" else above.size  # Unspaced text breaks anywhere.
        return margin - above.end > max(width + 2 * above.size, 0.15 * (margin - start))

    def _margin(self, line: Line) -> float:
        """The right margin at this line. In a column, it is where the nearby lines end."""
        places, start = self._places[line.page], line.start
        here = bisect_left(places, (line.bottom,))

        def ends(reach: int) -> list[float]:
            nearby = places[max(here - reach, 0) : here + reach]
            return [end for _, other, end in nearby if abs(other - start) < _SAME_START * line.size]

        end = line.end
        aligned = sum(abs(other - end) < _SAME_END * line.size for other in ends(_LINES_IN_COLUMN))
        is_in_column = end - start > _NARROWEST_COLUMN * line.size and aligned > 2
        return end if is_in_column else max(ends(_LINES_IN_PAGE), default=end)

    def _paragraph(self, lines: list[Line]) -> Element:
        paragraph, run = Element("p"), lines[:1]
        for above, line in pairwise(lines):
            if self._is_short(above, line) and not above.words[-1].text.endswith(HYPHEN):
                paragraph.extend([*running_text(run), Element("br")])
                run = []
            run.append(line)
        paragraph.extend(running_text(run))
        return paragraph


def _code_at(lines: list[Line], first: int) -> tuple[Element, int]:
    end = first + 1
    while end < len(lines) and lines[end].is_fixed_pitch and abs(lines[end].size - lines[first].size) < 1:
        end += 1
    code = lines[first:end]
    margin = min(line.left for line in code)
    longest = max((word for line in code for word in line.words), key=lambda word: len(word.text))
    pitch = max((longest.right - longest.left) / len(longest.text), 1)
    rows = []
    for above, line in zip([code[0], *code], code, strict=False):
        row, edge = "\n" if above.bottom - line.bottom > _STEP_OVER_BLANK_LINE * line.size else "", margin
        for place, word in enumerate(line.words):
            row += " " * min(max(round((word.left - edge) / pitch), bool(place)), _WIDEST_GAP_IN_CODE) + word.text
            edge = word.right
        rows.append(row.replace(HYPHEN, "-"))
    return Element("pre", children=[Text("\n".join(rows))]), end
