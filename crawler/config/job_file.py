"""Reads the TOML file that `config` names."""

import re
import tomllib
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.config.arguments import ARGUMENTS
from crawler.config.dialect import Dialect, Style, current_dialect, speaking
from crawler.config.formats import format_named_by
from crawler.config.parsing import check_type, parse_argument, split_arguments, types_of
from crawler.config.seeds import read_text
from crawler.core.errors import CrawlError
from crawler.core.wording import suggestion

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

_KEYS = [*(name for name in ARGUMENTS if name != "config"), "output", "settings"]
_SEEDS = {"seed", "seeds_file"}
_OUTPUTS = {"articles", "index", "revisit_after", "mirror", "warc", "crawl_id", "FEEDS", "JOBDIR", "REDIS_URL"}
_PATH_SETTINGS = ("JOBDIR", "LOG_FILE", "STATS_FILE", "HTTPCACHE_DIR", "FILES_STORE", "IMAGES_STORE")
_BACKSLASHES = "put a text with backslashes in 'single quotes'"
_SYNTAX_HINTS = {"scape|hex": _BACKSLASHES, "Invalid value": "a text needs quotes"}  # By the words of tomllib's error.
_URI = re.compile(r"\w{2,}://|stdout:")
_FORMAT = re.compile(r"(.+):([\w-]+)")


class JobFile(NamedTuple):
    arguments: dict[str, Any]  # The spider's.
    settings: dict[str, Any]
    path: str = ""
    keys: Collection[str] = ()  # As the file spells them, with those of `[settings]`.

    def dialect(self) -> Dialect:
        """The present one, with the file's keys for all that the user has not given in another way."""
        return current_dialect().over_file(self.path, self.keys)

    def under(self, given: Mapping[str, Any], *, has_seeds: bool = False) -> dict[str, Any]:
        """The file's arguments, overridden by the given ones. Any seed that is given replaces all of the file's."""
        replaced = _SEEDS if has_seeds or _SEEDS & given.keys() else set()
        return {name: value for name, value in self.arguments.items() if name not in replaced} | dict(given)

    def apply_to(self, settings: "BaseSettings") -> None:
        """A setting from the command line stays as it is, even one such as `FEEDS` that Scrapy would merge."""
        from scrapy.settings import SETTINGS_PRIORITIES  # `crawler.api` imports this module before it needs Scrapy.

        given = {name for name in self.settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]}
        settings.setdict({name: value for name, value in self.settings.items() if name not in given}, "cmdline")

    def without_outputs(self, *kept: str) -> "JobFile":
        """For a command that only looks at the job's site, and must not replace what the crawl has written."""
        dropped = _OUTPUTS.difference(kept)
        arguments, settings = (
            {name: value for name, value in part.items() if name not in dropped}
            for part in (self.arguments, self.settings)
        )
        return self._replace(arguments=arguments, settings=settings)


def read_job_file(path: str | PathLike[str] | None) -> JobFile:
    """With no path it is empty. Raises CrawlError."""
    if path is None:
        return JobFile({}, {})
    file = parse_argument("config", path)
    text = read_text(str(file))
    try:
        if "\ufffd" in text:
            raise CrawlError("it is not in UTF-8: save it as UTF-8")
        with speaking(Dialect(Style.FILE)):
            return _job_of(tomllib.loads(text), file)
    except tomllib.TOMLDecodeError as error:
        hint = next((f"; {hint}" for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, str(error))), "")
        raise CrawlError(f"{file} is not TOML: {error}{hint}") from None
    except RecursionError:
        raise CrawlError(f"{file} is nested too deeply") from None
    except CrawlError as error:
        raise CrawlError(f"{file}: {error}") from None


def _job_of(table: dict[str, Any], file: Path) -> JobFile:
    folder = file.parent
    for name, value in table.items():
        if name not in _KEYS:
            hint = "a setting goes under [settings]" if name.isupper() else suggestion(name, _KEYS)
            raise CrawlError(f"unknown key {name!r}; {hint}")
        _check_text(name, value)
    settings, outputs = _settings(table.pop("settings", {}), folder), table.pop("output", [])
    keys = [*settings, *table]
    arguments, from_arguments = split_arguments({name: _argument(name, each, folder) for name, each in table.items()})
    if feeds := dict(_feed(each, folder) for each in (outputs if isinstance(outputs, list) else [outputs])):
        settings["FEEDS"] = feeds
    return JobFile(arguments, settings | from_arguments, str(file), keys)


def _check_text(name: str, value: object) -> None:
    r"""Between double quotes, the \b of a pattern and the \t of C:\temp are control characters."""
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and re.search(r"[\b\f]" if name in {"seed", "fields"} else r"[\b\t\n\f\r]", text):
            raise CrawlError(f"{name} holds a control character; {_BACKSLASHES}")


def _argument(name: str, value: object, folder: Path) -> object:
    """A path is relative to the file."""
    check_type(name, value)
    if PathLike in types_of(name) and not isinstance(value, dict):
        if not isinstance(value, str):
            raise CrawlError(f"{name} takes a path, in quotes")
        return value if value.lstrip().startswith("{") else _path(value, folder)
    return value


def _settings(table: object, folder: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise CrawlError("settings must be a table: [settings]")
    for name in table:
        if name in _KEYS:
            raise CrawlError(f"{name} is no setting: move it above [settings]")
    return table | {name: _path(table[name], folder) for name in _PATH_SETTINGS if isinstance(table.get(name), str)}


def _feed(output: object, folder: Path) -> tuple[str, dict[str, Any]]:
    """An entry of `FEEDS`, from what `-O` takes."""
    if not (isinstance(output, str) and output):
        raise CrawlError('output takes names of files, as in ["out.jsonl"]')
    named = _FORMAT.fullmatch(output)
    uri, feed_format = named.groups() if named else (output, format_named_by(output) or Path(output).suffix[1:])
    if not feed_format:
        raise CrawlError(f"output {output!r} has no format: end it in one, as in out.jsonl or out.txt:csv")
    return "stdout:" if uri == "-" else _path(uri, folder), {"format": feed_format, "mode": "overwrite"}


def _path(text: str, folder: Path) -> str:
    return text if text in {"", "-"} or _URI.match(text) else str(folder / Path(text).expanduser())
