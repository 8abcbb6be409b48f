"""`search`: the pages of an index that best match some words."""

import argparse
import json
import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.console.command import BaseCommand
from crawler.console.exits import fail, has_colour, print_result
from crawler.core.control_characters import printable
from crawler.core.errors import CrawlError

if TYPE_CHECKING:
    from crawler.addons.index.search import Hit

_BOLD, _PLAIN = "\x1b[1m", "\x1b[0m"


class Command(BaseCommand):
    requires_crawler_process = False
    example = 'site.db "how do I log in"'

    def syntax(self) -> str:
        return "INDEX WORDS [options]"

    def short_desc(self) -> str:
        return "Search the pages in an index"

    def add_scrapys_options(self, parser: argparse.ArgumentParser) -> None:
        """Only the long ones, since `-s` would swallow a query such as `-std=c99`."""
        parser.add_argument("--set", action="append", default=[])
        parser.add_argument("--nolog", action="store_true")
        parser.set_defaults(profile=None, pdb=False)

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        add = parser.add_argument
        return [
            add("--limit", metavar="N", default="10", help="how many pages to show (default: 10)"),
            add("--json", action="store_true", help="print one JSON object a line"),
            add(
                "--semantic",
                action="store_true",
                help="order the best sections by meaning (see -s SEARCH_MODEL=)",
            ),
        ]

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        # Only a whole `-s NAME=VALUE` is a setting: argparse would take `-std=c99` for one.
        for at in reversed(range(len(args) - 1)):
            if args[at] == "-s" and re.match(r"[A-Z_]+=", args[at + 1]) and "--" not in args[:at]:
                opts.set.append(args.pop(at + 1))
                del args[at]
        self.settings.setdict(dict(pair.partition("=")[::2] for pair in opts.set), priority="cmdline")
        for word in takewhile("--".__ne__, args):  # Any other word with dashes is a part of the query.
            if word.startswith("--") and (meant := self.nearest_flag(word.partition("=")[0], cutoff=0.75)):
                self.refuse(f"unknown option {word}; did you mean {meant!r}? To search for it, put -- before it")
        if "--" in args[:-1]:
            args.remove("--")
        if len(args) < 2:
            self.refuse("give an index and a query")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.addons.index.schema import open_index
        from crawler.addons.index.search import load_model, search

        assert self.settings is not None
        try:
            if not (opts.limit.isdecimal() and int(opts.limit)):
                raise CrawlError(f"bad --limit: {opts.limit!r} is not a whole number of 1 or more")
            with open_index(Path(args[0]).expanduser()) as index:
                model = load_model(self.settings["SEARCH_MODEL"]) if opts.semantic else None
                hits = search(index, " ".join(args[1:]), int(opts.limit), model)
        except CrawlError as error:
            fail(self, str(error))
            return
        if not hits:
            print("No page matches.", file=sys.stderr)
        print_result("".join(f"{_as_json(hit) if opts.json else _as_text(hit)}\n" for hit in hits))


def _as_json(hit: "Hit") -> str:
    return json.dumps({"url": hit.url, "title": hit.title, "score": hit.score, "snippet": hit.snippet})


def _as_text(hit: "Hit") -> str:
    marks = (_BOLD, _PLAIN) if has_colour() else ("**", "**")
    lines = [printable(hit.title or ""), printable(hit.url), hit.highlighted(*marks, escape=printable)]
    return "\n  ".join(filter(None, lines)) + "\n"
