"""The values that the `fields` argument asks of a page."""

from collections.abc import Sequence
from typing import Any

from crawler.extract.converted import UnreadableError
from crawler.extract.html import Document, Element, Text
from crawler.extract.parsed import Field
from crawler.extract.tree import PLAIN_TEXT

MAX_CHARACTERS = 5_000_000
_COST_OF_A_VALUE = 10


def read_fields(document: Document, fields: Sequence[Field]) -> dict[str, Any]:
    assert document.root is not None
    return _Reader().values(document.root, fields)


def text_of(element: Element) -> str:
    """On one line, with a space where blocks meet. A script's or a style's text counts only where it is asked for."""
    has_markup = element.select_one("*") is not None
    return " ".join((element.to_text(PLAIN_TEXT) if has_markup else element.text).split())


class _Reader:
    """Counts what it returns: matches may nest, so a small page can give a huge result."""

    def __init__(self) -> None:
        self._size = 0

    def values(self, scope: Element, fields: Sequence[Field]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for field in fields:
            matches = scope.xpath_iter(field.xpath)
            found = (self._value(match, field) for match in matches)
            values[field.name] = list(found) if field.is_list else next(found, None)
        return values

    def _value(self, match: object, field: Field) -> Any:
        self._spend(_COST_OF_A_VALUE)
        if isinstance(match, Element) and field.fields:
            return self.values(match, field.fields)
        text = text_of(match) if isinstance(match, Element) else match.data if isinstance(match, Text) else str(match)
        self._spend(len(text))
        return text

    def _spend(self, characters: int) -> None:
        self._size += characters
        if self._size > MAX_CHARACTERS:
            raise UnreadableError(f"fields of more than {MAX_CHARACTERS:,} characters")
