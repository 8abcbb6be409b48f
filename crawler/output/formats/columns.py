"""The type of a column: what the record declares, widened to hold every value that it is given."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import msgspec
from msgspec import inspect


@dataclass
class MapOf:
    """An object whose keys are data."""

    value: "Column"


# None is not known yet. A list holds the type of its items. "mixed" is text, with any other value as JSON.
Column: TypeAlias = "str | list[Column] | dict[str, Column] | MapOf | None"

_OF_VALUE = {str: "text", bool: "bool", int: "int", float: "float"}
_OF_TYPE = {inspect.StrType: "text", inspect.BoolType: "bool", inspect.IntType: "int", inspect.FloatType: "float"}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)")
_MOST_KEYS = 200


def declared_type(kind: inspect.Type) -> Column:
    match kind:
        case inspect.UnionType():
            return declared_type(kind.types[0])
        case inspect.ListType():
            return [declared_type(kind.item_type)]
        case inspect.DataclassType() | inspect.TypedDictType():
            return {field.name: declared_type(field.type) for field in kind.fields}
    return _OF_TYPE.get(type(kind))


def widened(column: Column, value: Any) -> Column:
    """It may change `column` itself."""
    if value is None or column == "mixed" or (own := _OF_VALUE.get(type(value))) == column == "text":
        return column
    if own is None:
        return _widened_structure(column, value)
    if own == "int" and not -(2**63) <= value < 2**63:
        return "mixed"
    if column in (None, own):
        return own
    if column == "time" and own == "text" and _TIME.fullmatch(value):
        return column
    return "float" if (column, own) in (("int", "float"), ("float", "int")) else "mixed"


def _widened_structure(column: Column, value: Any) -> Column:
    if isinstance(value, list | tuple) and isinstance(column := column or [None], list):
        if column[0] != "text" or set(map(type, value)) != {str}:
            for item in value:
                column[0] = widened(column[0], item)
        return column
    if isinstance(value, dict) and isinstance(column, MapOf):
        for item in value.values():
            column.value = widened(column.value, item)
        return column
    if isinstance(value, dict) and isinstance(column := column or {}, dict):
        for key, item in value.items():
            column[key] = widened(column.get(key), item)
        return column if len(column) <= _MOST_KEYS else "mixed"
    return "mixed"


def is_mixed(column: Column) -> bool:
    """Whether some of its values need `conformed`. Parquet has no type for an object without keys."""
    match column:
        case [inner] | MapOf(inner):
            return is_mixed(inner)
        case dict():
            return not column or any(map(is_mixed, column.values()))
    return column == "mixed"


def conformed(column: Column, value: Any) -> Any:
    match column:
        case _ if value is None:
            return None
        case [inner]:
            return [conformed(inner, item) for item in value]
        case MapOf(inner):
            return {key: conformed(inner, item) for key, item in value.items()}
        case dict() if column:
            return {key: conformed(column[key], item) for key, item in value.items()}
        case "mixed" | {} if not isinstance(value, str):
            return msgspec.json.encode(value).decode()
    return value
