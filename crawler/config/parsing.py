"""From what the user gave for an argument to its value, or to an error that names it as they did."""

import json
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, get_args, get_origin

from crawler.config.arguments import ARGUMENTS, HINTS
from crawler.config.dialect import named
from crawler.config.seeds import escape_spaces
from crawler.core.errors import CrawlError


def parse_argument(name: str, value: object) -> Any:
    check_type(name, value)
    try:
        return ARGUMENTS[name].parse(_as_text(value))
    except (ValueError, CrawlError) as error:
        # A seed is mostly given without a name, and its error quotes it.
        raise CrawlError(str(error) if name == "seed" else f"bad {named(name)}: {error}") from None


def split_arguments(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Flags or keywords as spider arguments and settings. None stands for one that was not given."""
    given = {name: value for name, value in arguments.items() if value is not None}
    settings = {
        argument.setting: parse_argument(name, given.pop(name))
        for name, argument in ARGUMENTS.items()
        if argument.setting and name in given
    }
    return given, settings


def types_of(name: str) -> set[Any]:
    """The generic types that its Python keyword may have, such as `Sequence`."""
    return {get_origin(each) for each in get_args(get_args(HINTS[name])[0])}


def check_type(name: str, value: object) -> None:
    """As text, such a value would pass for something else: two patterns for one, or True for a file called yes."""
    types = types_of(name)
    wanted = f"{named(name)} takes {'a path' if PathLike in types else 'one value'}"
    if isinstance(value, list | tuple | set) and len(value) > 1 and Sequence not in types:
        raise CrawlError(f"{wanted}, and no list" + ": join the patterns with |" * (re.Pattern in types))
    if isinstance(value, Mapping) and Mapping not in types:
        raise CrawlError(f"{wanted}, and no table")
    if isinstance(value, bool) and name != "sitemaps":
        raise CrawlError(f"{wanted}, not true or false: {ARGUMENTS[name].help}")


def _as_text(value: object) -> str:
    """A script may pass the value itself where the command line passes text."""
    match value:
        case bool():
            return "yes" if value else "no"
        case list() | tuple() | set():
            return " ".join(escape_spaces(str(each)) for each in value)
        case Mapping():
            return json.dumps(dict(value))
        case re.Pattern():
            flags = "".join(letter for letter in "aimsx" if value.flags & re.RegexFlag[letter.upper()])
            return f"(?{flags}){value.pattern}" if flags else str(value.pattern)
    return str(value)
