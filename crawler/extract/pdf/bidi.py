"""Put a line with Hebrew or Arabic in reading order.

A PDF draws glyphs from left to right, and PDFium's own attempt to undo that misplaces words, brackets and ligatures.
So this goes by the glyphs' places, and undoes Unicode's bidirectional algorithm.
"""

import re
import unicodedata
from itertools import groupby, pairwise
from typing import NamedTuple

from crawler.extract.pdf.lines import Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PRESENTATION_FORMS = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
# Letters of each direction, numbers, their separators and their signs. Any other class is neutral.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "ES": "S", "CS": "S", "ET": "T"}
_LEFT_TO_RIGHT_RUN = re.compile("N*+L(?:[^R]*[LN])?|T?N(?:S?N)*T?")
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[^L]*R)?")
_TOUCHING, _NARROWEST_MARK = 0.002, 0.1  # In points.
# The least gap that is a space, in font sizes: where PDFium sees a space, beside punctuation, and between letters.
_GAP_AT_SPACE, _GAP_AT_SIGN, _GAP_IN_WORD = 0.1, 0.22, 0.6
_LAM = "\u0644"
_CLOSING_AT_START = re.compile(r"^[)\]}](?=\W*\w)")
_OPENING_AT_END = re.compile(r"(?<=[^(\[{])[(\[{](?=\W*$)")
_MIRRORED = str.maketrans("()[]{}", ")(][}{")


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    word: int  # As PDFium divides the line.
    content_id: int


_SPACE = Glyph(" ", 0, 0, -1, -1)


def is_mostly_right_to_left(text: str) -> bool:
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def read(glyphs: list[Glyph], size: float, *, page_is_rtl: bool) -> tuple[list[Word], bool]:
    """The words, and whether the line as a whole is read from the right."""
    drawn = _with_spaces(_clusters(glyphs), size)
    classes = "".join([_CLASSES.get(unicodedata.bidirectional(glyph.text[0]), " ") for glyph in drawn])
    letters = re.sub("[^LR]", "", classes)
    is_rtl = page_is_rtl or letters[:1] == letters[-1:] == "R" or 2 * letters.count("R") > len(letters)
    runs = [(0, len(drawn))] if is_rtl else [run.span() for run in _RIGHT_TO_LEFT_RUN.finditer(classes)]
    for start, end in runs:
        for run in _LEFT_TO_RIGHT_RUN.finditer(classes, start, end):
            drawn[run.start() : run.end()] = drawn[run.start() : run.end()][::-1]
        drawn[start:end] = drawn[start:end][::-1]
    return [_word(list(run)) for is_space, run in groupby(drawn, lambda glyph: glyph is _SPACE) if not is_space], is_rtl


def _clusters(glyphs: list[Glyph]) -> list[Glyph]:
    """From left to right. The letters of a ligature are one glyph, and so is a letter with its vowel marks."""
    marks = [glyph for glyph in glyphs if unicodedata.combining(glyph.text)]
    letters = [glyph for glyph in glyphs if not unicodedata.combining(glyph.text)]
    clusters = []
    for _, same_place in groupby(letters, lambda glyph: (glyph.left, glyph.right)):
        first, *others = same_place
        text = first.text + "".join([glyph.text for glyph in others])
        # PDFium reverses a ligature's letters, unless the font names it by one presentation form, as it does lam-alef.
        is_reversed = RIGHT_TO_LEFT.match(text) and not (len(text) == 2 and text[0] == _LAM and text[1] in "اأإآ")
        clusters.append(first._replace(text=text[::-1] if is_reversed else text))
    if not clusters:
        return marks
    clusters.sort(key=lambda glyph: glyph.left + glyph.right)
    for _ in range(2):  # A second mark touches the first.
        marks = [mark for mark in marks if not _join_touching(mark, clusters)]
    for mark in marks:
        distances = [abs(letter.left + letter.right - mark.left - mark.right) for letter in clusters]
        at = distances.index(min(distances))
        clusters[at] = clusters[at]._replace(text=clusters[at].text + mark.text)
    return clusters


def _join_touching(mark: Glyph, letters: list[Glyph]) -> bool:
    """A browser shares a letter's width out between it and its marks, so that they touch exactly."""
    for at, letter in enumerate(letters if mark.right - mark.left > _NARROWEST_MARK else ()):
        if abs(mark.right - letter.left) < _TOUCHING or abs(mark.left - letter.right) < _TOUCHING:
            left, right = min(letter.left, mark.left), max(letter.right, mark.right)
            letters[at] = letter._replace(text=letter.text + mark.text, left=left, right=right)
            return True
    return False


def _with_spaces(clusters: list[Glyph], size: float) -> list[Glyph]:
    """PDFium's spaces are right between letters, but may be on the wrong side of punctuation."""
    spaced = clusters[:1]
    for before, glyph in pairwise(clusters):
        gap = (glyph.left - before.right) / size
        if before.word != glyph.word:
            is_apart = gap > _GAP_AT_SPACE
        else:
            is_apart = gap > (_GAP_IN_WORD if before.text[0].isalpha() and glyph.text[0].isalpha() else _GAP_AT_SIGN)
        spaced += [_SPACE, glyph] if is_apart else [glyph]
    return spaced


def _word(glyphs: list[Glyph]) -> Word:
    text = "".join([glyph.text for glyph in glyphs])
    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    # Some programs name a bracket by its shape and others by its meaning, so only its place in the word tells.
    for misplaced in (_CLOSING_AT_START, _OPENING_AT_END):
        text = misplaced.sub(lambda bracket: bracket[0].translate(_MIRRORED), text)
    return Word(text, min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs), glyphs[0].content_id)
