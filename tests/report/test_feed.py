import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.core.errors import CrawlError
from crawler.report.feed import read_feed
from crawler.report.graph import Graph
from tests.report.support import HOME, line

FEED = line("/", depth=0, title="Café ☕", links=[f"{HOME}/a"]) + line("/a", size=10) + line("/b", status=None)


def read(data):
    return read_feed(data.splitlines(keepends=True), "out.jsonl")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + FEED.replace(b"\n", b"\r\n\r\n"),
        FEED.rstrip(),
        b"[\n" + FEED.rstrip().replace(b"\n", b",\n") + b"\n]",
        FEED.replace(b":200,", b":200.0,").replace(b":10,", b':"10",'),
        FEED.replace(b"00:00:00.000Z", b"05:30:00+05:30"),
        FEED.replace(b'"rendered"', b'"price":[1],"rendered"'),
    ],
    ids=["windows", "no last newline", "out.json", "numbers respelled", "time zone", "a subclass's field"],
)
def test_other_ways_to_save_a_feed_read_the_same(saved):
    def content(survey):
        return survey.records, survey.caveats, list(map(Graph(survey).links_of, survey.records))

    assert content(read(saved)) == content(read(FEED))


def test_other_items_and_quick_crawls_are_left_out_and_counted():
    own_item = json.dumps({"url": f"{HOME}/a", "status": "in stock"}).encode() + b"\n"

    survey = read(FEED + own_item + line("/a", title="Newer"))

    assert [record.title for record in survey.records] == ["Café ☕", "Newer", "Title of /b"]
    assert "1 item of a kind other" in survey.caveats[0]
    assert "1 earlier record" in survey.caveats[1]


@given(st.integers(FEED.index(b"\n") + 1, len(FEED)))
def test_a_feed_cut_anywhere_keeps_its_whole_records_and_names_the_torn_line(length):
    *whole, torn = (FEED[:length] + b"\n" * (FEED[length : length + 1] == b"\n")).split(b"\n")

    survey = read(FEED[:length])

    assert len(survey.records) == len(whole)
    assert [f"line {len(whole) + 1} " in caveat for caveat in survey.caveats] == [True] * bool(torn)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"[\n\n]", "is empty"),
        (FEED[:40], "line 1 is cut off"),
        (b"url,status\nhttps://shop.test/,200\n", "neither an index nor a JSON Lines feed"),
        (b"1\n2\n", "not one JSON object"),
        (FEED.decode().encode("utf-16"), "UTF-8"),
        (b'{"a":' * 100_000, "line 1"),
        (b'{"name": "kettle"}\n', "1 item but no page record"),
        (line("/", depth="deep"), r"line 1 is not a valid record .*depth"),
        (line("/", fetched_at="0001-01-01T00:00:00+05:00"), "fetched_at is out of range"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_page_is_refused_with_the_cause(data, cause):
    with pytest.raises(CrawlError, match=cause):
        read(data)
