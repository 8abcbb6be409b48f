"""The crawl's arguments as flags, and a `--help` that leads with them."""

import argparse
import sys
from abc import ABC
from collections.abc import Collection
from pathlib import Path
from typing import Any

from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.config.arguments import ARGUMENTS, split_arguments
from crawler.config.formats import OWN_FORMATS, format_named_by
from crawler.config.job_file import JobFile, read_job_file
from crawler.config.seeds import escape_spaces
from crawler.console.exits import exit_with
from crawler.core.collector import collect_seldom
from crawler.core.errors import CrawlError

_SCRAPYS_OPTIONS = [
    ("-O FILE, -o FILE", "write records to FILE, or add to it; its name gives the format"),
    ("-s NAME=VALUE", "a setting, as in -s DOWNLOAD_TIMEOUT=20"),
    ("-a NAME=VALUE", "any argument above, as in Scrapy; -L LEVEL and --logfile FILE work too"),
]


class CrawlingCommand(BaseRunSpiderCommand, ABC):
    """It leaves all the spider's arguments in `opts.spargs`."""

    example: str
    explained: Collection[str] = ARGUMENTS  # The arguments that `--help` shows. The others work as well.
    default_feed: str | None = None  # The format for standard output, when no other feed is named.

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        return []

    def names_seeds(self, args: list[str]) -> bool:
        return bool(args)

    def runs_own_spider(self, args: list[str]) -> bool:
        """Whether the spider is the user's, which may have an argument of its own called `config`."""
        return False

    def part_of_job(self, job: JobFile) -> JobFile:
        return job

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.allow_abbrev = False
        actions = self.add_own_options(parser)
        for name, argument in ARGUMENTS.items():
            flag = f"--{name.replace('_', '-')}"
            # As `-a`, so that repeats are seen in one place.
            action = parser.add_argument(
                flag, dest="spargs", action="append", type=f"--{name}={{}}".format, metavar=argument.metavar
            )
            action.help = argument.help
            actions += [action] * (name in self.explained and name != "seed")
        rows = [(f"{action.option_strings[0]} {action.metavar or ''}", str(action.help)) for action in actions]
        rows += _SCRAPYS_OPTIONS
        vars(parser)["format_help"] = lambda: self._help(rows)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        if unknown := [word for word in args if word.startswith("-") and word != "-"]:
            from crawler.config.values import suggestion

            flags = [f"--{name.replace('_', '-')}" for name in ARGUMENTS]
            exit_with(f"unknown option {unknown[0]}; {suggestion(unknown[0].partition('=')[0], flags)}", status=2)
        try:
            arguments, flags_given = _merged(opts.spargs)
            path = flags_given.pop("config", None)
            if "config" in arguments and not self.runs_own_spider(args):
                path = arguments.pop("config")
            job = self.part_of_job(read_job_file(path))
            self._process_scrapys_options(args, opts)
            from_flags, settings = split_arguments(flags_given)
        except CrawlError as error:
            exit_with(str(error), status=2)
        opts.spargs = job.under(arguments | from_flags, has_seeds=self.names_seeds(args))
        # `-s` outranks a flag, so that a remedy such as `-s DEPTH_LIMIT=0` can be added to any command.
        by_name = {pair.partition("=")[0] for pair in opts.set}
        self.settings.setdict({name: settings[name] for name in settings.keys() - by_name}, "cmdline")
        job.apply_to(self.settings)
        if self.default_feed and not self.settings.getdict("FEEDS"):
            self.print_records(self.default_feed)
        collect_seldom()

    def has_output(self, opts: argparse.Namespace) -> bool:
        assert self.settings is not None
        by_argument = any(opts.spargs.get(name) for name in ("articles", "index", "mirror", "warc"))
        return by_argument or any(self.settings[name] for name in ("FEEDS", "FEED_URI", "ITEM_PIPELINES"))

    def print_records(self, feed_format: str) -> None:
        assert self.settings is not None
        self.settings.set("FEEDS", {"stdout:": {"format": feed_format}}, "cmdline")

    def _process_scrapys_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """Scrapy knows neither our formats nor their files' names until our spider installs them."""
        assert self.settings is not None
        known = self.settings["FEED_EXPORTERS_BASE"]
        added = [name for name in OWN_FORMATS if name not in known]
        known.update(dict.fromkeys(added, ""), "default")
        by_name: dict[str, str] = {}
        for outputs in filter(None, (opts.output, opts.overwrite_output)):
            by_name |= {uri: name for uri in outputs if (name := format_named_by(uri))}
            outputs[:] = [f"{uri}:{by_name[uri]}" if uri in by_name else uri for uri in outputs]
        super().process_options(args, opts)
        for name in added:
            del known[name]
        for uri in by_name:  # To a spider that is not ours, sitemap.xml is plain XML.
            if self.settings["FEEDS"][uri].get("format") == by_name[uri]:
                del self.settings["FEEDS"][uri]["format"]

    def _help(self, rows: list[tuple[str, str]]) -> str:
        program = "scrapy" if Path(sys.argv[0]).name != "site-crawler" else "site-crawler"
        name = type(self).__module__.rpartition(".")[2]
        lines = [f"usage: {program} {name} {self.syntax()}", f"{self.short_desc()}.", ""]
        lines += [f"  {program} {name} {self.example}", "", *(f"  {flag:<22}{meaning}" for flag, meaning in rows)]
        return "\n".join(lines) + "\n"


def with_seeds(arguments: dict[str, Any], urls: list[str]) -> dict[str, Any]:
    return arguments | {"seed": " ".join([*map(escape_spaces, urls), arguments.get("seed", "")])} if urls else arguments


def given_settings(settings: BaseSettings) -> dict[str, Any]:
    """Those from the command line."""
    return {
        str(name): settings[name] for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
    }


def _merged(pairs: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The values of `-a`, and of the flags. Seeds add up; any other repeat would silently lose a value."""
    values: dict[str, str] = {}
    flags = set()
    for pair in pairs:
        spelled, has_value, value = pair.partition("=")
        if not has_value:
            raise UsageError("Invalid -a value, use -a NAME=VALUE", print_help=False)
        name = spelled.removeprefix("--")
        flags |= {name} if name != spelled else set()
        if name == "seed" and name in values:
            value = f"{values[name]} {value}"
        elif values.get(name, value) != value:
            hint = ": join the patterns with |" if name in {"allow", "deny", "force"} else ""
            raise CrawlError(f"{name} is given twice, with different values{hint}")
        values[name] = value
    return {name: values[name] for name in values.keys() - flags}, {name: values[name] for name in flags}
