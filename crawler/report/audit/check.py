"""What a check is, and what it answers."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, get_args

from crawler.config.dialect import option
from crawler.report.graph import Graph

Severity = Literal["error", "warning", "notice"]
SEVERITIES = get_args(Severity)
# A `chain` is a list of URLs whose order matters; a `tag` is a word that has a colour.
Kind = Literal["url", "urls", "chain", "text", "error", "tag", "status", "number", "ms", "bytes", "diff"]

NEEDS_RECRAWL = "the records lack it: crawl again with this release"
_NAMED = 3


class Result(NamedTuple):
    rows: Sequence[Sequence[Any]] = ()
    gap: str | None = None  # What the check could not look at, or why it could look at nothing.
    # `blind`: the source lacks what it needs. `idle`: the site has nothing of the kind.
    state: Literal["ran", "blind", "idle"] = "ran"


def _first_two_cells(url: str, detail: str, *_: object) -> Iterable[tuple[str, str]]:
    return [(url, detail)]


class Check(NamedTuple):
    name: str
    title: str
    severity: Severity
    why: str
    remedy: str  # What to do, for a site's owner.
    columns: dict[str, Kind]
    run: Callable[[Graph], Result]
    describe: Callable[..., Iterable[tuple[str, str]]] = _first_two_cells  # Turns a row into (URL, detail) pairs.

    @property
    def subjects(self) -> list[int]:
        """The columns that name the pages which a row is about: its own, and those that hold it or share it."""
        return [at for at, kind in enumerate(self.columns.values()) if kind == "urls" or (kind == "url" and not at)]


def why_data_lacks(graph: Graph) -> str:
    if graph.survey.is_index:
        return NEEDS_RECRAWL
    return f"it needs a crawl with `{option('index', 'site.db')}`"


def some(urls: Sequence[str]) -> str:
    more = len(urls) - _NAMED
    return ", ".join(urls[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")
