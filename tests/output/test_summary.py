"""The summary's lists are cut short, and say how much they leave out."""

import asyncio

import pytest
from scrapy.crawler import Crawler
from scrapy.spiders import Spider
from scrapy.statscollectors import StatsCollector

from crawler.core.reasons import Skip
from crawler.items import Page
from crawler.output.summary import Summary, gap_lines, refused_lines, sampled_line


def failures(names):
    summary = Summary(StatsCollector(Crawler(Spider)))

    async def write():
        for name in names:
            await summary.write(Page(url=name, depth=1, fetched_at="", error="HTTP 500"))

    asyncio.run(write())
    return "\n".join(summary.lines(len(names), 1))


@pytest.mark.parametrize("more", [0, 1])
@pytest.mark.parametrize(
    ("text_of", "most"),
    [
        (failures, 20),
        (lambda names: "".join(gap_lines({"cut": names})), 3),
        (sampled_line, 8),
        (lambda names: refused_lines(Skip.CONTROL, [(1, name, "x") for name in names]), 30),
    ],
)
def test_a_long_list_is_cut(text_of, most, more):
    text = text_of([f"name{number}" for number in range(most + more)])

    assert (text.count("name"), "and 1 more" in text) == (most, bool(more))
