"""A page's lines and links, from PDFium."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from pypdfium2 import PdfDocument, PdfPage, PdfTextPage, raw

from crawler.extract.pdf import bidi
from crawler.extract.pdf.lines import HYPHEN, Line, Word

_WORD = re.compile(rf"[^\s\0-\x1f]+{HYPHEN}?")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?!um)|bx(?:ti|sl)?\d|cmb\d", re.IGNORECASE)
_FIXED_PITCH = re.compile(
    rb"mono(?!type)|monl|courier|consol|menlo|typewriter|(?:cm|sf|ec|tx|t1x)(?:sl|i)?tt", re.IGNORECASE
)
_LAST_NUMBER = re.compile(r"[-−]?[0-9]+$")
_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_MOST_RULES = 2000
_WIDEST_RULE, _SHORTEST_RULE = 3, 9  # In points.
# In line heights.
_TALLER, _SMALLER, _LEAST_RISE = 1.2, 0.85, 0.25
_LEAST_SPACE, _WIDEST_SPACE, _LEAST_OVERLAP = 0.1, 0.7, 0.4
_BASELINE_PLAY = 2.5  # Points. A letter that carries a vowel mark may stand a little off its line.

Box = tuple[float, float, float, float]  # Left, bottom, right, top.


class Link(NamedTuple):
    url: str
    box: Box


def read_links(document: PdfDocument, page: PdfPage) -> Iterator[Link]:
    position, link, area = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            address = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, address, size)
            raw.FPDFLink_GetAnnotRect(link, area)
            bottom, top = sorted((area.bottom, area.top))
            yield Link(address.value.decode(errors="replace"), (area.left, bottom, area.right, top))


def read_lines(page: PdfPage, number: int, links: list[Link], *, is_tagged: bool) -> list[Line]:
    """In the order in which they are drawn, which follows columns and cells."""
    with closing(page.get_textpage()) as text_page:
        characters = _Characters(text_page, is_tagged=is_tagged)
        lines = list(characters.lines(number))
    for x, bottom, top in () if is_tagged or characters.turn else islice(_upright_rules(page), _MOST_RULES):
        for line in lines:
            if bottom <= (line.bottom + line.top) / 2 <= top:
                after = [word for word in line.words if word.right > x]
                if after and (first := min(after, key=lambda word: word.left)).left > x - 1:
                    first.follows_rule = True
    for url, (left, bottom, right, top) in links:
        for line in lines:
            for word in line.words if bottom <= (line.bottom + line.top) / 2 <= top else ():
                if left <= (word.left + word.right) / 2 <= right:
                    word.url = url
    return lines


def _upright_rules(page: PdfPage) -> Iterator[tuple[float, float, float]]:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for number in range(raw.FPDFPage_CountObjects(page.raw)):
        drawn = raw.FPDFPage_GetObject(page.raw, number)
        if raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
            if right.value - left.value < _WIDEST_RULE and top.value - bottom.value > _SHORTEST_RULE:
                yield (left.value + right.value) / 2, bottom.value, top.value


class _Characters:
    """A page's characters. Each call to PDFium costs a microsecond or two, so most are made only for a word's ends."""

    def __init__(self, page: PdfTextPage, *, is_tagged: bool) -> None:
        self._page = page.raw
        self._is_tagged = is_tagged
        self._area, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._font_name = ctypes.create_string_buffer(256)
        text, count = page.get_text_range(), page.count_chars()
        if len(text) != count:  # PDFium has left some out, so a place in the text is not a character's number.
            text = "".join([chr(min(raw.FPDFText_GetUnicode(self._page, index), 0x10FFFF)) for index in range(count)])
        self._text: str = text.replace("\ufffe", HYPHEN)
        self.turn = self._quarter_turn()
        self._is_right_to_left = bidi.is_mostly_right_to_left(self._text)

    def lines(self, page_number: int) -> Iterator[Line]:
        line = None
        spans: list[tuple[int, int]] = []
        for found in _WORD.finditer(self._text):
            start, end = found.span()
            left, bottom, right, top = last = self._box(start)
            if end - start > 1:
                last = self._box(end - 1)
                left, right = min(left, last[0]), max(right, last[2])
            if line is None or self._begins_line(start, (left, bottom, right, top), line, spans[-1][0]):
                if line:
                    yield self._finished(line, spans)
                line, spans = Line([], page_number, bottom, top), []
            if top - bottom > _TALLER * (line.top - line.bottom) and len(spans) == 1:
                line.bottom, line.top = bottom, top  # The line began with a note's small number.
            text = self._with_exponent(found, line) if _is_raised(last, line) else found[0]
            before = line.words[-1] if spans and self._text[start - 1] == "\n" else None
            if before and abs(left - before.right) < _LEAST_SPACE * (line.top - line.bottom):
                before.text, before.right = before.text + _with_pairs_joined(text), right
            else:
                line.words.append(Word(_with_pairs_joined(text), left, right, self._content_id(start)))
            spans.append((start, end))
        if line:
            yield self._finished(line, spans)

    def _begins_line(self, index: int, box: Box, line: Line, previous: int) -> bool:
        """PDFium's own breaks don't tell: it makes one at raised text, and may make none between two cells."""
        left, bottom, right, top = box
        if abs(bottom - line.bottom) < 0.5 or abs(self._baseline(index) - self._baseline(previous)) < _BASELINE_PLAY:
            return False
        height, before = line.top - line.bottom, line.words[-1]
        overlaps = min(top, line.top) - max(bottom, line.bottom) > _LEAST_OVERLAP * min(top - bottom, height)
        return not (overlaps and max(left - before.right, before.left - right) < _WIDEST_SPACE * height)

    def _with_exponent(self, word: re.Match[str], line: Line) -> str:
        """So that 10³ does not become 103."""
        number = _LAST_NUMBER.search(word[0][-8:])
        places = range(word.end() - len(number[0]), word.end()) if number else ()
        first = next((index for index in places if _is_raised(self._box(index), line)), word.end())
        return self._text[word.start() : first] + self._text[first : word.end()].translate(_RAISED)

    def _finished(self, line: Line, spans: list[tuple[int, int]]) -> Line:
        samples = [spans[0][0], spans[len(spans) // 2][0], spans[-1][1] - 1]
        fonts = [self._font(index) for index in samples]
        line.size = round(sorted(map(self._size, samples))[1], 1) or 1
        baseline = sorted(map(self._baseline, samples))[1]
        line.bottom, line.top = baseline - 0.2 * line.size, baseline + 0.8 * line.size  # Boxes vary with the font.
        line.is_bold = all(map(_BOLD.search, fonts))
        line.is_fixed_pitch = all(map(_FIXED_PITCH.search, fonts))
        if bidi.RIGHT_TO_LEFT.search(self._text, spans[0][0], spans[-1][1]):
            glyphs = [
                bidi.Glyph(self._text[index], *self._box(index)[::2], number, self._content_id(index))
                for number, span in enumerate(spans)
                for index in range(*span)
            ]
            line.words, line.is_right_to_left = bidi.read(glyphs, line.size, page_is_rtl=self._is_right_to_left)
            for word in line.words:
                word.text = _with_pairs_joined(word.text)
        else:  # A letter from another font may be drawn after the rest.
            line.words.sort(key=lambda word: word.left)
        return line

    def _box(self, index: int) -> Box:
        area = self._area
        raw.FPDFText_GetLooseCharBox(self._page, index, area)
        match self.turn:
            case 0:
                return area.left, area.bottom, area.right, area.top
            case 1:
                return area.bottom, -area.right, area.top, -area.left
            case 2:
                return -area.right, -area.top, -area.left, -area.bottom
        return -area.top, area.left, -area.bottom, area.right

    def _baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._page, index, x, y)
        return (y.value, -x.value, -y.value, x.value)[self.turn]

    def _quarter_turn(self) -> int:
        """How most of the page's text is turned, anticlockwise. A landscape page is often drawn sideways."""
        turns = [
            round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4
            for index in range(0, len(self._text), len(self._text) // 9 + 1)
            if not self._text[index].isspace() and raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        ]
        return max(turns, key=turns.count, default=0)

    def _size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        return abs(float(raw.FPDFText_GetFontSize(self._page, index))) * math.hypot(self._matrix.c, self._matrix.d)

    def _font(self, index: int) -> bytes:
        length = raw.FPDFText_GetFontInfo(self._page, index, self._font_name, len(self._font_name), None)
        return self._font_name.value if 0 < length <= len(self._font_name) else b""

    def _content_id(self, index: int) -> int:
        drawn = self._is_tagged and raw.FPDFText_GetTextObject(self._page, index)
        return int(raw.FPDFPageObj_GetMarkedContentID(drawn)) if drawn else -1


def _is_raised(box: Box, line: Line) -> bool:
    height = line.top - line.bottom
    is_smaller = box[3] - box[1] < _SMALLER * height
    return is_smaller and box[1] > line.bottom + _LEAST_RISE * height and box[3] > line.top - 0.15 * height


def _with_pairs_joined(text: str) -> str:
    """PDFium counts each half of a surrogate pair as a character."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
