"""The user's own choice of content: `select` and `drop`."""

from typing import NamedTuple

from crawler.extract.html import parse


class Selection(NamedTuple):
    select: str | None = None
    drop: str | None = None


def check_selector(selector: str) -> str:
    """Raises ValueError unless it is a CSS selector."""
    parse("").select(selector)
    return selector
