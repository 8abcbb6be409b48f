"""Turn texts and class names into numbered words, all at once, with no Python object for a word."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Indices = NDArray[np.intp]

SLOT_BITS = 20
# A word starts where a character's kind exceeds the `_CASE` bits of the one before it: `mainNav` is two words.
_APART, _LOWER, _UPPER, _ALONE, _NEW_LINE = 0, 1, 2, 4, 8
_CASE = _LOWER | _UPPER
_CHARACTERS = 0x10000
_LAST_CASED = 0x530  # Latin, Greek and Cyrillic
# A word is known by its first letters, so most of its inflections are one word.
_STEM = 8
_PLACE_FACTORS = np.array([pow(0x9E3779B1, place + 1, 1 << 32) for place in range(_STEM)] + [0], np.uint32)
_MIXER = np.uint32(0x85EBCA6B)


def _character_tables() -> tuple[NDArray[np.uint8], Codes]:
    """Each character's kind, and the character that it counts as."""
    kinds, folded = np.full(_CHARACTERS, _LOWER, np.uint8), np.arange(_CHARACTERS, dtype=np.uint32)
    kinds[0x2000:0xA000] = kinds[0xFF00:] = _ALONE  # signs, Han and kana
    for code in range(_LAST_CASED):
        if (character := chr(code)).isupper():
            kinds[code], folded[code] = _UPPER, ord(character.lower()[0])
        elif not character.isalnum():
            kinds[code] = _ALONE if character in ":?!/@©|$£%»#" else _APART
    kinds[[ord(quote) for quote in "’“”„"]] = _APART
    kinds[ord("\n")] = _NEW_LINE
    folded[ord("0") : ord("9") + 1] = ord("0")
    return kinds, folded


_KINDS, _FOLDED = _character_tables()
_NAME_KINDS = np.where((_KINDS == _ALONE) | (ord("0") == _FOLDED), _APART, _KINDS)
_LETTERS, _NAME_LETTERS = _FOLDED * (_KINDS != _APART), _FOLDED * (_NAME_KINDS != _APART)


class Bags:
    """The words of one-line texts, as codes. Each text starts with the code of a line break, so none is empty."""

    def __init__(self, texts: Sequence[str], *, are_names: bool = False) -> None:
        # The first space gives the first line break a character before it. The last only ends the last word.
        characters = code_points("\n".join([" ", *texts, ""]))
        kinds = (_NAME_KINDS if are_names else _KINDS).take(characters, mode="clip")
        own = kinds[1:]
        edges = (own > (kinds[:-1] & _CASE)).nonzero()[0]
        starts = edges[:-1]
        place = np.arange(edges[-1])
        place -= starts.repeat(edges[1:] - starts)
        letters = (_NAME_LETTERS if are_names else _LETTERS).take(characters[1:-1], mode="clip")
        letters *= _PLACE_FACTORS.take(place, mode="clip")
        self.codes: Codes = np.add.reduceat(letters, starts, dtype=np.uint32)
        breaks = (own[edges] == _NEW_LINE).nonzero()[0]
        self.starts = breaks[:-1]
        self.sizes = breaks[1:] - self.starts


def code_points(text: str) -> Indices:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.intp)


def slots_of(codes: Codes) -> Indices:
    """Where each word's weight is in a table."""
    return (((codes ^ (codes >> 15)) * _MIXER) >> (32 - SLOT_BITS)).astype(np.intp)


def with_pairs(codes: Codes) -> Codes:
    """Adds a row of codes for each word paired with the next. Pairs with a line break mark first and last words."""
    rows = np.concatenate((codes, codes[1:], codes[:1])).reshape(2, -1)
    rows[1] += codes * _MIXER
    return rows
