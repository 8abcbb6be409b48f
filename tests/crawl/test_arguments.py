"""Seeds, bad arguments and the exit status."""

import pytest

from crawler.config.options import parse_options
from crawler.core.errors import CrawlError
from tests.support.pages import prose
from tests.support.server import Reply

EARLIER_OUTPUT = '{"url": "from an earlier crawl"}\n'


@pytest.fixture
def earlier_output(crawl):
    path = crawl.folder / "out.jsonl"
    path.write_text(EARLIER_OUTPUT)
    return path


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"order": "bredth"}, ["bredth", "breadth"]),
        ({"deny": "(unclosed"}, ["deny"]),
        ({"workers": "many"}, ["workers"]),
        ({"headers": "[1, 2]"}, ["headers"]),
        ({"seeds_file": "no-such-seeds.txt"}, ["no-such-seeds.txt"]),
        ({"seed": "file:///out.jsonl"}, ["file:///out.jsonl", "not an http"]),
    ],
)
def test_a_bad_argument_is_named_in_one_line(arguments, named):
    with pytest.raises(CrawlError) as refusal:
        parse_options(arguments)

    [line] = str(refusal.value).splitlines()
    assert all(word in line for word in named), line


def test_bad_argument_is_refused_in_one_line_before_anything_happens(site, crawl, earlier_output):
    site.page("/")

    run = crawl.start(site, articles=crawl.folder / "articles", scoep="path").fails()

    [line] = run.stderr.splitlines()
    assert all(word in line for word in ["scoep", "scope"]), line
    assert site.requests == []
    assert earlier_output.read_text() == EARLIER_OUTPUT
    assert not (crawl.folder / "articles").exists()


def test_a_seed_is_required(crawl, earlier_output):
    [line] = crawl.start().fails().stderr.splitlines()

    assert "seed" in line
    assert earlier_output.read_text() == EARLIER_OUTPUT


def test_site_that_is_down_fails_the_crawl_and_spares_the_output(site, crawl, earlier_output):
    site.stop()

    run = crawl.start(site, RETRY_BACKOFF=0.01).fails()

    assert site.address in run.stderr
    assert earlier_output.read_text() == EARLIER_OUTPUT


def test_seed_that_answers_only_errors_fails_the_crawl_and_spares_the_output(site, crawl, earlier_output):
    site.add("/", Reply("Broken", 500))

    run = crawl.start(site, RETRY_BACKOFF=0.01).fails()

    assert "500" in run.stderr
    assert earlier_output.read_text() == EARLIER_OUTPUT


def test_one_good_seed_is_enough_and_the_output_is_replaced(site, new_site, crawl, earlier_output):
    site.page("/")
    down = new_site()
    down.stop()

    run = crawl(down, site, RETRY_BACKOFF=0.01)

    assert run.urls == [site.url(), down.url()]
    assert run[site.url()]["error"] is None
    assert run[down.url()]["error"]


def test_unwritable_output_fails_the_crawl(site, crawl):
    site.page("/")
    (crawl.folder / "a-file").touch()

    run = crawl.start(site, output="a-file/out.jsonl").fails()

    assert "a-file" in run.stderr


def test_output_that_fills_the_disk_fails_the_crawl(site, crawl):
    for target in site.hub(12)[1:]:
        site.page(target, text=prose(target, 20_000))
    run = crawl.start(site)

    run.fill_disk_at(1_000_000)

    assert "out.jsonl" in run.fails().stderr


def test_seeds_as_typed_and_as_a_spreadsheet_saves_them_are_each_fetched_once_at_depth_zero(proxy, crawl):
    site = proxy.site("bare.test", tls=True)
    site.page("/a", ["/b", "/c"])
    site.pages("/", "/b", "/c", "/d?x=1,2")
    rows = [
        ["Client", "Website", "Notes"],
        ["Müller, Inc.", f"  {site.url('/a')}  ", '"two\nlines"'],
        ["", "", ""],
        ["Other", f'"{site.url("/d?x=1,2")}"', "3.5"],
    ]
    seeds_file = crawl.folder / "seeds.csv"
    seeds_file.write_text("\r\n".join(";".join(row) for row in rows), encoding="utf-8-sig")

    run = crawl(f"{site.url('/a')}\n\t{site.url('/b')} {site.url('/a#top')} bare.test", seeds_file=seeds_file)

    assert run.column("depth") == {"/": 0, "/a": 0, "/b": 0, "/c": 1, "/d?x=1,2": 0}
    assert sorted(site.fetched) == run.targets
