"""The crawl's arguments as flags."""

import argparse
from abc import ABC
from collections.abc import Collection, Iterable
from pathlib import PurePath
from typing import Any

from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.config.arguments import ARGUMENTS, GROUPS
from crawler.config.dialect import Style, current_dialect, flag_of, named, option, speak
from crawler.config.formats import OWN_FORMATS, format_named_by
from crawler.config.job_file import JobFile, read_job_file
from crawler.config.parsing import split_arguments
from crawler.config.seeds import escape_spaces
from crawler.console.command import BaseCommand, Row
from crawler.console.exits import exit_with
from crawler.console.log import prepare_log
from crawler.console.strays import why_no_url
from crawler.core.collector import collect_seldom
from crawler.core.errors import CrawlError
from crawler.core.urls import without_passwords

_FEEDS: Row = "-O FILE, -o FILE", "write records to FILE, or add to it; its name gives the format"
REQUEST_ARGUMENTS = ("headers", "cookies", "login", "config", "delay", "user_agent")  # For any command that fetches.
_JOINED_WITH = {"seed": " ", "force": "|"}  # A summary may advise several of `force`.
# As with `-s`, so that the higher limit that a hint names can be added to the same command.
_LAST_WINS = {"limit", "depth", "scope"}


class CrawlingCommand(BaseCommand, BaseRunSpiderCommand, ABC):
    """A command that runs a crawl. It gathers the spider's arguments from flags, `-a` and `config` in `opts.spargs`."""

    scrapys_flags: Collection[str] = ("-s", "-a", "-L", "--logfile")
    writes_feeds = True
    # `--help` opens with the common arguments, and then groups the explained ones. Any other works as well.
    common: Collection[str] = ("limit", "depth", "scope", "articles", "index", "job", "delay")
    explained: Collection[str] = ARGUMENTS
    default_feed: str | None = None  # The format for standard output, when no other feed is named.

    def names_seeds(self, args: list[str]) -> bool:
        return bool(args)

    def runs_own_spider(self, args: list[str]) -> bool:
        """Whether the spider is the user's, which may have an argument of its own called `config`."""
        return False

    def part_of_job(self, job: JobFile) -> JobFile:
        """What this command uses of a `config` file."""
        return job

    def output_advice(self, uri: str) -> str:
        """For an output whose name gives no format."""
        if PurePath(uri).suffix in {"", ".md"} and not uri.startswith("-"):
            return f"end it in .jsonl or .csv; for a Markdown file of each page, give {option('articles', 'FOLDER')}"
        return "end it in .jsonl, .json, .csv, .xml or .parquet, or add one, as in out.txt:csv or -:jsonl"

    def add_scrapys_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_scrapys_options(parser)
        for name in ARGUMENTS:  # Each adds to the list of `-a`, so that repeats are seen in one place.
            parser.add_argument(flag_of(name), dest="spargs", action="append", type=f"--{name}={{}}".format)

    def help_groups(self, own: list[Row]) -> dict[str, list[Row]]:
        others = set(self.explained).difference(self.common, ["seed"])
        groups = {title: _rows(filter(others.__contains__, group.__annotations__)) for title, group in GROUPS.items()}
        return {"Common options": [*[_FEEDS] * self.writes_feeds, *own, *_rows(self.common)], **groups}

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        self.refuse_unknown_flags(args[:])
        try:
            arguments, flags_given = _merged(opts.spargs)
            speak(current_dialect().adding(arguments, Style.SCRAPY).adding(flags_given, Style.FLAGS))
            path = flags_given.pop("config", None)
            if "config" in arguments and not self.runs_own_spider(args):
                path = arguments.pop("config")
            job = self.part_of_job(read_job_file(path))
            from_flags, settings = split_arguments(flags_given)
            self._process_scrapys_options(args, opts)
        except CrawlError as error:
            exit_with(str(error), status=2)
        speak(job.dialect())
        self._typed = {*arguments, *flags_given}
        opts.spargs = job.under(arguments | from_flags, has_seeds=self.names_seeds(args))
        # `-s` outranks the flag for the same setting, and both outrank the file.
        by_name = {pair.partition("=")[0] for pair in opts.set}
        self.settings.setdict({name: settings[name] for name in settings.keys() - by_name}, "cmdline")
        job.apply_to(self.settings)
        prepare_log(self.settings)
        if self.default_feed and not self.settings.getdict("FEEDS"):
            self.print_records(self.default_feed)
        collect_seldom()

    def require_seeds(self, args: list[str], opts: argparse.Namespace, request: str) -> None:
        if not (args or opts.spargs.keys() & {"seed", "seeds_file"}):
            self.refuse(request)
        self.refuse_strays(args)

    def refuse_strays(self, urls: list[str]) -> None:
        if cause := next(filter(None, map(why_no_url, urls)), None):
            self.refuse(cause)

    def first_unexplained(self, opts: argparse.Namespace) -> str | None:
        """For a command that fetches nothing: an argument that would have no effect, as the user gave it."""
        others = sorted({*opts.spargs, *self._typed}.difference(self.explained, ["job", "config"]))
        return named(others[0]) if others else None

    def has_output(self, opts: argparse.Namespace) -> bool:
        assert self.settings is not None
        by_argument = any(opts.spargs.get(name) for name in ("articles", "index", "mirror", "warc"))
        return by_argument or any(self.settings[name] for name in ("FEEDS", "FEED_URI", "ITEM_PIPELINES"))

    def print_records(self, feed_format: str) -> None:
        assert self.settings is not None
        self.settings.set("FEEDS", {"stdout:": {"format": feed_format}}, "cmdline")

    def _process_scrapys_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """Scrapy checks `-O` before our spider installs our formats, so they are lent to it for that check."""
        assert self.settings is not None
        known = self.settings["FEED_EXPORTERS_BASE"]
        added = [name for name in OWN_FORMATS if name not in known]
        known.update(dict.fromkeys(added, ""), "default")
        by_name: dict[str, str] = {}
        for outputs in filter(None, (opts.output, opts.overwrite_output)):
            by_name |= {uri: name for uri in outputs if (name := format_named_by(uri))}
            outputs[:] = [f"{uri}:{by_name[uri]}" if uri in by_name else uri for uri in outputs]
        try:
            super().process_options(args, opts)
        except UsageError:
            self._refuse_bad_outputs(opts)
            raise
        for name in added:
            del known[name]
        for uri in by_name:  # To a spider that is not ours, sitemap.xml is plain XML.
            if self.settings["FEEDS"][uri].get("format") == by_name[uri]:
                del self.settings["FEEDS"][uri]["format"]

    def _refuse_bad_outputs(self, opts: argparse.Namespace) -> None:
        """In plainer words than Scrapy's."""
        assert self.settings is not None
        if opts.output and opts.overwrite_output:
            self.refuse("give either -O, which replaces files, or -o, which adds to them")
        formats = {*self.settings["FEED_EXPORTERS_BASE"], *self.settings.getdict("FEED_EXPORTERS")}
        for uri in opts.output or opts.overwrite_output or ():
            if uri.rpartition(":")[2] not in formats and PurePath(uri).suffix[1:] not in formats:
                self.refuse(f"{without_passwords(uri)} names no format: {self.output_advice(uri)}")


