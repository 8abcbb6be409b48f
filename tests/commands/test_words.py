"""What the commands print, as a stranger meets it."""

import logging
import re
import shlex
from argparse import ArgumentParser
from importlib import import_module

import pytest
from scrapy.settings import Settings

from crawler import api
from crawler.config.dialect import Dialect, Style, speaking
from crawler.console.log import choose_formatter
from tests.support.crawl import read_records


def refusal(capsys, line):
    """The error of a command line that is refused before it runs."""
    name, *words = shlex.split(line)
    command, parser = import_module(f"crawler.commands.{name}").Command(), ArgumentParser()
    command.settings = Settings()
    command.add_options(parser)

    def process():
        options, others = parser.parse_known_args(words)
        command.process_options(others, options)

    with speaking(Dialect(Style.FLAGS)), pytest.raises(SystemExit, match="2"):
        process()
    return capsys.readouterr().err.splitlines()[0]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("crawl a.test -limit 5", "unknown option -limit; did you mean '--limit'?"),
        ("crawl a.test --user_agent=x", "unknown option --user_agent; did you mean '--user-agent'?"),
        ("crawl a.test --delay 2s", "bad --delay: '2s' is not a number"),
        ("crawl a.test --index a --index b", "--index is given twice"),
        ("crawl a.test -O out.md", "--articles FOLDER"),
        ("crawl a.test -O a.csv -o b.csv", "give either -O"),
        ("crawl a.test -L loud", "bad log level 'LOUD'"),
        ("crawl a.test --logfile .", "cannot write the log ."),
        ("get a.test -O page.md", "save it with > page.md"),
        ("linkcheck . --no-externals", "did you mean '--no-external'?"),
        ("changes site.db --jsno", "did you mean '--json'?"),
        ("report site.db --format", "--format: expected one argument"),
        ("search site.db tides --limt 2", "did you mean '--limit'?"),
    ],
)
def test_a_mistake_gets_one_plain_line(capsys, line, error):
    assert error in refusal(capsys, line)


def test_a_mistyped_command_gets_the_nearest_name(command):
    assert command("crwal", status=2).stderr.startswith("error: unknown command 'crwal'; did you mean 'crawl'?\n")


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({}, "warning: slow"),
        ({"LOG_LEVEL": "DEBUG"}, "warning: slow"),
        ({"LOG_FILE": "log"}, r"\d.* \[crawler\] WARNING: slow"),
        ({"LOG_FORMAT": "%(name)s %(message)s"}, "crawler slow"),
    ],
)
def test_the_log_is_plain_unless_a_file_or_a_format_is_asked_for(settings, line):
    record = logging.LogRecord("crawler", logging.WARNING, "", 0, "slow", None, None)

    assert re.fullmatch(line, choose_formatter(Settings(settings)).format(record))


def test_hints_can_be_added_to_the_same_command(site, command, crawl):
    site.page("/", ["/a", "/b", "/items/1/delete", "/posts/1/delete"])
    for path in ("/a", "/b", "/items/1/delete", "/posts/1/delete"):
        site.page(path)
    words = ["crawl", site.url(), "--limit", 2, "--job", "job", "--delay", 0, "--user-agent", "me/1", "-o", "out.jsonl"]

    first = command(*words, "-s", "LOGSTATS_INTERVAL=0").stderr
    command(*words, "--limit", 9, "--force", "/items", "--force", "/posts")

    assert first.startswith("The crawl is incomplete. Stopped with 1 URL waiting, by --limit.")
    assert {"(raise --limit)", "(--force REGEX)"} <= set(re.findall(r"\(.*\)", first))
    assert len(read_records(crawl.folder / "out.jsonl")) == 5
    assert {request.headers["User-Agent"] for request in site.requests} == {"me/1"}


def test_python_hears_of_keywords_in_errors_and_in_the_log(site, script, crawl):
    site.page("/", ["/a", "/b"])
    source = """
import logging, sys
from crawler.api import crawl
logging.basicConfig(level="INFO")
list(crawl(sys.argv[1], limit=1, job="job", delay=0, user_agent="me/1", settings={"scope": "path"}))
"""

    log = script(source, site.url()).stderr

    assert "past the page limit  (raise limit)" in log
    assert "scope is no setting, and has no effect; use scope=WORD" in log
    assert {request.headers["User-Agent"] for request in site.requests} == {"me/1"}
    (crawl.folder / "notes.txt").write_text("no index")
    with pytest.raises(api.CrawlError, match=r"a crawl with index='new\.db' makes one"):
        api.search(crawl.folder / "notes.txt", "tides")
