"""`site-crawler`: the `scrapy` command with this project's settings, from any folder."""

import os
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import NoReturn

from crawler import __version__
from crawler.console.head_start import start_worker_if_needed
from crawler.core.collector import collector_paused
from crawler.core.system import shell_word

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
    words = sys.argv[1:] or ["--help"]
    if words[0] == "help":
        words = sys.argv[1:] = [*words[1:2], "--help"]
    if words[0] in {"-h", "--help"}:
        print(_HELP)
    elif words[0] in {"-V", "--version"} or words == ["version"]:
        print(f"site-crawler {__version__}")
    else:
        _run(next((word for word in words if not word.startswith("-")), words[0]))


def _run(name: str) -> None:
    start_worker_if_needed()
    is_our_project = os.environ.setdefault("SCRAPY_SETTINGS_MODULE", _SETTINGS) == _SETTINGS
    with collector_paused():
        from scrapy.cmdline import execute
        from scrapy.utils.project import get_project_settings

        from crawler.config.dialect import Dialect, Style, speak
        from crawler.console.log import choose_formatter
        from crawler.core.compat import command_names, offer_only_command

        settings = get_project_settings()
        if is_our_project and name.isalpha() and find_spec(module := f"crawler.commands.{name}"):
            offer_only_command(name, import_module(module).Command())
        elif name not in (names := command_names(settings)):
            _refuse(name, names)
    speak(Dialect(Style.FLAGS))
    settings.set("LOG_ROOT_FORMATTER", choose_formatter, "default")
    settings.set("EDITOR", os.environ.get("EDITOR", settings["EDITOR"]))  # As `execute` does with its own settings.
    execute(settings=settings)


def _refuse(word: str, commands: list[str]) -> NoReturn:
    from crawler.console.exits import exit_with
    from crawler.core.wording import nearest

    if re.search(r"\w[.:/]", word):
        exit_with(f"name a command first, as in: site-crawler crawl {shell_word(word)}", status=2)
    meant = nearest(word, ["--help", "--version"] if word.startswith("-") else [*commands, "help"], cutoff=0.7)
    guess = f"; did you mean {meant!r}?" if meant else ""
    exit_with(f"unknown command {word!r}{guess}", status=2, hint="`site-crawler --help` lists the commands.")
