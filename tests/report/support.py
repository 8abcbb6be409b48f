"""Feeds made to order, the real commands, and a browser."""

import contextlib
import shutil

from crawler.items import Page
from crawler.output.exporters import json_line
from crawler.report.audit import CHECKS
from crawler.report.feed import read_feed
from crawler.report.graph import Graph
from tests.support.crawl import SCRAPY, run_command
from tests.support.needs import require

HOME = "https://shop.test"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def line(target, **fields):
    """A page record, as a feed holds it."""
    usual = {"status": 200, "depth": 1, "fetched_at": "2026-01-01T00:00:00.000Z", "content_type": "text/html"}
    return json_line(Page(**{"url": HOME + target, "title": f"Title of {target}", **usual, **fields}))


def survey_of(*lines):
    return read_feed(lines, "out.jsonl")


def urls(*targets):
    return [HOME + target for target in targets]


def check(name, survey):
    return CHECKS[name].run(Graph(survey))


def scrapy(*words):
    return run_command(SCRAPY, *words)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # The first takes a third of the time.
    require(path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)
