"""From what the user gave for an argument to its value, or to an error that names it as they did."""

import json
import re
from collections.abc import Mapping
from typing import Any

from crawler.config.arguments import ARGUMENTS
from crawler.config.dialect import named
from crawler.config.seeds import escape_spaces
from crawler.core.errors import CrawlError


def parse_argument(name: str, value: object) -> Any:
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
