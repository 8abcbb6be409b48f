"""`linkcheck`: a site's broken links, assets and anchors."""

import argparse
import re
import sqlite3
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from crawler.config.dialect import named
from crawler.config.job_file import JobFile
from crawler.config.parsing import parse_argument
from crawler.config.values import parse_pattern
from crawler.console.exits import fail, print_result
from crawler.console.flags import REQUEST_ARGUMENTS, CrawlingCommand, with_seeds
from crawler.console.running import run_crawl
from crawler.core.control_characters import printable
from crawler.core.database import real_cause
from crawler.core.errors import CrawlError
from crawler.core.urls import hostname_of

if TYPE_CHECKING:
    from crawler.addons.linkcheck.bounds import Bounds
    from crawler.addons.linkcheck.check import Check
    from crawler.addons.linkcheck.folder import Folder

_BROKEN, _COULD_NOT_CHECK = 1, 2
_ERROR_PAGE = re.compile(r"/[45]\d\d(?:/index)?\.\w+$")
_LINES_AT_ONCE = 1_000


class Command(CrawlingCommand):
    example = "public/ --no-external --format github"
    writes_feeds = False
    common = ()
    explained = ("limit", "depth", "scope", "force", "render", "index", *REQUEST_ARGUMENTS)

    def syntax(self) -> str:
        return "URL|FOLDER [options]"

    def short_desc(self) -> str:
        return "Check links, assets and anchors; exit 1 if one is broken, and 2 if it could not check"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        add, formats = parser.add_argument, ("text", "json", "junit", "github")
        return [
            add(
                "--format",
                choices=formats,
                default="text",
                metavar="WORD",
                help="text (default), json, junit or github",
            ),
            add("--exclude", action="append", default=[], metavar="REGEX", help="neither check nor crawl what matches"),
            add("--no-external", action="store_true", help="send no request outside the site"),
            add("--baseline", type=Path, metavar="FILE", help="an earlier JSON output, whose errors no longer count"),
            add("--url", metavar="URL", help="the address at which the folder will be published"),
        ]

    def part_of_job(self, job: JobFile) -> JobFile:
        return job.without_outputs("index")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.spiders.linkcheck import LinkCheckSpider

        if not args:
            self.require_seeds(args, opts, "give a URL or a folder")
        try:
            check = self._prepare(args, opts)
            with closing(check.ledger):
                run_crawl(self, LinkCheckSpider, opts)
                self.exitcode = self._conclude(check, opts) if check.has_results else _COULD_NOT_CHECK
        except (CrawlError, sqlite3.Error) as error:
            fail(self, str(real_cause(error, None)))
            self.exitcode = _COULD_NOT_CHECK

    def _prepare(self, args: list[str], opts: argparse.Namespace) -> "Check":
        from crawler.addons.linkcheck.baseline import Baseline, read_baseline
        from crawler.addons.linkcheck.bounds import Bounds
        from crawler.addons.linkcheck.check import Check

        assert self.settings is not None
        refused = [name for name in ("mirror", "warc", "crawl_id", "revisit_after") if opts.spargs.get(name)]
        if (
            refused := refused
            + ["job"] * bool(self.settings["JOBDIR"])
            + ["REDIS_URL"] * bool(self.settings["REDIS_URL"])
        ):
            raise CrawlError(
                f"{named(refused[0])} cannot be used with linkcheck, which asks every URL afresh in one run"
            )
        folder = _folder(args, opts.url)
        try:
            exclude = [parse_pattern(pattern) for pattern in opts.exclude]
        except ValueError as error:
            raise CrawlError(f"bad --exclude: {error}") from None
        exclude += [parse_argument("deny", opts.spargs["deny"])] if opts.spargs.get("deny") else []
        bounds = Bounds(list(filter(None, exclude)), not opts.no_external, folder.name_of if folder else str)
        opts.spargs = self._for_folder(folder, bounds, opts.spargs) if folder else with_seeds(opts.spargs, args)
        baseline = read_baseline(opts.baseline) if opts.baseline else Baseline()
        check = Check(bounds, baseline, folder, keeps_records=self.has_output(opts))
        opts.spargs = ({} if check.keeps_records else {"text_format": "none"}) | opts.spargs | {"check": check}
        return check

    def _for_folder(self, folder: "Folder", bounds: "Bounds", arguments: dict[str, Any]) -> dict[str, Any]:
        """A folder has no server to spare and no traps, so the delay and the rules against actions are lifted."""
        assert self.settings is not None
        if given := sorted(arguments.keys() & {"seed", "seeds_file", "scope", "headers", "cookies", "login"}):
            raise CrawlError(f"{named(given[0])} has no meaning for a folder")
        # A seed must be a page that works.
        first = next((url for url in folder.pages() if not (bounds.is_excluded(url) or _ERROR_PAGE.search(url))), None)
        if first is None:
            raise CrawlError(f"{folder.path} holds no HTML page to check")
        slots = self.settings.getdict("DOWNLOAD_SLOTS") | {hostname_of(folder.url): {"delay": 0}}
        self.settings.setdict({"DOWNLOAD_SLOTS": slots, "NOFOLLOW_OBEY": False}, "cmdline")
        force = "|".join(filter(None, [arguments.get("force"), f"^{re.escape(folder.url)}"]))
        return arguments | {"seed": first, "sitemaps": "no", "force": force}

    def _conclude(self, check: "Check", opts: argparse.Namespace) -> int:
        """Prints the results, and returns the exit status."""
        from crawler.addons.linkcheck.formats import FORMATS, Findings, summary

        totals, name_of = check.review(), check.bounds.name_of
        failure = "the crawl did not finish" if self.exitcode else None
        failure = failure or next((f"a seed failed: {cause}" for cause in check.failed_seeds), None)
        failure = failure or (None if totals.pages else "no HTML page could be read")
        named = (
            replace(each, source=name_of(each.source), target=name_of(each.target)) for each in check.ledger.problems()
        )
        folder = check.folder.path if check.folder else None
        lines = FORMATS[opts.format](Findings(named, check.ledger.count_problems(), totals, folder, failure))
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            print_result("\n".join([*batch, ""]))
        if path := opts.spargs.get("index"):
            _add_to_index(parse_argument("index", path), check)
        caveats = (line for caveat in check.caveats for line in caveat.split("\n"))
        for line in [*summary(totals), *caveats, *([f"error: {failure}"] if failure else [])]:
            print(printable(line), file=sys.stderr)
        return _COULD_NOT_CHECK if failure else _BROKEN if totals.errors else 0


def _folder(args: list[str], address: str | None) -> "Folder | None":
    """A word with no scheme is never taken for a host: a mistyped folder must not send a request."""
    from crawler.addons.linkcheck.folder import Folder

    paths = [word for word in args if "://" not in word]
    if not paths:
        if address:
            raise CrawlError("--url gives a folder its address, and has no meaning for a site")
        return None
    if not Path(paths[0]).is_dir():
        raise CrawlError(f"{paths[0]} is not a folder; give one, or a URL that starts with http:// or https://")
    if len(args) > 1:
        raise CrawlError("give one folder, or only URLs")
    return Folder(Path(paths[0]), address)


def _add_to_index(path: Path, check: "Check") -> None:
    from crawler.addons.index.schema import connect
    from crawler.addons.linkcheck.stored import write_link_check

    with closing(connect(path, writable=True)) as index:
        write_link_check(index, check.review(), check.ledger.problems())
