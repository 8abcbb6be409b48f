"""Reads the `fields` argument. Each function raises ValueError, with the cause."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from cssselect import SelectorError
from parsel import css2xpath

from crawler.config.seeds import read_text
from crawler.extract.parsed import Field

_EXAMPLE = '{"price": ".price::text"}'
_SHAPES = 'a selector, a list of one selector, or {"each": SELECTOR, "fields": {...}}'
_NAMES_NO_ELEMENT = re.compile(r"(?:text\(\)|/@[^\s/\]]+)(?:$| \| )")
_DEEPEST = 10


class Fields(NamedTuple):
    definition: str  # As JSON, the same however it was laid out.
    rules: tuple[Field, ...]

    @property
    def names(self) -> list[str]:
        return [rule.name for rule in self.rules]


def parse_fields(text: str) -> Fields | None:
    """`text` is a JSON object, or the path of a file that holds one."""
    if not text.strip():
        return None
    place = ""
    if not text.lstrip().startswith(("{", "[")):
        if ":" in text and not Path(text).expanduser().exists():
            raise ValueError(f"{text!r} is neither a file nor a JSON object, such as {_EXAMPLE}")
        place, text = f"{text} is ", read_text(text)
        if "\ufffd" in text:
            raise ValueError(f"{place}not in UTF-8: save it as UTF-8")
    try:
        definition = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"{place}not JSON: {error}. It should look like {_EXAMPLE}") from None
    except RecursionError:
        raise ValueError(f"more than {_DEEPEST} levels of each") from None
    return Fields(json.dumps(definition), _rules(definition, ()))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name!r} is given twice")
    return dict(pairs)


def _rules(definition: object, path: tuple[str, ...]) -> tuple[Field, ...]:
    if not (isinstance(definition, dict) and definition):
        owner = f"the fields of {'.'.join(path)} must be" if path else "it must be"
        raise ValueError(f"{owner} an object from names to selectors, such as {_EXAMPLE}")
    if len(path) > _DEEPEST:
        raise ValueError(f"more than {_DEEPEST} levels of each")
    return tuple(_rule(value, (*path, name)) for name, value in definition.items())


def _rule(value: object, path: tuple[str, ...]) -> Field:
    name, label = path[-1], ".".join(path)
    if not (name.strip() and name.isprintable()):
        raise ValueError(f"{name!r} is no name for a field")
    match value:
        case str():
            return Field(name, _xpath(value, label))
        case [str(selector)]:
            return Field(name, _xpath(selector, label), is_list=True)
        case {"each": str(selector), "fields": fields, **others} if not others:
            if _NAMES_NO_ELEMENT.search(xpath := _xpath(selector, label)):
                raise ValueError(f"{label}: each must name elements: leave out ::text and ::attr()")
            return Field(name, xpath, is_list=True, fields=_rules(fields, path))
    raise ValueError(f"{label} must be {_SHAPES}")


def _xpath(selector: str, label: str) -> str:
    """Scrapy's own translation, so that a selector means here what it means in `response.css`."""
    from crawler.extract.html import parse  # The engine needs no parser otherwise.

    try:
        xpath = css2xpath(selector)
        parse("<p>").xpath(xpath)
    except (SelectorError, ValueError, RecursionError) as error:
        hint = "; XPath is not read" if selector.lstrip().startswith(("/", "./")) else ""
        raise ValueError(f"{label}: {selector!r} is not a CSS selector ({error}){hint}") from None
    return xpath
