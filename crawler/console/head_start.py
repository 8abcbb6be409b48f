"""Starts a command's first worker before the engine loads, which takes about as long. It imports little."""

import sys

from crawler.workers.process import start_ahead

_PARSING_COMMANDS = ("crawl", "get", "map", "extract", "linkcheck")
# Most pages need the model, and the one page of `get` would wait while numpy loads.
_MODEL = "crawler.extract.article.learned"


def start_worker_if_needed() -> None:
    """Scrapy has not parsed the command line yet, so this is a guess. A wrong one only costs time."""
    command, first_argument = [*sys.argv, "", ""][1:3]
    is_own_spider = command == "crawl" and first_argument.isidentifier() and first_argument != "site"
    if command in _PARSING_COMMANDS and not is_own_spider and {"-h", "--help"}.isdisjoint(sys.argv):
        start_ahead(also_loads=_MODEL if command == "get" else None)