def with_seeds(arguments: dict[str, Any], urls: list[str]) -> dict[str, Any]:
    return arguments | {"seed": " ".join([*map(escape_spaces, urls), arguments.get("seed", "")])} if urls else arguments


def given_settings(settings: BaseSettings) -> dict[str, Any]:
    """The settings that were given on the command line."""
    return {
        str(name): settings[name] for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
    }


def _rows(names: Iterable[str]) -> list[Row]:
    return [(f"{flag_of(name)} {ARGUMENTS[name].metavar}", ARGUMENTS[name].help) for name in names]


def _merged(pairs: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The values of `-a`, and those of the flags. A repeat that would silently lose a value is refused."""
    values: dict[str, str] = {}
    flags = set()
    for pair in pairs:
        spelled, has_value, value = pair.partition("=")
        if not has_value:
            raise CrawlError("-a takes NAME=VALUE, with an = and no space")
        name = spelled.removeprefix("--")
        if name != spelled:
            flags.add(name)
        if name in _JOINED_WITH and name in values:
            value = _JOINED_WITH[name].join(filter(None, [values[name], value]))
        elif values.get(name, value) != value and name not in _LAST_WINS:
            hint = "join the patterns with |" if name in {"allow", "deny"} else "keep one"
            typed = flag_of(name) if name in flags else name
            raise CrawlError(f"{typed} is given twice, with different values: {hint}")
        values[name] = value
    return {name: values[name] for name in values.keys() - flags}, {name: values[name] for name in flags}
