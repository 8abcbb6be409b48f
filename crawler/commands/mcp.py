"""`mcp`: a Model Context Protocol server on standard input and output."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

from scrapy.commands import ScrapyCommand

from crawler.console.exits import fail
from crawler.console.flags import given_settings
from crawler.core.install import install_command


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--folder FOLDER] [-s NAME=VALUE]"

    def short_desc(self) -> str:
        return "Serve get, map, crawl and search to a language model"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "site-crawler", "mcp")
        parser.add_argument("--folder", type=Path, default=default, help=f"where its indexes live (default: {default})")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if not find_spec("mcp"):
            fail(self, f"the server needs the extra `mcp`: {install_command('mcp', 'mcp')}")
            return
        from crawler.mcp_server import build_server

        assert self.settings is not None
        build_server(opts.folder.expanduser(), given_settings(self.settings)).run("stdio")
