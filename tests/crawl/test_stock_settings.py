"""Scrapy's settings keep their meaning, as docs/reference.md says."""

import codecs
import json
import subprocess
import sys

import pytest

from crawler.config.settings import SWITCHED_COMPONENTS
from tests.support.crawl import TIMEOUT, read_records
from tests.support.server import Reply


def test_a_stock_middleware_that_is_set_to_none_turns_its_job_off(site, crawl):
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/", ["/moved", "/broken", "/private"], headers={"Set-Cookie": "seen=1"})
    site.redirect("/moved", "/there")
    site.add("/broken", Reply(status=500))
    lists = {
        f"{kind.upper()}_MIDDLEWARES": json.dumps({path: None for path in SWITCHED_COMPONENTS.values() if kind in path})
        for kind in ("downloader", "spider")
    }

    run = crawl(site, **lists)

    assert sorted(site.fetched) == ["/", "/broken", "/moved", "/private"]
    assert {"Cookie", "Referer", "Accept-Encoding"}.isdisjoint(site.requests_for("/broken")[0].headers)
    assert "downloader/request_count" not in run.stats


def test_a_crawl_without_stats_ends_well_and_the_stats_file_gets_its_folder(site, crawl):
    everything, path = site.hub(1), crawl.folder / "new/stats.json"

    run = crawl(site, STATS_CLASS="scrapy.statscollectors.DummyStatsCollector", STATS_FILE=path)

    assert (run.targets, path.read_text()) == (everything, "{}")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"TWISTED_REACTOR": "twisted.internet.pollreactor.PollReactor"}, "asyncio"),
        ({"STATS_FILE": "."}, "cannot write"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(site, crawl, settings, cause):
    run = crawl.start(site, **settings).fails()

    assert cause in run.stderr.splitlines()[-1]
    assert site.requests == []


RUNNER = """
import sys
from scrapy.crawler import CrawlerRunner
from twisted.internet import task
from crawler.spiders.site import SiteSpider

task.react(lambda reactor: CrawlerRunner({"TWISTED_REACTOR": None}).crawl(SiteSpider, seed=sys.argv[1]))
"""


def test_a_program_with_another_reactor_gets_an_error_and_no_hang(site, crawl):
    command = [sys.executable, "-c", RUNNER, site.url()]

    result = subprocess.run(command, env=crawl.env, capture_output=True, text=True, timeout=TIMEOUT)

    assert "CrawlError: the crawler runs on asyncio" in result.stderr


def test_another_item_processor_loses_no_record_that_waits(site, crawl):
    site.page("/", ["/copy"])
    site.page("/copy", ["/slow", "/original"], head='<link rel=canonical href="/original">')
    site.page("/slow", delay=0.3)
    site.page("/original")
    one_by_one = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "DOWNLOAD_DELAY": 1}

    run = crawl(site, ITEM_PROCESSOR="scrapy.pipelines.ItemPipelineManager", CLOSESPIDER_ITEMCOUNT=2, **one_by_one)

    assert "/copy" in run.targets
    assert run.targets == sorted(site.fetched)


def test_a_byte_order_mark_opens_a_csv_file_and_comes_only_once(site, crawl):
    site.page("/")
    utf8, utf16 = crawl.folder / "8.csv", crawl.folder / "16.csv"
    feeds = {str(utf8): {"format": "csv", "encoding": "utf-8-sig"}, str(utf16): {"format": "csv", "encoding": "utf-16"}}

    for _ in range(2):
        crawl(site, output=None, FEEDS=json.dumps(feeds))

    assert [row["url"] for row in read_records(utf8)] == [site.url()] * 2
    assert utf8.read_bytes().startswith(codecs.BOM_UTF8)
    assert utf16.read_bytes().startswith(codecs.BOM_UTF16)
    assert utf16.read_text("utf-16").count(f"\n{site.url()},") == 2
