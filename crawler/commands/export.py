"""`export`: a finished crawl again, in other formats."""

import argparse
from pathlib import Path

from w3lib.url import file_uri_to_path

from crawler.console.exits import fail
from crawler.console.flags import CrawlingCommand
from crawler.console.running import run_crawl


class Command(CrawlingCommand):
    example = "site.db -O chunks.jsonl:chunks -O llms.txt -O pages.parquet"
    common = explained = ("kinds", "language", "articles")

    def syntax(self) -> str:
        return "INDEX|FEED [options]"

    def short_desc(self) -> str:
        return "Write the records of an index or a JSON Lines feed again, in any feed format"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.offline.export import ExportSpider

        assert self.settings is not None
        if len(args) != 1:
            self.refuse("give one index or feed")
        source = Path(args[0]).expanduser()
        outputs = [file_uri_to_path(uri) if uri.startswith("file:") else uri for uri in self.settings.getdict("FEEDS")]
        outputs += filter(None, [opts.spargs.get("articles")])
        if other := self.first_unexplained(opts):
            fail(self, f"{other} has no meaning for export, which writes the records as they are")
        elif source.exists() and any(Path(output).exists() and source.samefile(output) for output in outputs):
            fail(self, f"the export would replace its source, {source}: name another file")
        else:
            if not self.has_output(opts):
                self.print_records("jsonlines")
            self.settings.setdict({"JOBDIR": None, "REDIS_URL": None}, "cmdline")  # There is nothing to resume.
            opts.spargs = {**opts.spargs, "source": str(source), "render": "never"}
            run_crawl(self, ExportSpider, opts)
