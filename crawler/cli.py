"""`site-crawler`: the `scrapy` command with this project's settings, from any folder."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

from crawler import __version__
from crawler.console.head_start import start_worker_if_needed
from crawler.core.collector import collector_paused

_SETTINGS = "crawler.settings"
_HELP = """\
usage: site-crawler COMMAND [options]

  site-crawler crawl https://example.com/docs/ --scope path --limit 50 -O out.jsonl
  site-crawler get https://example.com/docs/intro

  crawl URL...         crawl a site into one record for each page
  get URL              print one page's article as Markdown
  map URL              list a site's URLs
  extract INPUT...     records from HTML files, documents, folders or WARC files
  linkcheck URL|FOLDER check links, images, scripts, downloads and anchors
  login URL -o FILE    log in by hand in a browser, and save the login for --cookies
  export INDEX|FEED    write a crawl again: as chunks, llms.txt, Parquet, CSV or a sitemap
  search INDEX WORDS   search the pages of a crawl that was run with --index
  changes INDEX        show what the last crawl found changed
  explain INDEX URL    say how a URL was reached, or why it was not crawled
  report INDEX|FEED    write an HTML report on a crawl
  mcp                  serve get, map, crawl and search to a language model

`site-crawler COMMAND --help` explains a command's arguments, and `--version` gives the version.
Scrapy's own commands, such as runspider and shell, work too.\
"""


def main() -> None:
    first = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if first in {"-h", "--help", "help"}:
        print(_HELP)
    elif first in {"-V", "--version"}:
        print(f"site-crawler {__version__}")
    elif "://" in first:
        sys.exit(f"error: name a command first, as in: site-crawler crawl {first}")
    else:
        _run(first)


def _run(name: str) -> None:
    start_worker_if_needed()
    is_our_project = os.environ.setdefault("SCRAPY_SETTINGS_MODULE", _SETTINGS) == _SETTINGS
    with collector_paused():
        from scrapy.cmdline import execute

        from crawler.core.compat import offer_only_command

        if is_our_project and name.isalpha() and find_spec(module := f"crawler.commands.{name}"):
            offer_only_command(name, import_module(module).Command())
    execute()
