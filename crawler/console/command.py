"""What all our commands have: a `--help` in groups, and errors of one line for what is mistyped."""

import argparse
from abc import ABC
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import NoReturn

from scrapy.commands import ScrapyCommand

from crawler.config.dialect import Style, current_dialect, program, speak
from crawler.console.exits import exit_with
from crawler.core.compat import flags_of
from crawler.core.wording import nearest

Row = tuple[str, str]  # A flag with its placeholder, and its meaning.

_SCRAPYS_FLAGS: dict[str, Row] = {
    "-s": ("-s NAME=VALUE", "a setting, as in -s DOWNLOAD_TIMEOUT=20"),
    "-a": ("-a NAME=VALUE", "an argument as Scrapy spells it, as in -a select=main"),
    "-L": ("-L LEVEL", "how much to log: ERROR, WARNING, INFO (default) or DEBUG"),
    "--logfile": ("--logfile FILE", "log to this file, with timestamps"),
}


class BaseCommand(ScrapyCommand, ABC):
    example: str
    scrapys_flags: Collection[str] = ()  # The ones that `--help` shows.

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        """Returns the ones that `--help` shows."""
        return []

    def add_scrapys_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        self.add_scrapys_options(parser)
        actions = self.add_own_options(parser)
        own = [(f"{each.option_strings[0]} {each.metavar or ''}", str(each.help)) for each in actions]
        self._parser = parser
        parser.allow_abbrev = False
        # Scrapy builds the parser, so it cannot be of a class of ours.
        vars(parser).update(format_help=lambda: "\n".join([*self._help(own), ""]), error=self.refuse)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self.refuse_unknown_flags(args)
        if not all("=" in pair for pair in opts.set):
            self.refuse("-s takes NAME=VALUE, with an = and no space")
        opts.loglevel = opts.loglevel and opts.loglevel.upper()
        super().process_options(args, opts)
        speak(current_dialect().adding((pair.partition("=")[0] for pair in opts.set), Style.SCRAPY))

    def help_groups(self, own: list[Row]) -> dict[str, list[Row]]:
        return {"Options": own}

    def refuse_unknown_flags(self, args: list[str]) -> None:
        """Scrapy leaves them among the other words."""
        words = list(takewhile("--".__ne__, args))
        del args[len(words) : len(words) + 1]  # The `--`, after which a word may begin with a dash.
        if flag := next((word.partition("=")[0] for word in words if word.startswith("-") and word != "-"), None):
            meant = self.nearest_flag(flag)
            self.refuse(f"unknown option {flag}" + (f"; did you mean {meant!r}?" if meant else ""))

    def nearest_flag(self, flag: str, *, cutoff: float = 0.7) -> str | None:
        flags = {each.removeprefix("--"): each for each in flags_of(self._parser) if each.startswith("--")}
        return flags.get(nearest(flag.lstrip("-"), flags, cutoff=cutoff) or "")

    def refuse(self, cause: str) -> NoReturn:
        """For a command line that cannot be run."""
        hint = f"usage: {program()} {self.name} {self.syntax()}    (--help says more)"
        exit_with(cause.removeprefix("argument "), status=2, hint=hint)

    def _help(self, own: list[Row]) -> Iterator[str]:
        call = f"{program()} {self.name}"
        yield from (f"usage: {call} {self.syntax()}", f"{self.short_desc()}.", "", f"  {call} {self.example}")
        groups = self.help_groups(own) | {"As in Scrapy": [_SCRAPYS_FLAGS[flag] for flag in self.scrapys_flags]}
        for title, rows in groups.items():
            if rows:
                yield from ("", f"{title}:", *(f"  {flag:<22}{meaning}" for flag, meaning in rows))
