"""`login`: a person logs in, in a browser's window, and the login is saved for `--cookies`."""

import argparse
import sys
from pathlib import Path

from crawler.config.dialect import option
from crawler.console.command import BaseCommand
from crawler.console.exits import fail
from crawler.core.errors import CrawlError


class Command(BaseCommand):
    requires_crawler_process = False
    example = "https://example.com/login -o login.json"

    def syntax(self) -> str:
        return "URL -o FILE"

    def short_desc(self) -> str:
        return "Log in by hand in a browser, and save the login for --cookies"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        meaning = "where to save it; only you can read the file"
        return [parser.add_argument("-o", "-O", "--output", metavar="FILE", help=meaning)]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.addons.render.choice import require_chromium
        from crawler.addons.render.renderer import NoRendererError
        from crawler.config.seeds import parse_seed

        assert self.settings is not None
        if len(args) != 1 or not opts.output:
            self.refuse("give one URL, and -o FILE")
        try:
            url = parse_seed(args[0]).url
            require_chromium()
            from crawler.addons.render.window import save_login

            save_login(url, Path(opts.output).expanduser(), self.settings)
        except NoRendererError as error:
            fail(self, error.advice)
        except CrawlError as error:
            fail(self, str(error))
        else:
            print(f"Saved. Crawl with {option('cookies', opts.output)}", file=sys.stderr)
