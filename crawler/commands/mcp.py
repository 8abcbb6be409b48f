"""`mcp`: a Model Context Protocol server on standard input and output."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from crawler.console.command import BaseCommand
from crawler.console.exits import fail
from crawler.console.flags import given_settings
from crawler.core.errors import CrawlError
from crawler.core.files import cache_folder
from crawler.core.install import install_command


class Command(BaseCommand):
    requires_crawler_process = False
    example = "--folder ~/crawls"
    scrapys_flags = ("-s",)

    def syntax(self) -> str:
        return "[options]"

    def short_desc(self) -> str:
        return "Serve get, map, crawl and search to a language model"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        add, folder = parser.add_argument, cache_folder() / "mcp"
        return [
            add("--folder", metavar="FOLDER", type=Path, default=folder, help=f"where its indexes live ({folder})"),
            add("--semantic", action="store_true", help="let search order the best sections by meaning"),
        ]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            self.refuse(f"mcp takes only options, not {args[0]!r}; --folder names the folder of its indexes")
        if not find_spec("mcp"):
            fail(self, f"the server needs the extra `mcp`: {install_command('mcp', 'mcp')}")
            return
        from crawler.addons.index.search import load_model
        from crawler.config.settings import check_settings
        from crawler.mcp_server.tools import build_server

        assert self.settings is not None
        try:
            check_settings(self.settings)
            model = load_model(self.settings["SEARCH_MODEL"]) if opts.semantic else None
        except CrawlError as error:
            fail(self, str(error))
            return
        time_limit = self.settings.getfloat("MCP_TIME_LIMIT")
        build_server(opts.folder.expanduser(), given_settings(self.settings), time_limit, model).run("stdio")
