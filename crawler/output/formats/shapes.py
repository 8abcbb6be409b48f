"""The type of a column: what the record declares, widened to hold every value that it is given."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import msgspec
from msgspec import inspect


@dataclass
class MapOf:
    """An object whose keys are data."""

    value: "Shape"


# None is not known yet. A list holds the shape of its items. "mixed" is text, with any other value as JSON.
Shape: TypeAlias = "str | list[Shape] | dict[str, Shape] | MapOf | None"

_OF_VALUE = {str: "text", bool: "bool", int: "int", float: "float"}
_OF_TYPE = {inspect.StrType: "text", inspect.BoolType: "bool", inspect.IntType: "int", inspect.FloatType: "float"}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)")
_MOST_KEYS = 200


def declared_shape(kind: inspect.Type) -> Shape:
    match kind:
        case inspect.UnionType():
            return declared_shape(kind.types[0])
        case inspect.ListType():
            return [declared_shape(kind.item_type)]
        case inspect.DataclassType() | inspect.TypedDictType():
            return {field.name: declared_shape(field.type) for field in kind.fields}
    return _OF_TYPE.get(type(kind))


def widened(shape: Shape, value: Any) -> Shape:
    """It may change `shape` itself."""
    if value is None or shape == "mixed" or (own := _OF_VALUE.get(type(value))) == shape == "text":
        return shape
    if own is None:
        return _widened_structure(shape, value)
    if own == "int" and not -(2**63) <= value < 2**63:
        return "mixed"
    if shape in (None, own):
        return own
    if shape == "time" and own == "text" and _TIME.fullmatch(value):
        return shape
    return "float" if (shape, own) in (("int", "float"), ("float", "int")) else "mixed"


def _widened_structure(shape: Shape, value: Any) -> Shape:
    if isinstance(value, list | tuple) and isinstance(shape := shape or [None], list):
        if shape[0] != "text" or set(map(type, value)) != {str}:
            for item in value:
                shape[0] = widened(shape[0], item)
        return shape
    if isinstance(value, dict) and isinstance(shape, MapOf):
        for item in value.values():
            shape.value = widened(shape.value, item)
        return shape
    if isinstance(value, dict) and isinstance(shape := shape or {}, dict):
        for key, item in value.items():
            shape[key] = widened(shape.get(key), item)
        return shape if len(shape) <= _MOST_KEYS else "mixed"
    return "mixed"


def is_mixed(shape: Shape) -> bool:
    """Whether some of its values need `conformed`. Parquet has no type for an object without keys."""
    match shape:
        case [inner] | MapOf(inner):
            return is_mixed(inner)
        case dict():
            return not shape or any(map(is_mixed, shape.values()))
    return shape == "mixed"


def conformed(shape: Shape, value: Any) -> Any:
    match shape:
        case _ if value is None:
            return None
        case [inner]:
            return [conformed(inner, item) for item in value]
        case MapOf(inner):
            return {key: conformed(inner, item) for key, item in value.items()}
        case dict() if shape:
            return {key: conformed(shape[key], item) for key, item in value.items()}
        case "mixed" | {} if not isinstance(value, str):
            return msgspec.json.encode(value).decode()
    return value
