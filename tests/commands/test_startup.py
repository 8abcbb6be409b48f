"""What a command loads and starts before its first page."""

import subprocess
import sys

import pytest

from crawler.console import head_start
from tests.support.crawl import TIMEOUT

LOADED_BY_GET = """
import atexit, sys
from crawler.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""

REFUSED_CALL = """
import os, sys
from crawler.api import CrawlError, crawl
print("scrapy" in sys.modules)
try:
    list(crawl("http://a.test/", limit=0))
except CrawlError:
    print("refused", "scrapy" in sys.modules)
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("childless")
"""


@pytest.mark.parametrize(
    ("line", "starts"),
    [
        ("crawl site -a seed=example.test", True),
        ("crawl example.test", True),
        ("crawl --config job.toml", True),
        ("get example.test", True),
        ("get --help", False),
        ("crawl my_spider", False),
        ("search site.db tides", False),
        ("", False),
    ],
)
def test_a_worker_starts_ahead_only_for_a_command_that_parses(monkeypatch, line, starts):
    started = []
    monkeypatch.setattr(head_start, "start_ahead", lambda also_loads: started.append(also_loads))
    monkeypatch.setattr(sys, "argv", ["scrapy", *line.split()])

    head_start.start_worker_if_needed()

    assert bool(started) == starts


def test_get_loads_nothing_slow_that_it_has_no_use_for(site, crawl):
    site.page("/")

    command = [sys.executable, "-c", LOADED_BY_GET, "get", site.url()]
    done = subprocess.run(command, capture_output=True, text=True, env=crawl.env, timeout=TIMEOUT, check=True)

    loaded = set(done.stderr.split())
    assert "pycurl" in loaded
    assert not loaded & {"aioftp", "aiohttp", "numpy", "requests", "turbohtml", "twisted.web.http", "unittest"}
    assert not loaded & {"crawler.addons.index", "crawler.addons.linkcheck", "crawler.output.formats"}


def test_only_a_crawl_loads_scrapy_and_a_refused_one_leaves_no_worker():
    done = subprocess.run([sys.executable, "-c", REFUSED_CALL], capture_output=True, text=True, timeout=TIMEOUT)

    assert done.stdout.split() == ["False", "refused", "True", "childless"], done.stderr
