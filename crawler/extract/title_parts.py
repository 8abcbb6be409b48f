"""Titles in a form in which they can be compared."""

import re
from collections.abc import Iterable

_TITLE_SEPARATOR = re.compile(r" [-–—·•»/~]+ |\s?(?:[|｜]|::)\s?")
SIGNS_AT_THE_ENDS = re.compile(r"^\W+|\W+$")
_LONGEST_TITLE = 200


def simplified(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def title_parts(titles: Iterable[str | None]) -> list[str]:
    """Each title, whole and in the parts that set it off from the site's name."""
    wholes = [simplified(title) for title in titles if title and len(title) <= _LONGEST_TITLE]
    parts = (part for whole in wholes for part in dict.fromkeys([whole, *_TITLE_SEPARATOR.split(whole)]))
    return [SIGNS_AT_THE_ENDS.sub("", part) for part in parts]
