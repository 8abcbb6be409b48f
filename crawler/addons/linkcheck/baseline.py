"""The errors of an earlier run, which no longer fail this one."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from crawler.core.errors import CrawlError

_ORIGIN = re.compile(r"https?://[^/]*")
_INDEX_FILE = re.compile(r"(?<![^/])index\.html?(?=$|[?#])")
_BETWEEN = re.compile(r"\s*")


class Baseline:
    """A link is known by its page and its target, wherever the site is served."""

    def __init__(self, links: Iterable[tuple[str, str]] = ()) -> None:
        self._keys = {_key(source, target) for source, target in links}

    def has(self, source: str, target: str) -> bool:
        return bool(self._keys) and _key(source, target) in self._keys


def read_baseline(path: Path) -> Baseline:
    """From the output of `--format json`, also once `jq` has indented it or made a list of it."""
    try:
        data = path.read_bytes()
        problems = list(_objects(data.decode(json.detect_encoding(data))))
    except OSError as error:
        raise CrawlError(f"cannot read the baseline {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise CrawlError(f"the baseline {path} is not the output of --format json: {error}") from None
    for number, problem in enumerate(problems, 1):
        if not (isinstance(problem, dict) and all(isinstance(problem.get(key), str) for key in ("source", "target"))):
            raise CrawlError(
                f"the baseline {path} is not the output of --format json: entry {number} has no source or no target"
            )
    # A link that was only doubtful, or not checked, has not been accepted as broken.
    accepted = (each for each in problems if each.get("severity") != "warning" or each.get("known"))
    return Baseline((problem["source"], problem["target"]) for problem in accepted)


def _objects(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _BETWEEN.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield from value if isinstance(value, list) else [value]


def _key(source: str, target: str) -> tuple[str, str]:
    origin = _ORIGIN.match(source)
    prefix = f"{origin[0]}/" if origin else "./"
    source, target = (_INDEX_FILE.sub("", unquote(name.removeprefix(prefix))) for name in (source, target))
    return source, target
